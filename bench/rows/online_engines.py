"""The on-line engines against a textbook C++ loop, which must also give the same law."""

from collections.abc import Iterator
from typing import Any

from harness import Bench, Result, Row, Timing, execute, expect_same_law, format_seconds, speedup

N = 1000
ETA = 1.0
ALPHA = 10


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


def measure_direct(bench: Bench) -> Iterator[Result]:
    yield engine_speedup(bench, "direct", 2, 8)


ROWS = [Row("online-reduced", "reduced", measure_reduced), Row("online-direct", "direct", measure_direct)]
