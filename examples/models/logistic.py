"""Gradient descent on logistic regression, with labels from a random teacher.

The data are separable, so descent converges at every learning rate. But above about 8/λ_max of the inputs'
second moment the first steps overshoot, and the loss oscillates before it falls.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

QUANTITIES = {"oscillates": "whether the training loss ever rose"}
CURVES = {"loss": "training loss", "eg": "probability of misclassifying a new input"}


def simulate(
    rng: np.random.Generator, t: NDArray[np.int64], eta: float, alpha: float = 2, N: int = 50
) -> dict[str, Any]:
    inputs = rng.standard_normal((max(1, round(alpha * N)), N))
    signed = inputs * np.sign(inputs[:, :1])  # By symmetry, the teacher may point along the first axis.
    w = np.zeros(N)
    loss, eg = np.empty((2, t[-1] + 1))
    for step in range(t[-1] + 1):
        margins = signed @ w
        loss[step] = np.logaddexp(0, -margins).mean()
        eg[step] = np.arctan2(np.linalg.norm(w[1:]), w[0]) / np.pi if step else 0.5
        w += eta * signed.T @ np.exp(-np.logaddexp(0, margins)) / len(signed)
    return {"loss": loss[t], "eg": eg[t], "oscillates": (np.diff(loss) > 0).any()}


def theory(t: NDArray[np.int64], alpha: float = 2) -> dict[str, Any]:
    """As N → ∞. The first step is Hebb's rule, whose error is known; later steps have no closed form."""
    hebb = np.arctan(np.sqrt(np.pi / (2 * alpha))) / np.pi
    eg = np.select([t == 0, t == 1], [0.5, hebb], np.nan)
    return {"eg": eg, "note": "only eg has a theory, and only up to the first step"}
