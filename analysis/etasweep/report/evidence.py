"""The statistics behind the verdicts. Each test has a stated chance of rejecting a true claim."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from .exhibit import Finding
from .results import NoData, Results

FALSE_ALARM = 1e-3


def noise_bound(comparisons: int = 1, runs: Any = np.inf) -> Any:
    """The number of standard errors that chance exceeds in any of the comparisons with FALSE_ALARM.

    Bonferroni's bound, with the Cornish-Fisher series for Student's t where the error is from few runs.
    """
    z = NormalDist().inv_cdf(1 - FALSE_ALARM / (2 * comparisons))
    freedom = np.maximum(runs - 1, 1)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def with_error(value: float, error: float) -> str:
    """Such as "4.056 ± 0.012": two digits of the error, and the value to the same place."""
    if not 0 < error < np.inf:
        return f"{value:.4g}"
    places = max(0, 1 - int(np.floor(np.log10(error))))
    return f"{value:.{places}f} ± {error:.{places}f}"


def agreement(
    results: Results, job: str, quantity: str, allowance: float, where: Sequence[str] = ()
) -> Finding:
    """Whether every mean is within noise of the theory, beyond a relative `allowance` for finite N."""
    names = f"{quantity}_theory {quantity}_mean {quantity}_sem runs"
    theory, mean, sem, runs = results.get(job, names, "runs>0", *where)
    gap, size = np.abs(mean - theory), np.abs(theory)
    holds = np.all(gap <= allowance * size + noise_bound(len(gap), runs) * sem) and np.isfinite(theory).all()
    worst = np.argmax(np.nan_to_num(gap / size))
    largest = with_error(100 * gap[worst] / size[worst], 100 * sem[worst] / size[worst])
    return holds, f"{quantity} is at most ({largest})% from theory, over {len(gap)} values"


def together(*findings: Finding) -> Finding:
    return all(holds for holds, _ in findings), "; ".join(measured for _, measured in findings)


def labelled(label: str, finding: Finding) -> Finding:
    return finding[0], f"{label}: {finding[1]}"


def fit_line(x: Any, y: Any, errors: Any = None) -> tuple[Any, Any]:
    """(slope, intercept) by weighted least squares, and their standard errors if those of y are given."""
    if len(np.unique(x)) < 2:
        raise NoData("too few points to fit a line")
    weights = np.ones(len(x)) if errors is None else errors**-2.0
    centre = np.sum(weights * x) / weights.sum()
    spread = np.sum(weights * (x - centre) ** 2)
    slope = np.sum(weights * (x - centre) * y) / spread
    intercept = np.sum(weights * y) / weights.sum() - slope * centre
    return (slope, intercept), (spread**-0.5, np.sqrt(1 / weights.sum() + centre**2 / spread))


def power(x: Any, y: Any) -> float:
    """The p of y ∝ x^p."""
    return float(fit_line(np.log(x), np.log(y))[0][0])


def edge_limit(series: Any, measured: Sequence[Any], expected: Any, allowance: float) -> Finding:
    """Whether each series of (N, mean, sem), extrapolated in N^(−2/3), is within noise of `expected`."""
    size, mean, sem = measured
    fits = [
        fit_line(size[at] ** (-2 / 3), (mean / expected)[at], (sem / expected)[at])
        for at in (series == each for each in np.unique(series))
    ]
    gaps, errors = np.array([(abs(limit - 1), error) for (_, limit), (_, error) in fits]).T
    worst = np.argmax(gaps)
    largest = with_error(100 * gaps[worst], 100 * errors[worst])
    holds = np.all(gaps <= allowance + noise_bound(len(gaps)) * errors)
    return holds, f"the {len(gaps)} limits are at most ({largest})% off"


def boundary_agreement(results: Results, job: str, margin: float, where: Sequence[str] = ()) -> Finding:
    """Whether most runs are on theory's side in every cell further than `margin` from the critical rate."""
    eta, critical, unstable = results.get(job, "eta eta_c_theory unstable_mean", "runs>0", *where)
    clear = np.abs(eta - critical) > margin * critical
    wrong = clear & ((unstable > 0.5) != (eta > critical))
    return clear.any() and not wrong.any(), f"{wrong.sum()} of {clear.sum()} such cells are on the wrong side"
