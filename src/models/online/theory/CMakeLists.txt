etasweep_module(online_theory
  SOURCES
    centred_erf.cpp
    chain_steps.cpp
    cost.cpp
    curve.cpp
    example_atoms.cpp
    fast_chain.cpp
    field_averages.cpp
    fixed_point.cpp
    flow.cpp
    fluctuating_weights.cpp
    forces.cpp
    geometry.cpp
    given_fields.cpp
    joint_closure.cpp
    monomial.cpp
    narrow_law.cpp
    nested_average.cpp
    nested_examples.cpp
    plateau.cpp
    relaxed_variables.cpp
    sampled_examples.cpp
    scope.cpp
    series_rows.cpp
    sigmoid_averages.cpp
    stability.cpp
    symmetry.cpp
    teacher_moments.cpp
    trajectory.cpp
    weight_moments.cpp
    whole_jacobian.cpp
    whole_linearisation.cpp
    wide_linearisation.cpp
  PUBLIC etasweep_online_setup etasweep_dynamics
  PRIVATE etasweep_discrete_laws etasweep_polynomial_fit etasweep_product etasweep_row_table etasweep_simd Boost::headers)
# Most loops run over a handful of units, too few to repay the set-up of vector code.
target_compile_options(etasweep_online_theory PRIVATE $<$<CONFIG:Release>:-O2 -fno-tree-vectorize>)
# These run over the points of a rule.
set_source_files_properties(
  chain_steps.cpp field_averages.cpp given_fields.cpp nested_examples.cpp sampled_examples.cpp series_rows.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3;-ftree-vectorize>")
