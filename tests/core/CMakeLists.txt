etasweep_tests(core SOURCES test_core.cpp LIBRARIES etasweep_core)
