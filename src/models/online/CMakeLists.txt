# What the theory and the engines share, so that neither links the other.
etasweep_module(online_setup
  SOURCES activation.cpp check.cpp generalisation.cpp matching.cpp setup.cpp
  PUBLIC etasweep_activations etasweep_gaussian etasweep_model)

add_subdirectory(engines)
add_subdirectory(theory)

etasweep_module(online
  SOURCES declaration.cpp model.cpp
  PUBLIC etasweep_online_setup etasweep_online_engines etasweep_online_theory)
