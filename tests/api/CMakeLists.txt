etasweep_tests(api SOURCES api_test.cpp LIBRARIES etasweep::etasweep)
