etasweep_module(sweep
  SOURCES
    campaign.cpp
    inheritance.cpp
    isolated_runner.cpp
    master.cpp
    pilot.cpp
    prober.cpp
    rehearsal.cpp
    runner.cpp
    saved_state.cpp
    scheduler.cpp
    thread_pool.cpp
    workload.cpp
  PUBLIC etasweep_journal etasweep_strategy Threads::Threads)
