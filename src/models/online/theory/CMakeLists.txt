etasweep_module(online_theory
  SOURCES
    centred_erf.cpp
    curve.cpp
    field_averages.cpp
    field_quadrature.cpp
    flow.cpp
    fluctuating_weights.cpp
    forces.cpp
    geometry.cpp
    joint_closure.cpp
    monomial.cpp
    plateau.cpp
    relaxed_variables.cpp
    residual_moments.cpp
    stability.cpp
    teacher_moments.cpp
  PUBLIC etasweep_online_setup etasweep_dynamics
  PRIVATE etasweep_quadrature etasweep_simd Boost::headers)
# The loops run over a handful of units, too few to repay the set-up of vector code.
target_compile_options(etasweep_online_theory PRIVATE $<$<CONFIG:Release>:-O2 -fno-tree-vectorize>)
