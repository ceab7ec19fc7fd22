etasweep_tests(random SOURCES test_streams.cpp LIBRARIES etasweep_random)
