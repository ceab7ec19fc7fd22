etasweep_module(simd
  SOURCES erf_table.cpp rows.cpp
  SIMD_SOURCES functions.cpp target.cpp
  PUBLIC etasweep_core
  PRIVATE etasweep_highway)
