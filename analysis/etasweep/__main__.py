"""`python -m etasweep`, to which `etasweep plot` and `etasweep report` hand over."""

import os
import sys

# The commands only write files. A notebook's backend, which its shell commands inherit, may not even load
# in this interpreter. Matplotlib reads the variable when it is imported.
os.environ["MPLBACKEND"] = "agg"

from .command_line import main

sys.exit(main(sys.argv[1:]))
