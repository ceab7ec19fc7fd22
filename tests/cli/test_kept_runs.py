"""Kept runs take the room of the values held, however unlike the ensembles are."""

import resource
import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from etasweep import load, load_frame
from support.sweeps import stored_bits

JOB = {
    "model": "batch",
    "measure": "critical",
    "runs": 2,
    "keep": ["runs"],
    "params": {"N": 3},
    "cases": [{"alpha": {"from": 1, "to": 3, "count": 3001}}, {"alpha": 2, "runs": 100_000}],
}


@pytest.fixture(scope="module")
def uneven(shared_etasweep):
    shared_etasweep("run", shared_etasweep.job(**JOB))
    return shared_etasweep.folder / "job.h5"


def test_the_size_follows_the_values(etasweep, uneven):
    frame = load_frame(uneven, runs=True)
    assert len(frame) == 2 * 3000 + 100_000
    assert uneven.stat().st_size < 4 * 8 * frame.filter(like="_runs").size + 1e6
    assert frame.alpha.is_monotonic_increasing
    rows = etasweep.rows(uneven, "--runs", "--columns", "eta_c_runs")
    assert [float(row["eta_c_runs"]) for row in rows] == list(frame.eta_c_runs)
    np.testing.assert_allclose(frame.groupby("alpha").eta_c_runs.mean(), load(uneven, runs=False).eta_c_mean)


@pytest.mark.parametrize("engine", ["netcdf4", "h5netcdf"])
def test_other_readers_see_padding(uneven, engine):
    with xr.open_dataset(uneven, group="job", engine=engine) as data:
        assert data.eta_c_runs[1499:1502].count("run").values.tolist() == [2, 100_000, 2]


def test_load_refuses_what_cannot_fit_and_its_advice_works(etasweep, uneven):
    done = subprocess.run(
        [sys.executable, "-c", f"import etasweep; etasweep.load({str(uneven)!r})"],
        cwd=etasweep.root / "analysis",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 * 10**9, 4 * 10**9)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert "InputError: loading the kept runs" in done.stderr and "where=" in done.stderr
    assert load(uneven, where="alpha<2").eta_c_runs.shape == (1500, 2)


def test_growth_between_even_and_uneven_keeps_the_bits(etasweep):
    params = {"alpha": [1, 2, 3, 4], "eta": 0.1, "N": 4, "t": [1, 2, 3]}
    job = etasweep.job(model="batch", measure="curve", runs=2, keep=["runs"], params=params)
    etasweep("run", job)
    etasweep("run", job, "--set", "alpha=2", "--set", "runs=512")
    before = load(etasweep.folder / "job.h5", where="t>1").eg_runs
    assert before.count(["run", "t"]).values.tolist() == [4, 1024, 4, 4]
    etasweep("run", job, "--set", "runs=512")
    etasweep("run", job, "--set", "runs=512", "-o", "fresh.h5")
    assert stored_bits(etasweep.folder / "job.h5") == stored_bits(etasweep.folder / "fresh.h5")
