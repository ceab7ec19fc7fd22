etasweep_tests(yaml SOURCES yaml_test.cpp LIBRARIES etasweep_yaml)
