"""Jobs and waiting, for the tests that interrupt or spread a sweep."""

import time

import h5py

# Theory alone, many small ensembles, and one large ensemble that must be shared out.
MIXED_JOBS = {
    "theory": {
        "model": "batch",
        "measure": "critical",
        "params": {"alpha": {"from": 0.1, "to": 4, "count": 300}},
    },
    "grid": {
        "model": "online",
        "measure": "curve",
        "runs": 21,
        "keep": ["runs", "overlaps"],
        "params": {"eta": [0.5, 1, 30], "eta_w": [0, 1], "K": [1, 2], "N": 50, "alpha": [0, 3, 20]},
    },
    "ensemble": {
        "model": "batch",
        "measure": "curve",
        "runs": 20001,
        "params": {"alpha": 1.5, "eta": 0.1, "N": 60, "t": [1, 10, 100]},
    },
}


def write_mixed_jobs(etasweep):
    return [etasweep.job(name, **keys) for name, keys in MIXED_JOBS.items()]


def long_job(etasweep, runs):
    """24 points, with a few milliseconds of work in all for each of `runs`."""
    params = {"eta": {"from": 0.5, "to": 2, "count": 24}, "N": 500, "alpha": [1, 10]}
    return etasweep.job("long", model="online", measure="curve", runs=runs, params=params)


def stored_bits(archive):
    """Every dataset of every study, but for the one that says which invocation computed a point."""
    bits = {}

    def collect(name, item):
        if isinstance(item, h5py.Dataset) and "invocation" not in name and not name.startswith("provenance"):
            bits[name] = item[()].tolist() if item.dtype.hasobject else item[()].tobytes()

    with h5py.File(archive, "r") as file:
        file.visititems(collect)
    return bits


def runs_done(etasweep, archive):
    """By `status`; 0 before there is anything to report on."""
    if etasweep("status", archive, status=None).returncode == 2:
        return 0
    return sum(study["runs_done"] for study in etasweep.status(archive)["studies"])


def wait_for(condition, process=None):
    deadline = time.monotonic() + 120
    while not condition():
        assert process is None or process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.03)
