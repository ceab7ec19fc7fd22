"""Parts for the figures that need more than `etasweep plot` does."""

from collections.abc import Sequence

from ..figures.canvas import Axes, Look
from ..figures.draw import groups
from ..figures.labels import axis_label
from ..figures.lines import draw_series, scale_values
from ..figures.quantities import find_quantity
from ..figures.scales import Axis
from ..study import Study
from .results import one_for_each


def draw_panel(
    axes: Axes,
    study: Study,
    x: str,
    name: str,
    lines: Sequence[str],
    where: Sequence[str] = (),
    *,
    log: bool | None = None,  # Of both axes.
) -> None:
    """A quantity against x, with a line for each value of `lines` and a legend of the panel's own."""
    rows, quantity = study.table(where=where), find_quantity(study, name)
    one_for_each(study, rows, [x, *lines])
    axis = Axis.of(study, rows, x, log)
    handles = {}
    for index, (label, series) in enumerate(groups(study, rows, lines)):
        draw_series(axes, series, axis, quantity, Look.number(index), band=x == study.time)
        handles[label] = Look.number(index).handle(marked=bool((series["runs"] > 0).any()))
    axis.dress(axes, "x")
    axes.set_ylabel(axis_label(study, quantity.name))
    scale_values(axes, rows, quantity, log)
    if lines:
        axes.legend(handles.values(), handles.keys())
