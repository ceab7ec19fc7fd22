etasweep_tests(formula SOURCES formula_test.cpp LIBRARIES etasweep_formula)
