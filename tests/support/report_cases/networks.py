"""Real networks. See support/report_worlds.py."""

from pathlib import Path

import numpy as np

TABLE = str(Path(__file__).with_name("classes.csv"))
UNREFINED = {"from": 0.01, "to": 0.1, "count": 33, "spacing": "log"}
SMALLER = {
    "mlp_catapult": {"eta": [0.5, 1.5, 2.5], "t": [0, 30]},
    "mlp_catapult_onset": {"K": [16, 64], "t": 30},
    "mlp_catapult_end": {"K": [16, 64], "t": 30},
    "mlp_edge": {"alpha": 2, "K": 4, "t": [0, 5, 10]},
    "mlp_transfer": {"K": [4, 8], "t": 20, "batch_size": 4, "test_size": 16},
    "mlp_fractal": {"eta": UNREFINED, "eta_w": UNREFINED, "t": 1},
    "mlp_fashion": {"data": TABLE, "test_data": TABLE, "K": [4, 8], "t": 5},
}


def flattened(rows):
    rows["converged"], rows["sharpness_mean"] = 1.0, 1 / rows.eta


def found_at(rate):
    def edit(rows):
        rows["eta"] = rows["eta_low"] = rows["eta_high"] = rate(rows)
        rows["outcome"] = "found"

    return edit


def at_the_edge(rows):
    rows["sharpness_mean"] = np.where(rows.t > 0, 2, 1) * (1 + rows.momentum) / rows.eta
    rows["diverged"] = 0.0


def chequered(rows):
    rows["diverged"] = (rows.eta.rank(method="dense") + rows.eta_w.rank(method="dense")) % 2


def one_best_rate(rows):
    rows["accuracy_mean"], rows["diverged"] = 1 / (1 + np.log(rows.eta / 4) ** 2), 0.0
    rows["accuracy_mean"] *= np.where(rows.eta > 4, 0.5, 1)


MADE_TRUE = {
    "mlp_catapult": flattened,
    "mlp_catapult_onset/found": found_at(lambda rows: 1.0),
    "mlp_catapult_end/found": found_at(lambda rows: 2.0),
    "mlp_edge": at_the_edge,
    "mlp_transfer/found": found_at(lambda rows: rows.K ** (1.0 - rows.scaling)),
    "mlp_fractal": chequered,
    "mlp_fashion": one_best_rate,
}
