etasweep_module(formula SOURCES formula.cpp PUBLIC etasweep_core PRIVATE etasweep_muparser)
