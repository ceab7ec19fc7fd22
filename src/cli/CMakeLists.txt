add_executable(etasweep
  build_info.cpp
  check.cpp
  command.cpp
  compare.cpp
  console.cpp
  describe.cpp
  extrapolate.cpp
  main.cpp
  own_models.cpp
  plot.cpp
  python.cpp
  merge.cpp
  query.cpp
  report.cpp
  run.cpp
  schema.cpp
  status.cpp
  stopping.cpp
  submit.cpp
  sweep_options.cpp
  tables.cpp
)
target_link_libraries(etasweep PRIVATE
  Boost::program_options
  etasweep_driver
  etasweep_external
  etasweep_installation
  etasweep_query
  etasweep_registry
  etasweep_simd
  etasweep_submit
)
set_target_properties(etasweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(commit_file ${CMAKE_CURRENT_BINARY_DIR}/commit.cpp)
set(write_commit ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_file}
                 -P ${PROJECT_SOURCE_DIR}/cmake/Commit.cmake)
execute_process(COMMAND ${write_commit})  # Linters read every source before anything is built.
add_custom_target(etasweep_commit BYPRODUCTS ${commit_file} COMMAND ${write_commit} VERBATIM)
add_dependencies(etasweep etasweep_commit)
target_sources(etasweep PRIVATE ${commit_file})
set_property(SOURCE ${commit_file} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE build_info.cpp PROPERTY COMPILE_DEFINITIONS
  ETASWEEP_VERSION="${PROJECT_VERSION}" ETASWEEP_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
