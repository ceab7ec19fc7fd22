"""Decides what a figure shows: its quantities, and which parameters go on axes, lines and panels."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..errors import InputError, unknown
from ..grid import distinct, levels, swept, without_tied
from ..study import Frame, Study
from .quantities import Quantity, find_quantity, quantities, theories_meaning
from .scales import finite

MOST_LINES = 8
MOST_PANELS = 16
_MOST_MIXED_LINES = 6  # Where the lines differ in several parameters.


@dataclass(frozen=True)
class Options:
    """What the user asks for. Whatever is left empty is chosen from the study."""

    quantity: Sequence[str] = ()
    x: str | None = None
    y: str | None = None
    lines: Sequence[str] = ()
    panels: Sequence[str] = ()
    where: Sequence[str] = ()
    log: Sequence[str] = ()
    linear: Sequence[str] = ()
    title: str | None = None
    extrapolate: str | None = None
    exponent: float | str | None = None

    def logarithmic(self, name: str) -> bool | None:
        """Whether the scale of a parameter or quantity is to be logarithmic; None to choose."""
        return True if name in self.log else False if name in self.linear else None


@dataclass
class Plan:
    """With `y`, a heat map of each quantity over (x, y); without, each quantity against x."""

    rows: Frame
    quantities: list[Quantity]
    x: str
    y: str | None
    lines: list[str] = field(default_factory=list)
    panels: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # What had to be left out.


def quest_time(study: Study) -> list[str]:
    """The condition that picks the time at which a curve was searched or refined."""
    return [f"{study.time}={study.data.attrs['range'].split()[-1]}"] if study.time and study.over else []


def sought_quantity(study: Study) -> Quantity:
    words = str(study.data.attrs["goal"]).split()
    column = words[0] if "=" in words else words[1]
    part = find_quantity(study, column)
    return part if part.theory == column else find_quantity(study, part.name)


def with_quest(study: Study, options: Options) -> Options:
    """Where the options leave it open, a search or refinement is drawn over its own axes and column."""
    if not study.over:
        return options
    if not options.quantity:
        sought = sought_quantity(study)
        options = replace(options, quantity=[sought.name if sought.mean else sought.columns[0]])
    placed = {options.x, options.y, *options.lines, *options.panels}
    if study.time not in placed and not any(str(study.time) in each for each in options.where):
        options = replace(options, where=[*options.where, *quest_time(study)])
    if options.x or options.y or placed & set(study.over):
        return options
    axes = sorted(study.over[:2], key=lambda name: name == study.parameter_meaning("rate"))
    return replace(options, x=axes[0], y=axes[1] if len(axes) > 1 and not options.lines else None)


def make_plan(study: Study, options: Options) -> Plan:
    asked = [find_quantity(study, name) for name in options.quantity]
    further = _further_dimensions(study, asked)
    rows = study.table(further, options.where)
    names = study.axes + further
    named = [name for name in (options.x, options.y, *options.lines, *options.panels) if name]
    _check_options(study, options, named, names)

    # Named parameters come first, so that each leads those that move in step with it.
    leaders = swept(
        rows, named + [name for name in without_tied(study, rows, names, named) if name not in named]
    )
    free = {name: distinct(rows, [name]) for name in leaders if name not in named}
    x, y = _choose_axes(study, rows, options, {name: free[name] for name in free if name not in further})
    asked = asked or _usual_quantities(study, rows, is_map=y is not None, over_time=study.time in (x, y))
    plan = Plan(rows, asked, x, y)
    plan.lines, plan.panels = list(options.lines), list(options.panels)
    place_the_rest(study, plan, [name for name in free if name not in (x, y)])
    for placed in (plan.lines, plan.panels):
        followers = [(name, other) for name in placed for other in leaders.get(name, [])]
        placed += [
            other for name, other in followers if other not in named and not rows[other].equals(rows[name])
        ]
    return plan


def _further_dimensions(study: Study, asked: list[Quantity]) -> list[str]:
    """Those beyond point and time, such as the mode of an eigenvalue."""
    dimensions = (name for quantity in asked for name in study.data[quantity.columns[0]].dims)
    return [name for name in dict.fromkeys(dimensions) if name not in ("point", study.time)]


def _check_options(study: Study, options: Options, named: list[str], names: list[str]) -> None:
    known = quantities(study)
    if options.y and options.y not in names and (options.y in known or options.y in study.data):
        raise InputError(f"--y takes the second parameter of a heat map; for {options.y} use --quantity")
    for name in named:
        if name not in names:
            raise unknown("parameter", name, names)
        if named.count(name) > 1:
            raise InputError(f"{name} can go on only one of --x, --y, --lines and --panels")
    for name in (*options.log, *options.linear):
        if name not in names and name not in known:
            raise unknown("parameter or quantity", name, [*names, *known])
        if name in options.log and name in options.linear:
            raise InputError(f"{name} is under both --log and --linear")
    if options.y and options.lines:
        raise InputError("a heat map (--y) has no lines; use --panels instead of --lines")


def _is_about_stability(study: Study) -> bool:
    """Whether it has a rate to vary, no time, and a theory of where that rate is too large."""
    theories = theories_meaning(study, "boundary") + theories_meaning(study, "growth")
    return bool(theories and study.parameter_meaning("rate") and not study.time)


def _choose_axes(study: Study, rows: Frame, options: Options, free: dict[str, int]) -> tuple[str, str | None]:
    """Numbers with many values make the axes. `free` counts the values of what varies and has no place."""
    numbers = [name for name in free if rows[name].dtype.kind in "fiu" and rows[name].notna().all()]
    numbers.sort(key=lambda name: -free[name])
    rate = study.parameter_meaning("rate")
    is_phase_diagram = _is_about_stability(study) and free.get(str(rate), 0) >= 3
    if is_phase_diagram or (study.time in numbers and len(finite(rows[study.time].unique())) > 3):
        first = str(rate if is_phase_diagram else study.time)
        numbers.insert(0, numbers.pop(numbers.index(first)))
    taken = (options.y, *options.lines, *options.panels)
    spare = [
        name for name in (study.time or str(rate), *study.parameters) if name in rows and name not in taken
    ]
    x = options.x or [*numbers, *free, *spare][0]
    others = [name for name in numbers if name != x]
    if options.y or options.lines or not others:
        return x, options.y
    if is_phase_diagram and x == rate:
        lesser = [study.parameter_meaning(meaning) for meaning in ("size", "time_scale")]
        other = min(others, key=lambda name: (free[name] < 3, name in lesser))
        return (other, x) if free[other] >= 3 and not options.x else (x, None)
    return x, others[0] if is_phase_diagram or free[others[0]] > MOST_LINES else None


def _usual_quantities(study: Study, rows: Frame, *, is_map: bool, over_time: bool) -> list[Quantity]:
    known = [each for each in quantities(study).values() if set(each.columns) <= set(rows)]

    def meaning(word: str) -> list[Quantity]:
        return [each for each in known if each.meaning == word]

    if _is_about_stability(study):
        present = [each for each in known if each.sem]
    else:
        present = meaning("error") if study.time else meaning("boundary")
    if not present:
        amounts = [each for each in known if not each.is_fraction]
        present = sorted(
            [each for each in amounts if each.mean] or amounts, key=lambda each: not each.censored
        )
    present = (meaning("probability") if is_map else []) + present or known
    filled = [each for each in present if each.has_values(rows)] or present
    if over_time:
        filled = [each for each in filled if study.time in study.data[each.columns[0]].dims] or filled
    return filled[: 1 if is_map else 4]


def place_the_rest(study: Study, plan: Plan, rest: list[str]) -> None:
    """Into lines while they stay legible, then into panels; and past that, shows evenly spaced values."""
    if plan.y is None and not plan.lines:
        for name in sorted(rest, key=lambda name: -distinct(plan.rows, [name])):
            if not plan.lines or distinct(plan.rows, [*plan.lines, name]) <= _MOST_MIXED_LINES:
                plan.lines.append(name)
        plan.lines.sort(key=rest.index)
    # The last one runs across the page, which has more room than down it.
    plan.panels += sorted(
        (name for name in rest if name not in plan.lines), key=lambda name: distinct(plan.rows, [name])
    )
    _thin(study, plan, plan.lines, MOST_LINES)
    _thin(study, plan, plan.panels, max(1, MOST_PANELS // len(plan.quantities)))


def _thin(study: Study, plan: Plan, names: list[str], most: int) -> None:
    before = {name: distinct(plan.rows, [name]) for name in names}
    while names and (combinations := distinct(plan.rows, names)) > most:
        name = max(names, key=lambda name: distinct(plan.rows, [name]))
        values, index = levels(study, name, plan.rows[name])
        count = max(len(values) * most // combinations, len(values) // 2)
        plan.rows = plan.rows[np.isin(index, np.linspace(0, len(values) - 1, count).round())]
    for name, count in before.items():
        if (shown := distinct(plan.rows, [name])) < count:
            plan.notes.append(f"showing {shown} of the {count} values of {name}")
