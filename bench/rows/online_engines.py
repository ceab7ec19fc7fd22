"""The on-line engines against a textbook C++ loop, which must also give the same law, and against NumPy."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Bench, Result, Row, Timing, execute, expect_same_law, format_seconds, speedup
from scipy.linalg.blas import dger
from scipy.special import erf

N = 1000
ETA = 1.0
ALPHA = 10
FORMULA = "x/sqrt(1 + x^2)"


def time_curve(bench: Bench, engine: str, runs: int = 1 << 16, **changes: Any) -> Timing:
    params = {"N": N, "eta": ETA, "alpha": ALPHA, **changes}
    job = {"model": "online", "measure": "curve", "engine": engine, "runs": runs, "params": params}
    return bench.time_runs(job)


def example_seconds(bench: Bench, n: int = N, examples: int = 10**5, **changes: Any) -> float:
    return time_curve(bench, "reduced", K=2, N=n, alpha=examples / n, **changes).seconds / examples


def engine_speedup(bench: Bench, engine: str, units: int, target: float) -> Result:
    program = bench.program("textbook_online")
    ours = time_curve(bench, engine, K=units)
    output = execute([program, *map(str, (N, units, ETA, ALPHA, bench.seconds))])
    baseline, *lengths = map(float, output.split())
    expect_same_law(ours, "Q", lengths)
    work = f"on-line, {engine}, K = M = {units}, N = {N}: an example, against a textbook loop"
    return speedup(work, ours=ours.seconds / (ALPHA * N), baseline=baseline, target=target)


def cost_ratio(bench: Bench, what: str, at_most: float | None = None, **changes: Any) -> Result:
    ours, usual = bench.by_turns(lambda brief: example_seconds(brief, **changes), example_seconds)
    return Result(
        f"on-line, reduced, K = M = 2: the cost of an example {what}",
        ours / usual,
        at_most=at_most,
        ours=format_seconds(ours),
        baseline=format_seconds(usual),
    )


def measure_reduced(bench: Bench) -> Iterator[Result]:
    yield engine_speedup(bench, "reduced", 1, 2500)
    yield engine_speedup(bench, "reduced", 2, 1000)
    yield cost_ratio(bench, f"at N = 10⁶ over that at N = {N}", at_most=1.1, n=10**6)
    yield cost_ratio(bench, "as all weights decay to nothing, over the usual", v=0, w0=1, weight_decay=10)
    yield cost_ratio(bench, "in a single run over that in a full group", runs=1)
    yield cost_ratio(bench, "with a formula for its activation, over erf", at_most=3, activation=FORMULA)


def numpy_examples(units: int, examples: int, *, in_place: bool) -> None:
    """With as many inputs as units. `in_place` has BLAS add the outer product, which NumPy would store."""
    rng = np.random.default_rng(1)
    teacher, student = np.eye(units), np.asfortranarray(np.roll(np.eye(units), 1, axis=0))
    for _ in range(examples):
        inputs = rng.standard_normal(units)
        fields = student @ inputs
        error = erf(teacher @ inputs / np.sqrt(2)).sum() - erf(fields / np.sqrt(2)).sum()
        pushes = 2 / units**2 * error * np.sqrt(2 / np.pi) * np.exp(-(fields**2) / 2)
        if in_place:
            student = dger(1.0, pushes, inputs, a=student, overwrite_a=True)
        else:
            student += np.outer(inputs, pushes).T


def measure_wide(bench: Bench) -> Iterator[Result]:
    units, alpha, examples = 512, 60, 500
    ours = time_curve(bench, "direct", K=units, N=units, eta=2 / units, alpha=alpha).seconds / (alpha * units)
    work = f"on-line, direct, K = M = N = {units}: an example, against NumPy"
    plain = bench.time_call(lambda: numpy_examples(units, examples, in_place=False)) / examples
    yield speedup(work, ours=ours, baseline=plain, target=5)
    blas = bench.time_call(lambda: numpy_examples(units, examples, in_place=True)) / examples
    yield speedup(f"{work} with BLAS's update in place", ours=ours, baseline=blas, target=None)


def measure_direct(bench: Bench) -> Iterator[Result]:
    yield engine_speedup(bench, "direct", 2, 8)


ROWS = [
    Row("online-reduced", "reduced", measure_reduced),
    Row("online-direct", "direct", measure_direct),
    Row("online-wide", "direct", measure_wide),
]
