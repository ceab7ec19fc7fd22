etasweep_tests(online_theory SOURCES test_theory.cpp test_limit.cpp LIBRARIES etasweep_online)
