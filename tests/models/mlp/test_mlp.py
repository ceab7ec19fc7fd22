"""The mlp model through the program: its theory, its measures on drawn examples, and what it refuses."""

import math

import numpy as np
import pytest

LIMIT = 5  # Standard errors; a false alarm has a chance of under 1e-5 for each value.


def columns(etasweep, measure="curve", runs=0, network=None, keep=(), **params):
    keys = {"model": "mlp", "measure": measure, "runs": runs, "keep": list(keep), "params": params}
    etasweep(
        "run", etasweep.job(**keys, **({"network": network} if network else {})), "-o", "a.h5", "--overwrite"
    )
    rows = etasweep.rows("a.h5")
    results = [name for name in rows[0] if name not in params and name not in ("status", "engine")]
    return {name: np.array([number(row[name]) for row in rows]) for name in results}


def number(text):
    try:
        return float(text)
    except ValueError:
        return math.nan


@pytest.fixture
def tables(etasweep):
    generator = np.random.default_rng(0)
    made = [generator.normal(size=(rows, 4)) for rows in (7, 5)]
    made[0][6, :3] = made[0][5, :3]  # Two labels for one input, so the kernel has a null mode.
    for name, table in zip(("train", "test"), made, strict=True):
        np.save(etasweep.folder / name, table)
    return made


FILES = {"data": "train.npy", "test_data": "test.npy"}
SCALED = {"depth": 2, "init_scale": 1.3, "eta": 0.1, "eta_w": 0.25, "momentum": 0.4}


@pytest.mark.parametrize(
    "params",
    [
        {"activation": "erf", "optimizer": "nesterov"},
        {"activation": "relu", "schedule": "2 / (1 + t)"},
    ],
    ids=["erf", "relu"],
)
def test_wide_networks_follow_the_theory(etasweep, tables, params):
    found = columns(
        etasweep, runs=300, K=128, t=[0, 2, 6], track_sharpness="never", **FILES, **SCALED, **params
    )
    for name in ("et", "eg"):
        theory = found[f"{name}_theory"]
        # The width leaves a relative gap of the order of depth / K.
        assert np.all(abs(found[f"{name}_mean"] - theory) < LIMIT * found[f"{name}_sem"] + 4 / 128 * theory)
        assert np.all(found[f"{name}_sem"] < 0.06 * theory)


@pytest.mark.parametrize("optimizer", ["sgd", "nesterov"])
@pytest.mark.parametrize("schedule", ["1", "1 + 0 * t"])
def test_the_theory_is_linear_descent_with_the_tangent_kernel(etasweep, tables, optimizer, schedule):
    times = [0, 1, 7, 300]
    found = columns(
        etasweep, activation="erf", optimizer=optimizer, schedule=schedule, t=times, **FILES, **SCALED
    )
    both, P, square = np.vstack(tables), len(tables[0]), SCALED["init_scale"] ** 2
    last, hidden = both[:, :3] @ both[:, :3].T / 3, 0
    for _ in range(SCALED["depth"]):
        C = square * last
        spread = np.outer(1 + np.diag(C), 1 + np.diag(C))
        hidden = square * 2 / np.pi / np.sqrt(spread - C**2) * (hidden + last)
        last = 2 / np.pi * np.arcsin(C / np.sqrt(spread))
    step = (SCALED["eta"] * hidden + SCALED["eta_w"] * last)[:, :P] / P
    moments, A, m, expected = square * last + np.outer(both[:, 3], both[:, 3]), np.eye(len(both)), 0, []
    for _ in range(times[-1] + 1):
        squares = np.diag(A @ moments @ A.T) / 2
        expected.append([squares[:P].mean(), squares[P:].mean()])
        m = SCALED["momentum"] * m + A[:P]
        A = A - step @ (A[:P] + SCALED["momentum"] * m if optimizer == "nesterov" else m)
    np.testing.assert_allclose(
        np.c_[found["et_theory"], found["eg_theory"]], np.array(expected)[times], rtol=1e-10
    )
    np.testing.assert_allclose(found["sharpness_theory"], np.linalg.eigvalsh((hidden + last)[:P, :P])[-1] / P)


@pytest.mark.parametrize(("name", "doubled"), [("relu", "max(2*x, 0)"), ("linear", "2*x")])
def test_closed_forms_agree_with_quadrature(etasweep, tables, name, doubled):
    """Twice the activation, with half the inputs, is the same network."""
    np.save(etasweep.folder / "half", tables[0] * [0.5, 0.5, 0.5, 1])
    closed = columns(etasweep, data="train.npy", activation=name, eta=0.3, t=[0, 20])
    general = columns(etasweep, data="half.npy", activation=doubled, eta=0.3, t=[0, 20])
    np.testing.assert_allclose(general["et_theory"], closed["et_theory"], rtol=1e-7)


def test_endless_training_leaves_only_what_cannot_be_learnt(etasweep, tables):
    found = columns(etasweep, eta=0.5, t=[10**9, 10**15], **FILES)
    np.testing.assert_allclose(
        found["et_theory"], (tables[0][6, 3] - tables[0][5, 3]) ** 2 / (4 * 7), rtol=1e-9
    )
    assert found["eg_theory"][1] == pytest.approx(found["eg_theory"][0], rel=1e-9)


@pytest.mark.parametrize("source", [{}, {"alpha": 4}], ids=["fresh", "drawn"])
def test_errors_on_gaussian_examples_have_their_exact_means(etasweep, source):
    """The linear network starts as f = x1, beside the teacher 0.6 x1 + 0.8 x2 with variances 1 and 4."""
    network = {"W0": [[1, 0]], "w0": [math.sqrt(2)], "spectrum": [1, 4], "teacher_weights": [0.6, 0.8]}
    params = {"activation": "linear", "noise": 0.5, "eta": 0.1, "t": 0, "test_size": 50, **source}
    found = columns(etasweep, runs=4000, network=network, **params)
    eg = (0.4**2 + 4 * 0.8**2) / 2
    for name, expected in {"eg": eg, "et": eg + 0.125, "et_peak": eg + 0.125}.items():
        assert abs(found[f"{name}_mean"] - expected) < LIMIT * found[f"{name}_sem"] < 0.2


@pytest.mark.parametrize("sampling", ["subset", "replace", "shuffle"])
def test_mini_batches_of_a_file_give_the_mean_step(etasweep, tables, sampling):
    """With the first layer all but frozen the network is linear, and one step can be averaged by hand."""
    X, y = tables[0][:, :3] / 3, tables[0][:, 3]
    network = {"W0": np.eye(3).tolist(), "w0": [0, 0, 0]}
    params = {
        "activation": "linear",
        "eta": 1e-300,
        "eta_w": 2,
        "batch_size": 2,
        "sampling": sampling,
        "t": 1,
    }
    found = columns(etasweep, runs=4000, network=network, data="train.npy", **params)
    pairs = [[i, j] for i in range(7) for j in range(7) if i != j or sampling == "replace"]
    expected = np.mean([np.mean((X @ (y[pair] @ X[pair]) - y) ** 2) / 2 for pair in pairs])
    assert abs(found["et_mean"] - expected) < LIMIT * found["et_sem"] < 0.05 * expected


def test_gaussian_classes_are_learnt(etasweep):
    found = columns(
        etasweep,
        runs=8,
        keep=["accuracy"],
        N=5,
        K=8,
        loss="cross_entropy",
        scaling="rich",
        eta=1,
        batch_size=16,
        t=500,
    )
    assert found["accuracy_mean"] > 0.95
    assert found["eg_mean"] == found["et_mean"] < 0.15


def test_a_wide_linear_network_catapults_from_2_to_4(etasweep):
    (etasweep.folder / "one.csv").write_text("1,0\n")
    found = columns(etasweep, "critical", 16, data="one.csv", K=4000, activation="linear", t_max=200)
    assert found["eta_lazy_theory"] == pytest.approx(1)
    assert found["eta_lazy_mean"] == pytest.approx(1, abs=0.03)
    assert found["eta_c_mean"] == pytest.approx(2, abs=0.06)


@pytest.mark.parametrize("rate", [{}, {"eta_w": 0.2}], ids=["both rates", "first layer"])
def test_the_critical_rate_parts_the_curves_that_diverge(etasweep, tables, rate):
    network = {"W0": [[1, -0.5, 0.2], [0.3, 0.9, -1.1]], "w0": [0.7, -1.2]}
    point = {
        "runs": 1,
        "network": network,
        "data": "train.npy",
        "activation": "linear",
        "momentum": 0.2,
        **rate,
    }
    found = columns(etasweep, "critical", t_max=40, **point)
    rates = [float(found["eta_c_mean"][0] * share) for share in (0.25, 0.5, 0.8, 0.9998, 1.0002)]
    curves = columns(etasweep, eta=rates, t=[0, 40], **point)
    assert list(curves["diverged"][1::2]) == [0, 0, 0, 0, 1]
    assert curves["overshot"][-1] == 1
    assert found["eta_lazy_mean"] == pytest.approx(2.4 / curves["sharpness_mean"][0], rel=1e-10)


def test_a_rate_may_be_given_in_units_of_the_lazy_edge(etasweep, tables):
    point = {"data": "train.npy", "depth": [1, 2], "t": 0}
    found = columns(etasweep, eta="1.5 * eta_lazy_theory", **point)
    np.testing.assert_allclose(found["eta_w"] * found["sharpness_theory"], 3, rtol=1e-10)


def test_a_loss_that_cannot_blow_up_has_no_critical_rate(etasweep):
    found = columns(etasweep, "critical", 1, N=2, alpha=4, K=3, loss="cross_entropy", t_max=5)
    assert found["eta_c_mean"] == math.inf


def test_a_dear_sharpness_must_be_asked_for(etasweep):
    point = {"N": 8, "alpha": 250, "K": 256, "eta": 0.1, "t": list(range(8)), "test_size": 1}
    job = etasweep.job(model="mlp", measure="curve", runs=1, params=point)
    done = etasweep("check", job)
    assert "track_sharpness: always" in done.stdout + done.stderr
    assert np.isnan(columns(etasweep, runs=1, **point)["sharpness_mean"]).all()
    assert (columns(etasweep, runs=1, track_sharpness="always", **point)["sharpness_mean"] > 0).all()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"params": {"K": 10**6, "depth": 3}}, "of memory"),
        ({"params": {"K": 10**9, "depth": 10**4}}, "of memory"),
        ({"params": {}}, "runs need a width"),
        ({"params": {"K": 2, "activation": "sign"}}, "no gradient to learn by"),
        ({"params": {"K": 2, "teacher": "tanh"}}, "teacher describes Gaussian examples"),
        ({"params": {"K": 2, "loss": "cross_entropy"}}, "example 1 of"),
        ({"params": {"K": 2, "W0": 1}}, "give it as a matrix under network"),
        ({"params": {"K": 2}, "network": {"W0": [[1, 2], [3, 4]]}}, "W0 is 2 by 2, but must be 2 by 3"),
        ({"params": {"K": 2}, "network": {"w0": [1, 2, 3]}}, "w0 has 3 numbers"),
        ({"params": {"K": 2, "depth": 2}, "network": {"w0": [1, 2]}}, "W0_deep"),
        ({"params": {"K": 2, "optimizer": "adam"}}, "is for sgd and nesterov"),
    ],
)
def test_what_cannot_be_run_is_refused(etasweep, tables, keys, message):
    keys = keys | {"params": {"data": "train.npy", **keys["params"]}}
    assert (
        message
        in etasweep("run", etasweep.job(model="mlp", measure="critical", runs=1, **keys), status=2).stderr
    )


@pytest.mark.parametrize(
    ("train", "test", "message"),
    [("1,3\n2,3\n", "1,3\n", "needs two classes"), ("1,3\n2,4\n", "1,3\n1,5\n", "example 2 of")],
)
def test_labels_that_are_no_classes_are_refused(etasweep, train, test, message):
    (etasweep.folder / "train.csv").write_text(train)
    (etasweep.folder / "test.csv").write_text(test)
    params = {"data": "train.csv", "test_data": "test.csv", "K": 2, "loss": "cross_entropy", "eta": 1, "t": 1}
    assert (
        message in etasweep("run", etasweep.job(model="mlp", measure="curve", params=params), status=2).stderr
    )
