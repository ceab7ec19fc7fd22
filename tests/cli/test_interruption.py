"""Stops, kills and onlookers: none may change a result or lose stored work."""

import os
import random
import signal
import time

import pytest
from support.sweeps import long_job, runs_done, stored_bits, wait_for

ENDLESS = 10**6


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly(etasweep, number):
    with etasweep.start("run", long_job(etasweep, ENDLESS)) as process:
        wait_for(lambda: runs_done(etasweep, "long.h5") > 0, process)
        process.send_signal(number)
        assert number.name in process.communicate()[1]
    assert process.returncode == 75
    status = etasweep.status("long.h5")
    assert not status["complete"]
    assert not status["running"]
    assert status["studies"][0]["runs_done"] > 0


def test_onlookers_work_during_a_run_and_a_second_writer_is_refused(etasweep):
    with etasweep.start("run", long_job(etasweep, ENDLESS)) as process:
        try:
            wait_for((etasweep.folder / "long.h5").exists, process)
            wait_for(lambda: etasweep.status("long.h5")["seconds_left"] is not None, process)
            assert "running, about" in etasweep("status", "long.h5").stdout
            etasweep("query", "long.h5")
            assert f"process {process.pid}" in etasweep("run", "long.yaml", status=1).stderr
            before = runs_done(etasweep, "long.h5")
            wait_for(lambda: runs_done(etasweep, "long.h5") > before, process)
        finally:
            process.kill()
    etasweep("run", "long.yaml", "--set", "runs=4")
    assert etasweep.status("long.h5")["complete"]


@pytest.mark.parametrize("engine", ["reduced", "direct"])
def test_one_run_that_is_longer_than_the_time_limit_still_finishes(etasweep, engine):
    params = {"eta": 1, "noise": 0.1, "N": 1000, "alpha": [1, 40000 if engine == "reduced" else 1600]}
    job = etasweep.job(model="online", measure="curve", runs=1, engine=engine, params=params)
    marks = []
    while etasweep("run", job, "--time-limit", "0.35", status=None).returncode == 75:
        marks.append(etasweep.status("job.h5")["progress"])
        assert len(marks) < 200
    assert any(mark.count("-") == 2 for mark in marks), "no state was saved: make the run longer"
    etasweep("run", job, "-o", "unbroken.h5")
    assert stored_bits(etasweep.folder / "job.h5") == stored_bits(etasweep.folder / "unbroken.h5")
    assert sorted(os.listdir(etasweep.folder)) == ["job.h5", "job.yaml", "unbroken.h5"]


def test_kills_at_random_moments_lose_nothing_and_count_nothing_twice(etasweep):
    """After a change to the store, run it with ETASWEEP_KILLS=200."""
    kills = int(os.environ.get("ETASWEEP_KILLS", 10))
    job = long_job(etasweep, 1000)
    start = time.monotonic()
    etasweep("run", job, "-o", "unbroken.h5")
    duration = time.monotonic() - start
    expected = stored_bits(etasweep.folder / "unbroken.h5")
    archive = etasweep.folder / "long.h5"
    chance = random.Random(2026)
    while kills > 0:
        stored, status = 0, None
        while status != 0:
            with etasweep.start("run", job, "--threads", chance.randint(1, 3)) as process:
                time.sleep(chance.uniform(0, 0.6) * duration * (chance.random() < 0.7 or 0.2))
                if kills > 0:
                    process.kill()
                status = process.wait()
            assert status in (0, -signal.SIGKILL)
            kills -= status != 0
            if status == 0 and stored == 0:  # The machine has become quicker, and kills would seldom hit.
                duration /= 2
            if archive.exists():
                assert stored_bits(archive)
            before, stored = stored, runs_done(etasweep, archive)
            assert before <= stored <= 24000
        assert stored_bits(archive) == expected
        assert not list(etasweep.folder.glob("long.h5.*"))
        archive.unlink()
