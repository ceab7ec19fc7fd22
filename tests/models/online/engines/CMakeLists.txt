etasweep_tests(online_engines SOURCES test_laws.cpp test_runs.cpp LIBRARIES etasweep_online)
