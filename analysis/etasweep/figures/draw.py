"""Carries out a plan: a panel for each quantity and each combination of the panel parameters."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure

from ..errors import InputError
from ..grid import distinct, levels
from ..study import DONE, Frame, Study
from . import found, limits
from .canvas import Axes, Canvas, Look, house_style
from .labels import axis_label, setting, summary
from .lines import draw_series, scale_values
from .maps import Shading, draw_map
from .notes import draw_notes
from .plan import Options, Plan, make_plan, quest_time, with_quest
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
    if options.exponent is not None and not options.extrapolate:
        raise InputError("--exponent goes with --extrapolate")
    subject, each = study, "point"
    draw_block: Callable[..., None]
    if options.extrapolate:
        plan, draw_block = limits.make_plan(study, options), _draw_limits
    elif found.suits(study, options):
        subject, each = found.as_study(study), "search"
        plan = make_plan(subject, replace(options, quantity=study.over))
        draw_block = _draw_maps
        if not plan.y:
            draw_block = partial(_draw_found, study)
    else:
        plan = make_plan(study, with_quest(study, options))
        draw_block = _draw_maps if plan.y else _draw_lines
    panels = groups(subject, plan.rows, plan.panels)
    with house_style():
        canvas = Canvas(len(plan.quantities) * len(panels), _columns(plan, len(panels)), new_figure)
        blocks = []
        for index, quantity in enumerate(plan.quantities):
            block = canvas.axes[index * len(panels) : (index + 1) * len(panels)]
            for axes, (label, _) in zip(block, panels, strict=True):
                axes.set_title(label if len(label) < 60 else label.replace(", ", ",\n"))
            filled = [(axes, rows) for axes, (_, rows) in zip(block, panels, strict=True)]
            draw_block(canvas, subject, plan, options, quantity, filled)
            blocks += [(quantity, axes, rows) for axes, rows in filled]
        if not options.extrapolate:
            canvas.point_notes = draw_notes(subject, plan, options, blocks, canvas.letters)
        canvas.notes = plan.notes + _unfinished(study)
        subtitle = summary(
            subject, study.table(where=options.where) if options.extrapolate else plan.rows, each
        )
        if study.over:
            quest = study.data.attrs
            subtitle += f"; {quest['strategy']} over {', '.join(study.over)} for {quest['goal']}"
            subtitle += (
                f" at {quest['range'].split('at ')[-1]}" if study.time and subject is not study else ""
            )
        return canvas.finish(study.name if options.title is None else options.title, subtitle)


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
    looks = {label: replace(look, shares_theory=shared) for label, look in _looks(study, plan).items()}
    for axes, rows in panels:
        x = Axis.of(study, rows, plan.x, options.logarithmic(plan.x))
        for label, series in groups(study, rows, plan.lines):
            draw_series(axes, series, x, quantity, looks[label], band=plan.x == study.time)
        if study.searches and plan.x in study.over:
            for label, series in groups(study, rows, plan.lines):
                found.mark_intervals(axes, study, series, looks[label])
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
        draw_map(axes, study, rows, x, y, shading)
    label = f"{axis_label(study, quantity.name)} ({shading.source})"
    scale = ScalarMappable(shading.norm, shading.colours)
    ticks = {"ticks": shading.ticks, "format": "%g"} if shading.ticks else {}
    canvas.figure.colorbar(scale, ax=[axes for axes, _ in panels], label=label, pad=0.02, aspect=28, **ticks)


def _looks(study: Study, plan: Plan) -> dict[str, Look]:
    return {label: Look.number(i) for i, (label, _) in enumerate(groups(study, plan.rows, plan.lines))}


def _draw_found(
    probed: Study,
    canvas: Canvas,
    study: Study,
    plan: Plan,
    options: Options,
    quantity: Quantity,
    panels: list[tuple[Axes, Frame]],
) -> None:
    looks, probes = _looks(study, plan), probed.table(where=quest_time(probed))
    shown = []
    for axes, rows in panels:
        x = Axis.of(study, rows, plan.x, options.logarithmic(plan.x))
        for label, series in groups(study, rows, plan.lines):
            found.draw_found(axes, series, x, quantity.name, looks[label])
            found.draw_theory(axes, probed, found.probes_of(probed, series, probes), x)
        x.dress(axes, "x")
        axes.set_ylabel(axis_label(study, quantity.name))
        found.scale_found(axes, probed, plan.rows, options.logarithmic(quantity.name))
        shown.append((axes, found.probes_of(probed, rows, probes), x))
    if len(looks) == 1:
        found.draw_probes(canvas, probed, shown, found.probes_of(probed, plan.rows, probes))
    canvas.legend |= {label: look.handle() for label, look in looks.items() if label}


def _draw_limits(
    canvas: Canvas,
    study: Study,
    plan: Plan,
    _options: Options,
    quantity: Quantity,
    panels: list[tuple[Axes, Frame]],
) -> None:
    looks = _looks(study, plan)
    size = study.notation(plan.x).get("symbol") or r"\mathrm{" + plan.x.replace("_", r"\_") + "}"
    for axes, rows in panels:
        own = rows[rows["quantity"] == quantity.name]
        for label, series in groups(study, own, plan.lines) if len(own) else []:
            limits.draw_limit(axes, series, plan.x, looks[label])
        axes.set(xlabel=f"${size}^{{-{limits.exponent_text(own)}}}$", ylabel=axis_label(study, quantity.name))
    canvas.legend |= {label: look.handle() for label, look in looks.items() if label}
