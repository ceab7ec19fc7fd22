etasweep_tests(join SOURCES test_crowd.cpp LIBRARIES etasweep_join)
