"""An archive from before lists were rounded: its jobs and its conditions still find its points."""

import h5py
import pytest
from etasweep import load_frame

NOISY = {"phi": [-0.1, 0.1 * 3 - 0.3, 0.1], "eta": [0.1 + 0.2, 1], "alpha": [0.1 * 7, 2]}
JOB = {"model": "online", "measure": "curve", "runs": 2}


@pytest.fixture
def stored(etasweep):
    """At phi = 0.1 it has both 0.3 and its twin."""
    params = {**NOISY, "N": 20}
    cases = [{"eta": [0.31, 1]}, {"phi": 0.1, "eta": 0.3}]
    etasweep("run", etasweep.job(**JOB, params=params, cases=cases))
    with h5py.File(etasweep.folder / "job.h5", "r+") as file:
        eta, phi = file["job/eta"][()], file["job/phi"][()]
        eta[eta == 0.31] = NOISY["eta"][0]
        phi[phi == 0] = NOISY["phi"][1]
        file["job/eta"][:], file["job/phi"][:], file["job/alpha"][:] = eta, phi, NOISY["alpha"]
    etasweep.job(**JOB, params=params)
    return etasweep.folder / "job.h5"


def test_the_job_finds_its_points_and_they_keep_their_values(etasweep, stored):
    before = etasweep.csv(stored, "--columns", "eta,phi,alpha")
    assert "0.30000000000000004,5.551115123125783e-17,0.7000000000000001" in before
    assert "to compute: 0 points" in etasweep("check", "job.yaml").stdout
    assert "computing 0 points" in etasweep("run", "job.yaml").stderr
    assert "computing 7 points and 14 runs" in etasweep("run", "job.yaml", "--set", "runs=4").stderr
    assert etasweep.csv(stored, "--columns", "eta,phi,alpha") == before


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("eta=0.3", 8),
        ("eta=0.30000000000000004", 8),
        ("eta!=0.3", 6),
        ("eta<=0.3", 8),
        ("eta>0.3", 6),
        ("phi=0", 4),
        ("phi=-2.7755575615628914e-17", 4),
        ("phi>0", 6),
        ("phi=-0.1..0", 8),
        ("alpha=0.7", 7),
    ],
)
def test_a_condition_finds_every_spelling(etasweep, stored, condition, rows):
    assert (
        len(etasweep.rows(stored, "--where", condition)) == len(load_frame(stored, where=condition)) == rows
    )
