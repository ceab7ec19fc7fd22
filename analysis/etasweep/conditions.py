"""Conditions in the syntax of `etasweep query --where`.

N=200, N!=200, alpha>=1, the set N=50,200, the range alpha=1..2 (or 1:2), and 1<alpha<=2.
"""

import math
import operator
import re
from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .errors import InputError, unknown
from .rounding import rounded, rounded_among

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_LISTED = 12


def matching(
    text: str, columns: Mapping[str, Any], aliases: Callable[[str], dict[str, float]], axes: Container[str]
) -> tuple[str, Any]:
    """The column that a condition names, and the mask of its values that meet it, which is never empty."""
    try:
        pieces = _cut(text)
        name = pieces[-3]
        if name not in columns:
            raise unknown("name", name, columns)
        column = _Column(name, np.asarray(columns[name]), aliases(name), name in axes)
        mask = column.meets(pieces)
        if not mask.any():
            raise InputError(f"nothing matches; {column.contents()}")
    except InputError as error:
        raise InputError(f"the condition '{text}': {error}") from None
    return name, mask


def _cut(text: str) -> list[str]:
    """[name, sign, value], or [value, sign, name, sign, value]."""
    pieces = [piece.strip() for piece in re.split(r"([=!<>]+)", text)]
    signs = pieces[1::2]
    if not signs or "" in pieces:
        raise InputError("write NAME=VALUE, a set N=50,200, a range alpha=1..2, or a comparison 'alpha>=1'")
    for sign in signs:
        if sign not in ("=", "==", "!=", *_ORDERS):
            raise InputError(f"unknown operator '{sign}'; use =, !=, <, <=, > or >=")
    is_chain = len(signs) == 2 and signs[0][0] == signs[1][0] in "<>" and not re.search("[ ,&]", pieces[2])
    if len(signs) > 1 and not is_chain:
        raise InputError("this looks like several conditions; give each by itself")
    return pieces


def _unwrapped(text: str, pairs: tuple[str, str]) -> str:
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] + text[-1] in pairs else text


@dataclass(frozen=True)
class _Column:
    name: str
    values: Any
    aliases: dict[str, float]
    is_axis: bool  # A parameter or time, as opposed to a result, which is never rounded.

    @property
    def is_text(self) -> bool:
        return self.values.dtype.kind not in "fiu"

    def meets(self, pieces: list[str]) -> Any:
        sign, right = pieces[-2:]
        if sign in _ORDERS:
            mask = _ORDERS[sign](self._side(right), 0)
            return mask & _ORDERS[pieces[1]](0, self._side(pieces[0])) if len(pieces) > 3 else mask
        mask = np.zeros(len(self.values), bool)
        for item in filter(None, _unwrapped(right, ("[]", "{}")).split(",")):
            mask |= self._is(_unwrapped(item, ("''", '""')))
        return ~mask if sign == "!=" else mask

    def contents(self) -> str:
        present = [each if self.is_text else f"{each:.12g}" for each in np.unique(self.values)]
        if len(present) <= _MOST_LISTED:
            return f"{self.name} is {', '.join(present)}"
        return f"{self.name} has {len(present)} values: {', '.join(present[:4])}, …, {present[-1]}"

    def _is(self, item: str) -> Any:
        if self.is_text:
            return np.char.lower(self.values.astype(str)) == item.lower()
        low, separator, high = item.partition(":" if ":" in item else "..")
        if not separator:
            number = self._number(item)
            return np.isnan(self.values) if math.isnan(number) else self._side(item) == 0
        if "..." in item and not item.endswith("inf"):
            raise InputError("a range has two dots, as in 1..2 or 0.1..0.5")
        return (self._side(low or "-inf") >= 0) & (self._side(high or "inf") <= 0)

    def _side(self, word: str) -> Any:
        """-1, 0 or 1 as each value is below the number, the same but for rounding, or above it; else NaN."""
        if self.is_text:
            raise InputError(f"{self.name} is text, so use = or !=")
        if math.isnan(number := self._number(word)):
            raise InputError("NaN has no order; use =nan or !=nan")
        same = np.isin(self.values, self._alike(number))
        return np.select([same, self.values < number, self.values > number], [0, -1, 1], np.nan)

    def _alike(self, number: float) -> list[float]:
        """The values that a number stands for, so that a script's 0.1 + 0.2 and a range's 0.3 are one."""
        levels = np.unique(self.values[np.isfinite(self.values)]).astype(float)
        if not self.is_axis or not math.isfinite(number) or not len(levels):
            return [number]
        ordered, meant = levels.tolist(), rounded_among(number, levels.tolist())
        near = levels[np.abs(levels - number) <= 1e-11 * np.abs(levels).max()].tolist()
        if number.is_integer() and number in near:
            near = [level for level in near if level == number or not level.is_integer()]
        alike = [
            level
            for level in near
            if rounded(level) == rounded(number) or rounded_among(level, ordered) == meant
        ]
        if alike or number.is_integer():
            return alike
        return [level for level in near if abs(level - number) < 1e-11 * abs(number)][-1:]

    def _number(self, word: str) -> float:
        word = _unwrapped(word, ("''", '""'))
        if word.lower() in self.aliases:
            return self.aliases[word.lower()]
        try:
            return float(re.sub(r"\.(?=inf|nan)", "", word.lower()))
        except ValueError:
            raise InputError(
                f"{self.name} is {' or '.join(['a number', *self.aliases])}, not '{word}'"
            ) from None


def split_names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]
