"""Reads the HDF5 file. This is the only module that uses h5py."""

import itertools
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from .errors import ArchiveError, InputError, unknown
from .files import again_if_replaced
from .formerly import add_notation
from .memory import require_room
from .seal import check_seal
from .study import Frame, Study

FORMAT_VERSION = 2

FilePath = str | os.PathLike[str]

_HDF5_ATTRIBUTES = {"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST", "_FillValue", "coordinates"}


@contextmanager
def _open(path: FilePath) -> Iterator[Any]:
    # Through a Python file, HDF5 takes no lock, so a sweep in progress is not disturbed.
    try:
        with open(path, "rb") as stream, h5py.File(stream, "r") as file:
            check_seal(stream)
            _check_format(path, _attributes(file))
            yield file
    except OSError as error:
        if error.strerror:
            raise ArchiveError(f"cannot read {path}: {error.strerror}") from None
        if "signature not found" in str(error):
            raise ArchiveError(f"{path} is not an etasweep archive: it is not an HDF5 file") from None
        raise ArchiveError(f"{path} is damaged: {error}") from None
    except InputError:
        raise
    except (KeyError, RuntimeError, ValueError, OverflowError) as error:
        raise ArchiveError(f"{path} is damaged: {error}") from None


def _check_format(path: FilePath, attributes: dict[str, Any]) -> None:
    if attributes.get("format") != "etasweep":
        raise ArchiveError(f"{path} is not an etasweep archive: it is an HDF5 file of another program")
    if attributes["format_version"] > FORMAT_VERSION:
        raise ArchiveError(
            f"{path} has format {attributes['format_version']}, but this package reads formats up to "
            f"{FORMAT_VERSION}; install a newer etasweep"
        )


def _attributes(node: Any) -> dict[str, Any]:
    values = {name: node.attrs[name] for name in node.attrs if name not in _HDF5_ATTRIBUTES}
    return {name: value.item() if isinstance(value, np.generic) else value for name, value in values.items()}


def _members(group: Any) -> dict[str, Any]:
    """h5py's own `items` and `get` take a damaged member for an absent one."""
    return {name: group[name] for name in group}


def _values(dataset: Any) -> Any:
    return dataset.asstr()[()] if h5py.check_string_dtype(dataset.dtype) else dataset[()]


def _variable(name: str, dataset: Any) -> Any:
    """Its dimensions go by name, since copying a group breaks HDF5's references to dimension scales."""
    attributes = _attributes(dataset)
    dimensions = [name] if attributes.get("role") == "dimension" else attributes["axes"].split()
    values = _values(dataset)
    if attributes.get("type") == "integer" and np.all(np.abs(values) < 2**53):
        values = values.astype(np.int64)
    return dimensions, values, attributes


def _study_names(file: Any) -> list[str]:
    members = _members(file).items()
    return [name for name, node in members if isinstance(node, h5py.Group) and name != "provenance"]


def _choose_study(path: FilePath, names: list[str], name: str | None) -> str:
    if not names:
        raise ArchiveError(f"{path} holds no study")
    if name is None and len(names) > 1:
        raise InputError(f"{path} holds several studies, so name one (--study): {', '.join(names)}")
    if name is not None and name not in names:
        raise unknown("study", name, names)
    return name or names[0]


@again_if_replaced
def studies(path: FilePath) -> list[str]:
    """The names of the studies in an archive."""
    with _open(path) as file:
        return _study_names(file)


def _read_without_runs(name: str, group: Any) -> Study:
    attributes = {"name": name, **_attributes(group)}
    attributes.pop("declaration", None)  # For the program alone.
    members = _members(group)
    datasets = {key: node for key, node in members.items() if _role(node) not in (None, "runs")}
    require_room(sum(node.size for node in datasets.values()), name, "'etasweep query' reads any size")
    variables = {key: _variable(key, node) for key, node in datasets.items()}
    if group.file.attrs["format_version"] == 1:
        for key, (_, _, about) in variables.items():
            add_notation(attributes["model"], key, about)
    no_notes = np.full(len(datasets["point"]), "", object)  # Format 1 has none.
    variables.setdefault("note", (["point"], no_notes, {"role": "bookkeeping"}))
    for key, node in _members(members.get("network", {})).items():
        if _role(node) != "dimension":
            attributes[f"network_{key}"] = node[()]
    parameters = {key: variables.pop(key) for key in attributes["parameters"].split()}
    columns = {key: variables.pop(key) for key in attributes["columns"].split() if key in variables}
    searches = _read_without_runs(name, members["found"]) if "found" in members else None
    return Study(xr.Dataset(columns | variables, coords=parameters, attrs=attributes), searches=searches)


def _role(node: Any) -> str | None:
    return _attributes(node).get("role") if isinstance(node, h5py.Dataset) else None


def _size_classes(study: Study) -> Any:
    """For each point, a number that it shares with those whose ensembles are within a factor of two."""
    return np.frexp(study.data["runs"].values)[1]


def _with_runs(study: Study, group: Any) -> Study:
    """Adds the kept runs of the study's points and times, and reads little of their padding."""
    datasets = {key: node for key, node in _members(group).items() if _role(node) == "runs"}
    if not datasets:
        return study
    rows, counts = study.data["point"].values, study.data["runs"].values
    data = study.data.isel(run=slice(max(1, counts.max(initial=0))))
    axes = {key: node.attrs["axes"].split() for key, node in datasets.items()}
    shapes = {key: [len(rows), data.sizes["run"], *node.shape[2:]] for key, node in datasets.items()}
    require_room(
        sum(map(math.prod, shapes.values())),
        f"the kept runs of {study.name}, as {len(rows)} points by {data.sizes['run']} runs,",
        "narrow the points with where=, pass runs=False, or use load_frame(runs=True), which has no padding",
    )
    ends = np.flatnonzero((np.diff(rows) != 1) | (np.diff(_size_classes(study)) != 0)) + 1
    for key, node in datasets.items():
        values = np.full(shapes[key], np.nan)
        for first, end in itertools.pairwise([0, *ends, len(rows)]):
            if width := counts[first:end].max(initial=0):
                values[first:end, :width] = node[rows[first] : rows[end - 1] + 1, :width]
        if study.time in axes[key] and data.sizes[study.time] < len(group[study.time]):
            values = values[:, :, np.isin(group[study.time][()], data[study.time].values)]
        data = data.assign({key: (axes[key], values, _attributes(node))})
    return Study(data)


@again_if_replaced
def read_study(
    path: FilePath, name: str | None = None, *, runs: bool = True, where: Iterable[str] = ()
) -> Study:
    """One study as it is stored. `runs=False` leaves out the values of single runs, which may be large."""
    with _open(path) as file:
        name = _choose_study(path, _study_names(file), name)
        study = replace(_read_without_runs(name, file[name]).select(where), path=os.fspath(path))
        return _with_runs(study, file[name]) if runs else study


@again_if_replaced
def read_runs(path: FilePath, name: str | None = None, where: Iterable[str] = ()) -> Frame:
    """A row for each kept run and time. Ensembles of unlike size are read apart, so as not to be padded."""
    with _open(path) as file:
        name = _choose_study(path, _study_names(file), name)
        study = _read_without_runs(name, file[name])
        if "run" not in study.data.dims:
            raise InputError(f"{name} has no values of single runs; its job needs 'keep: [runs]'")
        times = study.data.sizes[study.time] if study.time else 1
        cells = float(study.data["runs"].sum()) * times * len(study.data.variables)
        require_room(cells, f"the kept runs of {name}", "'etasweep query --runs' reads any size")
        classes = _size_classes(study)
        parts = (Study(study.data.isel(point=classes == each)) for each in np.unique(classes))
        rows = pd.concat(_with_runs(part, file[name]).table(["point", "run"]) for part in parts)
    return study.narrow(rows.sort_values("point", kind="stable").drop(columns="point"), where)


@again_if_replaced
def provenance(path: FilePath) -> Any:
    """A pandas DataFrame with a row for each invocation that wrote to the archive."""
    with _open(path) as file:
        return pd.DataFrame({name: _values(node) for name, node in _members(file["provenance"]).items()})
