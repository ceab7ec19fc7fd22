"""etasweep compare. Its verdicts raise a false alarm once in a thousand comparisons."""

import io
import json
import re
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import stats


@pytest.fixture(scope="module")
def critical(shared_etasweep):
    """So many runs that the shift of the critical rate at these sizes is far beyond the errors."""
    params = {"alpha": [0.5, 2], "N": [50, 100, 200, 400]}
    shared_etasweep(
        "run", shared_etasweep.job("critical", model="batch", measure="critical", runs=1000, params=params)
    )
    return shared_etasweep.folder / "critical.h5"


def summaries(etasweep, *arguments):
    text = etasweep("compare", *arguments, "--format", "json").stdout
    (study,) = json.loads(text, parse_constant=pytest.fail)["studies"]
    return {quantity["against"]: quantity for quantity in study["quantities"]}


def scores(etasweep, *arguments):
    return pd.read_csv(io.StringIO(etasweep("compare", *arguments, "--format", "csv").stdout))


def test_z_scores_and_worst_points_are_those_of_the_archive(etasweep, critical):
    rows = pd.read_csv(io.StringIO(etasweep.csv(critical)))
    z = (rows.eta_c_mean - rows.eta_c_theory) / rows.eta_c_sem
    found = scores(etasweep, critical).query("against == 'eta_c_theory' and sizes == 1")
    np.testing.assert_allclose(found.z, z, rtol=1e-9)

    summary = summaries(etasweep, critical, "--worst", 2)["eta_c_theory"]
    assert summary["rms_z"] == pytest.approx(np.sqrt(np.mean(z**2)))
    worst = rows.loc[z.abs().nlargest(2).index]
    assert [(point["alpha"], point["N"]) for point in summary["worst_values"]] == list(
        zip(worst.alpha, worst.N, strict=True)
    )


def test_a_finite_size_shift_is_not_a_disagreement(etasweep, critical):
    found = summaries(etasweep, critical, "--worst", 8)
    assert found["eta_c_theory"]["beyond_3"] == 8
    assert found["eta_c_theory"]["verdict"] == "agrees as N -> inf"
    for limit in found["eta_c_theory"]["worst_limits"]:
        assert (limit["N"], limit["sizes"], limit["power"]) == ("inf", 4, pytest.approx(2 / 3))
        smallest_size = next(
            v for v in found["eta_c_theory"]["worst_values"] if v["alpha"] == limit["alpha"] and v["N"] == 50
        )
        assert limit["error"] < (smallest_size["mean"] - limit["theory"]) / 3
    assert found["eta_c_finite"]["limits"] == 0

    one_size = etasweep("compare", critical, "--where", "N=50").stdout
    assert "differs at this N" in one_size
    assert "run more sizes" in one_size


def test_the_size_goes_by_its_own_name(etasweep):
    (etasweep.folder / "one.csv").write_text("1,0\n")
    params = {"data": "one.csv", "activation": "linear", "K": [8, 16, 32]}
    etasweep("run", etasweep.job(model="mlp", measure="critical", runs=2000, params=params | {"t_max": 1}))
    text = etasweep("compare", "job.h5").stdout + etasweep("compare", "job.h5", "--where", "K=8").stdout
    for words in ("agrees as K -> inf", "in K^(-power)", "differs at this K", "for infinite K"):
        assert words in text
    assert "N" not in re.findall(r"\w+", text)


def test_without_a_size_there_is_none_to_blame(etasweep):
    (etasweep.folder / "off.py").write_text(
        'QUANTITIES = {"x": "a draw"}\n'
        'def simulate(rng): return {"x": rng.standard_normal()}\n'
        'def theory(): return {"x": 3.0}\n'
    )
    etasweep("run", etasweep.job(model="off.py", runs=32))
    assert summaries(etasweep, "job.h5")["x_theory"]["verdict"] == "differs"
    assert "more sizes" not in etasweep("compare", "job.h5").stdout


def test_a_wrong_theory_is_a_disagreement(etasweep, critical):
    shutil.copy(critical, etasweep.folder / "wrong.h5")
    with h5py.File(etasweep.folder / "wrong.h5", "r+") as file:
        file["critical/eta_c_theory"][4:] *= 1.05
    summary = summaries(etasweep, "wrong.h5")["eta_c_theory"]
    assert summary["verdict"] == "differs"
    assert summary["worst_limits"][0]["alpha"] == 2


def test_a_proportion_is_scored_even_where_all_runs_agree(etasweep):
    params = {"alpha": 1.5, "N": 50, "eta": {"from": 0.36, "to": 0.5, "step": 0.01}}
    etasweep("run", etasweep.job(model="batch", measure="stability", runs=50, params=params))
    found = scores(etasweep, "job.h5").query("quantity == 'unstable' and 0 < theory < 1")
    assert (found.error == 0).any()
    unstable = np.round(50 * found["mean"])
    deviance = 2 * (
        stats.binom.logpmf(unstable, 50, found["mean"]) - stats.binom.logpmf(unstable, 50, found.theory)
    )
    np.testing.assert_allclose(found.z**2, deviance, atol=1e-9)


def test_each_time_has_its_limit_and_diverged_runs_are_left_out(etasweep):
    params = {"alpha": 2, "eta": [0.1, 5], "N": [20, 40], "t": [1, 2, 1000]}
    etasweep("run", etasweep.job(model="batch", measure="curve", runs=20, params=params))
    limits = scores(etasweep, "job.h5", "--where", "eta=0.1").query("quantity == 'eg' and sizes == 2")
    assert list(zip(limits.t, limits.power, strict=True)) == [(1, 1), (2, 1), (1000, 1)]
    summary = summaries(etasweep, "job.h5")["eg_theory"]
    assert (summary["values"], summary["left_out"]["undefined"]) == (10, 2)


def test_the_power_follows_the_scaling(etasweep):
    params = {
        "eta": 1,
        "eta_w": 0.5,
        "w0": 0.5,
        "R0": 0.1,
        "scaling": [0, 0.25, 0.5, 0.75, 1],
        "N": [20, 40],
        "alpha": 1,
    }
    etasweep("run", etasweep.job(model="online", measure="curve", runs=8, params=params))
    limits = scores(etasweep, "job.h5").query("quantity == 'eg' and sizes == 2")
    assert list(limits.power) == [1, 0.25, 0.5, 0.25, 1]


def test_every_study_is_compared_and_a_name_stays_text(etasweep):
    job = {"model": "batch", "measure": "critical", "params": {"alpha": 2, "N": 10}}
    etasweep("run", etasweep.job("a", **job), etasweep.job("b", name='é "b" \\', runs=4, **job))
    text = etasweep("compare", "a.h5").stdout
    assert "Study a: nothing to compare" in text
    assert "The worst points" in text
    studies = json.loads(etasweep("compare", "a.h5", "--format", "json").stdout)["studies"]
    assert [study["name"] for study in studies] == ["a", 'é "b" \\']


def test_a_random_start_approaches_its_theory_as_the_root_of_n(etasweep):
    params = {"N": [100, 400, 1600], "eta": 1, "alpha": 2}
    etasweep("run", etasweep.job(model="online", measure="curve", runs=256, params=params))
    overlap = summaries(etasweep, "job.h5")["R_theory"]
    assert overlap["verdict"] == "agrees as N -> inf"
    assert overlap["worst_limits"][0]["power"] == 0.5


def test_censored_means_are_left_out(etasweep):
    params = {"N": [100, 200], "K": 2, "eta": 1, "alpha_max": [50, 2000]}
    etasweep("run", etasweep.job(model="online", measure="plateau", runs=32, params=params))
    rows = pd.read_csv(io.StringIO(etasweep.csv("job.h5")))
    assert (rows.censored > 0).tolist() == [True, False, True, False]
    escape = summaries(etasweep, "job.h5")["escape_time_theory"]
    assert escape["left_out"]["partial"] + escape["left_out"]["undefined"] == 2
    assert escape["left_out"]["partial"] > 0
    assert escape["limits"] == 0
