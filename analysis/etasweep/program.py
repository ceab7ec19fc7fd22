"""Finds and calls the program that came with this package."""

import io
import os
import shutil
import subprocess
import sys
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from .errors import InputError, ProgramError
from .study import Frame

BAD_INPUT, STOPPED = 2, 75  # Exit statuses.

# A job that is given as keywords is read from here, so that its paths are relative to the current folder.
JOB_FROM_KEYWORDS = "/dev/stdin"


def find_program() -> Path:
    """ETASWEEP_BINARY, or else that of this checkout or installation, or else the one on the PATH."""
    folders = Path(__file__).resolve().parents
    candidates = [folders[2] / "build" / "etasweep", *(folder / "bin" / "etasweep" for folder in folders)]
    chosen = os.environ.get("ETASWEEP_BINARY")
    for candidate in [chosen] if chosen else [*map(str, candidates), "etasweep"]:
        if found := shutil.which(candidate):
            return Path(found).resolve()
    raise ProgramError(
        f"ETASWEEP_BINARY is {chosen!r}, which is no program"
        if chosen
        else "computing needs the program etasweep, and this package came without it: install the whole "
        "project, or name the program in ETASWEEP_BINARY"
    )


def environment() -> dict[str, str]:
    """Python models then see the packages that the caller sees."""
    return {**os.environ, "ETASWEEP_PYTHON": sys.executable}


def flags(options: Mapping[str, object]) -> list[str]:
    """Keywords as options: a list repeats its option, True is a switch, and None and False are left out."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                words.append(flag if item is True else f"{flag}={item}")
    return words


def error_of(status: int, message: str) -> Exception:
    """The places in a job that the caller never saw would tell them nothing."""
    lines = [
        line.partition(" ")[2]
        if line.startswith(JOB_FROM_KEYWORDS + ":")
        else line.removeprefix("etasweep: ")
        for line in message.splitlines()
    ]
    text = "\n".join(lines) or f"the program ended with status {status}"
    return InputError(text) if status == BAD_INPUT else ProgramError(text)


def call(command: str, options: Iterable[str], operand: str | os.PathLike[str], job: str = "") -> str:
    """Returns what the command prints."""
    return _finished(command, options, operand, job).stdout


def table(command: str, options: Iterable[str], operand: str | os.PathLike[str]) -> Frame:
    """What a command prints as CSV. Its remarks become warnings."""
    done = _finished(command, [*options, "--format=csv"], operand)
    for remark in done.stderr.splitlines():
        warnings.warn(remark, stacklevel=4)
    return pd.read_csv(io.StringIO(done.stdout), float_precision="round_trip")


def _finished(
    command: str, options: Iterable[str], operand: str | os.PathLike[str], job: str = ""
) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [find_program(), command, *options, "--", operand],
        input=job,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env=environment(),
        check=False,
    )
    if done.returncode != 0:
        raise error_of(done.returncode, done.stderr.removeprefix(f"etasweep {command}: "))
    return done
