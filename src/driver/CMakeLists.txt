etasweep_module(driver
  SOURCES
    adaptive_words.cpp
    description.cpp
    following.cpp
    machine.cpp
    memory.cpp
    published_notes.cpp
    sweep.cpp
  PUBLIC etasweep_data etasweep_job etasweep_join etasweep_mpi etasweep_store)
