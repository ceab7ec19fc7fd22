etasweep_tests(online_theory
  SOURCES test_branches.cpp test_closures.cpp test_fixed_points.cpp test_limit.cpp test_notes.cpp test_theory.cpp
          test_wide.cpp
  LIBRARIES etasweep_online)
