etasweep_module(archive
  SOURCES
    hdf5.cpp
    notes.cpp
    provenance.cpp
    reader.cpp
    seal.cpp
    writer.cpp
  PUBLIC etasweep_core
  PRIVATE etasweep_hdf5 ZLIB::ZLIB)

# Apart, so that queries read an archive without knowing what a declaration is.
etasweep_module(study_layout
  SOURCES found_layout.cpp study_layout.cpp
  PUBLIC etasweep_archive etasweep_model
  PRIVATE etasweep_declaration_json)
