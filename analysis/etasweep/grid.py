"""Turns a list of points into a grid whose dimensions are the swept parameters."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from .errors import InputError, unknown
from .study import Dataset, Frame, Study

# A grid is refused if it would be both this large and mostly holes.
_LARGE_BYTES = 2**30
_MOST_CELLS_PER_POINT = 4

_OWN_NETWORK = "case_network"


def distinct(rows: Frame, names: Sequence[str]) -> int:
    """The number of different combinations of these columns. NaN is a value like any other."""
    return len(rows[names[0]].unique() if len(names) == 1 else rows[list(names)].drop_duplicates())


def swept(rows: Frame, names: Iterable[str]) -> dict[str, list[str]]:
    """The columns that vary, each with the later ones that move in step with it, as M does with K."""
    leaders: dict[str, list[str]] = {}
    counts = {name: distinct(rows, [name]) for name in names}
    for name in (name for name, count in counts.items() if count > 1):
        for leader, followers in leaders.items():
            if counts[leader] == counts[name] == distinct(rows, [leader, name]):
                followers.append(name)
                break
        else:
            leaders[name] = []
    return leaders


def without_tied(study: Study, rows: Frame, names: Iterable[str], wanted: Sequence[str] = ()) -> list[str]:
    """Leaves out the parameters that formulas tie to others, as long as those tell the rows apart."""
    kept = list(names)
    for name in [name for name in kept if "tied_to" in study.about(name) or name == _OWN_NETWORK]:
        others = [other for other in kept if other != name]
        if others and name not in wanted and distinct(rows, others) == distinct(rows, kept):
            kept = others
    return kept


def levels(study: Study, name: str, values: Any) -> tuple[Any, Any]:
    """The different values in the archive's order (NaN first), and the index of each value among them."""
    values = np.asarray(values)
    if values.dtype.kind in "fiu":
        keys = np.where(np.isnan(values), -np.inf, values)
    else:
        choices = study.about(name).get("choices", "").split()
        order = {word: index for index, word in enumerate(choices + sorted(set(values) - set(choices)))}
        keys = np.array([order[value] for value in values])
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return values[first], index


def as_grid(study: Study, chosen: Sequence[str] | None = None) -> Dataset:
    """See `etasweep.load`."""
    if chosen is not None and list(chosen) == ["point"]:
        return study.data
    points = study.points()
    leaders = swept(points, without_tied(study, points, study.parameters))
    dims = list(leaders if chosen is None else chosen)
    _check_dims(points, dims, list(leaders))
    axes = {name: levels(study, name, points[name]) for name in dims}
    shape = tuple(len(values) for values, _ in axes.values())
    _check_size(study, dims, shape)
    cells = np.ravel_multi_index([index for _, index in axes.values()], shape) if dims else np.zeros(1, int)

    def on_grid(variable: Any) -> Any:
        values = _scatter(variable.values, cells, math.prod(shape))
        return dims + list(variable.dims[1:]), values.reshape(shape + values.shape[1:]), variable.attrs

    def coordinate(name: str) -> Any:
        variable = study.data.variables[name]
        if name in axes:
            return [name], axes[name][0], variable.attrs
        if distinct(points, [name]) == 1:
            return variable[0]
        for count in range(1, len(dims) if "tied_to" in variable.attrs else 2):
            for some in itertools.combinations(dims, count):
                if distinct(points, [*some, name]) == distinct(points, some):
                    sizes = [len(axes[dim][0]) for dim in some]
                    places = np.ravel_multi_index([axes[dim][1] for dim in some], sizes)
                    return (
                        some,
                        _scatter(variable.values, places, math.prod(sizes)).reshape(sizes),
                        variable.attrs,
                    )
        return on_grid(variable)

    coords = {name: coordinate(name) for name in study.parameters}
    coords |= {name: study.data.variables[name] for name in study.with_role("dimension") if name != "point"}
    columns = {name: on_grid(study.data.variables[name]) for name in study.data.data_vars}
    if study.searches is not None:
        columns |= _findings(study.searches, study.over[0], points, axes)
    return xr.Dataset(columns, coords, study.data.attrs)


def _findings(searches: Study, over: str, points: Frame, axes: dict[str, Any]) -> dict[str, Any]:
    """What the searches of these points found, over the dimensions that tell them apart."""
    keys = [*searches.parameters, "_all"]  # A model may have no other parameter.
    links = points.assign(_all=0, _point=range(len(points)))[[*keys, "_point"]]
    links = links.merge(
        searches.points().assign(_search=range(searches.data.sizes["point"]), _all=0), on=keys
    )
    dims = [name for name in axes if name in keys]
    if distinct(links, [*dims, "_all"]) < distinct(links, keys):
        dims = list(axes)
    shape = tuple(len(axes[name][0]) for name in dims)
    places = [axes[name][1][links["_point"]] for name in dims]
    cells = np.ravel_multi_index(places, shape) if dims else np.zeros(len(links), int)

    def on_grid(variable: Any) -> Any:
        values = _scatter(variable.values[links["_search"]], cells, math.prod(shape))
        return dims, values.reshape(shape), variable.attrs

    return {
        f"{over}_found" if name == over else name: on_grid(searches.data.variables[name])
        for name in searches.with_role("result")
    }


def _scatter(values: Any, cells: Any, count: int) -> Any:
    """An array of `count` rows with `values` at `cells`, and NaN or empty text in the holes."""
    shape = (count, *values.shape[1:])
    if len(np.unique(cells)) == count:
        grid = np.empty(shape, values.dtype)
    else:
        grid = np.full(shape, "", object) if values.dtype.kind in "OUT" else np.full(shape, np.nan)
    grid[cells] = values
    return grid


def _check_dims(points: Frame, dims: list[str], varying: list[str]) -> None:
    for name in dims:
        if name not in points:
            raise unknown("parameter", name, points.columns)
    if len(set(dims)) < len(dims):
        raise InputError(f"dims={dims} names a parameter twice")
    if (distinct(points, dims) if dims else 1) < len(points):
        raise InputError(f"dims={dims} does not tell the points apart; they differ in {', '.join(varying)}")


def _check_size(study: Study, dims: list[str], shape: tuple[int, ...]) -> None:
    points, cells = study.data.sizes["point"], math.prod(shape)
    size = sum(8 * values.size for values in study.data.data_vars.values()) / points * cells
    if cells > _MOST_CELLS_PER_POINT * points and size > _LARGE_BYTES:
        raise InputError(
            f"the {points} points of {study.name} would be spread over {cells} cells of ({', '.join(dims)}), "
            f"which takes {size / 1e9:.3g} GB; narrow them with where=, keep the list of points with "
            "dims=['point'], or use load_frame"
        )
