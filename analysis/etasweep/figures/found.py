"""Draws what searches have found: the measured line with its band, over its probes and the theory."""

from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable

from ..adaptive import found_table, searches_of
from ..errors import InputError
from ..study import Frame, Study
from .canvas import INK, Axes, Canvas, Look
from .labels import axis_label
from .lines import bounded, column
from .maps import Shading
from .plan import Options, sought_quantity
from .quantities import theories_meaning
from .scales import Axis, finite, use_log_scale

_MOST_VECTOR_PROBES = 4000


def suits(study: Study, options: Options) -> bool:
    """Whether to draw what was found, and not the probes: there is a line of searches, and no other wish."""
    placed = {options.x, options.y, *options.lines, *options.panels}
    if study.searches is None or placed & {*study.over, study.time or ""}:
        return False
    if options.quantity:
        return list(options.quantity) == study.over
    try:
        return len(found_table(study, options.where)) > 1
    except InputError:  # A condition on the probes.
        return False


def mark_intervals(axes: Axes, study: Study, probes: Frame, look: Look) -> None:
    """Among one series of probes, the intervals that they led to."""
    over, rows = study.over[0], found_table(study, ())
    names = searches_of(study).parameters
    rows = rows.merge(probes[names].drop_duplicates(), on=names) if names else rows
    for low, high in rows[[f"{over}_low", f"{over}_high"]].dropna().to_numpy():
        axes.axvspan(low, high, color=look.colour, alpha=0.3, label="_interval")


def as_study(study: Study) -> Study:
    """The searches as a study that measures the parameter which they are over."""
    data = searches_of(study).data.copy()
    over = study.over[0]
    notation = {key: text for key, text in study.about(over).items() if key in ("label", "symbol")}
    data[over].attrs = {"role": "result", "quantity": over, "statistic": "mean", **notation}
    for name in searches_of(study).with_role("result")[1:]:
        data[name].attrs = {**data[name].attrs, "quantity": name, "statistic": "mean"}
    extra = {"runs": data["runs_used"], "runs_wanted": data["runs_used"], "engine": data["status"]}
    return Study(data.assign({name: ("point", values.values) for name, values in extra.items()}))


def probes_of(study: Study, rows: Frame, probes: Frame) -> Frame:
    """The probes of some searches."""
    names = searches_of(study).parameters
    return probes.merge(rows[names], on=names) if names else probes


def draw_found(axes: Axes, rows: Frame, x: Axis, over: str, look: Look) -> None:
    """One series, whose searches differ only in x."""
    rows = rows.iloc[np.argsort(x.positions(rows))]
    places = x.positions(rows)
    value, low, high = (column(rows, over + ending) for ending in ("", "_low", "_high"))
    is_found = np.asarray(rows["outcome"] == "found")
    line = "" if x.words else "-"
    if x.words or np.isfinite(value).sum() < 3:
        axes.vlines(places, low, high, color=look.colour, linewidth=1.2)
    else:
        axes.fill_between(places, low, high, color=look.colour, alpha=0.3, linewidth=0, label="_interval")
    axes.plot(places, value, color=look.colour, linestyle=line, linewidth=1, zorder=3, label="_line")
    style = {"color": look.colour, "marker": look.marker, "linestyle": "", "markersize": 3.5, "zorder": 3}
    for kind, shown, face in (("found", is_found, look.colour), ("unsettled", ~is_found, "white")):
        if np.isfinite(value[shown]).any():
            axes.plot(places[shown], value[shown], markerfacecolor=face, label=f"_{kind}", **style)
    if (missing := np.isnan(value)).any():
        edge = {"transform": axes.get_xaxis_transform(), "clip_on": False, "marker": "|", "markersize": 10}
        axes.plot(places[missing], np.zeros(missing.sum()), label="_not_found", **(style | edge))


def draw_theory(axes: Axes, study: Study, probes: Frame, x: Axis) -> None:
    """The critical rates of one series, if either axis is the rate."""
    over, rate = study.over[0], study.parameter_meaning("rate")
    if rate not in (over, x.name) or x.words:
        return
    for index, name in enumerate(theories_meaning(study, "boundary")):
        critical = probes.groupby(x.name if rate == over else over)[name].first()
        if critical.notna().any():
            line = (critical.index.to_numpy(), bounded(critical.to_numpy()))
            style = {"color": INK, "linestyle": "--" if index else "-", "linewidth": 1.2, "zorder": 2}
            kind = "_further_theory_line" if index else "_theory_line"
            axes.plot(
                *(line if rate == over else line[::-1]), label=kind, scalex=False, scaley=False, **style
            )


def _tint_sides(axes: Axes, probes: Frame, over: str, shading: Shading) -> None:
    """Below and above the line that was found, the colours of the probes at the two ends of the range."""
    places, values = next(line for line in axes.lines if line.get_label() == "_line").get_data()
    for end in (probes[over].min(), probes[over].max()):
        shade = finite(column(probes[probes[over] == end], shading.column))
        if len(shade):
            colour = shading.colours(shading.norm(np.median(shade)))
            axes.fill_between(places, values, end, color=colour, alpha=0.15, linewidth=0, zorder=0)


def draw_probes(canvas: Canvas, study: Study, panels: list[tuple[Axes, Frame, Axis]], probes: Frame) -> None:
    shading = Shading.of(probes, sought_quantity(study))
    for axes, own, x in panels:
        style = {"s": 9, "linewidths": 0, "zorder": 1, "rasterized": len(own) > _MOST_VECTOR_PROBES}
        shades = {"c": bounded(column(own, shading.column)), "norm": shading.norm, "cmap": shading.colours}
        axes.scatter(x.positions(own), own[study.over[0]], label="_probes", **shades, **style)
        if "=" in study.data.attrs["goal"] and not x.words:
            _tint_sides(axes, own, study.over[0], shading)
    label = f"{axis_label(study, shading.quantity.name)} at the probes"
    scale = ScalarMappable(shading.norm, shading.colours)
    canvas.figure.colorbar(scale, ax=[axes for axes, *_ in panels], label=label, pad=0.02, aspect=28)


def scale_found(axes: Axes, study: Study, rows: Frame, log: bool | None) -> None:
    """Shows all intervals, with room around them."""
    over = study.over[0]
    values: Any = finite(np.concatenate([column(rows, over + ending) for ending in ("", "_low", "_high")]))
    values = values if len(values) else finite(study.data[over].values)
    low, high = values.min(), values.max()
    if low > 0 and (high > 10 * low if log is None else log):
        margin = max(high / low, 2) ** 0.12
        use_log_scale(axes, "y", [low / margin, high * margin])
        axes.set_ylim(low / margin, high * margin)
    elif margin := 0.12 * max(high - low, 0.1 * abs(high)):
        axes.set_ylim(low - margin, high + margin)
