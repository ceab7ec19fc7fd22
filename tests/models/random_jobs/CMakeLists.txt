etasweep_tests(random_jobs SOURCES random_jobs_test.cpp LIBRARIES etasweep_job etasweep_registry Threads::Threads)
