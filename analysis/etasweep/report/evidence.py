"""Checks that several claims share."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from .exhibit import Finding
from .intervals import Interval, Verdict
from .results import NoData, Results, Rows


def together(*findings: Finding) -> Finding:
    verdicts, measured = zip(*findings, strict=True)
    return reduce(Verdict.__and__, verdicts), "; ".join(measured)


def labelled(label: str, finding: Finding) -> Finding:
    return finding[0], f"{label}: {finding[1]}"


def agreement(rows: Rows, quantity: str, tolerance: float) -> Finding:
    """Whether every mean is within a relative tolerance of the theory."""
    gap = abs(rows.mean(quantity) / rows[f"{quantity}_theory"] - 1).max()
    return gap.below(tolerance), f"{quantity} is at most {gap:%} from theory, over {len(rows.frame)} values"


def theory_agrees(results: Results, job: str, quantity: str, tolerance: float) -> Finding:
    """`agreement` at every point of a job that has runs."""
    return agreement(results.rows(job, "runs>0"), quantity, tolerance)


def sides_agree(fraction: Interval, expected: Any, clear: Any) -> Finding:
    """Whether, in each of the `clear` cells, a fraction is above ½ just where that is `expected`."""
    if not clear.any():
        raise NoData("no cell is that far from the boundary")
    wrong = abs(fraction - 1.0 * expected)[clear]
    return wrong.below(0.5), (
        f"of {clear.sum()} such cells, {np.sum(wrong.high < 0.5)} are surely on the right side and "
        f"{np.sum(wrong.low >= 0.5)} surely on the wrong one"
    )


def boundary_agreement(rows: Rows, margin: float) -> Finding:
    """Whether most runs are on theory's side in every cell further than `margin` from the critical rate."""
    eta, critical = rows["eta"], rows["eta_c_theory"]
    return sides_agree(
        rows.fraction("unstable_mean"), eta > critical, abs(eta - critical) > margin * critical
    )


def fit_line(x: Any, y: Any, errors: Any, runs: Any, count: int = 1) -> tuple[Interval, Interval]:
    """Slope and intercept through independent means, by weighted least squares, as one of `count` fits.

    The errors are themselves estimates, so the intervals are Student's for the smallest ensemble.
    """
    if len(np.unique(x)) < 2:
        raise NoData("too few points to fit a line")
    weights = errors**-2.0
    centre = np.sum(weights * x) / weights.sum()
    spread = np.sum(weights * (x - centre) ** 2)
    slope = np.sum(weights * (x - centre) * y) / spread
    intercept = np.sum(weights * y) / weights.sum() - slope * centre
    return (
        Interval.of_mean(slope, spread**-0.5, np.min(runs), count),
        Interval.of_mean(intercept, np.sqrt(1 / weights.sum() + centre**2 / spread), np.min(runs), count),
    )


def power(x: Any, y: Any) -> float:
    """The p of y ∝ x^p, for numbers without noise."""
    return float(fit_line(np.log(x), np.log(y), np.ones(len(x)), 0)[0].value)


def measured_power(x: Any, y: Any, errors: Any, runs: Any) -> Interval:
    return fit_line(np.log(x), np.log(y), errors / y, runs)[0]


def edge_limits(series: Sequence[Rows], expected: Sequence[float], tolerance: float) -> Finding:
    """Whether each series of critical rates over N, extrapolated in N^(−2/3), is near its expected limit."""
    limits = [fit_line(rows["N"] ** (-2 / 3), *rows.sample("eta_c"), len(series))[1] for rows in series]
    gap = abs(Interval.join(limits) / np.array(expected) - 1).max()
    return gap.below(tolerance), f"the {len(series)} limits are at most {gap:%} off"


def time_to(times: Any, curve: Interval, level: float) -> Interval:
    """When a curve first falls to `level`, read on a logarithmic scale. Beyond the record it is unbounded."""

    def crossing(values: Any) -> float:
        after = int(np.argmax(values <= level))
        if after == 0:
            return float(times[0] if values[0] <= level else np.inf)
        pair = [after, after - 1]
        logs = np.log(np.clip(values[pair], 1e-300, 1e300))
        return float(np.interp(np.log(level), logs, times[pair]))

    earliest = min(crossing(curve.low), times[-1]) if curve.low[0] > level else 0
    return Interval(crossing(curve.value), earliest, crossing(curve.high))


def curve_factor(rows: Rows) -> Interval:
    """The largest factor, either way, between the mean error and theory's."""
    ratio: Interval = rows.mean("eg") / rows["eg_theory"]
    return abs(ratio.log()).max().exp()
