etasweep_tests(query SOURCES query_test.cpp LIBRARIES etasweep_query)
