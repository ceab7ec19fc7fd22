etasweep_module(formula SOURCES formula.cpp schedule.cpp PUBLIC etasweep_core PRIVATE etasweep_muparser)
