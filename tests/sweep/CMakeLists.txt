etasweep_tests(sweep SOURCES test_scheduler.cpp test_workers.cpp LIBRARIES etasweep_lease etasweep_sweep)
