"""The theory of one point, computed in this process by the program's library."""

import ctypes
import functools
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError, ProgramError
from .keywords import Files, job_keys, job_text
from .program import BAD_INPUT, find_program
from .sweeps import run

_SIZES, _NUMBERS = ctypes.POINTER(ctypes.c_size_t), ctypes.POINTER(ctypes.c_double)
_TakeArray = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_int, ctypes.c_size_t, _SIZES, _NUMBERS)
_TakeText = ctypes.CFUNCTYPE(None, ctypes.c_char_p)

_JOB_KEYS = ("network", "keep", "vars")


class Theory(dict[str, Any]):
    """Numbers and arrays by quantity. A column's name, such as eg_theory, serves as well."""

    def __init__(self) -> None:
        super().__init__()
        self.notes: list[str] = []  # Why a value is NaN, or less than it seems.

    def __missing__(self, name: str) -> Any:
        if not name.endswith("_theory"):
            raise KeyError(f"{name}; there are {', '.join(self)}")
        return self[name.removesuffix("_theory")]


@functools.cache
def _entry_point() -> Any:
    """Through ctypes, which releases the GIL, and ties the library to no version of Python."""
    folder = find_program().parent
    for pattern in ("src/api", "../lib", "../lib64", "../lib/*-linux-*"):
        for path in folder.glob(f"{pattern}/libetasweep.so.1"):
            return ctypes.CDLL(str(path)).etasweep_theory_of_job
    raise ProgramError(
        f"there is no libetasweep.so.1 with the program in {folder}; build and install all of it"
    )


def _of_built_in(text: str) -> tuple[Theory, list[str]]:
    """Also gives the names that have the time as their first axis, beginning with the time's own."""
    theory = Theory()
    over_time = []

    def take_array(column: bytes, has_time: int, axes: int, sizes: Any, values: Any) -> None:
        name, shape = column.decode().removesuffix("_theory"), sizes[:axes]
        count = functools.reduce(int.__mul__, shape, 1)
        theory[name] = (
            np.frombuffer(bytearray(ctypes.string_at(values, 8 * count))).reshape(shape)
            if axes
            else values[0]
        )
        if has_time:
            over_time.append(name)

    take_text = _TakeText(lambda line: theory.notes.append(line.decode(errors="replace")))
    if status := _entry_point()(text.encode(), _TakeArray(take_array), take_text):
        raise (InputError if status == BAD_INPUT else ProgramError)("\n".join(theory.notes))
    return theory, over_time


def _of_own_model(keys: dict[str, Any]) -> tuple[Theory, list[str]]:
    data = run(**keys, progress=False, threads=1)
    if data["status"].size > 1:
        raise InputError("theory takes one value of each parameter; etasweep.run takes several")
    theory, time = Theory(), data.attrs.get("time")
    columns = {
        each.attrs["quantity"]: each
        for each in data.data_vars.values()
        if each.attrs.get("statistic") == "theory"
    }
    for name, column in ({time: data[time]} | columns if time else columns).items():
        theory[name] = column.values[()]
    return theory, [time, *(name for name in columns if columns[name].ndim)] if time else []


def theory(model: str | os.PathLike[str], measure: str | None = None, /, **params: Any) -> Theory:
    """The theory at one point, such as `theory("batch", "curve", alpha=1.5, eta=0.1, t=[1, 10])["eg"]`.

    The keywords are the parameters, and `network`, `keep` and `vars` as in a job. A curve has the
    order and shape of the times given. A built-in model computes in this process, without the GIL;
    a model of your own takes a sweep of one point.
    """
    keys = {"model": os.fspath(model), "measure": measure} | {
        key: params.pop(key) for key in _JOB_KEYS if key in params
    }
    with ExitStack() as stack:
        files = Files(lambda: Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="etasweep-"))))
        job = job_keys({**keys, "params": params}, files)
        is_path = any(sign in job["model"] for sign in "./")
        found, over_time = _of_own_model(job) if is_path else _of_built_in(job_text(job))
    asked = np.asarray(job["params"].get(over_time[0]) if over_time else None)
    if asked.dtype.kind in "fiu":
        times = found[over_time[0]]  # Sorted, distinct and rounded.
        places = np.searchsorted((times[1:] + times[:-1]) / 2, asked, side="right")
        found.update({name: found[name][places] for name in over_time})
    return found
