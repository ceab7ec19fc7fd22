etasweep_module(data
  SOURCES cells.cpp hdf5_table.cpp host_array.cpp npy_table.cpp table.cpp text_layout.cpp text_table.cpp
  PUBLIC etasweep_core
  PRIVATE etasweep_archive)
