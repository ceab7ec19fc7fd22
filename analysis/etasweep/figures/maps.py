"""Draws a quantity over two parameters as cells, with the boundary that theory predicts."""

from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib import colors, ticker

from ..study import Frame, Study
from .canvas import BOUNDARY, DIVERGED, MISSING, Axes
from .filling import filled
from .lines import OVERFLOW, bounded, column, is_skewed
from .quantities import Quantity, theories_meaning
from .scales import Axis, finite, spans_decades

_MOST_VECTOR_CELLS = 4000  # More make a PDF or SVG slow to open, so they are drawn as an image.


@dataclass(frozen=True)
class Shading:
    """The column that colours the cells, and its scale. The panels of a figure share one."""

    quantity: Quantity
    column: str
    norm: Any
    colours: Any

    @staticmethod
    def of(rows: Frame, quantity: Quantity, log: bool | None = None) -> "Shading":
        name = next((name for name in quantity.columns if rows[name].notna().any()), quantity.columns[0])
        if quantity.median and ((column(rows, quantity.censored) > 0).any() or is_skewed(rows, quantity)):
            name = quantity.median
        values = finite(bounded(column(rows, name)))
        positive = values[values > 0]
        norm: Any
        if len(positive) and (spans_decades(values) and not quantity.is_fraction if log is None else log):
            high = (
                min(positive.max(), 1e3 * max(1, positive.min()))
                if quantity.meaning == "error"
                else positive.max()
            )
            norm, palette = colors.LogNorm(max(positive.min(), 1e-14 * high), high, clip=True), "viridis"
        elif quantity.is_fraction or not len(values):
            norm, palette = colors.Normalize(0, 1), "cividis"
        elif values.min() < 0 < values.max():
            norm, palette = colors.TwoSlopeNorm(0, values.min(), values.max()), "PuOr_r"
        else:
            norm, palette = colors.Normalize(values.min(), values.max()), "viridis"
        return Shading(quantity, name, norm, matplotlib.colormaps[palette])

    def diverged(self, rows: Frame) -> Any:
        """The rows whose cells get the colour of divergence instead."""
        all_runs = (column(rows, self.quantity.diverged) == 1) & (self.quantity.meaning != "divergence")
        return all_runs | (np.abs(column(rows, self.column)) > OVERFLOW)

    @property
    def ticks(self) -> list[float] | None:
        """Each half of a scale about 0 has a slope of its own, and so needs ticks of its own."""
        if not isinstance(self.norm, colors.TwoSlopeNorm):
            return None
        low, high = self.norm.vmin, self.norm.vmax
        locator = ticker.MaxNLocator(4, steps=[1, 2, 5, 10])
        ticks = {*locator.tick_values(low, 0), *locator.tick_values(0, high)}
        return sorted(tick for tick in ticks if low <= tick <= high)

    @property
    def source(self) -> str:
        names = {self.quantity.mean: "mean of runs", self.quantity.median: "median of runs"}
        measured = self.quantity.is_fraction and self.column in names
        return "measured" if measured else names.get(self.column, "theory")


def draw_map(axes: Axes, study: Study, rows: Frame, x: Axis, y: Axis, shading: Shading) -> None:
    rows = rows[np.isfinite(x.positions(rows)) & np.isfinite(y.positions(rows))]
    # Points of theory alone add to the boundary, and are not holes among measured cells.
    measured = rows[rows["runs_wanted"] > 0]
    cells = measured if len(measured) and shading.source != "theory" else rows
    is_refined = study.data.attrs.get("strategy") == "refine" and not (x.words or y.words)
    if len(cells):
        needed = [name for name in (shading.column, shading.quantity.diverged) if name]
        _draw_grid(axes, filled(cells, x.name, y.name, needed) if is_refined else cells, x, y, shading)
        _mark_partial_cells(axes, cells, x, y, shading)
        x.dress(axes, "x")
        y.dress(axes, "y")
        axes.set(xlim=axes.dataLim.intervalx.copy(), ylim=axes.dataLim.intervaly.copy())
        if study.parameter_meaning("rate") in (x.name, y.name) and theories_meaning(study, "boundary"):
            _draw_critical_rates(axes, study, rows, x, y)
        else:
            _draw_contour(axes, study, rows, x, y, shading.quantity, is_refined=is_refined)


def _draw_grid(axes: Axes, rows: Frame, x: Axis, y: Axis, shading: Shading) -> None:
    xs, ys = np.unique(x.positions(rows)), np.unique(y.positions(rows))
    x_edges = _edges(xs, x.log)
    if len(rows) == len(xs) * len(ys):
        _draw_cells(axes, rows.iloc[np.lexsort([x.positions(rows), y.positions(rows)])], x_edges, y, shading)
    else:
        # Each x has values of y of its own, as when cases give a window around the boundary.
        for index, place in enumerate(xs):
            strip = rows[x.positions(rows) == place]
            _draw_cells(
                axes, strip.iloc[np.argsort(y.positions(strip))], x_edges[index : index + 2], y, shading
            )


def _mark_partial_cells(axes: Axes, rows: Frame, x: Axis, y: Axis, shading: Shading) -> None:
    partial = np.fmax(column(rows, shading.quantity.diverged), column(rows, shading.quantity.censored)) > 0
    partial &= np.isfinite(bounded(column(rows, shading.column)))
    if partial.any() and not shading.quantity.is_fraction:
        places = x.positions(rows)[partial], y.positions(rows)[partial]
        axes.plot(*places, ".", color=DIVERGED, markersize=3, label="_partial_cells")


def _edges(centres: Any, log: bool) -> Any:
    """The borders of cells: halfway between their centres, on the scale of the axis."""
    if len(centres) == 1:
        return centres[0] * np.array([0.9, 1.1]) if log and centres[0] else centres[0] + np.array([-0.5, 0.5])
    if log and centres[0] > 0:
        return np.exp(_edges(np.log(centres), log=False))
    if log and centres[0] == 0 and len(centres) > 2:
        return np.concatenate([[0], _edges(centres[1:], log=True)])
    middles = (centres[1:] + centres[:-1]) / 2
    return np.concatenate([[2 * centres[0] - middles[0]], middles, [2 * centres[-1] - middles[-1]]])


def _draw_cells(axes: Axes, rows: Frame, x_edges: Any, y: Axis, shading: Shading) -> None:
    """`rows` fill a rectangle, with x running fastest."""
    y_edges = _edges(np.unique(y.positions(rows)), y.log)
    shape = (len(y_edges) - 1, len(x_edges) - 1)
    values = column(rows, shading.column).reshape(shape)
    diverged = shading.diverged(rows).reshape(shape)
    missing = np.isnan(values) & ~diverged

    def mesh(kind: str, cells: Any, **style: Any) -> None:
        raster = values.size > _MOST_VECTOR_CELLS
        axes.pcolormesh(x_edges, y_edges, cells, label=f"_{kind}", rasterized=raster, **style)

    if isinstance(shading.norm, colors.LogNorm):
        values = np.maximum(values, shading.norm.vmin)
    mesh("cells", np.where(diverged, np.nan, values), norm=shading.norm, cmap=shading.colours)
    for kind, cells, colour in (("diverged_cells", diverged, DIVERGED), ("missing_cells", missing, MISSING)):
        if cells.any():
            mesh(kind, np.where(cells, 1, np.nan), cmap=colors.ListedColormap([colour]))


def _draw_critical_rates(axes: Axes, study: Study, rows: Frame, x: Axis, y: Axis) -> None:
    other = y if x.name == study.parameter_meaning("rate") else x
    names = [
        name for name in theories_meaning(study, "boundary") if name in rows and not (x.words or y.words)
    ]
    for index, name in enumerate(names):
        critical = rows.groupby(other.name)[name].first()
        if critical.notna().any():
            line = (critical.index.to_numpy(), critical.to_numpy())
            kind = {"label": "_further_boundary", "linestyle": "--"} if index else {"label": "_boundary"}
            axes.plot(*(line if other is x else line[::-1]), **kind, **BOUNDARY)


def _draw_contour(
    axes: Axes, study: Study, rows: Frame, x: Axis, y: Axis, quantity: Quantity, *, is_refined: bool
) -> None:
    """Where theory's error meets the threshold that a probability goes by; else where its growth is 0."""
    if x.words or y.words:
        return
    error, growth = (next(iter(theories_meaning(study, each)), None) for each in ("error", "growth"))
    threshold = study.parameter_meaning("threshold")
    if quantity.meaning == "probability" and error and threshold:
        excess = np.log(np.clip(column(rows, error) / column(rows, threshold), 1e-300, None))
    else:
        excess = column(rows, growth)
    rows = rows.assign(excess=np.clip(excess, -1e3, 1e3))
    if is_refined:
        rows = filled(rows, x.name, y.name, ["excess"])
    grid = rows.pivot(index=y.name, columns=x.name, values="excess")
    if min(grid.shape) > 1 and (excess < 0).any() and (excess > 0).any():
        contours = axes.contour(grid.columns, grid.index, grid.to_numpy(), [0], linewidths=0)
        for segment in contours.allsegs[0]:
            axes.plot(*segment.T, label="_boundary", **BOUNDARY)
