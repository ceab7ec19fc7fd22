"""`python -m etasweep`, to which `etasweep plot` and `etasweep report` hand over."""

import sys

from .command_line import main

sys.exit(main(sys.argv[1:]))
