etasweep_tests(training SOURCES kernels_test.cpp sampling_test.cpp table_test.cpp LIBRARIES etasweep_archive etasweep_training)
