etasweep_module(sgd
  SOURCES
    cost.cpp
    declaration.cpp
    eigenbasis.cpp
    loss.cpp
    model.cpp
    setup.cpp
    engines/curve_run.cpp
    engines/fresh.cpp
    engines/growth_runs.cpp
    engines/reused.cpp
    engines/simulation.cpp
    theory/curve.cpp
    theory/exact_closure.cpp
    theory/gauss_rule.cpp
    theory/mean_path.cpp
    theory/moment_powers.cpp
    theory/moments.cpp
    theory/root.cpp
    theory/spectrum.cpp
    theory/stability.cpp
    theory/table_growth.cpp
    theory/typical_growth.cpp
    theory/variance_growth.cpp
  SIMD_SOURCES engines/kernels.cpp
  PUBLIC etasweep_training
  PRIVATE Boost::headers etasweep_dynamics etasweep_highway etasweep_quadrature etasweep_root_search)
