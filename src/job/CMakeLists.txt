etasweep_module(job
  SOURCES
    axes.cpp
    declaring.cpp
    grid.cpp
    header.cpp
    job.cpp
    keys.cpp
    parameters.cpp
    points.cpp
    schema.cpp
    settings.cpp
  PUBLIC etasweep_model etasweep_yaml)
