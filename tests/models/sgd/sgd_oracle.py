"""The moments of mini-batch training by brute force, with none of the program's methods."""

import itertools

import numpy as np
from scipy import optimize


def step_matrix(curvature, drive, rate, momentum=0.0, weight_decay=0.0, optimizer="sgd"):
    """One step on (w, m, 1), where the batch's gradient is curvature w - drive."""
    n = len(drive)
    w, m, one = np.split(np.eye(2 * n + 1), [n, 2 * n])
    gradient = curvature @ w - np.outer(drive, one) + weight_decay * w
    velocity = momentum * m + gradient
    direction = gradient + momentum * velocity if optimizer == "nesterov" else velocity
    return np.vstack([w - rate * direction, velocity, one])


def all_steps(X, y, batch_size, sampling, rate, **optimizer):
    """The step of every batch that can be drawn."""
    rows = range(len(y))
    batches = (
        itertools.product(rows, repeat=batch_size)
        if sampling == "replace"
        else itertools.combinations(rows, batch_size)
    )
    return np.array(
        [
            step_matrix(X[b].T @ X[b] / batch_size, y[b] @ X[b] / batch_size, rate, **optimizer)
            for b in map(list, batches)
        ]
    )


def mean_loss(moment, X, y):
    readout = np.column_stack([X, np.zeros_like(X), -y])
    return np.einsum("ij,jk,ik", readout, moment, readout) / (2 * len(y))


def table_moment(X, y, rates, batch_size, sampling, **optimizer):
    """The second moment of (w, m, 1) after steps at these rates."""
    moment = np.zeros((2 * X.shape[1] + 1,) * 2)
    moment[-1, -1] = 1
    for rate in rates:
        steps = all_steps(X, y, batch_size, sampling, rate, **optimizer)
        moment = np.mean(steps @ moment @ steps.transpose(0, 2, 1), axis=0)
    return moment


def table_rate(X, eta, batch_size, sampling, **optimizer):
    """ln of the spectral radius of the second-moment map, within the span of the rows."""
    X = X @ np.linalg.svd(X)[2][: np.linalg.matrix_rank(X)].T
    steps = all_steps(X, np.zeros(len(X)), batch_size, sampling, eta, **optimizer)[:, :-1, :-1]
    square = np.einsum("bij,bkl->ikjl", steps, steps).reshape(steps.shape[1] ** 2, -1) / len(steps)
    return np.log(np.abs(np.linalg.eigvals(square)).max())


def gaussian_rate(spectrum, eta, batch_size, **optimizer):
    """The same for fresh examples. By Wick's theorem a batch's curvature is H plus independent terms."""
    n, H = len(spectrum), np.diag(spectrum)

    def step(curvature):
        return step_matrix(curvature, np.zeros(n), eta, **optimizer)[:-1, :-1]

    square = np.kron(step(H), step(H))
    for k, l in itertools.combinations_with_replacement(range(n), 2):  # noqa: E741
        term = np.zeros((n, n))
        term[k, l] = term[l, k] = np.sqrt((2 if k == l else 1) * spectrum[k] * spectrum[l] / batch_size)
        change = step(H + term) - step(H)
        square += np.kron(change, change)
    return np.log(np.abs(np.linalg.eigvals(square)).max())


def edge_of(rate, near):
    return optimize.brentq(rate, near / 2, near * 1.5, xtol=1e-15, rtol=1e-14)


def power_law(N, a, b):
    """The variances and the teacher."""
    k = np.arange(1.0, N + 1)
    return k**-a, np.sqrt(k ** (a - b) / np.sum(k**-b))


def mode_moments(
    spectrum, fit, floor, rates, own_share, share, momentum=0.0, weight_decay=0.0, optimizer="sgd"
):
    """Yields the mean and the variance of every weight, at the start and after each step."""
    ahead = momentum if optimizer == "nesterov" else 0.0
    w, m, ww, wm, mm = np.zeros((5, len(spectrum)), dtype=spectrum.dtype)
    a = spectrum + weight_decay
    yield w, ww
    for rate in rates:
        squares = (w - fit) ** 2 + ww
        noise = own_share * spectrum**2 * squares + share * spectrum * (spectrum @ squares + floor)
        g = a * w - spectrum * fit
        gg, gw, gm = a * a * ww + noise, a * ww, a * wm
        m, mm, mw, mg = (
            momentum * m + g,
            momentum**2 * mm + 2 * momentum * gm + gg,
            momentum * wm + gw,
            momentum * gm + gg,
        )
        on_g, on_m = (rate, rate * ahead) if ahead else (0.0, rate)
        w = w - on_g * g - on_m * m
        ww = ww - 2 * (on_g * gw + on_m * mw) + on_g**2 * gg + 2 * on_g * on_m * mg + on_m**2 * mm
        wm = mw - on_g * mg - on_m * mm
        yield w, ww


def fresh_curve(spectrum, teacher, times, rates, batch_size, noise=0.0, **optimizer):
    moments = mode_moments(spectrum, teacher, noise**2, rates, 1 / batch_size, 1 / batch_size, **optimizer)
    return [
        float(spectrum @ ((w - teacher) ** 2 + ww)) / 2 for t, (w, ww) in enumerate(moments) if t in times
    ]
