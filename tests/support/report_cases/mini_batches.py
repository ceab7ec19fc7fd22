"""Mini-batch SGD. See support/report_worlds.py."""

from pathlib import Path

import numpy as np

TABLE = Path(__file__).parents[2] / "reference" / "data" / "train.csv"
SMALLER = {
    "sgd_batch_size": {"N": 200},
    "sgd_fashion": {"data": str(TABLE), "sampling": "replace"},
    "sgd_phase": {"eta": {"from": 0.3, "to": 2.1, "step": 0.2}, "batch_size": [1, 2, 8]},
    "sgd_scaling": {"t_runs": 100},
}


def sharp_boundary(rows):
    rows["unstable_mean"] = 1.0 * (rows.eta > rows.eta_c_theory)


def power_law_tails(rows):
    rows["converged"] = 1 - rows.threshold**-0.5


def known_index(rows):
    rows["tail_index_theory"] = 1.0


def rates_meet(rows):
    rows["eta_c_mean"] = rows.eta_var_theory.where(rows.runs > 0)


def pure_scaling_laws(rows):
    a, b = rows.spectrum_exponent, rows.teacher_exponent
    rows["eg_theory"] = rows["eg_mean"] = rows.t ** -np.minimum((b - 1) / a, 2 - 1 / a)


MADE_TRUE = {
    "sgd_batch_size": rates_meet,
    "sgd_fashion": rates_meet,
    "sgd_phase": sharp_boundary,
    "sgd_scaling": pure_scaling_laws,
    "sgd_tail_index": known_index,
    "sgd_tails": power_law_tails,
}
