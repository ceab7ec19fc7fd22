"""Carries out a plan: a panel for each quantity and each combination of the panel parameters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from ..grid import distinct, levels
from ..study import DONE, Frame, Study
from .canvas import Axes, Canvas, Look, house_style
from .labels import axis_label, setting, summary
from .lines import draw_series, scale_values
from .maps import Shading, draw_map
from .notes import draw_notes
from .plan import Options, Plan, make_plan
from .quantities import Quantity
from .scales import Axis


def groups(study: Study, rows: Frame, names: Sequence[str]) -> list[tuple[str, Frame]]:
    """The rows of each combination of these parameters, in the archive's order, each with its label."""
    if not names:
        return [("", rows)]
    keys = np.column_stack([levels(study, name, rows[name])[1] for name in names])
    index = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    parts = (rows[index == each] for each in range(index.max() + 1))
    return [(setting(study, {name: part[name].iloc[0] for name in names}), part) for part in parts]


def draw(study: Study, options: Options, new_figure: Callable[..., Any] = Figure) -> Canvas:
    plan = make_plan(study, options)
    panels = groups(study, plan.rows, plan.panels)
    with house_style():
        canvas = Canvas(len(plan.quantities) * len(panels), _columns(plan, len(panels)), new_figure)
        for index, quantity in enumerate(plan.quantities):
            block = canvas.axes[index * len(panels) : (index + 1) * len(panels)]
            for axes, (label, _) in zip(block, panels, strict=True):
                axes.set_title(label if len(label) < 60 else label.replace(", ", ",\n"))
            filled = [(axes, rows) for axes, (_, rows) in zip(block, panels, strict=True)]
            (_draw_maps if plan.y else _draw_lines)(canvas, study, plan, options, quantity, filled)
            canvas.point_notes = draw_notes(study, plan, options, filled, canvas.letters)
        canvas.notes = plan.notes + _unfinished(study)
        return canvas.finish(
            study.name if options.title is None else options.title, summary(study, plan.rows)
        )


def _columns(plan: Plan, panels: int) -> int:
    """A row for each quantity, or a full table of two parameters; 0 leaves the choice to the canvas."""
    if len(plan.quantities) > 1 and 1 < panels <= 4:
        return panels
    last = distinct(plan.rows, plan.panels[-1:]) if plan.panels else 0
    return last if 1 < last <= 4 and last < panels and panels % last == 0 else 0


def _unfinished(study: Study) -> list[str]:
    status = study.data["status"].values
    counts = {"not finished": np.sum(status < DONE), "failed": np.sum(status > DONE)}
    return [f"{count} of {len(status)} points {what}" for what, count in counts.items() if count]


def _share_theory(plan: Plan, quantity: Quantity) -> bool:
    """Whether the lines differ only in their runs, as those of several N do."""
    if not plan.lines or not quantity.theory or not plan.rows["runs"].any():
        return False
    places = [plan.x, *plan.panels]
    return distinct(plan.rows, [*places, quantity.theory]) == distinct(plan.rows, places) < len(plan.rows)


def _draw_lines(
    canvas: Canvas,
    study: Study,
    plan: Plan,
    options: Options,
    quantity: Quantity,
    panels: list[tuple[Axes, Frame]],
) -> None:
    shared = _share_theory(plan, quantity)
    labels = [label for label, _ in groups(study, plan.rows, plan.lines)]
    looks = {label: replace(Look.number(i), shares_theory=shared) for i, label in enumerate(labels)}
    for axes, rows in panels:
        x = Axis.of(study, rows, plan.x, options.logarithmic(plan.x))
        for label, series in groups(study, rows, plan.lines):
            draw_series(axes, series, x, quantity, looks[label], band=plan.x == study.time)
        x.dress(axes, "x")
        axes.set_ylabel(axis_label(study, quantity.name))
        scale_values(axes, plan.rows, quantity, options.logarithmic(quantity.name))
        if not quantity.has_values(rows):
            axes.text(0.5, 0.5, "no values", transform=axes.transAxes, ha="center", color="#888888")
    limits = np.array([axes.get_ylim() for axes, rows in panels if quantity.has_values(rows)])
    for axes, _ in panels if len(limits) else []:
        axes.set_ylim(limits.min(), limits.max())
    measured = bool((plan.rows["runs"] > 0).any())
    canvas.legend |= {label: look.handle(marked=measured) for label, look in looks.items() if label}


def _draw_maps(
    canvas: Canvas,
    study: Study,
    plan: Plan,
    options: Options,
    quantity: Quantity,
    panels: list[tuple[Axes, Frame]],
) -> None:
    shading = Shading.of(plan.rows, quantity, options.logarithmic(quantity.name))
    for axes, rows in panels:
        x, y = (Axis.of(study, rows, name, options.logarithmic(name)) for name in (plan.x, str(plan.y)))
        draw_map(axes, rows, x, y, shading)
    label = f"{axis_label(study, quantity.name)} ({shading.source})"
    scale = ScalarMappable(shading.norm, shading.colours)
    ticks = {"ticks": shading.ticks, "format": "%g"} if shading.ticks else {}
    canvas.figure.colorbar(scale, ax=[axes for axes, _ in panels], label=label, pad=0.02, aspect=28, **ticks)
