etasweep_module(lease
  SOURCES
    lease.cpp
    posix_site.cpp
  PUBLIC etasweep_core)
