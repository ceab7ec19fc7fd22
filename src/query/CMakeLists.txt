etasweep_module(query
  SOURCES
    comparison.cpp
    comparison_report.cpp
    condition.cpp
    extrapolation.cpp
    fields.cpp
    limits.cpp
    selection.cpp
    size_fit.cpp
    series.cpp
    sorting.cpp
    table.cpp
  PUBLIC etasweep_archive)
# These see no bulk data; optimising them would just lengthen the build.
set_source_files_properties(comparison_report.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-Og>)
