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
# Only the grid and its points are read in bulk; optimising the rest would just lengthen the build.
set_source_files_properties(axes.cpp document.cpp header.cpp job.cpp keys.cpp parameters.cpp problems.cpp
                            schema.cpp settings.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
