etasweep_module(online_engines
  SOURCES
    coordinates.cpp
    critical.cpp
    curve.cpp
    direct.cpp
    engines.cpp
    growth.cpp
    plateau.cpp
    reduced.cpp
    wide.cpp
    zero_modes.cpp
  SIMD_SOURCES long_vectors.cpp reduced_step.cpp
  PUBLIC etasweep_online_setup etasweep_random etasweep_root_search
  PRIVATE etasweep_discrete_laws etasweep_dynamics etasweep_highway etasweep_product)
