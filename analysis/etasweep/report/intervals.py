"""Confidence intervals, and the verdicts that follow from setting them against a tolerance."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np

MISS = 1e-3  # The chance that any of the intervals that are made together misses its true value.


class Verdict(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"

    @staticmethod
    def of(true: Any) -> Verdict:
        """For numbers without noise, such as theory's."""
        return Verdict.HOLDS if true else Verdict.FAILS

    def __and__(self, other: Verdict) -> Verdict:
        return min(self, other, key=_RANKS.index)

    def __or__(self, other: Verdict) -> Verdict:
        return max(self, other, key=_RANKS.index)

    def __bool__(self) -> bool:
        raise TypeError("a verdict has three values; combine verdicts with & and |")


_RANKS = [Verdict.FAILS, Verdict.UNDECIDED, Verdict.HOLDS]


@cache
def student_bound(freedom: float, chance: float) -> float:
    """The value that |t| exceeds with this chance, by quadrature of Student's density over asinh t."""
    u = np.linspace(40, 0, 40001)
    density = np.exp(-(freedom + 1) / 2 * np.log1p(np.sinh(u) ** 2 / freedom)) * np.cosh(u)
    tail = np.cumsum(density) - density / 2
    return float(np.sinh(np.interp(chance, tail / tail[-1], u)))


class Interval:
    """Estimates, each with bounds on its true value. Arithmetic gives bounds that hold whenever those of
    the operands do, however they are correlated; a plain number or array counts as exact.

    The constructors share MISS among all the entries (Bonferroni), or among `count` if more belong together.
    """

    __array_ufunc__ = None  # So that `array - interval` comes here.

    def __init__(self, value: Any, low: Any, high: Any) -> None:
        self.value = np.asarray(value, float)
        self.low = np.where(np.isnan(low), -np.inf, low)
        self.high = np.where(np.isnan(high), np.inf, high)

    @staticmethod
    def exact(value: Any) -> Interval:
        return value if isinstance(value, Interval) else Interval(value, value, value)

    @staticmethod
    def of_mean(mean: Any, sem: Any, runs: Any, count: int = 1) -> Interval:
        """Student's interval, for an estimate that is about normal, with an error from so many runs."""
        chance = MISS / max(count, np.size(mean))
        bounds = [student_bound(each - 1, chance) if each >= 2 else np.nan for each in np.ravel(runs)]
        width = np.reshape(bounds, np.shape(runs)) * sem
        return Interval(mean, mean - width, mean + width)

    @staticmethod
    def of_fraction(fraction: Any, runs: Any) -> Interval:
        """Chernoff's interval, which also holds where no run, or every run, was counted."""
        seen = np.clip(fraction, 1e-300, 1 - 1e-16)
        limit = np.log(2 * np.size(seen) / MISS) / runs

        def bound(end: float) -> Any:
            inner, outer = seen, np.full_like(seen, end)
            for _ in range(40):
                p = (inner + outer) / 2
                inside = seen * np.log(seen / p) + (1 - seen) * np.log((1 - seen) / (1 - p)) < limit
                inner, outer = np.where(inside, p, inner), np.where(inside, outer, p)
            return outer

        with np.errstate(divide="ignore"):
            return Interval(fraction, bound(0), bound(1))

    @staticmethod
    def of_search(value: Any, low: Any, high: Any) -> Interval:
        """A search's 95% interval, with each side widened as that of a normal estimate would be."""
        quantile = NormalDist().inv_cdf
        widening = quantile(MISS / (2 * np.size(value))) / quantile(0.025)
        return Interval(value, value + widening * (low - value), value + widening * (high - value))

    @staticmethod
    def of_medians(samples: Sequence[Any]) -> Interval:
        """Two order statistics of each sample, whatever its law. NaN counts as infinite."""

        def one(sample: Any) -> tuple[float, float, float]:
            ordered, size = np.sort(np.where(np.isnan(sample), np.inf, sample)), len(sample)
            ways = np.cumsum(np.log(np.r_[1, np.arange(size, 0, -1) / np.arange(1, size + 1)]))
            rank = np.searchsorted(np.cumsum(np.exp(ways - size * np.log(2))), MISS / (2 * len(samples)))
            padded = np.r_[-np.inf, ordered, np.inf]
            return np.median(ordered), padded[rank], padded[-1 - rank]

        return Interval(*np.transpose([one(sample) for sample in samples]))

    @staticmethod
    def join(parts: Sequence[Interval]) -> Interval:
        return Interval(
            *(np.hstack(each) for each in zip(*((x.value, x.low, x.high) for x in parts), strict=True))
        )

    def below(self, bound: Any) -> Verdict:
        """Holds if every entry's interval lies below the bound, and fails if one lies above."""
        bound = Interval.exact(bound)
        if np.all(self.high < bound.low):
            return Verdict.HOLDS
        return Verdict.FAILS if np.any(self.low >= bound.high) else Verdict.UNDECIDED

    def above(self, bound: Any) -> Verdict:
        return Interval.exact(bound).below(self)

    def within(self, low: Any, high: Any) -> Verdict:
        return self.above(low) & self.below(high)

    def near(self, expected: Any, tolerance: Any) -> Verdict:
        return self.within(expected - tolerance, expected + tolerance)

    def __getitem__(self, index: Any) -> Interval:
        return Interval(self.value[index], self.low[index], self.high[index])

    def __neg__(self) -> Interval:
        return Interval(-self.value, -self.high, -self.low)

    def __abs__(self) -> Interval:
        nearest = np.maximum(0, np.maximum(self.low, -self.high))
        return Interval(np.abs(self.value), nearest, np.maximum(-self.low, self.high))

    def __add__(self, other: Any) -> Interval:
        other = Interval.exact(other)
        return Interval(self.value + other.value, self.low + other.low, self.high + other.high)

    def __sub__(self, other: Any) -> Interval:
        return self + -Interval.exact(other)

    def __rsub__(self, other: Any) -> Interval:
        return Interval.exact(other) - self

    def __mul__(self, other: Any) -> Interval:
        other = Interval.exact(other)
        corners = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Interval(self.value * other.value, np.min(corners, axis=0), np.max(corners, axis=0))

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Interval:
        other = Interval.exact(other)
        unbounded = np.where((other.low <= 0) & (other.high >= 0), np.nan, 1)
        return self * Interval(1 / other.value, unbounded / other.high, unbounded / other.low)

    def log(self) -> Interval:
        """Of a quantity that cannot be negative."""
        return Interval(np.log(self.value), np.log(self.low), np.log(self.high))

    def exp(self) -> Interval:
        return Interval(np.exp(self.value), np.exp(self.low), np.exp(self.high))

    def max(self) -> Interval:
        return Interval(self.value.max(), self.low.max(), self.high.max())

    def min(self) -> Interval:
        return -(-self).max()

    def __format__(self, spec: str) -> str:
        """One entry as "4.056 [4.044, 4.068]", to two digits of the width; the format "%" gives per cent."""
        scale = 100 if spec == "%" else 1
        value, low, high = (scale * each.item() for each in (self.value, self.low, self.high))
        resolved = 0 < high - low < np.inf
        places = 1 - int(np.floor(np.log10(high - low))) if resolved else 0

        def text(number: float) -> str:
            if not resolved:
                return f"{number:.3g}".replace("inf", "∞")
            rounded = round(number, places) + 0.0
            return f"{rounded:.{max(places, 0)}f}" if places < 7 and abs(rounded) < 1e9 else f"{rounded:.7g}"

        return text(value) + spec + (f" [{text(low)}, {text(high)}]" if low != high else "")
