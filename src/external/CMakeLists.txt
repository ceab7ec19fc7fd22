etasweep_module(external
  SOURCES
    announcement.cpp
    child.cpp
    external_model.cpp
    library_host.cpp
    model_file.cpp
    protocol.cpp
    session.cpp
  PUBLIC etasweep_model
  PRIVATE etasweep_installation etasweep_random Boost::headers ${CMAKE_DL_LIBS})
target_include_directories(etasweep_external PRIVATE ${PROJECT_SOURCE_DIR}/include)
