"""Draws values against a power of the size, with the fit that carries them to its limit at 0."""

import warnings

import numpy as np

from ..adaptive import limits_table
from ..errors import unknown
from ..grid import swept
from ..study import Frame, Study
from .canvas import INK, Axes, Look
from .plan import Options, Plan, place_the_rest
from .quantities import Quantity, quantities, theories_meaning

_MOST_QUANTITIES = 4


def make_plan(study: Study, options: Options) -> Plan:
    """Of a curve it shows the last time, unless the options name the time."""
    over = str(options.extrapolate)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The figure marks poor fits itself.
        rows = limits_table(
            study.path, study.name, over, options.exponent, options.where, options.quantity, sizes=True
        )
    placed = [*options.lines, *options.panels]
    if (
        study.time in rows
        and study.time not in placed
        and not any(str(study.time) in each for each in options.where)
    ):
        rows = rows[~(rows[study.time] < rows[study.time].max())]
    names = list(rows.columns[: rows.columns.get_loc("quantity")])
    for name in placed:
        if name not in names:
            raise unknown("parameter", name, names)
    rows = rows.astype({name: str for name in names if study.data[name].dtype.kind not in "fiu"})
    shown = [Quantity(name) for name in rows["quantity"].unique()[:_MOST_QUANTITIES]]
    plan = Plan(
        _with_theory(study, rows, [*names, over]),
        shown,
        over,
        None,
        list(options.lines),
        list(options.panels),
    )
    place_the_rest(study, plan, [name for name in swept(rows, names) if name not in placed])
    return plan


def _with_theory(study: Study, rows: Frame, names: list[str]) -> Frame:
    """Adds the column `theory`: a mean's own, or for a crossing in the rate the first boundary."""
    columns = {name: each.theory for name, each in quantities(study).items()}
    if study.over == [study.parameter_meaning("rate")] and "=" in study.data.attrs["goal"]:
        columns[study.over[0]] = next(iter(theories_meaning(study, "boundary")), None)
    kinds = {name: float for name in names if rows[name].dtype.kind in "iu"}
    matched = (
        rows[names]
        .astype(kinds)
        .merge(study.table().drop_duplicates(names).astype(kinds), on=names, how="left")
    )
    theory = np.full(len(rows), np.nan)
    for name, column in columns.items():
        if column in matched:
            theory = np.where(rows["quantity"] == name, matched[column], theory)
    return rows.assign(theory=theory)


def exponent_text(rows: Frame) -> str:
    """The one exponent of all rows, as a simple fraction if it is one; or else x."""
    exponents = rows["exponent"].unique()
    if len(exponents) != 1:
        return "x"
    for denominator in range(1, 7):
        if abs((numerator := exponents[0] * denominator) - round(numerator)) < 1e-9:
            return str(round(numerator)) + (f"/{denominator}" if denominator > 1 else "")
    return f"{exponents[0]:.2f}"


def draw_limit(axes: Axes, rows: Frame, over: str, look: Look) -> None:
    """One series of the rows that `etasweep extrapolate --sizes` prints."""
    fit = rows.iloc[-1]
    places = rows[over].to_numpy(float) ** -fit["exponent"]
    dense = np.linspace(0, 1.03 * places.max(), 100)
    curve = fit["limit"] + fit["slope"] * dense
    if fit["next_slope"]:
        curve += fit["next_slope"] * dense ** (fit["next_exponent"] / fit["exponent"])
    is_poor = fit["fit"] == "poor"
    kind = {"linestyle": ":", "label": "_poor_fit"} if is_poor else {"label": "_fit"}
    axes.plot(dense, curve, color=look.colour, linewidth=1, **kind)
    style = {"color": look.colour, "marker": look.marker, "linestyle": ""}
    axes.plot(places, rows["value"], label="_value", **style)
    axes.vlines(
        places, rows["value"] - rows["value_sem"], rows["value"] + rows["value_sem"], color=look.colour
    )
    axes.vlines(0, fit["limit"] - fit["limit_sem"], fit["limit"] + fit["limit_sem"], color=look.colour)
    axes.plot(0, fit["limit"], markerfacecolor="white", markersize=6, label="_extrapolated", **style)
    if np.isfinite(fit["theory"]):
        axes.plot(
            0,
            fit["theory"],
            color=INK,
            marker="_",
            markersize=18,
            linestyle="",
            label="_theory_mark",
            zorder=1,
        )
