etasweep_tests(dynamics SOURCES test_dynamics.cpp test_gaussian.cpp test_row_table.cpp test_shared_steps.cpp
  LIBRARIES etasweep_discrete_laws etasweep_dynamics etasweep_gaussian etasweep_quadrature etasweep_row_table
            etasweep_simd Boost::headers)
