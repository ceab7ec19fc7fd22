etasweep_tests(lease SOURCES test_lease.cpp LIBRARIES etasweep_lease)
