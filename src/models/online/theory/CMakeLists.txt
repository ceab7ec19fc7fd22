etasweep_module(online_theory
  SOURCES
    curve.cpp
    field_averages.cpp
    field_quadrature.cpp
    flow.cpp
    fluctuating_weights.cpp
    forces.cpp
    joint_closure.cpp
    plateau.cpp
    relaxed_variables.cpp
    residual_moments.cpp
    stability.cpp
    teacher_moments.cpp
  PUBLIC etasweep_online_setup etasweep_dynamics
  PRIVATE Boost::headers)
