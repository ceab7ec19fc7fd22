etasweep_module(strategy
  SOURCES
    crossing.cpp
    extremum.cpp
    line.cpp
    local_fit.cpp
    precision.cpp
    refinement.cpp
    search.cpp
  PUBLIC etasweep_core)
