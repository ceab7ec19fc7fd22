# With ETASWEEP_FUZZ these are libFuzzer programs (see scripts/fuzz). Otherwise they just replay their corpus,
# which holds the seeds and every input that once found a fault.
add_library(etasweep_fuzz_driver INTERFACE)
if(ETASWEEP_FUZZ)
  target_link_options(etasweep_fuzz_driver INTERFACE -fsanitize=fuzzer)
else()
  add_library(etasweep_fuzz_replay OBJECT replay.cpp)
  target_sources(etasweep_fuzz_driver INTERFACE $<TARGET_OBJECTS:etasweep_fuzz_replay>)
endif()

function(etasweep_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE etasweep_fuzz_driver ${ARGN})
  add_dependencies(unit_tests fuzz_${name})
  file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
  add_test(NAME "fuzz: the ${name} corpus" COMMAND fuzz_${name} ${corpus})
  set_tests_properties("fuzz: the ${name} corpus" PROPERTIES LABELS fuzz)
endfunction()

etasweep_fuzzer(job etasweep_job etasweep_registry)
etasweep_fuzzer(where etasweep_query)
etasweep_fuzzer(journal etasweep_store etasweep_registry)
