add_executable(etasweep
  command.cpp
  compare.cpp
  describe.cpp
  main.cpp
  plot.cpp
  python.cpp
  query.cpp
  report.cpp
  resources.cpp
  schema.cpp
  tables.cpp
)
target_link_libraries(etasweep PRIVATE
  Boost::program_options
  etasweep_job
  etasweep_query
  etasweep_registry
)
set_target_properties(etasweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/etasweep)
set_property(SOURCE resources.cpp PROPERTY COMPILE_DEFINITIONS
  ETASWEEP_DATA_FROM_BIN="${data_from_bin}" ETASWEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
