etasweep_module(archive
  SOURCES
    hdf5.cpp
    provenance.cpp
    reader.cpp
    seal.cpp
    writer.cpp
  PUBLIC etasweep_core
  PRIVATE etasweep_hdf5 ZLIB::ZLIB)
