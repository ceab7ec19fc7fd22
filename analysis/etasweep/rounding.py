"""The program's rule for shedding the noise of floating-point arithmetic (src/core/rounding.hpp)."""

import bisect
import math

_KEPT_DIGITS = 12


def rounded(value: float, digits: int = _KEPT_DIGITS) -> float:
    return float(f"{value:.{digits}g}")


def _decade(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def rounded_among(value: float, ordered: list[float]) -> float:
    """As a member of a list, whose distinct finite values tell whether it is what a cancellation has left."""
    if value == 0 or not math.isfinite(value) or not any(ordered):
        return rounded(value)
    scale = max(-ordered[0], ordered[-1])
    simple = round(value, 5 - _decade(scale))

    def is_noise(target: float) -> bool:
        noise = abs(value - target)
        above, below = (
            bisect.bisect(ordered, target + 16 * noise),
            bisect.bisect_left(ordered, target - 16 * noise),
        )
        if any(near != target and rounded(near, 2) == near for near in ordered[below:above]):
            return False  # A typed value is as near.
        neighbours = ordered[above : above + 1] + ordered[max(below - 1, 0) : below]
        gap = min((abs(other - target) for other in neighbours), default=math.inf)
        return noise <= 1e-12 * scale and 1e-20 * gap <= noise <= 1e-8 * gap

    if rounded(value, 2 if simple == 0 else _KEPT_DIGITS) == value:
        return value
    if is_noise(simple):
        return simple
    if rounded(value) != value and abs(value) <= -0.01 * ordered[0]:
        digits = min(_KEPT_DIGITS, 14 - _decade(ordered[0]) + _decade(value))
        if is_noise(as_in_a_range := rounded(value, digits) if digits > 0 else 0.0):
            return as_in_a_range
    return rounded(value)
