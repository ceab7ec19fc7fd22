etasweep_tests(dynamics SOURCES test_dynamics.cpp test_gaussian.cpp test_row_table.cpp
  LIBRARIES etasweep_dynamics etasweep_gaussian etasweep_quadrature etasweep_row_table etasweep_simd Boost::headers)
