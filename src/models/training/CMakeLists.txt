etasweep_module(training
  SOURCES
    check.cpp
    data_set.cpp
    gaussian_examples.cpp
    lanczos.cpp
    matrix.cpp
    parameters.cpp
    run.cpp
    sampler.cpp
    teacher.cpp
  SIMD_SOURCES kernels.cpp optimizer.cpp
  PUBLIC etasweep_data etasweep_formula etasweep_model etasweep_product etasweep_random
  PRIVATE etasweep_highway etasweep_quadrature)
