# A site profile with every key. Copy it, keep what your site needs, and name the copy with --profile or in
# the variable ETASWEEP_PROFILE.

partition: compute
account: my-project

# For "module load", in this order: those that etasweep was built with.
modules: [GCC, OpenMPI, HDF5]

# Lines of shell, run after the modules are loaded.
setup:
  - ulimit -c 0

# The command that starts the ranks, in shell syntax. auto is srun where it has PMIx, and else mpirun.
launcher: srun --mpi=pmix

# Further options, each as it would follow "#SBATCH".
sbatch:
  - --mem-per-cpu=1G
  - --mail-type=END,FAIL

# The size and length of one allocation. --ntasks and --time take precedence.
ntasks: 64
time: "4:00:00"

# How long before the limit the sweep is told to stop, and how often it may requeue itself.
warning: 2m
max_requeues: 100
