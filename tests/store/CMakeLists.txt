etasweep_tests(store SOURCES test_durability.cpp test_growth.cpp toy_archive.cpp LIBRARIES etasweep_store etasweep_sweep)
