"""Finds the etasweep program and runs it, for what reading an archive alone cannot give."""

import io
import os
import shutil
import subprocess
import warnings
from pathlib import Path

import pandas as pd

from .errors import InputError
from .study import Frame

_BAD_INPUT = 2


def find_program() -> str:
    checkout = Path(__file__).resolve().parents[2] / "build" / "etasweep"
    program = os.environ.get("ETASWEEP_BINARY") or shutil.which(str(checkout)) or shutil.which("etasweep")
    if not program:
        raise FileNotFoundError("the etasweep program is not on the PATH; install it, or set ETASWEEP_BINARY")
    return str(program)


def table(command: str, *words: str) -> Frame:
    """What a command prints as CSV. Its remarks become warnings."""
    line = [find_program(), command, "--format=csv", *words]
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        message = done.stderr.strip().removeprefix(f"etasweep {command}: ")
        raise InputError(message) if done.returncode == _BAD_INPUT else OSError(message)
    for remark in done.stderr.splitlines():
        warnings.warn(remark, stacklevel=4)
    return pd.read_csv(io.StringIO(done.stdout), float_precision="round_trip")
