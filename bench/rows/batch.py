"""The batch model against NumPy and SciPy. Each row also checks that both sides computed the same thing."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Bench, BenchmarkError, Result, Row, expect_same_law, format_seconds, speedup
from numpy.typing import NDArray
from scipy import integrate, linalg

Array = NDArray[np.float64]

ALPHA = 1.5
ETA = 0.1
GAIN = 5.0
STEPS = 200
CURVE: dict[str, Any] = {"alpha": ALPHA, "eta": ETA, "teacher": "tanh", "gain": GAIN}


def batch_job(measure: str, engine: str = "auto", **params: Any) -> dict[str, Any]:
    return {"model": "batch", "measure": measure, "engine": engine, "params": params}


def teacher_moments() -> tuple[float, float]:
    """G and H of the tanh teacher."""

    def moment(power: int) -> float:
        def integrand(h: float) -> float:
            return math.tanh(GAIN * h) ** power * h ** (2 - power) * math.exp(-h * h / 2)

        return float(integrate.quad(integrand, 0, 12, epsabs=0, epsrel=1e-13)[0]) * math.sqrt(2 / math.pi)

    return moment(2), moment(1)


def draw_training_set(generator: np.random.Generator, n: int) -> tuple[Array, Array, Array]:
    """The inputs, the teacher and the labels."""
    inputs = generator.standard_normal((round(ALPHA * n), n))
    teacher = generator.standard_normal(n)
    teacher *= math.sqrt(n / (teacher @ teacher))
    return inputs, teacher, np.tanh(GAIN / math.sqrt(n) * (inputs @ teacher))


def plain_run(generator: np.random.Generator, n: int, G: float, H: float) -> Array:
    """eg, et, R and Q at every step, for two matrix-vector products a step."""
    inputs, teacher, labels = draw_training_set(generator, n)
    scale = 1 / math.sqrt(n)
    weights = np.zeros(n)
    curve = np.empty((STEPS + 1, 4))
    for t in range(STEPS + 1):
        residual = labels - inputs @ (scale * weights)
        R, Q = weights @ teacher / n, weights @ weights / n
        curve[t] = (G - 2 * H * R + Q) / 2, residual @ residual / (2 * len(labels)), R, Q
        weights += ETA * scale * (residual @ inputs)
    return curve


def gram_run(generator: np.random.Generator, n: int, G: float, H: float) -> Array:
    """The same by the direct engine's own method: one triangle of B, from BLAS's symmetric routines."""
    inputs, teacher, labels = draw_training_set(generator, n)
    B = linalg.blas.dsyrk(1 / n, inputs.T)
    drive, power = labels @ inputs / math.sqrt(n), labels @ labels
    weights = np.zeros(n)
    curve = np.empty((STEPS + 1, 4))
    for t in range(STEPS + 1):
        gradient = drive - linalg.blas.dsymv(1.0, B, weights)
        R, Q = weights @ teacher / n, weights @ weights / n
        curve[t] = (G - 2 * H * R + Q) / 2, (power - weights @ (drive + gradient)) / (2 * len(labels)), R, Q
        weights += ETA * gradient
    return curve


BASELINES = {"NumPy": plain_run, "BLAS with B formed once": gram_run}


def curve_speedup(bench: Bench, engine: str, n: int, target: float | None, against: str = "NumPy") -> Result:
    times = {"from": 0, "to": STEPS, "step": 1}
    ours = bench.time_runs(batch_job("curve", engine, N=n, t=times, **CURVE))
    generator = np.random.default_rng(0)
    G, H = teacher_moments()
    errors: list[float] = []
    baseline = bench.time_call(lambda: errors.append(BASELINES[against](generator, n, G, H)[-1, 0]))
    expect_same_law(ours, "eg", errors)
    work = f"batch, {engine}, N = {n}, α = {ALPHA}, {STEPS} steps: a run, against {against}"
    return speedup(work, ours=ours.seconds, baseline=baseline, target=target)


def measure_reduced(bench: Bench) -> Iterator[Result]:
    yield curve_speedup(bench, "reduced", 200, 150)
    yield curve_speedup(bench, "reduced", 1000, 3000)
    yield curve_speedup(bench, "reduced", 1000, None, "BLAS with B formed once")


def measure_direct(bench: Bench) -> Iterator[Result]:
    yield curve_speedup(bench, "direct", 1000, 2)
    yield curve_speedup(bench, "direct", 1000, None, "BLAS with B formed once")


def dense_critical_rate(generator: np.random.Generator, n: int) -> float:
    """LAPACK is asked for the top eigenvalue alone."""
    inputs = generator.standard_normal((round(ALPHA * n), n))
    top = linalg.eigvalsh(inputs.T @ inputs, subset_by_index=[n - 1, n - 1], check_finite=False)[0]
    return float(2 * n / top)


def measure_critical(bench: Bench) -> Iterator[Result]:
    small, large = (bench.time_runs(batch_job("critical", alpha=ALPHA, N=n)) for n in (1000, 10**6))
    generator = np.random.default_rng(0)
    rates: list[float] = []
    baseline = bench.time_call(lambda: rates.append(dense_critical_rate(generator, 1000)))
    expect_same_law(small, "eta_c", rates)
    work = "batch critical rate, N = 1000: a run, against a dense eigenvalue solver"
    yield speedup(work, ours=small.seconds, baseline=baseline, target=1000)
    yield Result(
        "batch critical rate: the cost at N = 10⁶ over that at N = 1000",
        large.seconds / small.seconds,
        at_most=20,
        ours=format_seconds(large.seconds),
    )


def quad_point(t: int, G: float, H: float) -> tuple[float, float]:
    """eg and et from three integrals over the angle in which the Marchenko-Pastur density is smooth."""
    noise, root = G - H * H, math.sqrt(ALPHA)

    def overlap(theta: float) -> float:
        xi = 1 + ALPHA - 2 * root * math.cos(theta)
        return math.sin(theta) ** 2 / xi * (1 - (1 - ETA * xi) ** t)

    def length(theta: float) -> float:
        xi = 1 + ALPHA - 2 * root * math.cos(theta)
        return (math.sin(theta) * (1 - (1 - ETA * xi) ** t) / xi) ** 2 * (H * H * xi + noise)

    def misfit(theta: float) -> float:
        xi = 1 + ALPHA - 2 * root * math.cos(theta)
        return math.sin(theta) ** 2 / xi * (H * H * xi + noise) * (1 - ETA * xi) ** (2 * t)

    # et is held to 1e-10 of its whole value, to which its integral adds less and less.
    final = noise * (ALPHA - 1)
    R, Q, transient = (
        2 * ALPHA / math.pi * integrate.quad(integrand, 0, math.pi, epsabs=absolute, epsrel=1e-10)[0]
        for integrand, absolute in ((overlap, 0), (length, 0), (misfit, 1e-10 * final))
    )
    return (G - 2 * H * H * R + Q) / 2, (transient + final) / (2 * ALPHA)


def measure_theory(bench: Bench) -> Iterator[Result]:
    times = list(range(1, 1001))
    ours = bench.time_theory(batch_job("curve", t=times, **CURVE))
    G, H = teacher_moments()
    curves: list[list[tuple[float, float]]] = []
    baseline = bench.time_call(lambda: curves.append([quad_point(t, G, H) for t in times]))
    if not np.allclose(np.transpose(curves[0]), [ours.values["eg"], ours.values["et"]], rtol=1e-9, atol=0):
        raise BenchmarkError("the theory differs from SciPy's quadrature")
    work = "batch theory, 1,000 times, against scipy.integrate.quad at 1e-10"
    yield speedup(work, ours=ours.seconds, baseline=baseline, target=500)


ROWS = [
    Row("batch-reduced", "reduced", measure_reduced),
    Row("batch-critical", "reduced", measure_critical),
    Row("batch-direct", "direct", measure_direct),
    Row("batch-theory", "theory", measure_theory),
]
