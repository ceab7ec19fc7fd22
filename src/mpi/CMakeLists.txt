etasweep_module(mpi
  SOURCES
    launcher.cpp
    rank_workers.cpp
    world.cpp
  PUBLIC etasweep_sweep
  PRIVATE etasweep_lease MPI::MPI_C)
target_compile_definitions(etasweep_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
