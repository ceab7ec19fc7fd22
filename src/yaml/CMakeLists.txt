etasweep_module(yaml
  SOURCES
    document.cpp
    encoding.cpp
    keys.cpp
    problems.cpp
    quotes.cpp
    screening.cpp
    tags.cpp
  PUBLIC etasweep_core
  PRIVATE Iconv::Iconv yaml-cpp::yaml-cpp)
