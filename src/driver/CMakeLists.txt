etasweep_module(driver
  SOURCES
    description.cpp
    machine.cpp
    memory.cpp
    sweep.cpp
  PUBLIC etasweep_job etasweep_mpi etasweep_store)
