"""The words and symbols on a figure. A name that is not listed here is shown as it is."""

import math
from collections.abc import Mapping
from typing import Any

from ..study import DONE, Frame, Study

# name: (words, symbol in mathtext)
_NAMES = {
    "alpha": ("examples per input", r"\alpha"),
    "eta": ("learning rate", r"\eta"),
    "eta_w": ("second-layer rate", r"\eta_w"),
    "eta_bias": ("bias rate", r"\eta_\vartheta"),
    "N": ("number of inputs", "N"),
    "K": ("hidden units", "K"),
    "M": ("teacher units", "M"),
    "t": ("training steps", "t"),
    "epsilon": ("tolerance", r"\epsilon"),
    "phi": ("teacher bias", r"\varphi"),
    "eg": ("generalisation error", r"\epsilon_g"),
    "et": ("training error", r"\epsilon_t"),
    "R": ("overlap with the teacher", "R"),
    "Q": ("squared length", "Q"),
    "w": ("second-layer weight", "w"),
    "bias": ("bias", r"\vartheta"),
    "eta_c": ("critical rate", r"\eta_c"),
    "eta_opt": ("best rate", r"\eta_\mathrm{opt}"),
    "lambda": ("eigenvalue", r"\lambda"),
    "rate": ("growth rate of the error", ""),
    "unstable": ("unstable fraction", ""),
    "converged": ("converged fraction", ""),
    "diverged": ("diverged fraction", ""),
    "t_early": ("steps to early stopping", ""),
    "t_train": ("steps to a low training error", ""),
    "eg_early": ("error at early stopping", ""),
    "escape_time": ("escape time", r"\alpha"),
    "lambda_par": ("parallel eigenvalue", r"\lambda_\parallel"),
    "lambda_perp": ("perpendicular eigenvalue", r"\lambda_\perp"),
}


def plain(text: str) -> str:
    """Text that matplotlib shows as it is, instead of reading a formula between dollar signs."""
    return text.replace("$", r"\$")


def axis_label(study: Study, name: str) -> str:
    words, symbol = _NAMES.get(name, (plain(name.replace("_", " ")), ""))
    if name == study.time == "alpha":
        words, symbol = "time", r"\alpha = n/N"
    if name == "scaling" and study.aliases(name):
        words, symbol = "scaling exponent", "s"
    return f"{words} ${symbol}$" if symbol else words


def value_text(study: Study, name: str, value: Any) -> str:
    if isinstance(value, str):
        return value
    for word, number in study.aliases(name).items():
        if number == value or (math.isnan(number) and math.isnan(value)):
            return word
    if math.isnan(value):
        return "unset"
    return "∞" if value == math.inf else f"{value:.7g}"


def setting(study: Study, values: Mapping[str, Any]) -> str:
    """Such as "N = 200, scaling = fast", for a legend or the title of a panel."""

    def symbol(name: str) -> str:
        return f"${_NAMES[name][1]}$" if name in _NAMES and _NAMES[name][1] else plain(name)

    return ", ".join(f"{symbol(name)} = {plain(value_text(study, name, values[name]))}" for name in values)


def summary(study: Study, rows: Frame) -> str:
    """The line under the title: what was measured, the constants that are not defaults, and the runs."""
    parts = []
    for name in study.axes:
        values = rows[name].unique()
        if len(values) == 1 and not _is_default(study, name, values[0]):
            parts.append(f"{name} = {value_text(study, name, values[0])}")
    parts += [
        f"{key.removeprefix('network_')} given" for key in study.data.attrs if key.startswith("network_")
    ]
    runs = rows["runs"][(rows["runs"] > 0) & (rows["status"] == DONE)]
    if len(runs):
        count = f"{runs.min()}" if runs.min() == runs.max() else f"{runs.min()} to {runs.max()}"
        parts.append(f"{count} run{'' if count == '1' else 's'} a point")
    return ", ".join([f"{study.model} {study.measure}", *parts])


def _is_default(study: Study, name: str, value: Any) -> bool:
    default = study.about(name).get("default")
    if default is None:
        return False
    if default in study.parameters:
        return bool((study.data[name] == study.data[default]).all())
    return bool(value == default if isinstance(value, str) else math.isnan(value) or value == float(default))
