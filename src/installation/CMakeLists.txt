etasweep_module(installation SOURCES interpreter.cpp resources.cpp PUBLIC etasweep_core)

file(RELATIVE_PATH data_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/etasweep)
set_property(SOURCE resources.cpp PROPERTY COMPILE_DEFINITIONS
  ETASWEEP_DATA_FROM_BIN="${data_from_bin}" ETASWEEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
