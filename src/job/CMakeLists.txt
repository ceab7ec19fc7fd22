etasweep_module(job
  SOURCES
    axes.cpp
    document.cpp
    encoding.cpp
    grid.cpp
    header.cpp
    job.cpp
    keys.cpp
    parameters.cpp
    points.cpp
    problems.cpp
    schema.cpp
    screening.cpp
    settings.cpp
  PUBLIC etasweep_model
  PRIVATE etasweep_registry yaml-cpp::yaml-cpp)
