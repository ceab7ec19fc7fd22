"""The phase diagrams, the open questions, and what lies beyond the papers. See support/report_worlds.py."""

import numpy as np

COARSE_RATES = {"eta": {"from": 0.2, "to": 5, "count": 9}}
SMALLER = {
    "batch_phase": {"alpha": {"from": 0.25, "to": 4, "count": 9}},
    "online_activations": {"alpha": [0, 1, 2, 4, 8]},
    "online_converged": COARSE_RATES,
    "online_fast_committee": {"alpha": [2, 4, 8, 16], "N": [100, 400]},
    "online_phase": COARSE_RATES,
    "online_phase_bias": COARSE_RATES,
    "online_plateau": {"N": [300, 1000, 1500]},
}


def sharp_boundary(rows):
    rows["unstable_mean"] = 1.0 * (rows.eta > rows.eta_c_theory)


def edge_shift(rows):
    rows["eta_c_mean"] *= 1 + rows.N ** (-2 / 3)


def converges_with_theory(rows):
    rows["converged"] = 1.0 * (rows.eg_theory < rows.threshold)


def best_in_between(rows):
    rows["rate_mean"] = -1 - rows.scaling * (1 - rows.scaling)


def one_closure(rows):
    rows["eg_theory"] = rows["eg_mean"] = np.exp(-rows.alpha)


def committee(rows):
    rows["eg_theory"] = np.exp(-rows.alpha * (2 - rows.scaling))
    rows["eg_mean"] = rows.eg_theory * np.exp((rows.scaling == 0.5) / np.sqrt(rows.N))


def plateau(rows):
    rows["escape_time_mean"] = np.log(rows.N) / (2 * rows.escape_rate_theory)
    rows["escape_rate_mean"] *= 1 - 100 / rows.N


MADE_TRUE = {
    "batch_critical": edge_shift,
    "batch_momentum": sharp_boundary,
    "batch_phase": sharp_boundary,
    "online_closure": one_closure,
    "online_converged": converges_with_theory,
    "online_fast_committee": committee,
    "online_plateau": plateau,
    "online_scaling_exponent": best_in_between,
}
