"""The cost of one's own model, of the theory from Python, and of tying parameters by formulas."""

import json
import os
import resource
import sys
import threading
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from harness import ROOT, Bench, BenchmarkError, Result, Row, execute, format_seconds, speedup, take_turns

TRIVIAL = """
QUANTITIES = ["y"]
CURVES = ["x"]
def simulate(rng, t, eta: float = 1):
    return {"x": t, "y": eta}
"""


def sweep(bench: Bench, job: dict[str, Any], threads: int) -> tuple[float, float]:
    """The seconds on the clock, and those of the CPU in all processes."""
    (bench.folder / "job.yaml").write_text(json.dumps(job))
    command: list[str | Path] = [
        bench.program("etasweep"),
        "run",
        bench.folder / "job.yaml",
        "-o",
        bench.folder / "job.h5",
    ]
    (bench.folder / "job.h5").unlink(missing_ok=True)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    execute([*command, f"--threads={threads}"])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def python_overhead(bench: Bench) -> Iterator[Result]:
    runs = 100_000
    (bench.folder / "trivial.py").write_text(TRIVIAL)
    job = {"model": "trivial.py", "runs": runs, "params": {"t": list(range(20))}}
    seconds = min(sweep(bench, job, 1)[1] for _ in range(3)) / runs
    yield Result(
        "a run of a Python model that does nothing, with its generator and 20 times",
        seconds * 1e6,
        " µs",
        at_most=50,
    )


def python_workers(bench: Bench) -> Iterator[Result]:
    job = {
        "model": str(ROOT / "examples" / "models" / "logistic.py"),
        "runs": 2048,
        "params": {"eta": [1, 3, 10, 30], "t": 100},
    }
    one, two = (
        min(times)[0] for times in take_turns(3, *(partial(sweep, bench, job, count) for count in (1, 2)))
    )
    yield speedup("a Python model on two workers, against one", ours=two, baseline=one, target=1.8)


def library(bench: Bench) -> Iterator[Result]:
    twin = bench.program("built_in_twin")
    for size, runs, limit in ((100, 2000, 1.05), (20, 30_000, None)):
        printed = execute([twin, twin.with_name("bench_phase_retrieval.so"), str(size), str(runs)])
        turns = [[float(word) for word in line.split()] for line in printed.splitlines()]
        ours, built_in = (min(times) for times in zip(*turns, strict=True))
        yield Result(
            f"cost of a C++ library's run over the same model built in, N = {size}",
            ours / built_in,
            at_most=limit,
            ours=format_seconds(ours),
            baseline=format_seconds(built_in),
        )


def theory_call(bench: Bench) -> Iterator[Result]:
    bench.program("etasweep_api")
    os.environ["ETASWEEP_BINARY"] = str(bench.program("etasweep"))
    sys.path.insert(0, str(ROOT / "analysis"))
    import etasweep

    def calls() -> None:
        for _ in range(100):
            etasweep.theory("batch", "curve", alpha=1.5, eta=0.1, t=[1, 10])

    yield Result(
        "a whole call of etasweep.theory for a batch curve", bench.time_call(calls) * 10, " ms", at_most=1
    )

    # With the GIL held, this thread would get none of the processor's time.
    def long_call() -> None:
        etasweep.theory("batch", "curve", alpha=1.5, eta=0.1, t={"from": 1, "to": 200_000, "step": 1})
        spent.append(time.thread_time())

    spent: list[float] = []
    thread, start = threading.Thread(target=long_call), time.thread_time()
    thread.start()
    while thread.is_alive():
        pass
    yield Result(
        "time that Python gets beside a long theory, over the theory's",
        (time.thread_time() - start) / spent[0],
        at_least=0.5,
    )


def expansion(bench: Bench) -> Iterator[Result]:
    def seconds(job: dict[str, Any]) -> float:
        text = json.dumps({"model": "batch", "measure": "stability", "runs": 1, **job})
        spent, points = execute([bench.program("expansion_timer")], text).split()
        if int(points) != 10**6:
            raise BenchmarkError(f"the job has {points} points")
        return float(spent)

    values, sizes = {"from": 0.001, "to": 1, "count": 1000}, {"from": 1, "to": 1000, "step": 1}
    plain = {"params": {"alpha": 1, "eta": values, "N": sizes}}
    tied = {"vars": {"c": values}, "params": {"alpha": 1, "eta": "c/sqrt(N)", "N": sizes}}
    ours, baseline = (min(times) for times in take_turns(5, partial(seconds, tied), partial(seconds, plain)))
    yield Result(
        "expanding 10⁶ points with eta = c/sqrt(N), over 10⁶ without",
        ours / baseline,
        at_most=2,
        ours=format_seconds(ours),
        baseline=format_seconds(baseline),
    )


ROWS = [
    Row("own-python", "sweep", python_overhead),
    Row("own-workers", "sweep", python_workers),
    Row("own-library", "sweep", library),
    Row("own-theory", "sweep", theory_call),
    Row("own-formulas", "sweep", expansion),
]
