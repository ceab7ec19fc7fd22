etasweep_module(random
  SOURCES rejection.cpp streams.cpp
  SIMD_SOURCES draws.cpp
  PUBLIC etasweep_simd
  PRIVATE etasweep_highway)
