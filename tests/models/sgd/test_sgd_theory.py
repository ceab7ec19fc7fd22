"""The theory of the sgd model, against brute force."""

import math

import mpmath as mp
import numpy as np
import pytest
from models.sgd import sgd_oracle as oracle
from scipy import integrate, optimize, special, stats

OPTIMIZERS = {
    "plain": {},
    "heavy ball": {"momentum": 0.7, "weight_decay": 0.003},
    "nesterov": {"momentum": 0.8, "weight_decay": 0.01, "optimizer": "nesterov"},
}
each_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS.values(), ids=OPTIMIZERS)

# N, the exponents, eta, the times, and the rest. Times above 4096, or 16384 with momentum, come from powers.
FRESH = {
    "a long power law": (9000, 1.1, 1.4, 0.3, [0, 7, 4096, 5001], {"batch_size": 3, "noise": 0.1}),
    "a dense top at the edge": (5000, 0.05, 0.5, 1.99, [3, 900, 4500], {"batch_size": 10**7}),
    "an error of 1e-100": (300, 0.3, 0.3, 0.1, [100, 6500], {"batch_size": 30}),
    "divergence": (200, 0.8, 0.2, 0.215, [50, 5000], {"batch_size": 1}),
    "ringing": (
        400,
        0.4,
        1,
        0.5,
        [5, 77, 400, 17001],
        {"batch_size": 10**5, "momentum": 0.98, "noise": 0.01},
    ),
    "slow modes": (300, 3, 1.2, 0.02, [9, 17003], {"batch_size": 2, "momentum": 0.9, "weight_decay": 1e-7}),
    "nesterov": (200, 2.5, 1, 0.6, [9, 16999], {"batch_size": 9, "momentum": 0.6, "optimizer": "nesterov"}),
}


@pytest.mark.parametrize(("N", "a", "b", "eta", "times", "rest"), FRESH.values(), ids=FRESH)
def test_fresh_curves_follow_every_mode(sgd, N, a, b, eta, times, rest):
    found = sgd("curve", N=N, spectrum_exponent=a, teacher_exponent=b, eta=eta, t=times, **rest)
    spectrum, teacher = oracle.power_law(N, a, b)
    if rest.keys() == {"batch_size"}:  # Plain SGD has a recursion that stays accurate as the error vanishes.
        V, B, expected = teacher**2, rest["batch_size"], []
        keep, gain = (1 - eta * spectrum) ** 2 + (eta * spectrum) ** 2 / B, eta**2 * spectrum / B
        for t in range(times[-1] + 1):
            expected += [spectrum @ V / 2] if t in times else []
            V = keep * V + gain * (spectrum @ V)
    else:
        expected = oracle.fresh_curve(spectrum, teacher, times, [eta] * times[-1], **rest)
    assert found["eg_theory"] == pytest.approx(expected, rel=1e-8, abs=0)
    assert found["et_theory"] == pytest.approx(found["eg_theory"] + rest.get("noise", 0) ** 2 / 2, rel=1e-14)


def test_a_billion_steps_in_high_precision(sgd):
    spectrum, teacher, eta, B, t = [1, 1e-4, 3e-9, 1e-12], [1, -50, 2e4, 1e6], 0.5, 2, 10**9 + 7
    with mp.workdps(40):
        lam = [mp.mpf(value) for value in spectrum]
        step = mp.diag([(1 - eta * x) ** 2 + (eta * x) ** 2 / B for x in lam])
        step += mp.matrix(lam) * mp.matrix(lam).T * eta**2 / B
        expected = float((mp.matrix(lam).T * step**t * mp.matrix([w**2 for w in teacher]))[0] / 2)
    network = {"network": {"spectrum": spectrum, "teacher_weights": teacher}}
    assert sgd("curve", network, eta=eta, batch_size=B, t=t)["eg_theory"] == pytest.approx(
        [expected], rel=1e-11
    )


@each_optimizer
def test_a_schedule_on_fresh_examples(sgd, optimizer):
    schedule = "min(1, t/20) * (1 + cos(pi*t/600))/2 * batch_size/4"
    rates = [0.1 * min(1, t / 20) * (1 + math.cos(math.pi * t / 600)) / 2 * 1.5 for t in range(600)]
    shared = {"batch_size": 6, "noise": 0.5, **optimizer}
    found = sgd("curve", N=700, spectrum_exponent=1.3, eta=0.1, schedule=schedule, t=[30, 600], **shared)
    expected = oracle.fresh_curve(*oracle.power_law(700, 1.3, 1.3), [30, 600], rates, **shared)
    assert found["eg_theory"] == pytest.approx(expected, rel=1e-9)


@each_optimizer
@pytest.mark.parametrize(
    ("rows", "inputs", "sampling"), [(7, 3, "subset"), (5, 3, "replace"), (4, 6, "subset")]
)
def test_the_exact_closure_averages_over_every_batch(sgd, table, optimizer, rows, inputs, sampling):
    (data, X, y), (test, *held_out) = table("train", rows, inputs), table("test", 9, inputs, seed=1)
    shared = {"batch_size": 2, "sampling": sampling, **optimizer}
    found = sgd("curve", data=data, test_data=test, eta=0.1, schedule="1/(1 + t/5)", t=12, **shared)
    moment = oracle.table_moment(X, y, [0.1 / (1 + t / 5) for t in range(12)], **shared)
    assert found["closure_exact_theory"] == 1
    assert found["et_theory"] == pytest.approx([oracle.mean_loss(moment, X, y)], rel=1e-10)
    assert found["eg_theory"] == pytest.approx([oracle.mean_loss(moment, *held_out)], rel=1e-10)


@each_optimizer
def test_the_gaussian_closure_on_a_file(sgd, table, optimizer):
    (data, X, y), (test, X_test, y_test) = table("train", 200, 120), table("test", 50, 120, seed=1)
    times = [4, 300, 16500 if optimizer else 4200]
    found = sgd(
        "curve", data=data, test_data=test, closure="gaussian", batch_size=20, eta=0.01, t=times, **optimizer
    )
    spectrum, U = np.linalg.eigh(X.T @ X / 200)
    fit = np.linalg.lstsq(X, y, rcond=None)[0]
    floor, share = np.mean((X @ fit - y) ** 2), (200 - 20) / (20 * 199)
    moments = oracle.mode_moments(spectrum, fit @ U, floor, [0.01] * times[-1], 0, share, **optimizer)
    chosen = [pair for t, pair in enumerate(moments) if t in times]
    for column, inputs, labels in (("et_theory", X @ U, y), ("eg_theory", X_test @ U, y_test)):
        expected = [np.mean((inputs @ w - labels) ** 2 + inputs**2 @ ww) / 2 for w, ww in chosen]
        assert found[column] == pytest.approx(expected, rel=1e-8)
    assert list(found["closure_exact_theory"]) == [0] * 3


def test_auto_gives_up_the_exact_closure_when_it_would_take_long(sgd, table):
    data = table("train", 30, 4)[0]
    assert sgd("curve", data=data, eta=0.01, t=100)["closure_exact_theory"] == 1
    assert sgd("curve", data=data, eta=0.01, t=10**9)["closure_exact_theory"] == 0


@pytest.mark.parametrize("alpha", [0.4, 1, 2.5])
@pytest.mark.parametrize(("momentum", "decay"), [(0, 0), (0.8, 0.02)])
def test_the_full_batch_is_the_batch_model(etasweep, sgd, alpha, momentum, decay):
    """It divides the summed loss by N and not by P, which rescales its rate and its decay by alpha."""
    shared = {"alpha": alpha, "N": 40, "noise": 0.3, "momentum": momentum, "t": [0, 3, 40, 1000, 10**7]}
    ours = sgd("curve", {"runs": 0}, batch_size=10**6, eta=0.2, weight_decay=decay, **shared)
    params = {"teacher": "linear", "eta": 0.2 / alpha, "weight_decay": decay * alpha, **shared}
    etasweep("run", etasweep.job("batch", model="batch", measure="curve", params=params), "-o", "batch.h5")
    for column in ("eg_theory", "et_theory"):
        theirs = [float(row[column]) for row in etasweep.rows("batch.h5")]
        assert ours[column] == pytest.approx(theirs, rel=1e-8, abs=1e-300)


@each_optimizer
def test_growth_of_fresh_second_moments(sgd, optimizer):
    spectrum, etas = [2.0, 0.7, 0.7, 0.05], [1e-4, 0.05, 0.3, 4, 1e4]
    network = {"network": {"spectrum": [*spectrum, 0]}}
    found = sgd("stability", network, batch_size=3, eta=etas, **optimizer)

    def rate(eta):
        return oracle.gaussian_rate(np.array(spectrum), eta, 3, **optimizer)

    assert found["rate_var_theory"] == pytest.approx([rate(eta) for eta in etas], rel=1e-7)
    assert_critical_rates(sgd("critical", network, batch_size=3, **optimizer), rate)


def assert_critical_rates(found, rate):
    (eta_var,), (eta_opt,) = found["eta_var_theory"], found["eta_opt_theory"]
    assert eta_var == pytest.approx(oracle.edge_of(rate, eta_var), rel=1e-10)
    assert rate(eta_opt) < min(rate(eta_opt * (1 - 1e-4)), rate(eta_opt * (1 + 1e-4)))
    assert rate(eta_opt) < min(rate(eta) for eta in eta_var * np.linspace(0.05, 1, 12)) + 1e-12


@each_optimizer
@pytest.mark.parametrize(
    ("rows", "inputs", "batch_size", "sampling"),
    [(30, 5, 1, "subset"), (8, 3, 7, "subset"), (4, 7, 2, "replace")],
)
def test_growth_on_a_file(sgd, table, optimizer, rows, inputs, batch_size, sampling):
    data, X, _ = table("train", rows, inputs)
    shared = {"batch_size": batch_size, "sampling": sampling, **optimizer}

    def rate(eta):
        return oracle.table_rate(X, eta, **shared)

    etas = [0.003, 0.1, 3]
    assert sgd("stability", data=data, eta=etas, **shared)["rate_var_theory"] == pytest.approx(
        list(map(rate, etas)), rel=1e-7
    )
    assert_critical_rates(sgd("critical", data=data, **shared), rate)


@pytest.mark.parametrize(
    ("rows", "inputs"), [(300, 130), (1100, 120)], ids=["rotated rows", "rotated matrices"]
)
def test_the_edge_of_a_large_file(sgd, table, rows, inputs):
    data, X, _ = table("train", rows, inputs)
    (eta,) = sgd("stability", data=data, batch_size=16, momentum=0.5, eta=0.01)["eta_var_theory"]
    spectrum, U = np.linalg.eigh(X.T @ X / rows)
    Z, c, share = X @ U, 1.5 - eta * spectrum, (rows - 16) / (16 * (rows - 1))
    G = eta**2 * 0.75 / (0.75**2 - 1.25 * np.outer(c, c) + 0.5 * np.add.outer(c**2, c**2))
    W, q = share * G / (1 + share * G * np.outer(spectrum, spectrum)), np.ones(rows)
    for _ in range(60):
        q /= np.linalg.norm(q)
        q = np.sum(Z @ (W * (Z.T * q @ Z / rows)) * Z, axis=1)
    assert np.linalg.norm(q) == pytest.approx(1, rel=1e-9)


def test_the_full_batch_of_a_file(sgd, table):
    data, X, _ = table("train", 12, 4)
    spectrum = np.linalg.eigvalsh(X.T @ X / 12) + 0.1
    found = sgd("critical", data=data, batch_size=50, sampling="shuffle", weight_decay=0.1, momentum=[0, 0.5])
    assert found["eta_var_theory"] == pytest.approx(np.array([2, 3]) / spectrum[-1], rel=1e-12)
    assert found["eta_c_theory"] == pytest.approx(found["eta_var_theory"], rel=1e-12)
    assert found["eta_opt_theory"][0] == pytest.approx(2 / (spectrum[0] + spectrum[-1]), rel=1e-7)


@pytest.mark.parametrize(
    ("N", "B"), [(1, 1), (7, 3), (10**5 - 2, 1), (4 * 10**4 - 1, 6 * 10**4), (3, 10**6 - 4)]
)
def test_isotropic_critical_rates(sgd, N, B):
    found = sgd("critical", N=N, batch_size=B)
    assert found["eta_var_theory"] == pytest.approx([2 * B / (N + B + 1)], rel=1e-12)
    assert found["eta_opt_theory"] == pytest.approx([B / (N + B + 1)], rel=1e-6)
    assert found["eta_c_theory"] > found["eta_var_theory"]
    # At the edge of finite variance the tail index is 2.
    at_edge = sgd("stability", N=N, batch_size=B, eta=2 * B / (N + B + 1))
    assert at_edge["tail_index_theory"] == pytest.approx([2], rel=1e-4 if N + B > 100 else 1e-8)


def test_the_edge_of_a_long_power_law(sgd):
    spectrum = np.arange(1.0, 10**6 + 1) ** -0.7

    def excess(eta):
        u = eta * spectrum / (2 - eta * spectrum)
        return np.sum(u / (64 - u)) - 1

    found = sgd("critical", N=10**6, spectrum_exponent=0.7, batch_size=64)["eta_var_theory"]
    assert found == pytest.approx([oracle.edge_of(excess, found[0])], rel=1e-11)


@pytest.mark.parametrize(
    ("N", "B", "eta", "decay"), [(1, 1, 1.3, 0), (2, 1, 0.7, 0.2), (40, 9, 0.2, 0), (3, 60, 1.8, 0)]
)
def test_typical_growth_by_quadrature(sgd, N, B, eta, decay):
    found = sgd("stability", N=N, batch_size=B, eta=eta, weight_decay=decay)

    def mean(function):
        """Over chi variables, whose densities are smooth."""

        def density(degrees, r):
            return math.exp(
                (degrees - 1) * math.log(r)
                - r * r / 2
                - (degrees / 2 - 1) * math.log(2)
                - special.gammaln(degrees / 2)
            )

        def at(r):
            along, across = (1 - eta * (decay + r * r / B)) ** 2, (eta * r / B) ** 2
            if N == 1:
                return function(along)
            return integrate.quad(
                lambda s: density(N - 1, s) * function(along + across * s * s), 0, 25, epsabs=1e-11
            )[0]

        return integrate.quad(
            lambda r: density(B, r) * at(r), 0, 25, points=[math.sqrt(B * (1 / eta - decay))], epsabs=1e-10
        )[0]

    assert found["rate_theory"] == pytest.approx([mean(math.log)], abs=1e-8)
    assert mean(lambda A: A ** (found["tail_index_theory"][0] / 2)) == pytest.approx(1, abs=1e-7)


def test_typical_growth_far_above_the_edge(sgd):
    """With so many inputs, y is its mean to a part in 10^6."""
    N = 10**12

    def integrand(v):
        x = math.exp(v)
        return math.log((1 - 1e-4 * x) ** 2 + 1e-8 * x * N) * math.sqrt(x / (2 * math.pi)) * math.exp(-x / 2)

    expected = integrate.quad(integrand, -80, 5, epsabs=1e-12, epsrel=1e-12, limit=200)[0]
    assert sgd("stability", N=N, eta=1e-4)["rate_theory"] == pytest.approx([expected], abs=1e-9)


def test_a_very_large_tail_index(sgd):
    """With one input and eta = 1, A = (1 - x/B)^2."""
    B = 10**5
    (kappa,) = sgd("stability", N=1, batch_size=B, eta=1)["tail_index_theory"]
    x, step = np.linspace(1.5 * B, 5 * B, 10**5, retstep=True)
    log_mean = special.logsumexp(kappa * np.log(x / B - 1) + stats.chi2.logpdf(x, B), b=step)
    assert log_mean == pytest.approx(0, abs=1e-6)


def test_the_large_n_edge_of_a_drawn_set(sgd):
    alpha, share = 3.0, (600 - 10) / (10 * 599)
    low, high = (1 - alpha**-0.5) ** 2, (1 + alpha**-0.5) ** 2

    def excess(eta):
        noise = integrate.quad(lambda x: eta / (2 - eta * x), low, high, weight="alg", wvar=(0.5, 0.5))[0]
        return share * 200 * alpha / (2 * math.pi) * noise - 1

    found = sgd("critical", N=200, alpha=alpha, batch_size=10)["eta_var_theory"]
    assert found == pytest.approx([optimize.brentq(excess, 0.01, 0.5, xtol=1e-14)], rel=1e-9)
