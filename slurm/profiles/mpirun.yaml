# For an Open MPI that srun cannot start. mpirun reads the nodes and the number of ranks from the allocation.
launcher: mpirun --bind-to none
