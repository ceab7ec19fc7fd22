etasweep_tests(query SOURCES query_test.cpp size_fit_test.cpp LIBRARIES etasweep_query)
