etasweep_module(gaussian
  SOURCES gaussian_average.cpp orthant.cpp semidefinite.cpp
  PRIVATE etasweep_core Boost::headers)
