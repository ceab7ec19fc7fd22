etasweep_module(submit
  SOURCES
    command.cpp
    profile.cpp
    queue.cpp
    sbatch.cpp
    script.cpp
  PUBLIC etasweep_core
  PRIVATE etasweep_yaml)
