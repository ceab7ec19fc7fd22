etasweep_module(job
  SOURCES
    axes.cpp
    declaring.cpp
    expansion.cpp
    grid.cpp
    header.cpp
    job.cpp
    keys.cpp
    network.cpp
    parameters.cpp
    points.cpp
    schema.cpp
    settings.cpp
    ties.cpp
    vars.cpp
  PUBLIC etasweep_model etasweep_yaml)
