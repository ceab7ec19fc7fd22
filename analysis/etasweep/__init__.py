"""Run sweeps, and load and plot their archives.

>>> import etasweep
>>> phase = etasweep.load("batch_phase.h5")
>>> phase.unstable_mean.sel(N=200)
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from .adaptive import found_table, limits_table
from .archive import FilePath, provenance, read_runs, read_study, studies
from .conditions import split_names
from .errors import ArchiveError, InputError, ProgramError
from .grid import as_grid
from .netcdf import savable
from .points import theory
from .sweeps import compare, run, status, submit

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.figure import Figure

__all__ = [
    "ArchiveError",
    "InputError",
    "ProgramError",
    "compare",
    "extrapolate",
    "found",
    "load",
    "load_frame",
    "plot",
    "provenance",
    "run",
    "status",
    "studies",
    "submit",
    "theory",
]
__version__ = "1.1.0"

Words = str | Sequence[str]


def _listed(words: Words) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _names(words: Words) -> list[str]:
    """One text may list several, as on the command line."""
    return [name for word in _listed(words) for name in split_names(word)]


def load(
    path: FilePath,
    study: str | None = None,
    *,
    where: Words = (),
    dims: Words | None = None,
    runs: bool = True,
) -> xr.Dataset:
    """A study as a Dataset whose dimensions are its swept parameters, and then its time.

    A constant parameter is a scalar coordinate, and one that moves in step with an earlier one (M with K)
    is a coordinate along that one. Combinations that the study lacks or has not finished hold NaN.

    study: may be left out if the archive holds only one.
    where: conditions on parameters and time, as for `etasweep query`, such as "N>=200".
    dims: the parameters to make dimensions of, in order; "point" keeps the plain list of points.
    runs: whether to load the values of single runs too, where they were kept.
    """
    selection = read_study(path, study, runs=runs, where=_listed(where))
    return cast("xr.Dataset", savable(as_grid(selection, None if dims is None else _names(dims))))


def load_frame(
    path: FilePath, study: str | None = None, *, where: Words = (), runs: bool = False
) -> pd.DataFrame:
    """A study as a DataFrame with a row for each point and time, and with `runs` for each kept run.

    where: conditions on any of its columns, as for `etasweep query`.
    """
    if runs:
        return cast("pd.DataFrame", read_runs(path, study, _listed(where)))
    return cast("pd.DataFrame", read_study(path, study, runs=False).table(where=_listed(where)))


def found(path: FilePath, study: str | None = None, *, where: Words = ()) -> pd.DataFrame:
    """A row for each search, as `etasweep query --found` prints it."""
    return cast("pd.DataFrame", found_table(read_study(path, study, runs=False), _listed(where)))


def extrapolate(
    path: FilePath,
    study: str | None = None,
    *,
    over: str | None = None,
    exponent: float | str | None = None,
    quantity: Words = (),
    where: Words = (),
) -> pd.DataFrame:
    """The limits that `etasweep extrapolate` prints. It needs the program, and warns of poor fits."""
    return cast("pd.DataFrame", limits_table(path, study, over, exponent, _listed(where), _names(quantity)))


def plot(
    path: FilePath,
    study: str | None = None,
    *,
    quantity: Words = (),
    x: str | None = None,
    y: str | None = None,
    lines: Words = (),
    panels: Words = (),
    where: Words = (),
    log: Words = (),
    linear: Words = (),
    title: str | None = None,
    extrapolate: str | None = None,
    exponent: float | str | None = None,
) -> Figure:
    """The figure that `etasweep plot` draws with the options of the same names, as a pyplot figure."""
    # Importing matplotlib takes a second, which those who only load need not wait for.
    from matplotlib import pyplot

    from .figures.draw import draw
    from .figures.plan import Options

    options = Options(
        quantity=_names(quantity),
        x=x,
        y=y,
        lines=_names(lines),
        panels=_names(panels),
        where=_listed(where),
        log=_names(log),
        linear=_names(linear),
        title=title,
        extrapolate=extrapolate,
        exponent=exponent,
    )
    return cast("Figure", draw(read_study(path, study, runs=False), options, pyplot.figure).figure)
