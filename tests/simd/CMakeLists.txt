etasweep_tests(simd SOURCES test_functions.cpp LIBRARIES etasweep_simd)
