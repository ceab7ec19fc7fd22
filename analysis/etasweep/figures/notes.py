"""Shows the archive's notes on the points of a figure: why a value is missing, or less than it seems."""

import re
import textwrap
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.lines import Line2D

from ..study import Frame, Study, split_notes
from .canvas import INK, Axes
from .lines import column
from .plan import Options, Plan
from .scales import Axis

_MARKERS = ["1", "2", "3", "4"]
_MOST_MARKS = 100
_STYLE: dict[str, Any] = {"color": INK, "linestyle": "", "markersize": 5, "markeredgewidth": 0.8}
_OUTLINE = [patheffects.withStroke(linewidth=1.8, foreground="white")]


def draw_notes(
    study: Study, plan: Plan, options: Options, panels: list[tuple[Axes, Frame]], letters: int
) -> dict[str, Any]:
    """Marks the points with the commonest notes, and returns the legend, in lines of so many letters."""
    points = plan.rows.drop_duplicates(study.parameters)
    counts = points["note"][points["note"] != ""].map(split_notes).explode().value_counts()
    relevant = (entry for entry in counts.items() if _concerns(study, plan, entry[0]))
    commonest = sorted(relevant, key=lambda entry: (-entry[1], entry[0]))
    legend = {}
    for (note, count), marker in zip(commonest, _MARKERS, strict=False):
        # A mark would tell nothing if all points had it, or if a point is a whole line.
        marked = count < len(points) and (plan.y is not None or plan.x in study.parameters)
        for axes, rows in panels if marked else []:
            texts = [text for text in rows["note"].unique() if note in split_notes(text)]
            noted = rows["note"].isin(texts).to_numpy() & ~(
                column(rows, "diverged") > 0
            )  # Those have a mark.
            _mark(axes, study, plan, options, rows, noted, marker)
        label = textwrap.fill(f"{count} of {len(points)} points: {note}", letters)
        legend[label.replace("$", r"\$")] = Line2D([], [], marker=marker if marked else "", **_STYLE)
    if len(commonest) > len(legend):
        legend[f"and {len(commonest) - len(legend)} more in the column 'note'"] = Line2D([], [], **_STYLE)
    return legend


def _concerns(study: Study, plan: Plan, note: str) -> bool:
    """False for a note that lists columns or quantities, of which none is drawn."""
    quantity_of = {name: study.about(name)["quantity"] for name in study.with_role("result")}
    quantity_of |= {name: name for name in quantity_of.values()}
    listed = re.search(r"\b(?:value for|NaN in|bound in|infinite) (\w+(?:, \w+)*)", note)
    named = {quantity_of[name] for name in listed[1].split(", ") if name in quantity_of} if listed else set()
    return not named or any(quantity.name in named for quantity in plan.quantities)


def _mark(
    axes: Axes, study: Study, plan: Plan, options: Options, rows: Frame, noted: Any, marker: str
) -> None:
    """In their cells on a map, and else along the bottom edge."""
    places = [
        Axis.of(study, rows, name, options.logarithmic(name)).positions(rows)[noted]
        for name in filter(None, (plan.x, plan.y))
    ]
    if len(places[0]) > _MOST_MARKS:
        shown = np.logical_and.reduce([_on_lattice(each) for each in places])
        places = [each[shown] for each in places] if shown.any() else places
    edge = {}
    if plan.y is None:
        places.append(np.full(len(places[0]), 0.025))
        edge = {"transform": axes.get_xaxis_transform()}
    style = {"marker": marker, "path_effects": _OUTLINE, **_STYLE, **edge}
    axes.plot(*places, label="_note", scalex=False, scaley=False, **style)


def _on_lattice(places: Any) -> Any:
    """About ten of the different places, evenly: enough to show a region without hiding it."""
    different, index = np.unique(places, return_inverse=True)
    return index % -(-len(different) // 10) == 0
