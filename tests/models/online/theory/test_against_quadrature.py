"""The on-line theory against the learning rule itself, averaged on a grid without any closed form."""

import functools

import numpy as np
import pytest
from scipy import integrate, linalg, optimize, special

ACTIVATIONS = {
    "erf": (lambda z: special.erf(z / np.sqrt(2)), lambda z: np.sqrt(2 / np.pi) * np.exp(-z * z / 2)),
    "tanh": (np.tanh, lambda z: np.cosh(z) ** -2),
    "gelu": (
        lambda z: z * special.ndtr(z),
        lambda z: special.ndtr(z) + z * np.exp(-z * z / 2) / np.sqrt(2 * np.pi),
    ),
    "log(1 + exp(x))": (lambda z: np.logaddexp(0, z), special.expit),
    "linear": (lambda z: z, np.ones_like),
}


@functools.cache
def normal_grid(*steps):
    """Nodes, a row each, and weights for standard normals. A step of 0 takes the rule exact to degree 5."""
    three = np.sqrt([3.0, 0, 3]) * [-1, 1, 1], np.array([1, 4, 1])
    axes = [np.arange(-int(7 / step), int(7 / step) + 1) * step if step else three[0] for step in steps]
    weights = [np.exp(-(axis**2) / 2) if step else three[1] for step, axis in zip(steps, axes, strict=True)]
    nodes = np.array([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")])
    weight = functools.reduce(np.multiply.outer, weights).ravel()
    inside = (nodes**2).sum(axis=0) < 56
    return nodes[:, inside], weight[inside] / weight[inside].sum()


class Network:
    def __init__(self, params, network, step):
        self.params, self.step = params, step
        self.T, self.v, self.phi, self.Q0, self.R0, self.w0, self.bias0 = (
            np.array(network.get(name, []), float) for name in ("T", "v", "phi", "Q0", "R0", "w0", "bias0")
        )
        self.K, self.M = params["K"], len(self.v)
        self.g, self.slope = ACTIVATIONS[params.get("activation", "erf")]
        self.h = ACTIVATIONS[params.get("teacher_activation", params.get("activation", "erf"))][0]

    def __getitem__(self, name):
        return self.params.get(name, 0)

    def examples(self, R, Q, *further_steps):
        """x, y, the noiseless label, the noise, further standard normals, and the weights."""
        count = self.K + self.M
        u, weight = normal_grid(*[self.step] * count, *further_steps, *[0] * (self["noise"] > 0))
        fields = linalg.cholesky(np.block([[Q, R], [R.T, self.T]]), lower=True) @ u[:count]
        x, y = fields[: self.K], fields[self.K :]
        return x, y, self.v @ self.h(y + self.phi[:, None]), self["noise"] * u[-1], u[count:], weight

    def averages(self, R, Q, theta, root=None):
        """For (w, bias) = theta + root times normals: eg, <delta (x, y)>, <delta delta>, <f> and the change
        of their covariance, where f is their step."""
        rank = 0 if root is None else root.shape[1]
        x, y, tau, noise, u, weight = self.examples(R, Q, *[0.9] * rank)
        d = root @ u[:rank] if rank else np.zeros((2 * self.K, 1))
        w, bias = np.split(theta[:, None] + d, 2)
        g = self.g(x + bias)
        miss = tau - (w * g).sum(axis=0)
        delta = w * self.slope(x + bias) * (miss + noise)
        f = np.vstack(
            [self["eta_w"] * (g * (miss + noise) - self["weight_decay_w"] * w), self["eta_bias"] * delta]
        )
        change = ((d + f) * weight) @ (d + f).T - (d * weight) @ d.T if rank else None
        weighted = delta * weight
        return weight @ miss**2 / 2, weighted @ np.vstack([x, y]).T, weighted @ delta.T, f @ weight, change

    def relaxed(self, R, Q):
        """Solves for the trained variables' mean and, under fast scaling, the root of their covariance."""
        trained = np.repeat([self["eta_w"] > 0, self["eta_bias"] > 0], self.K)
        count = trained.sum()
        lower = np.tril_indices(count if self["scaling"] == 0 else 0)

        def averages(unknowns):
            theta = np.concatenate([self.w0, self.bias0])
            theta[trained] = unknowns[:count]
            root = np.zeros((count, count))
            root[lower] = unknowns[count:]
            return self.averages(
                R, Q, theta, np.eye(2 * self.K)[:, trained] @ root if lower[0].size else None
            )

        def residual(unknowns):
            *_, mean, change = averages(unknowns)
            return [*mean[trained], *([] if change is None else change[trained][:, trained][lower])]

        start = [*np.concatenate([self.w0, self.bias0])[trained], *(0.2 * np.eye(count))[lower]]
        self.root = optimize.root(residual, getattr(self, "root", start), tol=1e-11).x
        return averages(self.root)

    def exact_weights(self, R, Q):
        """(w, 1) is multiplied by a random matrix, so its fourth tensor power has a stationary mean."""
        x, y, tau, noise, _, weight = self.examples(R, Q)
        K, size = self.K, self.K + 1
        g, slope = self.g(x + self.bias0[:, None]), self.slope(x + self.bias0[:, None])
        miss, error = np.vstack([-g, tau]), np.vstack([-g, tau + noise])
        kept = np.diag([1 - self["eta_w"] * self["weight_decay_w"]] * K + [1])
        step = kept[..., None] + self["eta_w"] * np.vstack([g, 0 * tau])[:, None] * error
        square = np.einsum("abn,cdn->acbdn", step, step).reshape(size**4, -1)
        fourth = (
            ((square * weight) @ square.T).reshape([size**2] * 4).transpose(0, 2, 1, 3).reshape(size**4, -1)
        )
        moments = np.append(linalg.solve(np.eye(size**4 - 1) - fourth[:-1, :-1], fourth[:-1, -1]), 1)
        moments = moments.reshape([size] * 4)
        second = moments[..., K, K]
        pull = (slope * (second[:K] @ error) * weight) @ np.vstack([x, y]).T
        products = (slope[:, None] * error).reshape(K * size, -1)
        quartic = ((products * weight) @ products.T).reshape(K, size, K, size)
        return (
            weight @ (miss * (second @ miss)).sum(axis=0) / 2,
            pull,
            (moments[:K, :, :K] * quartic).sum(axis=(1, 3)),
        )

    def state_averages(self, state):
        overlaps = state[2 * self.K :].reshape(self.K, -1)
        Q, R = overlaps[:, : self.K], overlaps[:, self.K :]
        if self["scaling"] == 1:
            return self.averages(R, Q, state[: 2 * self.K])[:4]
        eliminate = self.exact_weights if self["closure"] == "exact" else self.relaxed
        return *eliminate(R, Q)[:3], np.zeros(2 * self.K)

    def derivative(self, alpha, state):
        _, pull, diffusion, slow = self.state_averages(state)
        eta = self["eta"] / (1 + self["eta_decay"] * alpha)
        slope = eta * (pull - self["weight_decay"] * state[2 * self.K :].reshape(self.K, -1))
        slope[:, : self.K] += slope[:, : self.K].T + eta**2 * diffusion
        return np.concatenate([slow, slope.ravel()])

    def curve_at(self, alpha):
        start = np.concatenate([self.w0, self.bias0, np.hstack([self.Q0, self.R0]).ravel()])
        solution = integrate.solve_ivp(
            self.derivative, (0, alpha), start, "DOP853", rtol=1e-9, atol=1e-10, first_step=alpha
        )
        state = solution.y[:, -1]
        return {"eg": self.state_averages(state)[0], "Q": state[2 * self.K], "R": state[3 * self.K]}

    def linearised(self):
        """lambda_perp and lambda_par, with maps on all matrices in place of symmetric ones."""
        u, weight = normal_grid(*[self.step] * self.M)
        z = linalg.cholesky(self.T, lower=True) @ u + self.phi[:, None]
        a = self.v[:, None] * self.slope(z)
        f = np.vstack([np.sqrt(self["eta_w"]) * self.g(z), np.sqrt(self["eta_bias"]) * a])

        def mean(p, r):
            return (p * weight) @ r.T

        def outer(p, r):
            return (p[:, None] * r).reshape(-1, len(weight))

        def damping(p):
            return np.kron(mean(p, p), np.eye(len(p))) + np.kron(np.eye(len(p)), mean(p, p))

        aa, ff, first = outer(a, a), outer(f, f), np.sqrt(self["eta"]) * outer(a, u)
        noise = mean(aa, aa)
        if self["scaling"] == 0:
            noise += mean(aa, ff) @ linalg.solve(damping(f) - mean(ff, ff), mean(ff, aa))
        symmetric = linalg.orth(outer(u[: self.K], u[: self.K])[:, ::7])
        perpendicular = symmetric.T @ (self["eta"] ** 2 * noise - self["eta"] * damping(a)) @ symmetric
        hessian = mean(np.vstack([first, f]), np.vstack([first, f]))
        if self["scaling"] < 1:
            hessian = mean(first, first) - mean(first, f) @ linalg.solve(mean(f, f), mean(f, first))
        return {"lambda_perp": linalg.eigvalsh(perpendicular)[-1], "lambda_par": -linalg.eigvalsh(hessian)[0]}


ONE = {"T": [[0.8]], "v": [1.2], "phi": [0.3]}
TWO = {"T": [[0.7, 0.2], [0.2, 0.5]], "v": [1.1, -0.6], "phi": [0.3, -0.5]}
SINGLE = {"Q0": [[0.6]], "w0": [1.0], "bias0": [0.2]}
PAIR = {"Q0": [[0.6, -0.1], [-0.1, 0.4]], "w0": [0.9, 0.4], "bias0": [0.2, -0.1]}
NETWORKS = {
    "1-1": {**SINGLE, **ONE, "R0": [[0.55]]},
    "1-2": {**SINGLE, **TWO, "R0": [[0.4, -0.1]]},
    "2-1": {**PAIR, **ONE, "R0": [[0.4], [0.2]]},
    "2-2": {**PAIR, **TWO, "R0": [[0.4, 0.1], [-0.1, -0.25]]},
}
BOTH = {"eta_w": 0.4, "eta_bias": 0.3}
IMPERFECT = {"noise": 0.3, "weight_decay": 0.05, "weight_decay_w": 0.1}
FAST_W = {"scaling": 0, "eta_w": 0.5, **IMPERFECT}

CURVES = [
    ("2-2", 0.6, {**BOTH, "weight_decay": 0.05}),
    ("2-1", 0.5, {**BOTH, **IMPERFECT, "eta_decay": 0.5}),
    ("1-2", 0.4, {**BOTH, **IMPERFECT, "activation": "tanh"}),
    ("2-1", 0.5, {**BOTH, **IMPERFECT, "activation": "linear", "teacher_activation": "erf"}),
    ("1-2", 0.4, {**BOTH, "teacher_activation": "tanh"}),
    ("2-1", 0.4, {**BOTH, **IMPERFECT, "activation": "tanh"}),
    ("2-2", 0.65, {**BOTH, "activation": "log(1 + exp(x))", "teacher_activation": "gelu"}),
    ("2-1", 0.6, {"scaling": 0.5, "eta_w": 0.4, "weight_decay_w": 0.1}),
    ("1-1", 0.4, {"scaling": 0.5, **BOTH, **IMPERFECT}),
    ("1-1", 0.3, {**FAST_W, "closure": "exact"}),
    ("1-1", 0.2, {**FAST_W, "closure": "exact", "activation": "tanh"}),
    ("2-1", 0.5, {**FAST_W, "closure": "exact"}),
    ("1-1", 0.4, {**FAST_W, "closure": "gaussian"}),
    ("1-1", 0.4, {"scaling": 0, "eta_bias": 0.5, "closure": "gaussian", **IMPERFECT}),
    pytest.param(
        "1-1", 0.5, {"scaling": 0, "closure": "gaussian", **BOTH, **IMPERFECT}, marks=pytest.mark.slow
    ),
    pytest.param("2-2", 0.45, {"scaling": 0, "eta_w": 0.5, "closure": "exact"}, marks=pytest.mark.slow),
]


def expect_theory(etasweep, measure, params, network, expected):
    etasweep(
        "run", etasweep.job(model="online", measure=measure, params=params, network=network), "-o", "a.h5"
    )
    (row,) = etasweep.rows("a.h5")
    assert {name: float(row[f"{name}_theory"]) for name in expected} == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(("units", "step", "settings"), CURVES)
def test_curve(etasweep, units, step, settings):
    network = NETWORKS[units]
    params = {
        "K": len(network["w0"]),
        "M": len(network["v"]),
        "eta": 0.8,
        "scaling": 1,
        "alpha": 0.6,
        **settings,
    }
    expect_theory(
        etasweep, "curve", params, network, Network(params, network, step).curve_at(params["alpha"])
    )


@pytest.mark.parametrize("activation", ["erf", "tanh", "gelu"])
@pytest.mark.parametrize("scaling", [1, 0.5, 0])
def test_stability(etasweep, activation, scaling):
    params = {"K": 2, "eta": 0.8, "scaling": scaling, "activation": activation, **BOTH}
    expect_theory(etasweep, "stability", params, TWO, Network(params, TWO, 0.15).linearised())
