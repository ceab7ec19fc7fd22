# The journal stands apart so that workers can write its records without linking HDF5.
etasweep_module(journal
  SOURCES
    evidence.cpp
    file.cpp
    journal.cpp
    records.cpp
    state_names.cpp
  PUBLIC etasweep_model
  PRIVATE etasweep_declaration_json)

etasweep_module(store
  SOURCES
    access.cpp
    archive_paths.cpp
    catalog.cpp
    groundwork.cpp
    load.cpp
    lock.cpp
    merge.cpp
    planning.cpp
    point_note.cpp
    publish.cpp
    replay.cpp
    result_rows.cpp
    state_hash.cpp
    store.cpp
    stored_values.cpp
    study_state.cpp
    study_writer.cpp
    summary.cpp
  PUBLIC etasweep_journal etasweep_lease etasweep_study_layout Threads::Threads)
