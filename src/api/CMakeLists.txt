# One shared library with the modules inside it, so that its users need no other package to build.
add_library(etasweep_api SHARED etasweep.cpp for_python.cpp setup.cpp)
add_library(etasweep::etasweep ALIAS etasweep_api)
target_include_directories(etasweep_api PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(etasweep_api PUBLIC cxx_std_20)
target_compile_definitions(etasweep_api PRIVATE ETASWEEP_API_VERSION="${PROJECT_VERSION}")
target_link_libraries(etasweep_api PRIVATE etasweep_job etasweep_registry)
target_link_options(etasweep_api PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(etasweep_api PROPERTIES
  OUTPUT_NAME etasweep
  EXPORT_NAME etasweep
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR})

# What a user's model builds against: a header, and no library.
add_library(etasweep_model_header INTERFACE)
add_library(etasweep::model ALIAS etasweep_model_header)
target_include_directories(etasweep_model_header INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(etasweep_model_header INTERFACE cxx_std_20)
set_target_properties(etasweep_model_header PROPERTIES EXPORT_NAME model)
include(AddModel)
