"""As many hidden units as inputs. See support/report_worlds.py."""

SMALLER = {
    "online_wide_critical": {"N": [8, 12, 16]},
    "online_wide_plateau": {"K": [2, 3, 4], "alpha": [2, 3, 4]},
}


def trace_law(rows):
    rows["eta_c_mean"] *= 1 - rows.scaling * rows.kappa * rows.eta_w / 6


MADE_TRUE = {"online_wide_critical": trace_law}
