"""Chooses linear or logarithmic scales, and places values that are words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import ticker

from ..grid import levels
from ..study import Frame, Study
from .canvas import Axes
from .labels import axis_label, plain, value_text

_MOST_OWN_TICKS = 8


def finite(values: Any) -> Any:
    values = np.asarray(values, float)
    return values[np.isfinite(values)]


def looks_logarithmic(values: Any) -> bool:
    """Whether grid values span a decade and lie more evenly on a logarithmic scale than on a linear one."""
    values = np.unique(finite(values))
    positive = values[values > 0]
    if len(positive) < 3 or values[0] < 0 or positive[-1] < 10 * positive[0]:
        return False
    return bool(
        np.diff(np.log(positive)).max() / np.ptp(np.log(positive))
        < np.diff(positive).max() / np.ptp(positive)
    )


def _lies_on_even_steps(values: Any) -> bool:
    """Whether they are some of the values of a linear grid, as those of a refined axis are."""
    steps = np.diff(finite(values)) / np.diff(finite(values)).min()
    return values.dtype.kind == "f" and bool(np.allclose(steps, steps.round(), rtol=0, atol=1e-3))


def spans_decades(values: Any) -> bool:
    """Whether results are never negative and range over a factor of 30."""
    values = finite(values)
    positive = values[values > 0]
    return len(positive) > 1 and values.min() >= 0 and positive.max() > 30 * positive.min()


def use_log_scale(axes: Axes, which: str, values: Any) -> None:
    """A logarithmic axis, with a short linear stretch if it must show zero."""
    values = finite(values)
    sizes = np.abs(values[values != 0])
    if not len(sizes):
        return
    set_scale = getattr(axes, f"set_{which}scale")
    if values.min() <= 0:
        set_scale("symlog", linthresh=10 ** np.floor(np.log10(sizes.min())), linscale=0.4)
        return
    set_scale("log", nonpositive="mask")
    if (ratio := sizes.max() / sizes.min()) < 100:
        axis = getattr(axes, f"{which}axis")
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if ratio > 10 else (1, 1.5, 2, 3, 5, 7)))
        axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axis.set_minor_formatter(ticker.NullFormatter())


@dataclass(frozen=True)
class Axis:
    """A parameter along one side of a panel."""

    name: str
    label: str
    values: Any
    log: bool = False
    words: list[str] | None = None  # If set, the values stand at 0, 1, 2, … under these words.

    @staticmethod
    def of(study: Study, rows: Frame, name: str, log: bool | None = None) -> "Axis":
        values, _ = levels(study, name, rows[name].unique())
        label = axis_label(study, name)
        if (
            name == study.parameter_meaning("rate")
            and "scaling" in rows
            and (rows["scaling"].astype(str) == "relative").all()
        ):
            isotropic = "spectrum_exponent" not in rows or (rows["spectrum_exponent"] == 0).all()
            edge = r"(1+\sqrt{\alpha})^2" if isotropic else r"\xi_+"
            label = rf"relative rate $\eta\,{edge}$"
        if values.dtype.kind not in "fiu" or np.isnan(values).any() or len(finite(values)) < 2:
            return Axis(name, label, values, words=[plain(value_text(study, name, each)) for each in values])
        if log is None:
            log = looks_logarithmic(values) and not (name in study.over and _lies_on_even_steps(values))
        return Axis(name, label, values, log)

    def positions(self, rows: Frame) -> Any:
        if self.words is None:
            return np.asarray(rows[self.name], float)
        place = {str(value): index for index, value in enumerate(self.values)}
        return np.array([place[str(value)] for value in np.asarray(rows[self.name])], float)

    def dress(self, axes: Axes, which: str) -> None:
        axis = getattr(axes, f"{which}axis")
        axis.set_label_text(self.label)
        if self.words is not None:
            axis.set_ticks(range(len(self.words)), self.words)
            getattr(axes, f"set_{which}lim")(-0.5, len(self.words) - 0.5)
        elif self.log:
            use_log_scale(axes, which, self.values)
            if self._has_few_short_values():
                axis.set_ticks(self.values, [f"{value:g}" for value in self.values])
                axis.set_minor_locator(ticker.NullLocator())
        elif self.values.dtype.kind in "iu":
            axis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))

    def _has_few_short_values(self) -> bool:
        """Such as 16, 32 and 64: evenly spaced on a logarithmic axis, and the best ticks for it."""
        if not 2 < len(self.values) <= _MOST_OWN_TICKS or not all(0 < each < np.inf for each in self.values):
            return False
        steps = np.diff(np.log(self.values))
        return bool(steps.max() < 2 * steps.min()) and all(len(f"{each:g}") <= 4 for each in self.values)
