etasweep_module(mlp
  SOURCES
    check.cpp
    classes.cpp
    cost.cpp
    declaration.cpp
    model.cpp
    setup.cpp
    engine/critical_run.cpp
    engine/curve_run.cpp
    engine/descent.cpp
    engine/examples.cpp
    engine/loss.cpp
    engine/network.cpp
    engine/passes.cpp
    engine/sharpness.cpp
    engine/simulation.cpp
    theory/kernel.cpp
    theory/lazy.cpp
    theory/modes.cpp
  SIMD_SOURCES engine/kernels.cpp
  PUBLIC etasweep_activations etasweep_training
  PRIVATE etasweep_dynamics etasweep_highway)
