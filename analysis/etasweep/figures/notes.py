"""Shows the archive's notes on the points of a figure: why a value is missing, or less than it seems."""

import re
import textwrap
from typing import Any

import numpy as np
from matplotlib import patheffects
from matplotlib.lines import Line2D

from ..study import Frame, Study, split_notes
from .canvas import INK, Axes
from .labels import plain
from .lines import column
from .maps import Shading
from .plan import Options, Plan
from .quantities import Quantity, quantities, theories_meaning
from .scales import Axis

_MARKERS = ["1", "2", "3", "4"]
_MOST_MARKS = 100
_STYLE: dict[str, Any] = {"color": INK, "linestyle": "", "markersize": 5, "markeredgewidth": 0.8}
_OUTLINE = [patheffects.withStroke(linewidth=1.8, foreground="white")]

# Two notes of the store's own; see src/store/point_note.cpp.
_IN_THE_KEY = "runs that diverged are left out of the means"
_ON_ERROR_BARS = "a single run gives no standard error"


def draw_notes(
    study: Study, plan: Plan, options: Options, panels: list[tuple[Quantity, Axes, Frame]], letters: int
) -> dict[str, Any]:
    """Marks the points with the commonest notes, and returns the legend, in lines of so many letters."""
    points = plan.rows.drop_duplicates(study.parameters)
    counts = points["note"][points["note"] != ""].map(split_notes).explode().value_counts()
    concerned = {
        note: [panel for panel in panels if _concerns(study, plan, note, *panel[:2])] for note in counts.index
    }
    commonest = sorted(filter(concerned.get, counts.index), key=lambda note: (-counts[note], note))
    legend = {}
    for note, marker in zip(commonest, _MARKERS, strict=False):
        # A mark would tell nothing if all points had it, or if a point is a whole line.
        worth_marks = counts[note] < len(points) and (plan.y is not None or plan.x in study.parameters)
        marked = False
        for quantity, axes, rows in concerned[note] if worth_marks else []:
            texts = [text for text in rows["note"].unique() if note in split_notes(text)]
            noted = rows["note"].isin(texts).to_numpy() & ~_shown_as_diverged(plan, quantity, rows)
            if noted.any():
                _mark(axes, study, plan, options, rows, noted, marker)
                marked = True
        label = textwrap.fill(f"{counts[note]} of {len(points)} points: {note}", letters)
        legend[plain(label)] = Line2D([], [], marker=marker if marked else "", **_STYLE)
    if len(commonest) > len(legend):
        legend[f"and {len(commonest) - len(legend)} more in the column 'note'"] = Line2D([], [], **_STYLE)
    return legend


def _concerns(study: Study, plan: Plan, note: str, quantity: Quantity, axes: Axes) -> bool:
    """A note that quotes results by name is about those alone, and one that speaks of theory about that."""
    if note == _IN_THE_KEY:
        return False
    if note == _ON_ERROR_BARS:
        return bool(quantity.sem) and plan.y is None
    has_boundary = any(line.get_label() == "_boundary" for line in axes.lines)
    results = {*study.with_role("result"), *quantities(study)}
    if named := results.intersection(re.findall(r"'(\w+)'", note)):
        drawn = [Shading.of(plan.rows, quantity).column] if plan.y else quantity.columns
        boundaries = theories_meaning(study, "boundary") if has_boundary else []
        return not named.isdisjoint([quantity.name, *drawn, *boundaries])
    return bool(quantity.theory) or has_boundary or "theory" not in note.lower()


def _shown_as_diverged(plan: Plan, quantity: Quantity, rows: Frame) -> Any:
    """The rows that have a colour or a mark for that, which a further mark would only cover."""
    some_runs = column(rows, quantity.diverged) > 0
    return some_runs | Shading.of(plan.rows, quantity).diverged(rows) if plan.y else some_runs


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
