etasweep_module(batch SOURCES batch_model.cpp declaration.cpp PUBLIC etasweep_model)
