etasweep_tests(job SOURCES job_test.cpp LIBRARIES etasweep_job etasweep_registry)
