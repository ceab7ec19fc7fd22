"""What a benchmark row is, and the tools it measures with.

Every module in bench/rows has a list ROWS of Row, which bench/run finds by itself.
"""

import json
import math
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

ROOT = Path(__file__).resolve().parent.parent

Section = Literal["reduced", "direct", "theory", "sweep"]
T = TypeVar("T")


class BenchmarkError(Exception):
    """A program failed, or it and its baseline computed different things."""


@dataclass(frozen=True)
class Result:
    """One line of the table. It is a record alone if it has neither bound."""

    work: str
    value: float
    unit: str = "×"
    at_least: float | None = None
    at_most: float | None = None
    ours: str = ""
    baseline: str = ""

    @property
    def met(self) -> bool:
        high_enough = self.at_least is None or self.value >= self.at_least
        return high_enough and (self.at_most is None or self.value <= self.at_most)


def format_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def format_seconds(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{format_number(seconds / size)} {unit}"
    return f"{format_number(seconds / 1e-9)} ns"


def speedup(work: str, *, ours: float, baseline: float, target: float | None) -> Result:
    """How many times quicker than the baseline, from the seconds that each takes for the same work."""
    return Result(
        work, baseline / ours, at_least=target, ours=format_seconds(ours), baseline=format_seconds(baseline)
    )


@dataclass(frozen=True)
class Timing:
    """The CPU seconds for a point's theory or for one of its runs, and what was computed, by quantity."""

    seconds: float
    estimate: float  # The model's own forecast of `seconds`.
    values: dict[str, list[float]]  # The theory, or the means over runs.
    errors: dict[str, list[float]] = field(default_factory=dict)  # The standard errors of those means.
    runs: int = 0
    notes: str = ""  # Of the theory.


def execute(command: Iterable[str | Path], stdin: str = "") -> str:
    """Runs a command to its end, and returns its standard output."""
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchmarkError(f"{' '.join(words)} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return done.stdout


@dataclass
class Bench:
    build: Path
    folder: Path  # For a row's own files; it is deleted afterwards.
    seconds: float  # To spend on each timing.
    built: set[str] = field(default_factory=set)

    def program(self, target: str) -> Path:
        """Builds `etasweep` or a program of bench/CMakeLists.txt, and returns its path."""
        if target not in self.built:
            if not (self.build / "CMakeCache.txt").exists():
                execute(["cmake", "-S", ROOT, "-B", self.build])
            execute(["cmake", "--build", self.build, "--parallel", "2", "--target", target])
            self.built.add(target)
        return self.build / target if target == "etasweep" else self.build / "bench" / target

    def time_theory(self, job: Mapping[str, Any]) -> Timing:
        """`job` holds the keys of a job file with one point."""
        return self._time_model("theory", job)

    def time_runs(self, job: Mapping[str, Any]) -> Timing:
        """Includes the ensemble statistics. Groups of runs are full, unless the job gives fewer `runs`."""
        return self._time_model("runs", {"runs": 1 << 16, **job})

    def time_call(self, work: Callable[[], object]) -> float:
        """The median CPU seconds of a Python baseline, which should take a millisecond or more."""
        times: list[float] = []
        while sum(times) < self.seconds or (len(times) < 3 and sum(times) < 5 * self.seconds):
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
        return statistics.median(times)

    def by_turns(self, *timers: Callable[["Bench"], float]) -> list[float]:
        """The least time of each over five brief turns, so that a drift in the machine's speed cancels."""
        brief = replace(self, seconds=self.seconds / 5)
        return [min(times) for times in take_turns(5, *(partial(timer, brief) for timer in timers))]

    def _time_model(self, part: str, job: Mapping[str, Any]) -> Timing:
        output = execute([self.program("model_timer"), part, str(self.seconds)], json.dumps(job))
        return Timing(**json.loads(output))


def expect_same_law(timing: Timing, quantity: str, baseline_runs: list[float]) -> None:
    """Checks the mean of a quantity's last value against a baseline's runs, to five standard errors."""
    mean, error = timing.values[quantity][-1], timing.errors[quantity][-1]
    theirs = statistics.fmean(baseline_runs)
    allowed = 5 * error * math.sqrt(1 + timing.runs / len(baseline_runs))
    if timing.runs >= 10 and not abs(mean - theirs) <= allowed:  # Fewer runs give no useful standard error.
        raise BenchmarkError(
            f"{quantity} is {mean:.6g}, but the baseline gives {theirs:.6g} ± {allowed / 5:.2g}"
        )


@dataclass(frozen=True)
class Row:
    name: str  # Such as batch-reduced, which `bench/run batch` selects too.
    section: Section
    measure: Callable[[Bench], Iterable[Result]]


def take_turns(count: int, *calls: Callable[[], T]) -> list[tuple[T, ...]]:
    """The results of each call, made by turns: a machine's speed drifts by more than the margins at stake."""
    return list(zip(*([call() for call in calls] for _ in range(count)), strict=True))
