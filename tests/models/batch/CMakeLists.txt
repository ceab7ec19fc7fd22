etasweep_tests(batch
  SOURCES exactness_test.cpp law_test.cpp
  LIBRARIES Eigen3::Eigen etasweep_batch etasweep_random)
