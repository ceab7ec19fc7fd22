"""The example models show the science that they claim."""

import math

import pytest
from conftest import ROOT

MODELS = ROOT / "examples" / "models"


def results(etasweep, model, runs, **params):
    etasweep("run", etasweep.job(model=str(model), runs=runs, params=params))
    return etasweep.rows("job.h5")


def test_logistic_regression_begins_as_hebbs_rule_and_oscillates_at_large_rates(etasweep):
    rows = results(etasweep, MODELS / "logistic.py", 64, eta=[0.5, 100], alpha=2, N=200, t=[1, 10])
    first = rows[0]
    assert abs(float(first["eg_mean"]) - float(first["eg_theory"])) < 5 * float(first["eg_sem"])
    assert [row["oscillates_mean"] for row in rows] == ["0", "0", "1", "1"]


def test_phase_retrieval_starts_at_chance_and_ends_near_the_teacher(etasweep):
    model = etasweep.binary.parent / "examples" / "phase_retrieval.so"
    start, end = results(etasweep, model, 200, eta=0.05, N=30, t=[0, 400])
    assert abs(float(start["m2_mean"]) - 1 / 30) < 5 * float(start["m2_sem"])
    assert float(end["m2_mean"]) > 0.95


def test_the_perceptron_rule_learns_as_the_inverse_cube_root_of_time(etasweep):
    early, late = results(etasweep, MODELS / "perceptron.awk", 60, N=20, t=[20, 160])
    assert math.log(float(early["eg_mean"]) / float(late["eg_mean"]), 8) == pytest.approx(1 / 3, abs=0.1)


@pytest.mark.torch
def test_the_pytorch_network_learns_a_parity_with_the_same_bits_on_any_layout(etasweep):
    pytest.importorskip("torch")
    start, end = results(etasweep, MODELS / "parity.py", 4, eta=0.2, t=[0, 400])
    assert float(start["accuracy_mean"]) < 0.6 and float(end["accuracy_mean"]) > 0.95
    etasweep("run", "job.yaml", "-o", "alone.h5", "--threads", "1")
    assert etasweep.csv("alone.h5") == etasweep.csv("job.h5")
