etasweep_tests(sgd SOURCES sgd_test.cpp LIBRARIES etasweep_sgd)
