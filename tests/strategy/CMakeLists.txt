etasweep_tests(strategy SOURCES ensemble_test.cpp search_test.cpp LIBRARIES etasweep_strategy)
