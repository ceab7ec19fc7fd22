etasweep_module(core
  SOURCES
    duration.cpp
    error.cpp
    hash.cpp
    json.cpp
    layout.cpp
    notation.cpp
    parameter.cpp
    point.cpp
    point_table.cpp
    process.cpp
    rounding.cpp
    statistics.cpp
    text.cpp
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Boost::headers etasweep_xxhash)
# Lets the selects in the merge loop become vector code; it changes no value.
set_source_files_properties(statistics.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
