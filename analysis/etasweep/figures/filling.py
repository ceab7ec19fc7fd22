"""Spreads the points of a refined grid over the full one."""

import itertools
from typing import Any

import numpy as np

from ..study import Frame

_MOST_CELLS = 2200  # Along a side. A figure has fewer pixels than that.


def _places(values: Any) -> tuple[Any, Any]:
    """The lines of the grid, and the line of each value."""
    lines, index = np.unique(values, return_inverse=True)
    step = -(-len(lines) // _MOST_CELLS)
    return lines[::step], index // step


def filled(rows: Frame, x: str, y: str, columns: list[str]) -> Frame:
    """A row for each cell of the full grid, with these columns of the nearest point that was computed.

    The nearest is found by jump flooding (Rong and Tan 2006): each cell looks at the choices of the cells a
    stride away, for strides that halve.
    """
    (xs, i), (ys, j) = _places(rows[x]), _places(rows[y])
    i, j = (np.append(index, 2**14).astype(np.int32) for index in (i, j))  # The last stands for none.
    nearest = np.full((len(ys), len(xs)), len(rows), np.int32)
    nearest[j[:-1], i[:-1]] = np.arange(len(rows))
    down, across = np.indices(nearest.shape, np.int32)
    distance = (i[nearest] - across) ** 2 + (j[nearest] - down) ** 2
    for stride in (2**power for power in reversed(range(max(nearest.shape).bit_length()))):
        shifts = [(np.s_[:], np.s_[:]), (np.s_[stride:], np.s_[:-stride]), (np.s_[:-stride], np.s_[stride:])]
        for (to_j, from_j), (to_i, from_i) in list(itertools.product(shifts, shifts))[1:]:
            offer = nearest[from_j, from_i].copy()
            offered = (i[offer] - across[to_j, to_i]) ** 2 + (j[offer] - down[to_j, to_i]) ** 2
            closer = offered < distance[to_j, to_i]
            np.copyto(nearest[to_j, to_i], offer, where=closer)
            np.copyto(distance[to_j, to_i], offered, where=closer)
    cells = rows[list(dict.fromkeys(columns))].iloc[nearest.ravel()].reset_index(drop=True)
    return cells.assign(**{x: xs[across.ravel()], y: ys[down.ravel()]})
