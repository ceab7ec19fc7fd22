etasweep_add_model(unruly unruly.cpp)
target_compile_options(unruly PRIVATE -O0)
