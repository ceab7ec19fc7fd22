etasweep_tests(mlp SOURCES runs_test.cpp LIBRARIES etasweep_mlp)
