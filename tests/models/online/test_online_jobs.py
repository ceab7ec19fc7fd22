"""What users write in job files for the on-line model: formulas as activations, and the shipped diagram."""

from pathlib import Path

import pytest

JOBS = Path(__file__).parents[3] / "jobs"


def test_a_formula_serves_student_and_teacher_and_is_stored(etasweep):
    formulas = ["silu", "x/(1 + exp(-x))", "if(x > 0, x, exp(x) - 1)"]
    params = {
        "N": 2000,
        "eta": 0.3,
        "R0": 0.3,
        "activation": formulas,
        "schedule": "1/(1 + alpha)",
        "alpha": 1,
    }
    etasweep("run", etasweep.job(model="online", measure="curve", runs=32, params=params), "-o", "a.h5")
    rows = {row["activation"]: row for row in etasweep.rows("a.h5")}
    assert rows[formulas[0]]["eg_theory"] == rows[formulas[1]]["eg_theory"]
    for text in formulas:
        row = rows[text]
        assert row["teacher_activation"] == text
        assert float(row["eg_mean"]) == pytest.approx(float(row["eg_theory"]), abs=6 * float(row["eg_sem"]))


def test_no_cell_of_the_phase_diagram_has_too_short_a_horizon(etasweep):
    etasweep("run", JOBS / "online_phase.yaml", "--set", "runs=0", "-o", "a.h5")
    notes = {row["note"] for row in etasweep.rows("a.h5", "--columns", "note")}
    assert "" in notes
    assert not [note for note in notes if "horizon" in note]
