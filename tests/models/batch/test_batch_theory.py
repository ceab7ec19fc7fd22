"""The theory columns of the batch model at awkward values, against high-precision arithmetic."""

import math

import mpmath as mp
import numpy as np
import pytest
from models.batch.batch_oracle import DIGITS, PowerLawTheory, Theory
from scipy import special

INF = math.inf


@pytest.fixture(autouse=True)
def high_precision():
    with mp.workdps(DIGITS):
        yield


@pytest.fixture
def theory(etasweep):
    def compute(measure, **params):
        job = etasweep.job(model="batch", measure=measure, params=params)
        etasweep("run", job, "-o", "theory.h5", "--overwrite")
        rows = etasweep.rows("theory.h5")
        wanted = [name for name in rows[0] if name.endswith(("_theory", "_finite"))]
        return [{name.removesuffix("_theory"): float(row[name]) for name in wanted} for row in rows]

    return compute


def assert_matches(row, expected):
    for name, value in expected.items():
        assert row[name] == pytest.approx(float(value), rel=1e-10, abs=0), name


RELATIVE = {"scaling": "relative"}
CURVES = {
    "near the singular load": (10**9, {"alpha": 1.0000001, "eta": 0.3, "teacher": "sign"}),
    "on the threshold": (10**12 + 1, {"alpha": 1, "eta": 2, "teacher": "relu", **RELATIVE}),
    "a tiny first step": (1, {"alpha": 0.3, "eta": 1e-9, "teacher": "erf", "gain": 0.001}),
    "a nearly linear teacher": (300, {"alpha": 3, "eta": 0.2, "gain": 1e-4}),
    "an error of 1e-30": (330, {"alpha": 4, "eta": 0.1, "teacher": "linear"}),
    "growing": (1001, {"alpha": 2, "eta": 2.2, "gain": 300, **RELATIVE}),
    "many examples": (5, {"alpha": 1e8, "eta": 1, "teacher": "linear", **RELATIVE}),
    "slight decay": (INF, {"alpha": 1, "eta": 0.1, "teacher": "sign", "weight_decay": 1e-9}),
    "ringing": (60, {"alpha": 1.5, "eta": 0.3, "teacher": "erf", "gain": 9, "noise": 0.2, "momentum": 0.9}),
    "creeping": (7, {"alpha": 0.7, "eta": 1e-8, "teacher": "sign", "momentum": 0.999}),
    "unstable with momentum": (41, {"alpha": 2, "eta": 2.7, "teacher": "sign", "momentum": 0.3, **RELATIVE}),
}


@pytest.mark.parametrize("case", CURVES)
def test_curve(theory, case):
    t, params = CURVES[case]
    assert_matches(theory("curve", t=t, **params)[0], Theory(**params).at(t))


@pytest.mark.parametrize(
    "params",
    [
        {"alpha": 0.4, "spectrum_exponent": 1, "momentum": 0.6},
        {"alpha": 1, "spectrum_exponent": 0.5, "spectrum_offset": 0.01, "weight_decay": 1e-4},
        {"alpha": 30, "spectrum_exponent": 2, "spectrum_offset": 0.5, "noise": 0.3},
    ],
)
def test_power_law_curve(theory, params):
    params = {"eta": 0.02, "teacher": "sign", **params}
    oracle = PowerLawTheory(**params)
    early, late, end = theory("curve", t=[9, 1e12, INF], **params)
    assert_matches(early, oracle.at(9))
    fixed_point = {name: value for name, value in oracle.at(INF).items() if abs(value) > 1e-40}
    assert_matches(late, fixed_point)
    assert_matches(end, fixed_point)


def test_power_law_edge_sets_the_critical_rate_and_the_relative_unit(theory):
    params = {"alpha": 0.8, "spectrum_exponent": 1, "spectrum_offset": 0.3, "momentum": 0.5}
    edge = PowerLawTheory(eta=1, teacher="linear", **params).upper_edge()
    assert_matches(theory("critical", weight_decay=0.1, **params)[0], {"eta_c": 3 / (edge + 0.1)})
    assert_matches(theory("critical", **RELATIVE, **params)[0], {"eta_c": 3})


def test_a_vanishing_exponent_gives_the_isotropic_theory(theory):
    for measure, params in (("critical", {}), ("stability", {"eta": 0.4}), ("stopping", {"eta": 0.05})):
        plain, tilted = theory(measure, alpha=1.5, N=50, spectrum_exponent=[0, 1e-9], **params)
        assert_matches(tilted, plain)


def test_infinite_values(theory):
    (singular,) = theory("curve", alpha=1, eta=0.1, teacher="sign", t=INF)
    assert (singular["eg"], singular["Q"], singular["et"]) == (INF, INF, 0)
    assert_matches(singular, {"R": math.sqrt(2 / math.pi)})
    assert theory("curve", alpha=1, eta=0.1, teacher="linear", t=INF)[0]["eg"] == 0
    for row in theory("curve", alpha=2, eta=1, teacher="linear", momentum=[0, 0.5], t=[400, 1e9, INF]):
        assert (row["eg"], row["et"], row["Q"]) == (INF, INF, INF)


@pytest.mark.parametrize(
    "params",
    [
        {"alpha": 1.5, "eta": 0.002, "gain": 5},
        {"alpha": 1, "eta": 1.999, "gain": 5, "noise": 0.5, **RELATIVE},  # Even and odd times differ.
        {"alpha": 2, "eta": 0.001, "teacher": "sign", "momentum": 0.97},
        {"alpha": 0.6, "eta": 0.01, "teacher": "sign", "noise": 0.5, "spectrum_exponent": 1},
    ],
)
def test_stopping_times_are_those_of_the_curve(theory, params):
    *curve, end = theory("curve", t=[{"from": 0, "to": 6000, "step": 1}, INF], **params)
    early = next(t for t in range(6000) if curve[t + 1]["eg"] > curve[t]["eg"])
    train = next(t for t in range(6000) if curve[t]["et"] <= end["et"] + 0.01)
    assert theory("stopping", **params) == [
        {"t_early": early, "eg_early": curve[early]["eg"], "t_train": train}
    ]


def test_stopping_that_never_comes(theory):
    never = theory("stopping", alpha=[0.5, 1, 2], eta=0.1, teacher="linear")
    best_decay = theory(
        "stopping", alpha=[0.5, 1, 2], eta=0.1, teacher="linear", noise=0.5, weight_decay=0.25
    )
    assert [row["t_early"] for row in never + best_decay] == [INF] * 6
    short, enough = theory("stopping", alpha=1, eta=0.01, gain=5, t_max=[2163, 2164])
    assert (short["t_train"], enough["t_train"]) == (INF, 2164)


@pytest.mark.parametrize("eta", [0.001, 0.2, 0.52, 0.7])
def test_rate_with_momentum_is_that_of_the_slowest_root(theory, eta):
    spectrum = np.linspace(1, 9, 101)
    slowest = max(abs(np.roots([1, eta * (xi + 0.1) - 1.8, 0.8])).max() for xi in spectrum)
    (row,) = theory("stability", alpha=4, eta=eta, weight_decay=0.1, momentum=0.8)
    assert_matches(row, {"rate": 2 * math.log(slowest), "eta_c": 3.6 / 9.1, "unstable": slowest > 1})


def tracy_widom_survival(x):
    """One less the Fredholm determinant, by Gauss-Legendre quadrature (Bornemann's method)."""
    nodes, weights = special.roots_legendre(120)
    u, root = 8 * (nodes + 1), np.sqrt(8 * weights)
    kernel = root[:, None] * special.airy(u[:, None] + u + x)[0] * root
    return -math.expm1(np.log1p(-np.linalg.eigvalsh(kernel)).sum())


def test_unstable_probability_far_into_both_tails(theory):
    a, b = math.sqrt(199.5), math.sqrt(299.5)
    centre, scale = (a + b) ** 2 / 200, (a + b) * (1 / a + 1 / b) ** (1 / 3) / 200
    places = [30, 16.01, 15.99, 6, 0, -1.3, -5]
    rates = [float(f"{2 / (centre + scale * x):.12g}") for x in places]  # As a job's values are rounded.
    for row, eta in zip(theory("stability", alpha=1.5, N=200, eta=rates), rates, strict=True):
        assert_matches(row, {"unstable": tracy_widom_survival((2 / eta - centre) / scale)})


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"runs": 4, "params": {"alpha": 1}}, "give N"),
        (
            {"runs": 4, "engine": "direct", "params": {"alpha": 1, "N": 1e6}},
            "for one run of the direct engine",
        ),
        ({"runs": 4, "params": {"alpha": 1e12, "N": 100}}, "more than 1e13 examples"),
        (
            {"runs": 4, "engine": "reduced", "params": {"alpha": 1, "N": 9, "spectrum_exponent": 1}},
            "symmetry",
        ),
        ({"params": {"alpha": 1, "spectrum_exponent": 9, "spectrum_offset": 0.01}}, "12 decades"),
        ({"params": {"alpha": 1e5, "spectrum_exponent": 1}}, "alpha must be from"),
    ],
)
def test_impossible_points_are_refused(etasweep, keys, message):
    assert (
        message in etasweep("run", etasweep.job(model="batch", measure="critical", **keys), status=2).stderr
    )
