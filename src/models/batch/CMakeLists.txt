etasweep_module(batch
  SOURCES
    batch_model.cpp
    cost.cpp
    covariance.cpp
    declaration.cpp
    descent.cpp
    setup.cpp
    engines/bidiagonal.cpp
    engines/bisection.cpp
    engines/direct_set.cpp
    engines/draws.cpp
    engines/gram.cpp
    engines/householder.cpp
    engines/lanczos.cpp
    engines/reduced_set.cpp
    engines/simulation.cpp
    engines/singular_modes.cpp
    engines/spectrum_run.cpp
    engines/training_runs.cpp
    engines/tridiagonal.cpp
    theory/learning_curve.cpp
    theory/spectrum.cpp
    theory/theory.cpp
  SIMD_SOURCES kernels.cpp
  PUBLIC etasweep_training
  PRIVATE etasweep_highway etasweep_quadrature etasweep_tracy_widom)
# The files are small and share their headers, so they compile several times faster together.
set_target_properties(etasweep_batch PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
