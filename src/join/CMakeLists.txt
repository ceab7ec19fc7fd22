etasweep_module(join
  SOURCES
    leader.cpp
    letters.cpp
    member.cpp
  PUBLIC etasweep_lease etasweep_sweep)
