etasweep_module(gaussian
  SOURCES gaussian_average.cpp orthant.cpp semidefinite.cpp sign_correlation.cpp
  PRIVATE etasweep_core etasweep_simd Boost::headers)
etasweep_module(quadrature SOURCES quadrature.cpp PRIVATE Boost::headers)
etasweep_module(root_search SOURCES root_search.cpp)
etasweep_module(tracy_widom SOURCES tracy_widom.cpp)
etasweep_module(polynomial_fit SOURCES polynomial_fit.cpp)
etasweep_module(product SIMD_SOURCES product.cpp PRIVATE etasweep_highway etasweep_simd)
etasweep_module(row_table SIMD_SOURCES row_table.cpp PRIVATE etasweep_highway etasweep_simd)
etasweep_module(linear_solver SOURCES linear_solver.cpp PRIVATE etasweep_product)
etasweep_module(discrete_laws
  SOURCES discrete_law.cpp normal_sample.cpp transfer_operator.cpp
  SIMD_SOURCES shared_steps.cpp
  PRIVATE etasweep_core etasweep_highway etasweep_simd etasweep_linear_solver Boost::headers)

etasweep_module(dynamics
  SOURCES backward_differences.cpp branch.cpp continuation.cpp equilibrium.cpp linear_algebra.cpp newton.cpp
          norms.cpp ode.cpp ode_system.cpp rising_sequence.cpp step_trend.cpp
  PUBLIC etasweep_core etasweep_linear_solver
  PRIVATE Eigen3::Eigen)
# The matrices are small, and Eigen takes far longer to compile at -O3.
set_source_files_properties(linear_algebra.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
# Eigen would otherwise order its sums by the sizes of the caches that it finds.
target_compile_definitions(etasweep_dynamics PRIVATE EIGEN_NO_CPUID)
