"""The words and symbols on a figure. They come from the archive, and a name without any is shown as it is."""

import math
from collections.abc import Mapping
from typing import Any

from ..study import DONE, Frame, Study


def plain(text: str) -> str:
    """Text that matplotlib shows as it is, instead of reading a formula between dollar signs."""
    return text.replace("$", r"\$")


def axis_label(study: Study, name: str) -> str:
    notation = study.notation(name)
    words, symbol = plain(notation.get("label", name.replace("_", " "))), notation.get("symbol")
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
        tex = study.notation(name).get("symbol")
        return f"${tex}$" if tex and not study.aliases(name) else plain(name)

    return ", ".join(f"{symbol(name)} = {plain(value_text(study, name, values[name]))}" for name in values)


def summary(study: Study, rows: Frame, each: str = "point") -> str:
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
        parts.append(f"{count} run{'' if count == '1' else 's'} a {each}")
    return ", ".join([f"{study.model} {study.measure}", *parts])


def _is_default(study: Study, name: str, value: Any) -> bool:
    default = study.about(name).get("default")
    if default is None:
        return False
    if default in study.parameters:
        return bool((study.data[name] == study.data[default]).all())
    return bool(value == default if isinstance(value, str) else math.isnan(value) or value == float(default))
