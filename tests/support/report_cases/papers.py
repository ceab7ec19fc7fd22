"""The exhibits on the two papers. See support/report_worlds.py."""

import numpy as np

SMALLER = {
    "endres_riegler_fig2_right": {"alpha": {"from": 0, "to": 300, "step": 20}},
}


def diverges_above_two(rows):
    rows["diverged"] = 1.0 * (rows.eta > 2)


def fast_is_sooner(rows):
    rows["eg_mean"] = rows["eg_median"] = np.exp(-rows.alpha * (0.1 - 0.05 * rows.scaling))


def one_critical_rate(rows):
    rows["eta_c_mean"] = 4.0


def only_slow_averages(rows):
    variance = np.where(rows.scaling == 0, rows.w_var_theory, 1 / rows.N)
    rows["w_sem"] = np.sqrt(variance / rows.runs)


def gap_of_one_over_n(rows):
    rows["eg_mean"] *= 1 + 100 / rows.N


def gap_from_random_starts(rows):
    rows["eg_mean"] *= np.where(rows.R0.isna(), 2, 1)


MADE_TRUE = {
    "bos_opper_eta_max": diverges_above_two,
    "endres_riegler_fig2_right": fast_is_sooner,
    "online_critical": one_critical_rate,
    "online_critical_bias": one_critical_rate,
    "online_self_averaging": only_slow_averages,
    "online_bias_sizes": gap_of_one_over_n,
    "online_second_layer_sizes": gap_from_random_starts,
}
