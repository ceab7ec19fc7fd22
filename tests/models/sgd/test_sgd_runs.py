"""Runs of the sgd model against exact values, to five standard errors: a false alarm in 1.7 million."""

import numpy as np
import pytest


def assert_agrees(found, quantity, expected=None):
    expected = found[f"{quantity}_theory"] if expected is None else expected
    assert np.all(np.abs(found[f"{quantity}_mean"] - expected) <= 5 * found[f"{quantity}_sem"] + 1e-12)


@pytest.mark.parametrize("engine", ["reduced", "direct"])
def test_fresh_runs_follow_the_theory(sgd, engine):
    keys = {"runs": 4000, "engine": engine, "network": {"spectrum": [3, 0, 1, 0.2] * 3}}
    found = sgd("curve", keys, batch_size=[1, 7], momentum=0.3, eta=0.02, noise=0.7, t=[0, 2, 30])
    assert_agrees(found, "eg")
    assert np.all(found["eg_sem"] < 0.03 * found["eg_mean"])


def test_runs_on_a_wide_file_follow_the_exact_closure(sgd, table):
    data, test = table("train", 9, 14)[0], table("test", 5, 14, seed=1)[0]
    found = sgd(
        "curve", {"runs": 4000}, data=data, test_data=test, standardize="center", batch_size=5,
        sampling=["subset", "replace"], eta=0.1, t=[1, 15],
    )  # fmt: skip
    assert_agrees(found, "eg")
    assert_agrees(found, "et")


def test_runs_at_the_full_batch_have_the_law_of_the_batch_model(etasweep, sgd):
    shared = {"N": 8, "alpha": 2, "noise": 0.4, "momentum": 0.3, "t": [2, 30]}
    ours = sgd("curve", {"runs": 8000}, batch_size=16, eta=0.2, weight_decay=0.05, **shared)
    params = {"teacher": "linear", "eta": 0.1, "weight_decay": 0.1, **shared}
    etasweep(
        "run",
        etasweep.job("batch", model="batch", measure="curve", runs=8000, params=params),
        "-o",
        "batch.h5",
    )
    for name in ("eg", "et"):
        mean, sem = np.array(
            [[row[f"{name}_mean"], row[f"{name}_sem"]] for row in etasweep.rows("batch.h5")], float
        ).T
        assert np.all(np.abs(ours[f"{name}_mean"] - mean) < 5 * np.hypot(sem, ours[f"{name}_sem"]))
        assert np.all(sem < 0.02 * mean)


@pytest.mark.parametrize("engine", ["reduced", "direct"])
def test_typical_growth_has_three_phases(sgd, engine):
    found = sgd(
        "stability", {"runs": 64, "engine": engine}, N=3, batch_size=3, eta=[0.5, 1, 1.6], weight_decay=0.01
    )
    assert_agrees(found, "rate")
    assert list(found["rate_var_theory"] > 0) == [False, True, True]
    assert list(found["unstable_mean"]) == list(found["unstable_theory"]) == [0, 0, 1]


@pytest.mark.parametrize("momentum", [0, 0.1])
def test_the_null_space_of_a_file_counts_in_no_rate(sgd, table, momentum):
    found = sgd(
        "stability", {"runs": 2}, data=table("train", 3, 9)[0], batch_size=3, eta=0.1, momentum=momentum
    )
    assert found["rate_theory"] < -0.05
    assert found["rate_mean"] == pytest.approx(found["rate_theory"], rel=1e-9)


def test_the_null_space_of_a_drawn_set_counts_in_no_rate(sgd):
    """One example x gives (1 - eta |x|^2)^2 a step, as a fresh batch of N does with one input."""
    found = sgd("stability", {"runs": 2000}, N=6, alpha=0.1, eta=0.1, horizon=100)
    assert_agrees(found, "rate", sgd("stability", N=1, batch_size=6, eta=0.6)["rate_theory"])


def test_a_run_finds_the_edge_of_the_full_batch(sgd, table):
    found = sgd(
        "critical",
        {"runs": 1},
        data=table("train", 10, 4)[0],
        batch_size=10,
        momentum=0.5,
        optimizer=["sgd", "nesterov"],
    )
    assert found["eta_c_mean"] == pytest.approx(found["eta_c_theory"], rel=1e-4)


def test_diverged_runs_leave_the_means_and_runs_may_end_before_the_theory(sgd):
    found = sgd("curve", {"runs": 4}, N=5, eta=[0.1, 50], t=[0, 2000, 10**12], t_runs=5000)
    np.testing.assert_equal(found["diverged"], [0, 0, np.nan, 0, 1, np.nan])
    np.testing.assert_equal(found["converged"], [0, 1, np.nan, 0, 0, np.nan])
    assert list(np.isnan(found["eg_mean"])) == [False, False, True, False, True, True]
    assert found["eg_theory"][[2, 4, 5]].tolist() == [0, np.inf, np.inf]
