etasweep_module(sweep
  SOURCES
    inheritance.cpp
    isolated_runner.cpp
    master.cpp
    pilot.cpp
    runner.cpp
    saved_state.cpp
    scheduler.cpp
    thread_pool.cpp
    workload.cpp
  PUBLIC etasweep_journal Threads::Threads)
