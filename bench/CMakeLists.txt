# Programs that bench/run builds when a row asks for them. None is part of the default build.

# etasweep_benchmark(NAME SOURCES ... [LIBRARIES ...]) makes the program bench/NAME in the build folder.
function(etasweep_benchmark name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES})
endfunction()

etasweep_benchmark(core_peak SOURCES core_peak.cpp LIBRARIES etasweep_highway etasweep_simd)
target_include_directories(core_peak PRIVATE .)
set_target_properties(core_peak PROPERTIES UNITY_BUILD OFF)
etasweep_benchmark(model_timer SOURCES model_timer.cpp LIBRARIES etasweep_job etasweep_registry)
etasweep_benchmark(textbook_online SOURCES textbook_online.cpp)
target_compile_options(textbook_online PRIVATE -O3)
etasweep_benchmark(master_timer SOURCES master_timer.cpp job_workload.cpp LIBRARIES etasweep_job etasweep_registry etasweep_mpi etasweep_store)
etasweep_benchmark(cluster_simulator SOURCES cluster_simulator.cpp job_workload.cpp made_up_results.cpp LIBRARIES etasweep_job etasweep_registry etasweep_sweep etasweep_store)
etasweep_benchmark(expansion_timer SOURCES expansion_timer.cpp LIBRARIES etasweep_job etasweep_registry)
etasweep_benchmark(built_in_twin SOURCES built_in_twin.cpp
  LIBRARIES etasweep::model etasweep_external etasweep_job etasweep_random etasweep_sweep)
etasweep_add_model(bench_phase_retrieval ../examples/models/phase_retrieval.cpp)
add_dependencies(built_in_twin bench_phase_retrieval)
