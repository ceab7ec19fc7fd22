etasweep_module(activations
  SOURCES activation.cpp averages.cpp built_in.cpp hermite_series.cpp measures.cpp normal_rule.cpp tabulation.cpp
  SIMD_SOURCES table.cpp
  PUBLIC etasweep_core
  PRIVATE etasweep_formula etasweep_highway etasweep_polynomial_fit etasweep_product etasweep_simd Boost::headers)
