etasweep_module(submit
  SOURCES
    profile.cpp
    sbatch.cpp
    script.cpp
  PUBLIC etasweep_core
  PRIVATE etasweep_yaml)
