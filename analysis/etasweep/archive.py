"""Reads the HDF5 file. This is the only module that uses h5py."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import h5py
import numpy as np
import pandas as pd
import xarray as xr

from .errors import ArchiveError, InputError, unknown
from .study import Study

FORMAT_VERSION = 1

FilePath = str | os.PathLike[str]

_HDF5_ATTRIBUTES = {"CLASS", "NAME", "DIMENSION_LIST", "REFERENCE_LIST", "_FillValue", "coordinates"}


@contextmanager
def _open(path: FilePath) -> Iterator[Any]:
    # Through a Python file, HDF5 takes no lock, so a sweep in progress is not disturbed. That sweep
    # replaces the archive by renaming, so the open file stays whole while it is read.
    try:
        with open(path, "rb") as stream, h5py.File(stream, "r") as file:
            _check_format(path, _attributes(file))
            yield file
    except OSError as error:
        if error.strerror:
            raise ArchiveError(f"cannot read {path}: {error.strerror}") from None
        if "signature not found" in str(error):
            raise ArchiveError(f"{path} is not an etasweep archive: it is not an HDF5 file") from None
        raise ArchiveError(f"{path} is damaged: {error}") from None
    except (KeyError, RuntimeError) as error:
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
    return [name for name, node in file.items() if isinstance(node, h5py.Group) and name != "provenance"]


def _choose_study(path: FilePath, names: list[str], name: str | None) -> str:
    if not names:
        raise ArchiveError(f"{path} holds no study")
    if name is None and len(names) > 1:
        raise InputError(f"{path} holds several studies, so name one (--study): {', '.join(names)}")
    if name is not None and name not in names:
        raise unknown("study", name, names)
    return name or names[0]


def studies(path: FilePath) -> list[str]:
    """The names of the studies in an archive."""
    with _open(path) as file:
        return _study_names(file)


def read_study(path: FilePath, name: str | None = None, *, runs: bool = True) -> Study:
    """One study as it is stored. `runs=False` leaves out the values of single runs, which may be large."""
    with _open(path) as file:
        name = _choose_study(path, _study_names(file), name)
        group = file[name]
        attributes = {"name": name, **_attributes(group)}
        datasets = {key: node for key, node in group.items() if isinstance(node, h5py.Dataset)}
        roles = {key: node.attrs["role"] for key, node in datasets.items() if "role" in node.attrs}
        variables = {key: _variable(key, datasets[key]) for key in roles if runs or roles[key] != "runs"}
        for key, node in group.get("network", {}).items():
            if node.attrs.get("CLASS") != b"DIMENSION_SCALE":
                attributes[f"network_{key}"] = node[()]
        parameters = {key: variables.pop(key) for key in attributes["parameters"].split()}
        columns = {key: variables.pop(key) for key in attributes["columns"].split() if key in variables}
    return Study(xr.Dataset(columns | variables, coords=parameters, attrs=attributes))


def provenance(path: FilePath) -> Any:
    """A pandas DataFrame with a row for each invocation that wrote to the archive."""
    with _open(path) as file:
        return pd.DataFrame({name: _values(node) for name, node in file["provenance"].items()})
