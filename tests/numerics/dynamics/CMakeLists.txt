etasweep_tests(dynamics SOURCES test_dynamics.cpp test_gaussian.cpp
  LIBRARIES etasweep_dynamics etasweep_gaussian etasweep_quadrature)
