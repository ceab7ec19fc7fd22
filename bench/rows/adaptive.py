"""Sweeps that choose their own points: against uniform grids, and on a simulated cluster."""

import csv
import io
import json
import resource
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from harness import Bench, BenchmarkError, Result, Row, execute, format_number, format_seconds, speedup
from numpy.typing import NDArray

from rows.sweep import master_costs

Array = NDArray[np.float64]

RANGE: dict[str, Any] = {"from": 0.01, "to": 5, "spacing": "log"}
SEARCH = {"over": "eta", **RANGE, "for": "unstable_mean = 0.5", "tolerance": "0.5%"}
LOADS = {"from": 0.5, "to": 4, "count": 100}


def write_job(bench: Bench, **keys: Any) -> Path:
    path = bench.folder / "job.json"
    path.write_text(json.dumps({"model": "batch", "measure": "stability", **keys}))
    return path


def sweep_seconds(bench: Bench, **keys: Any) -> float:
    """The CPU seconds of the whole command."""
    command = [bench.program("etasweep"), "run", write_job(bench, **keys), "-o", bench.folder / "result.h5"]
    (bench.folder / "result.h5").unlink(missing_ok=True)
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    execute([*map(str, command), "--threads", "1"])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def column(bench: Bench, name: str, *options: str) -> Array:
    query = ["query", str(bench.folder / "result.h5"), "--format", "csv", "--columns", name, *options]
    text = execute([bench.program("etasweep"), *query])
    return np.array([float(row[name]) for row in csv.DictReader(io.StringIO(text))])


def first_crossing(log_rates: Array, shares: Array) -> float:
    """Between the two cells at which a picture's colour first passes one half."""
    above = int(np.argmax(shares >= 0.5))
    return float(np.interp(0.5, shares[above - 1 : above + 1], log_rates[above - 1 : above + 1]))


def mean_crossing(log_rates: Array, shares: Array) -> float:
    """From all cells: Spearman and Kärber's mean, which for so even a law is nearly its median."""
    return float(log_rates[-1] - (log_rates[1] - log_rates[0]) * (shares.sum() - 0.5))


def measure_boundary(bench: Bench) -> Iterator[Result]:
    """The grids have cells of 1%, and the least power of two of runs that puts 95% within 0.5%."""
    params = {"alpha": LOADS, "N": 200}
    sweep_seconds(bench, runs=10**6, seed=1, params=params, search=SEARCH | {"tolerance": "0.1%"})
    truth = np.log(column(bench, "eta", "--found"))
    ours = sweep_seconds(bench, runs=10**6, params=params, search=SEARCH)

    def is_accurate(log_boundary: Array) -> bool:
        return bool(
            1.96 * np.sqrt(np.mean((log_boundary - truth) ** 2)) < 0.005 * 1.1
        )  # 100 loads fix it to 7%.

    if not is_accurate(np.log(column(bench, "eta", "--found"))):
        raise BenchmarkError("the search is less accurate than it says")
    log_rates = np.linspace(np.log(RANGE["from"]), np.log(RANGE["to"]), 622)
    readers = {"read where it first passes ½": first_crossing, "read from all its cells": mean_crossing}
    for runs in (2**power for power in range(10)):
        grid = sweep_seconds(bench, runs=runs, params=params | {"eta": RANGE | {"count": len(log_rates)}})
        shares = column(bench, "unstable_mean").reshape(len(truth), -1)
        for how, read in list(readers.items()):
            if is_accurate(np.array([read(log_rates, line) for line in shares])):
                work = f"the batch boundary to 0.5%, N = 200, against a grid of {runs} runs a point, {how}"
                yield speedup(work, ours=ours, baseline=grid, target=50 if read is first_crossing else None)
                del readers[how]
        if not readers:
            return


def measure_many_searches(bench: Bench) -> Iterator[Result]:
    costs = [str(cost) for cost in master_costs(bench)]

    def simulate(searches: int) -> Any:
        params = {"alpha": LOADS | {"count": searches}, "N": 500}
        job = write_job(bench, runs=10**6, engine="direct", params=params, search=SEARCH)
        return json.loads(execute([bench.program("cluster_simulator"), job, str(searches), *costs]))

    small, large = simulate(1000), simulate(10_000)
    work = f"simulated: 10,000 workers on 10,000 searches of {format_number(large['core_hours'])} core-hours"
    ours = f"{format_seconds(large['seconds'])}, master {large['master_load']:.0%} busy"
    yield Result(work, 100 * large["efficiency"], "%", at_least=80, ours=ours)
    seconds = [each["master_load"] * each["seconds"] for each in (large, small)]
    ours, baseline = (format_seconds(each) for each in seconds)
    yield Result(
        "the master's time for 10,000 searches over 1,000",
        seconds[0] / seconds[1],
        "×",
        None,
        13,
        ours,
        baseline,
    )


ROWS = [
    Row("adaptive-boundary", "sweep", measure_boundary),
    Row("adaptive-many-searches", "sweep", measure_many_searches),
]
