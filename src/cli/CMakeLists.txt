add_executable(etasweep
  command.cpp
  main.cpp
)
target_link_libraries(etasweep PRIVATE
  Boost::program_options
  etasweep_registry
)
set_target_properties(etasweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
