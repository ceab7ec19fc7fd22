# For sites whose SLURM and MPI both have PMIx: "srun --mpi=list" names it.
launcher: srun --mpi=pmix
