"""Archives that the real program writes once, for all the tests of the Python package."""

import shutil

import pytest
from support.report_worlds import reduced

SMALL_STUDIES = {
    "curves": {
        "model": "batch",
        "measure": "curve",
        "runs": 8,
        "keep": ["runs"],
        "params": {
            "alpha": 2,
            "eta": [0.1, 0.2, 0.9],
            "N": [10, 20],
            "teacher": ["tanh", "linear"],
            "t": [0, 1, 3, 10, 30, 100, ".inf"],
        },
    },
    "phase": {
        "model": "batch",
        "measure": "stability",
        "runs": 16,
        "params": {"alpha": [0.5, 1, 2, 4], "eta": [0.1, 0.3, 0.5, 0.7, 0.9], "N": [10, 50]},
    },
    "windows": {
        "model": "batch",
        "measure": "stability",
        "runs": 4,
        "params": {"N": 20},
        "cases": [
            {"alpha": 1, "eta": [0.4, 0.5, 0.6]},
            {"alpha": 2, "eta": [0.25, 0.35, 0.45]},
            {"alpha": 4, "eta": [0.12, 0.22, 0.32]},
        ],
    },
    "critical": {"model": "batch", "measure": "critical", "runs": 8, "params": {"alpha": [1, 2, 3], "N": 50}},
    "single": {"model": "batch", "measure": "critical", "runs": 8, "params": {"alpha": 1, "N": 50}},
    "censored": {
        "model": "batch",
        "measure": "stopping",
        "runs": 64,
        "keep": ["runs"],
        "params": {"alpha": {"from": 1, "to": 4, "step": 0.25}, "eta": 0.05, "N": 20, "gain": 5, "t_max": 50},
    },
    "exploding": {
        "model": "batch",
        "measure": "curve",
        "params": {
            "alpha": 1,
            "eta": {"from": 0.1, "to": 1, "count": 10},
            "t": {"from": 10, "to": 100, "step": 10},
        },
    },
    "units": {
        "model": "online",
        "measure": "stability",
        "params": {"eta": [1, 2], "K": [1, 2], "eta_w": 1, "scaling": ["slow", "fast"]},
    },
    "starts": {
        "model": "online",
        "measure": "curve",
        "params": {"eta": 1, "N": 100, "R0": ["random", 0.5], "alpha": [0, 1, 2, 3, 4]},
        "network": {"Q0": [[2]]},
    },
}


@pytest.fixture(scope="session")
def small_archive(session_etasweep):
    jobs = [session_etasweep.job(name, **keys) for name, keys in SMALL_STUDIES.items()]
    session_etasweep("run", *jobs, "-o", "small.h5")
    return session_etasweep.folder / "small.h5"


@pytest.fixture
def own_archive(small_archive, tmp_path):
    """A copy that a test may alter."""
    return shutil.copy(small_archive, tmp_path / "own.h5")


@pytest.fixture(scope="session")
def reduced_jobs(session_etasweep):
    source, folder = session_etasweep.root / "jobs", session_etasweep.folder / "jobs"
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.h5"))
    for path in folder.rglob("*.yaml"):
        path.write_text(reduced(path), encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def reduced_archive(session_etasweep, reduced_jobs):
    """Every example job, at a small size."""
    session_etasweep("run", *sorted(reduced_jobs.rglob("*.yaml")), "-o", "reduced.h5")
    return session_etasweep.folder / "reduced.h5"
