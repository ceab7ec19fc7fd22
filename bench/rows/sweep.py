"""Whole sweeps by the real program: scaling, overheads, and the scheduler on a simulated cluster."""

import json
import os
import resource
import statistics
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import (
    Bench,
    BenchmarkError,
    Result,
    Row,
    execute,
    format_number,
    format_seconds,
    speedup,
    take_turns,
)

TURNS = 3
MPIRUN = ["mpirun", "-n", "2", *(["--allow-run-as-root"] if os.geteuid() == 0 else [])]
OVER_TCP = ["--mca", "pml", "ob1", "--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", "lo"]


@dataclass
class Usage:
    seconds: float = 0
    megabytes: float = 0  # Peak resident memory.
    computing: float = 0  # CPU seconds of the computing threads.
    overhead: float = 0  # CPU seconds of all other threads, for as long as those compute.
    last_computing: float = 0  # When they were last seen, by time.perf_counter.
    publishing: float = 0  # The seconds from then to the end.


def note_threads(pid: int, usage: Usage, seconds: dict[tuple[str, bool], float]) -> None:
    try:
        threads = {
            (task.name, (task / "comm").read_text() == "compute\n"): (task / "schedstat").read_text()
            for task in Path(f"/proc/{pid}/task").iterdir()
        }
    except OSError:  # A thread ended meanwhile.
        return
    if any(computes for _, computes in threads):
        seconds.update({thread: int(text.split()[0]) / 1e9 for thread, text in threads.items()})
        usage.last_computing = time.perf_counter()
        usage.computing = sum(value for (_, computes), value in seconds.items() if computes)
        usage.overhead = sum(seconds.values()) - usage.computing


def watch(*command: str | Path, threads: bool = False) -> Usage:
    """GNU time starts it, because a child of this process would inherit our own peak of memory."""
    usage = Usage()
    seconds: dict[tuple[str, bool], float] = {}
    words = ["time", "--format=%M", *map(str, command)]
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as timer:
        children = Path(f"/proc/{timer.pid}/task/{timer.pid}/children")
        while threads and timer.poll() is None:
            for child in children.read_text().split():
                note_threads(int(child), usage, seconds)
            time.sleep(0.05)
        _, messages = timer.communicate()
    if timer.returncode != 0:
        raise BenchmarkError(f"{' '.join(words)} failed:\n{messages}")
    usage.seconds = time.perf_counter() - start
    usage.publishing = time.perf_counter() - usage.last_computing
    usage.megabytes = int(messages.split()[-1]) * 1024 / 1e6
    return usage


def write_job(bench: Bench, model: str, measure: str, runs: int, **params: Any) -> Path:
    path = bench.folder / "job.json"
    path.write_text(json.dumps({"model": model, "measure": measure, "runs": runs, "params": params}))
    return path


def run_command(bench: Bench, job: Path, *options: str) -> list[str | Path]:
    """The command that computes the job from nothing."""
    archive = bench.folder / "result.h5"
    archive.unlink(missing_ok=True)
    return [bench.program("etasweep"), "run", job, "-o", archive, "--quiet", *options]


def span(first: float, last: float, count: int) -> dict[str, float]:
    return {"from": first, "to": last, "count": count}


def runs_for(bench: Bench, core_seconds: float, points: int, **job: Any) -> int:
    return max(1, round(core_seconds / points / bench.time_runs(job).seconds))


def measure_two_cores(bench: Bench) -> Iterator[Result]:
    point: dict[str, Any] = {"eta": 1, "eta_w": 1, "N": 1000, "alpha": span(0, 100, 21)}
    runs = runs_for(bench, 60 * bench.seconds, 20, model="online", measure="curve", params=point)
    job = write_job(bench, "online", "curve", runs, **{**point, "eta": span(0.5, 2, 20)})

    def seconds(launcher: list[str], *options: str) -> float:
        return watch(*launcher, *run_command(bench, job, *options)).seconds

    def half(name: str) -> float:
        archive = bench.folder / name
        archive.unlink(missing_ok=True)
        options = ["--quiet", "--threads", "1", "--set", f"runs={runs // 2}"]
        return watch(bench.program("etasweep"), "run", job, "-o", archive, *options).seconds

    def two_halves() -> float:
        with ThreadPoolExecutor(2) as pool:
            return statistics.harmonic_mean(list(pool.map(half, ["first.h5", "second.h5"])))

    turns = take_turns(
        TURNS,
        lambda: seconds([], "--threads", "1"),
        lambda: seconds([], "--threads", "2"),
        lambda: seconds(MPIRUN),
        two_halves,
    )
    one, threads, ranks, apart = (statistics.median(times) for times in turns)
    yield speedup("two threads against one", ours=threads, baseline=one, target=1.9)
    yield speedup("two ranks against one thread", ours=ranks, baseline=one, target=1.9)
    work = "the machine's limit: two separate processes, with half of the runs each"
    yield speedup(work, ours=apart, baseline=one, target=None)


def measure_joining(bench: Bench) -> Iterator[Result]:
    point: dict[str, Any] = {"eta": 1, "eta_w": 1, "N": 1000, "alpha": span(0, 100, 21)}
    runs = runs_for(bench, 20 * bench.seconds, 20, model="online", measure="curve", params=point)
    job = write_job(bench, "online", "curve", runs, **{**point, "eta": span(0.5, 2, 20)})

    def sweep(invocations: int) -> tuple[float, float]:
        """Its seconds by the clock, and of CPU time."""
        command = run_command(bench, job, "--threads", "1", "--join")
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        start = time.perf_counter()
        with ThreadPoolExecutor(invocations) as pool:
            list(pool.map(execute, [command] * invocations))
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (
            time.perf_counter() - start,
            after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        )

    turns = take_turns(TURNS, lambda: sweep(1), lambda: sweep(2))
    one, two = (statistics.median(seconds for seconds, _ in sweeps) for sweeps in turns)
    yield speedup("two joined invocations against one", ours=two, baseline=one, target=1.8)
    one, two = (statistics.median(cpu for _, cpu in sweeps) for sweeps in turns)
    yield Result("and their CPU time", two / one, ours=format_seconds(two), baseline=format_seconds(one))


def measure_many_points(bench: Bench) -> Iterator[Result]:
    def sweep(rates: int) -> Usage:
        job = write_job(bench, "batch", "stability", 0, alpha=span(0.004, 4, 1000), eta=span(0.001, 1, rates))
        return watch(*run_command(bench, job))

    smalls, larges = take_turns(TURNS, lambda: sweep(100), lambda: sweep(1000))
    small, large = (statistics.median(usage.seconds for usage in usages) for usages in (smalls, larges))
    megabytes = max(usage.megabytes for usage in larges)
    yield Result("10⁶ cheap theory points", large, "s", at_most=30)
    yield Result("10⁶ cheap theory points: peak memory", megabytes, "MB", at_most=200)
    ours, baseline = format_seconds(large), format_seconds(small)
    yield Result("10⁶ points against 10⁵", large / small, "×", None, 12, ours, baseline)
    where = ["--where", "alpha=2", "--where", "eta=0.5"]
    query = watch(bench.program("etasweep"), "query", bench.folder / "result.h5", *where)
    yield Result("query for one point of 10⁶", query.seconds, "s", at_most=1)
    everything = watch(bench.program("etasweep"), "query", bench.folder / "result.h5", "--format", "csv")
    yield Result("query for all 10⁶ rows: peak memory", everything.megabytes, "MB")


def measure_large_archive(bench: Bench) -> Iterator[Result]:
    point: dict[str, Any] = {"alpha": 1.5, "eta": 0.1, "N": 200, "t": span(1, 1000, 1000)}

    def sweep(rates: int, runs: int) -> tuple[Usage, str]:
        job = write_job(bench, "batch", "curve", runs, **{**point, "eta": span(0.01, 0.3, rates)})
        usage = watch(*run_command(bench, job), threads=True)
        return usage, format_number((bench.folder / "result.h5").stat().st_size / 1e6) + " MB"

    runs = runs_for(bench, 120 * bench.seconds, 2000, model="batch", measure="curve", params=point)
    long, size = sweep(2000, runs)
    work = f"a sweep into {size}: CPU time of master, journal and interim publishing"
    ours, baseline = format_seconds(long.overhead), format_seconds(long.computing)
    yield Result(work, 100 * long.overhead / long.computing, "%", None, 2, ours, baseline)
    yield Result("and its final publication", long.publishing, "s")
    (small, small_size), (large, size) = sweep(2000, 2), sweep(20_000, 2)
    work = f"peak memory of a sweep into {size}, against one into {small_size}"
    ours, baseline = f"{large.megabytes:.0f} MB", f"{small.megabytes:.0f} MB"
    yield Result(work, large.megabytes / small.megabytes, ours=ours, baseline=baseline)


def measure_one_point(bench: Bench) -> Iterator[Result]:
    job = write_job(bench, "batch", "curve", 16, alpha=1.5, eta=0.1, N=200, t=span(0, 200, 21))
    seconds = statistics.median(watch(*run_command(bench, job)).seconds for _ in range(11))
    yield Result("a one-point job, start to finish", seconds, "s", at_most=0.1)


def master_costs(bench: Bench) -> tuple[float, float]:
    """The seconds for a bundle and its report, and for each byte of results."""

    def seconds_per_report(size: int, reports: int) -> float:
        job = write_job(bench, "online", "curve", 16, eta=span(1, 2, reports), N=10**6, alpha=100)
        timer = bench.program("master_timer")
        return float(execute([*MPIRUN, *OVER_TCP, timer, job, str(size), bench.folder / "journal"]))

    per_message = seconds_per_report(100, 50_000)
    return per_message, (seconds_per_report(200_000, 2000) - per_message) / 200_000


def measure_cluster(bench: Bench) -> Iterator[Result]:
    per_message, per_byte = master_costs(bench)
    yield Result("the master's cost for a bundle and its report, over TCP", per_message * 1e6, "µs")
    yield Result("and for each byte of results", per_byte * 1e9, "ns")
    grid = {"eta": span(0.1, 5, 50), "eta_w": span(0.1, 4, 40), "scaling": [1, 0.5, 0], "K": [1, 2]}
    job = write_job(bench, "online", "curve", 1024, N=[100, 1000, 10_000], alpha=span(0, 500, 51), **grid)
    simulated = json.loads(
        execute([bench.program("cluster_simulator"), job, "10000", str(per_message), str(per_byte)])
    )
    work = f"simulated: efficiency of 10,000 workers on {format_number(simulated['core_hours'])} core-hours"
    ours = f"{format_seconds(simulated['seconds'])}, master {simulated['master_load']:.0%} busy"
    yield Result(work, 100 * simulated["efficiency"], "%", at_least=90, ours=ours)


ROWS = [
    Row("sweep-two-cores", "sweep", measure_two_cores),
    Row("sweep-join", "sweep", measure_joining),
    Row("sweep-many-points", "sweep", measure_many_points),
    Row("sweep-large-archive", "sweep", measure_large_archive),
    Row("sweep-one-point", "sweep", measure_one_point),
    Row("sweep-cluster", "sweep", measure_cluster),
]
