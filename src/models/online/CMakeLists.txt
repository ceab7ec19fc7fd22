# What the theory and the engines share, so that neither links the other.
etasweep_module(online_setup
  SOURCES activation.cpp generalisation.cpp setup.cpp
  PUBLIC etasweep_model etasweep_gaussian)

add_subdirectory(engines)

etasweep_module(online
  SOURCES check.cpp declaration.cpp model.cpp
  PUBLIC etasweep_online_setup etasweep_online_engines)
