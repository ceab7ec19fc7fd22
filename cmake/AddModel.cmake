# etasweep_add_model(NAME SOURCE...) builds NAME.so, which a job can give as its model.
function(etasweep_add_model name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" SUFFIX ".so" CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE etasweep::model)
  # Optimised even where no build type was chosen, and with the same bits on every CPU.
  target_compile_options(${name} PRIVATE $<$<CONFIG:>:-O3> -ffp-contract=off)
endfunction()
