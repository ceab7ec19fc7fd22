"""Draws a quantity against one parameter: theory as a line, and runs as marks with their errors."""

from typing import Any

import numpy as np

from ..study import DONE, Frame
from .canvas import INK, Axes, Look
from .quantities import Quantity
from .scales import Axis, finite, spans_decades, use_log_scale

OVERFLOW = 1e12  # An error above this has diverged.
_MOST_MARKS = 30
_SKEWED = 3  # A mean this many times the median is made by a few trapped runs.


def column(rows: Frame, name: str | None) -> Any:
    """A column as an array; all NaN if there is no such column."""
    return np.array(rows[name], float) if name and name in rows else np.full(len(rows), np.nan)


def bounded(values: Any) -> Any:
    return np.where(np.abs(values) <= OVERFLOW, values, np.nan)


def is_skewed(rows: Frame, quantity: Quantity) -> bool:
    median = column(rows, quantity.median)
    is_prone = quantity.meaning == "error" or quantity.censored is not None
    return is_prone and bool((column(rows, quantity.mean) > _SKEWED * median).any())


def draw_series(
    axes: Axes, rows: Frame, x: Axis, quantity: Quantity, look: Look, *, band: bool = False
) -> None:
    """One series, whose rows differ only in x. `band` shows the errors as a band instead of bars."""
    rows = rows.iloc[np.argsort(x.positions(rows))]
    places = x.positions(rows)
    at_infinity = np.isinf(places)
    _draw_limit(axes, rows[at_infinity], quantity, look)
    rows, places = rows[~at_infinity], places[~at_infinity]
    for kind, name, line in (("theory", quantity.theory, look.line), ("finite", quantity.finite, "--")):
        values = bounded(column(rows, name))
        if count := len(finite(values)):
            style = {"linestyle": "", "marker": "_", "markersize": 18} if x.words or count == 1 else {}
            colour = INK if kind == "theory" and look.shares_theory else look.colour
            axes.plot(places, values, color=colour, label=f"_{kind}", **({"linestyle": line} | style))
    _draw_runs(axes, rows, places, quantity, look, band=band and x.words is None)
    _draw_gaps(axes, rows, places, quantity, look, first_only=band)


def _draw_runs(axes: Axes, rows: Frame, places: Any, quantity: Quantity, look: Look, *, band: bool) -> None:
    mean, sem, median = (
        bounded(column(rows, name)) for name in (quantity.mean, quantity.sem, quantity.median)
    )
    censored = column(rows, quantity.censored)
    # A mean over censored runs is only a bound. Their median is exact while fewer than half are censored.
    has_median = np.isfinite(median)
    is_bound = np.where(has_median, censored >= 0.5, censored > 0)
    show_median = has_median & ~is_bound & ((censored > 0) | is_skewed(rows, quantity) | (not quantity.mean))
    lacks_runs = (column(rows, quantity.diverged) > 0) & (not quantity.is_fraction)
    show_mean = np.isfinite(mean) & ~(censored > 0) & ~lacks_runs

    def marks(kind: str, values: Any, shown: Any, **style: Any) -> None:
        if shown.any():
            every = -(-int(shown.sum()) // _MOST_MARKS) if band else 1
            style = {"color": look.colour, "marker": look.marker, "linestyle": "", "markevery": every} | style
            axes.plot(places[shown], values[shown], label=f"_{kind}", **style)

    alone = not np.isfinite(column(rows, quantity.theory)).any()
    joined = {"linestyle": ":", "linewidth": 1} if alone else {}
    marks("mean" if quantity.sem else "fraction", mean, show_mean, **joined)
    marks("survivors", mean, np.isfinite(mean) & lacks_runs, marker="+")
    marks("median", median, show_median, markerfacecolor="white", **joined)
    marks("bound", np.where(has_median, median, mean), is_bound, marker="^", markerfacecolor="white")
    shown = show_mean & np.isfinite(sem)
    if shown.any():
        span = (places[shown], (mean - sem)[shown], (mean + sem)[shown])
        if band:
            axes.fill_between(*span, color=look.colour, alpha=0.25, linewidth=0, label="_band")
        else:
            axes.vlines(*span, color=look.colour, linewidth=1.2, label="_bars")


def _draw_limit(axes: Axes, rows: Frame, quantity: Quantity, look: Look) -> None:
    """The value at infinite time, as an arrowhead at the right edge, unless it is off the scale."""
    values = finite(
        bounded(np.concatenate([column(rows, name) for name in (quantity.theory, quantity.mean)]))
    )
    if len(values):
        style = {"color": look.colour, "marker": 5, "markersize": 7, "label": "_limit"}
        axes.plot([0.98], values[:1], transform=axes.get_yaxis_transform(), **style)


def _draw_gaps(
    axes: Axes, rows: Frame, places: Any, quantity: Quantity, look: Look, *, first_only: bool
) -> None:
    """Marks on the top edge where values diverge, and on the bottom edge where there are none yet."""
    values = np.array([column(rows, name) for name in quantity.columns])
    diverged = (values > OVERFLOW).any(axis=0) | (column(rows, quantity.diverged) > 0)
    pending = np.isnan(values).all(axis=0) & (column(rows, "status") != DONE)
    edge = {"transform": axes.get_xaxis_transform(), "linestyle": "", "clip_on": False}
    if diverged.any():
        at = places[diverged][: 1 if first_only else None]
        axes.plot(
            at, np.ones(len(at)), marker="x", markersize=6, color=look.colour, label="_infinite", **edge
        )
    if pending.any():
        at = places[pending]
        axes.plot(at, np.zeros(len(at)), marker="|", markersize=10, color="#888888", label="_pending", **edge)


def scale_values(axes: Axes, rows: Frame, quantity: Quantity, log: bool | None = None) -> None:
    """Sets the vertical scale so that it suits `rows`, which may be those of several panels."""
    values = finite(bounded(np.concatenate([column(rows, name) for name in quantity.columns])))
    is_error = quantity.meaning == "error"
    if is_error and (values > 1e-20).any():
        values = values[values > 1e-20]  # A run that fits its examples exactly is left with rounding errors.
    if quantity.is_fraction and not log:
        axes.set_ylim(-0.04, 1.04)
        return
    if len(values) and values.min() < 0 < values.max():
        axes.axhline(0, color="#AAAAAA", linewidth=0.8, zorder=0)
    if len(values) and 0 < np.ptp(values) < 1e-9 * abs(values[0]):  # A constant, but for rounding.
        axes.set_ylim(sorted([0.95 * values[0], 1.05 * values[0]]))
    positive = values[values > 0]
    # Only an error is 0 for having become too small to tell. Any other 0 is a result, and must be shown.
    suits_log = spans_decades(values) and (is_error or len(positive) == len(values))
    if not len(positive) or not (suits_log if log is None else log):
        return
    low, high = positive.min(), positive.max()
    if is_error:
        # Errors that explode, or that sink into rounding, would flatten everything else.
        high = min(high, 1e3 * max(1, low))
        low = max(low, min(1e-11, high / 1e3))
    margin = max(high / low, 2) ** 0.05
    use_log_scale(axes, "y", [low, high])
    axes.set_ylim(low / margin, high * margin)
