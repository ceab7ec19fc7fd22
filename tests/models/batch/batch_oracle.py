"""The batch theory in high precision, by plain formulas that share no method with the program."""

import mpmath as mp
from mpmath.calculus.quadrature import GaussLegendre

DIGITS = 60
DEFAULTS = {"teacher": "tanh", "gain": 1, "noise": 0, "weight_decay": 0, "momentum": 0, "scaling": "absolute"}
OUTPUTS = {
    "linear": lambda x: x,
    "tanh": mp.tanh,
    "erf": lambda x: mp.erf(x / mp.sqrt(2)),
    "sign": mp.sign,
    "relu": lambda x: max(x, 0),
}


def panels(points):
    """24-point Gauss-Legendre nodes and weights between each two of the points."""
    for a, b in zip(points, points[1:], strict=False):
        for x, weight in RULE:
            yield (a + b) / 2 + (b - a) / 2 * x, (b - a) / 2 * weight


RULE = GaussLegendre(mp.mp).calc_nodes(4, 4 * DIGITS)


def teacher_moments(teacher, gain):
    if teacher == "linear":
        return gain**2, gain
    steep = [mp.mpf(2) ** -k for k in range(int(mp.log(max(gain, 1), 2)) + 1, 0, -1)]
    G = H = 0
    for x, weight in panels([0, *steep, *map(mp.mpf, range(1, 17))]):
        for h in (x, -x):
            g = OUTPUTS[teacher](gain * h)
            G, H = G + weight * mp.npdf(h) * g * g, H + weight * mp.npdf(h) * g * h
    return G, H


def response(xi, t, eta, decay, momentum):
    """f(t), from the two roots of the recurrence."""
    a = xi + decay
    if t == mp.inf:
        return 1 / a
    if momentum == 0:
        return (1 - (1 - eta * a) ** t) / a
    b = 1 + momentum - eta * a
    z1 = (b + mp.sqrt(b * b - 4 * momentum)) / 2
    z2 = momentum / z1
    return (1 - (z1 ** (t + 1) * (1 - z2) - z2 ** (t + 1) * (1 - z1)) / (z1 - z2)) / a


class Theory:
    def __init__(self, **given):
        params = {**DEFAULTS, **given}
        self.alpha, self.eta, gain, noise, self.decay, self.momentum = (
            mp.mpf(params[name]) for name in ("alpha", "eta", "gain", "noise", "weight_decay", "momentum")
        )
        if params["scaling"] == "relative":
            self.eta /= (1 + mp.sqrt(self.alpha)) ** 2
        self.G, self.H = teacher_moments(params["teacher"], gain)
        self.noise = self.G - self.H**2 + noise**2

    def nodes(self, t):
        """Eigenvalues with their masses, plain and weighted by the covariance."""
        root = mp.sqrt(self.alpha)
        layer = 1 / mp.sqrt(1 + (0 if t == mp.inf else t) * self.eta * root / (1 - self.momentum))
        poles = [mp.sqrt((abs(1 - root) ** 2 + shift) / root) for shift in (0, self.decay)]
        finest = min(size for size in (layer, *poles) if size > 0) / 8
        even = 4 + int(min(t, 100 / (1 - self.momentum)) / 3 if self.momentum and t != mp.inf else 0)
        half = {mp.pi / 2 * k / even for k in range(even + 1)}
        half |= {mp.pi / 2 ** (k / mp.mpf(2)) for k in range(3, 2 * int(mp.log(mp.pi / finest, 2)) + 2)}
        for angle, weight in panels(sorted(half)):
            for theta in (angle, mp.pi - angle):
                xi = (1 - root) ** 2 + 4 * root * mp.sin(theta / 2) ** 2
                mass = weight * 2 * self.alpha * mp.sin(theta) ** 2 / (mp.pi * xi)
                yield xi, mass, mass

    def at(self, t):
        t = mp.inf if t == mp.inf else int(t)
        R = Q = training = 0
        for xi, mass, weighted_mass in self.nodes(t):
            f = response(xi, t, self.eta, self.decay, self.momentum)
            power = self.H**2 * xi + self.noise
            R += weighted_mass * self.H * xi * f
            Q += weighted_mass * power * xi * f * f
            training += mass * power * (1 - xi * f) ** 2
        et = (training + self.noise * self.unfitted()) / (2 * self.alpha)
        values = {"eg": (self.G - 2 * self.H * R + Q) / 2, "et": et, "R": R, "Q": Q}
        return {name: mp.re(value) for name, value in values.items()}

    def unfitted(self):
        """The labels, per input, that lie outside the modes of `nodes`."""
        return max(0, self.alpha - 1)


class PowerLawTheory(Theory):
    """Absolute scaling only. Early times come from Cauchy's formula, and t = inf from the ridge equations."""

    def __init__(self, spectrum_exponent, spectrum_offset=0.1, **given):
        super().__init__(**given)
        offset = mp.mpf(spectrum_offset)
        pieces = 2 + int(max(1, spectrum_exponent) * mp.log(1 + 1 / offset))
        ranks = [offset * (1 + 1 / offset) ** (mp.mpf(k) / pieces) for k in range(pieces + 1)]
        shape = [(u ** -mp.mpf(spectrum_exponent), weight) for u, weight in panels(ranks)]
        mean = sum(c * weight for c, weight in shape)
        self.population = [(c / mean, weight) for c, weight in shape]

    def mean(self, function):
        return sum(weight * function(c) for c, weight in self.population)

    def nodes(self, t):
        """Points of a circle in w around the whole spectrum, the eigenvalue 0 included."""
        count = 96
        radius = 3 * max(self.population)[0] * (1 + 1 / self.alpha)
        for k in range(count // 2):  # The other half of the circle gives the complex conjugates.
            w = radius * mp.expjpi(mp.mpf(2 * k + 1) / count)
            xi = w * (self.alpha + self.mean(lambda c, w=w: c / (w - c)))
            step = 2 * w * (self.alpha - self.mean(lambda c, w=w: (c / (w - c)) ** 2)) / count
            yield xi, step * (1 / w + (1 - self.alpha) / xi), step * (1 - self.alpha * w / xi)

    def unfitted(self):
        return self.alpha - 1

    def at(self, t):
        return self.ridge() if t == mp.inf else super().at(t)

    def ridge(self):
        alpha, decay = self.alpha, self.decay
        kappa = mp.mpf(0)
        if decay > 0 or alpha < 1:
            kappa = (1 + decay) / alpha  # Above the root, from where Newton's method falls to it.
            for _ in range(80):
                first = self.mean(lambda c, k=kappa: c / (c + k))
                second = self.mean(lambda c, k=kappa: (c / (c + k)) ** 2)
                step = (kappa * (alpha - first) - decay) / (alpha - second)
                kappa -= step
                if abs(step) < 1e-25 * kappa:
                    break
        first, second = (self.mean(lambda c, n=n: (c / (c + kappa)) ** n) for n in (1, 2))
        bias = (self.H * kappa) ** 2 * self.mean(lambda c: c / (c + kappa) ** 2)
        distance = (alpha * bias + self.noise * second) / (alpha - second)
        R = self.H * self.mean(lambda c: c * c / (c + kappa))
        return {
            "eg": (self.G - self.H**2 + distance) / 2,
            "et": (distance + self.noise) * (1 - first / alpha) ** 2 / 2,
            "R": R,
            "Q": distance + 2 * self.H * R - self.H**2,
        }

    def upper_edge(self):
        def load(w):
            return self.mean(lambda c: (c / (w - c)) ** 2) - self.alpha

        top = max(self.population)[0]
        w = mp.findroot(load, (top * 1.01, top * (2 + 1 / mp.sqrt(self.alpha))), solver="ridder")
        return w * (self.alpha + self.mean(lambda c: c / (w - c)))
