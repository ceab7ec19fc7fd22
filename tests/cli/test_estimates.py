"""What `check` promises, against what `run` takes."""

import os
import re
import resource
import time

import pytest

UNITS = {"kB": 1e3, "MB": 1e6, "GB": 1e9}


def grid(count):
    axis = {"from": 0.1, "to": 2, "count": count}
    return {"model": "batch", "measure": "stability", "params": {"alpha": axis, "eta": dict(axis)}}


def curve(times, **keys):
    params = {"eta": 1, "N": 100, "alpha": {"from": 0, "to": 100, "count": times}}
    return {"model": "online", "measure": "curve", "params": params, **keys}


def bytes_after(label, text):
    number, unit = re.search(label + r" +([\d.]+) (\w+)", text).groups()
    return float(number) * UNITS[unit]


@pytest.mark.parametrize(
    "job",
    [
        grid(200),
        curve(10_000, runs=32),
        curve(2000, runs=64, keep=["runs"]),
        grid(9) | {"refine": {"over": ["alpha", "eta"], "by": "rate_theory = 0", "levels": 11}},
        {
            "model": "batch",
            "measure": "stability",
            "runs": 64,
            "search": {"over": "eta", "from": 0.01, "to": 5, "for": "rate_mean = 0", "tolerance": "10%"},
            "params": {"alpha": {"from": 0.5, "to": 3, "count": 2000}, "N": 100},
        },
        pytest.param(grid(1000), marks=pytest.mark.slow),
        pytest.param(curve(100_000, runs=64), marks=pytest.mark.slow),
    ],
)
def test_memory_and_size_hold_within_one_and_a_half_times(etasweep, job):
    report = etasweep("check", etasweep.job(**job)).stdout
    # A child's own figure for its peak would include that of the tests' process.
    with etasweep.start("run", "job.yaml", "--quiet", "--threads", 1) as process:
        peak = 0
        while os.waitpid(process.pid, os.WNOHANG)[0] == 0:
            with open(f"/proc/{process.pid}/status") as status:
                peak = max([peak, *map(int, re.findall(r"VmHWM:\s+(\d+)", status.read()))])
            time.sleep(0.005)
    assert 1 / 1.5 < bytes_after("memory:", report) / (1024 * peak) < 1.5
    assert 1 / 1.5 < bytes_after("archive size:", report) / (etasweep.folder / "job.h5").stat().st_size < 1.5


def refusal_within_400_mb(etasweep, job):
    limit = (400 << 20, 400 << 20)
    job = etasweep.job(**job)
    return etasweep(
        "run", job, status=2, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, limit)
    ).stderr


def test_a_point_that_cannot_fit_is_refused_with_figures_that_say_so(etasweep):
    message = refusal_within_400_mb(etasweep, curve(100_000, runs=64))
    assert bytes_after("needs", message) > bytes_after("limit here is", message)


def test_a_grid_that_cannot_fit_is_refused_before_it_is_expanded(etasweep):
    assert "4,000,000 points, but the limit for the memory here" in refusal_within_400_mb(
        etasweep, grid(2000)
    )


def test_a_theory_that_outlasts_the_pilot_is_only_a_lower_bound(etasweep):
    unlike = [1 + unit / 16 for unit in range(16)]  # Without a symmetry, this curve takes minutes.
    params = {"K": 16, "N": 100, "eta": 0.1, "activation": "tanh", "alpha": 10_000}
    job = etasweep.job(model="online", measure="curve", params=params, network={"v": unlike})
    report = etasweep("check", job).stdout
    assert re.search(r"time here: +at least", report)
    assert "--time" not in report
