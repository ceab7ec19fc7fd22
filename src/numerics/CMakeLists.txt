etasweep_module(gaussian
  SOURCES gaussian_average.cpp orthant.cpp semidefinite.cpp
  PRIVATE etasweep_core Boost::headers)
etasweep_module(quadrature SOURCES quadrature.cpp PRIVATE Boost::headers)
etasweep_module(tracy_widom SOURCES tracy_widom.cpp)
