etasweep_module(strategy
  SOURCES
    adaptation.cpp
    crossing.cpp
    extremum.cpp
    line.cpp
    local_fit.cpp
    precision.cpp
    refinement.cpp
    search.cpp
  PUBLIC etasweep_model)
