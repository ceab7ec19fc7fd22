"""The on-line theory against SciPy's best integrator on the same closed forms, written with NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Bench, BenchmarkError, Result, Row, format_seconds, speedup
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Array = NDArray[np.float64]

K = 2
ETA = 1.0
N = 1000
TIMES = [10.0 * step for step in range(31)]
TOLERANCES = [1e-10, 1e-11, 1e-12, 3e-13, 1e-13, 3e-14]
SIGNS = np.repeat([-1.0, 1.0], K)  # The error is the sum of SIGNS * g over student and teacher fields.
PAIR_SIGNS = np.outer(SIGNS, SIGNS)
UNITS = np.arange(K)


def covariance(y: Array) -> Array:
    """[Q R; R' T] from its first K rows."""
    C = np.eye(2 * K)
    C[:K] = y.reshape(K, 2 * K)
    C[K:, :K] = C[:K, K:].T
    return C


def arcsine_sum(C: Array) -> Array:
    """The mean squared error under each covariance of a stack."""
    widths = np.sqrt(1 + np.diagonal(C, axis1=-2, axis2=-1))
    angles = np.arcsin(C / (widths[..., :, None] * widths[..., None, :]))
    total: Array = 2 / np.pi * (angles * PAIR_SIGNS).sum(axis=(-2, -1))
    return total


def derivative(_alpha: float, y: Array) -> Array:
    """Saad and Solla's equations. Each factor g' conditions the covariance, for all units at once."""
    C = covariance(y)
    first = 1 + C[UNITS, UNITS]
    once = C - C[:K, :, None] * C[:K, None, :] / first[:, None, None]
    variances = 1 + np.diagonal(once, axis1=1, axis2=2)
    slopes = 2 / np.pi / np.sqrt(first[:, None] * variances)
    pull = ((slopes * SIGNS)[:, None, :] @ once)[:, 0]
    twice = once[:, None] - once[:, :K, :, None] * once[:, :K, None, :] / variances[:, :K, None, None]
    slope = ETA * pull
    slope[:, :K] += ETA * pull[:, :K].T + ETA**2 * slopes[:, :K] * arcsine_sum(twice)
    flat: Array = slope.ravel()
    return flat


def scipy_curve(tolerance: float, max_step: float = np.inf) -> Array:
    start = np.hstack([np.eye(K), np.eye(K) / np.sqrt(N)]).ravel()
    options = {"rtol": tolerance, "atol": tolerance / 100, "max_step": max_step}
    solution = solve_ivp(derivative, (0, TIMES[-1]), start, "DOP853", TIMES, **options)
    return arcsine_sum(np.array([covariance(y) for y in solution.y.T])) / 2


def matching_tolerance(eg: list[float]) -> float:
    """The loosest tolerance at which SciPy's largest error is within twice that of `eg`, or its tightest."""
    exact = scipy_curve(TOLERANCES[-1], max_step=0.4)
    error = np.abs(exact - eg).max()
    if not error < 1e-11:
        raise BenchmarkError(f"the theory differs from SciPy's solution by {error:.2g}")
    as_good = (each for each in TOLERANCES if np.abs(scipy_curve(each) - exact).max() <= 2 * error)
    return next(as_good, TOLERANCES[-1])


def measure_theory(bench: Bench) -> Iterator[Result]:
    params: dict[str, Any] = {"K": K, "eta": ETA, "N": N}
    job = {"model": "online", "measure": "curve", "params": {**params, "alpha": TIMES}}
    tolerance = matching_tolerance(bench.time_theory(job).values["eg"])
    ours, baseline = bench.by_turns(
        lambda brief: brief.time_theory(job).seconds,
        lambda brief: brief.time_call(lambda: scipy_curve(tolerance)),
    )
    work = f"on-line theory, K = M = 2, to α = 300, against solve_ivp as accurate (DOP853, {tolerance:g})"
    yield speedup(work, ours=ours, baseline=baseline, target=100)

    fast = {**params, "eta_w": 1, "scaling": "fast"}
    point = bench.time_theory({"model": "online", "measure": "stability", "params": fast})
    work = "on-line stability theory, K = M = 2, fast w: points of a phase diagram"
    yield Result(work, 1 / point.seconds, unit="/s", ours=format_seconds(point.seconds))


def curve_job(**params: Any) -> dict[str, Any]:
    return {"model": "online", "measure": "curve", "params": params}


def measure_closures(bench: Bench) -> Iterator[Result]:
    units = {"K": 3, "N": N, "eta": 0.5, "eta_bias": 0.5, "phi": 0.5, "alpha": 100}
    named, formula = (
        bench.time_theory(curve_job(**units, activation=each)).seconds for each in ("tanh", "1.1*tanh(x)")
    )
    yield Result("on-line theory, three tanh units with biases, to α = 100", named, unit=" s")
    yield Result("the same with a formula for the activation, over that", formula / named, at_most=3)

    bias = {"eta": 1, "eta_bias": 1, "phi": 1, "R0": 0.1, "scaling": "fast", "alpha": 10}
    exact = bench.time_theory(curve_job(**bias)).seconds
    runs = bench.time_runs(curve_job(**bias, N=10**4))
    needed = runs.runs * (runs.errors["R"][-1] / 1e-4) ** 2
    work = "on-line theory of a fast bias, to α = 10, against the runs that give R to 10⁻⁴"
    yield speedup(work, ours=exact, baseline=needed * runs.seconds, target=10)


ROWS = [Row("online-theory", "theory", measure_theory), Row("online-closures", "theory", measure_closures)]
