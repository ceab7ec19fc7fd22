"""ETASWEEP_SIMD, through the program."""

import os

JOB = {
    "model": "online",
    "measure": "curve",
    "runs": 40,
    "params": {"N": 20, "K": 2, "eta": 1, "alpha": [1, 5]},
}


def on(target):
    return {**os.environ, "ETASWEEP_SIMD": target}


def test_the_portable_target_gives_the_same_results(etasweep):
    job = etasweep.job(**JOB)
    etasweep("run", job, "-o", "best.h5")
    etasweep("run", job, "-o", "portable.h5", env=on("portable"))
    assert "portable" in etasweep("--version", env=on("portable")).stdout
    assert etasweep.csv("portable.h5") == etasweep.csv("best.h5")


def test_an_unknown_target_is_refused_before_anything_is_written(etasweep):
    job = etasweep.job(**JOB)
    message = etasweep("run", job, status=2, env=on("mmx")).stderr
    assert "ETASWEEP_SIMD = 'mmx'" in message
    assert "portable" in message
    assert list(etasweep.folder.iterdir()) == [job]
