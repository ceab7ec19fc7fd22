"""The tail of the on-line theory's cost, over random points of the sort that a user would write.

A point is held against the median of those with its activation and closure, of any measure and size.
"""

import json
import math
import random
import resource
import signal
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Bench, BenchmarkError, Result, Row, format_seconds

POINTS = 1000
SEED = 2
CPU_LIMIT = 60  # Seconds. A point that is stopped there is NaN for want of time.
ACTIVATIONS = ["erf", "tanh", "relu", "linear", "gelu", "silu", "hermite3", "log(1 + exp(x))"]

Job = dict[str, Any]


def ordinary_point(rng: random.Random) -> Job:
    def between(low: float, high: float) -> float:
        return float(f"{math.exp(rng.uniform(math.log(low), math.log(high))):.2g}")

    measure = rng.choice(["curve", "curve", "curve", "stability", "critical", "plateau"])
    least = 2 if measure == "plateau" else 1
    units = rng.randint(least, 4)
    params: dict[str, Any] = {
        "K": units,
        "M": units if rng.random() < 2 / 3 else rng.randint(least, 4),
        "N": rng.choice([100, 1000, 10000]),
        "activation": rng.choice(ACTIVATIONS),
        "scaling": rng.choice([1, 0.5, 0]),
    }
    options: list[tuple[float, dict[str, Any]]] = [
        (1 if measure != "critical" else 0, {"eta": between(0.1, 3)}),
        (1 / 2, {"eta_w": between(0.1, 3)}),
        (1 / 3, {"eta_bias": between(0.1, 3), "phi": between(0.1, 1)}),
        (1 / 5, {"noise": between(0.05, 0.5)}),
        (1 / 10, {"weight_decay": between(0.001, 0.1)}),
        (1 / 10, {"teacher_activation": rng.choice([*ACTIVATIONS, "sign"])}),
        (1 / 2 if measure in ("curve", "plateau") else 0, {"R0": between(0.1, 0.9)}),
        (1 if measure == "curve" else 0, {"alpha": {"from": 0, "to": between(10, 1000), "count": 21}}),
    ]
    for chance, option in options:
        if rng.random() < chance:
            params.update(option)
    return {"model": "online", "measure": measure, "params": params}


def closure_of(job: Job) -> str:
    """What stands for the fast variables, as in the table of docs/online.md."""
    params = job["params"]
    units, has_w, has_bias = params["K"], "eta_w" in params, "eta_bias" in params
    is_linearised = job["measure"] in ("stability", "critical")
    if is_linearised and is_own_teacher(params):
        return "linearised"
    if params["scaling"] == 1 or not (has_w or has_bias):
        return "none"
    if params["scaling"] > 0:
        return "point"
    if not has_bias:
        return "moments"
    variables = units * (1 + has_w)
    if variables > 2 or job["measure"] != "curve" or (units == 2 and params["activation"] == "relu"):
        return "gaussian"
    return f"transfer operator of {variables}"


def is_own_teacher(params: dict[str, Any]) -> bool:
    activation = params["activation"]
    if params.get("teacher_activation", activation) != activation or {"noise", "weight_decay"} & set(params):
        return False
    falls_silent = activation in ("erf", "tanh") and "eta_w" not in params
    return params["K"] - params["M"] in ((0, 1) if falls_silent else (0,))


@dataclass(frozen=True)
class Cost:
    job: Job
    seconds: float
    notes: str

    @property
    def kind(self) -> tuple[str, str]:
        return self.job["params"]["activation"], closure_of(self.job)

    @property
    def lacks_time(self) -> bool:
        return "more work than one theory may take" in self.notes or self.notes == "stopped"


def cost_of(timer: Path, job: Job, limit: int) -> Cost:
    done = subprocess.run(
        [timer, "theory", "0"],
        input=json.dumps(job),
        capture_output=True,
        text=True,
        check=False,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (limit, limit)),
    )
    if done.returncode == -signal.SIGKILL:
        return Cost(job, limit, "stopped")
    if done.returncode != 0:
        raise BenchmarkError(f"{json.dumps(job)} failed: {done.stderr}")
    timing = json.loads(done.stdout)
    return Cost(job, timing["seconds"], timing["notes"])


def ordinary_costs(timer: Path, seed: int, limit: int) -> Iterator[Cost]:
    """Without the points that have no theory by their settings alone, and so cost nothing."""
    rng = random.Random(seed)
    while True:
        cost = cost_of(timer, ordinary_point(rng), limit)
        if not cost.notes.startswith("There is no theory for"):
            yield cost


def over_medians(costs: list[Cost]) -> list[float]:
    kinds = defaultdict(list)
    for cost in costs:
        kinds[cost.kind].append(cost.seconds)
    return [cost.seconds / statistics.median(kinds[cost.kind]) for cost in costs]


def measure_tail(bench: Bench) -> Iterator[Result]:
    source = ordinary_costs(bench.program("model_timer"), SEED, CPU_LIMIT)
    costs = [next(source) for _ in range(POINTS)]
    within = 100 * statistics.fmean(ratio < 20 for ratio in over_medians(costs))
    work = f"on-line theory at {POINTS:,} random points with K ≤ 4: under 20 times the median of their kind"
    yield Result(work, within, unit="%", at_least=99)
    yield Result("of those, NaN for want of time", sum(cost.lacks_time for cost in costs), unit="", at_most=0)
    seconds = sorted(cost.seconds for cost in costs)
    median = format_seconds(statistics.median(seconds))
    yield Result(f"the time that 99% stay under (half: {median})", seconds[-POINTS // 100 - 1], unit="s")
    yield Result("the longest", seconds[-1], unit="s")


ROWS = [Row("theory-tail", "theory", measure_tail)]
