"""Runs from given weights against the same network in PyTorch, whose autograd gives gradients and Hessian."""

import importlib
import itertools

import numpy as np
import pytest

pytestmark = pytest.mark.torch

N, K, ROWS, CLASSES = 3, 5, 53, [-1, 2, 7]
TIMES = [0, 1, 2, 12]
COMMON = {"eta": 0.2, "eta_w": 0.11, "momentum": 0.6, "weight_decay": 0.03, "schedule": "1 / (1 + t / 9)"}
OPTIMIZERS = ["sgd", "nesterov", "sign", "adam", "adamw"]


@pytest.fixture
def torch():
    module = importlib.import_module("torch")
    module.set_num_threads(1)
    return module


def make_optimizer(torch, name, groups):
    class Sign(torch.optim.Optimizer):
        def step(self):
            for group in self.param_groups:
                (w,) = group["params"]
                group["m"] = group["m"] * COMMON["momentum"] + w.grad + group["weight_decay"] * w.data
                w.data -= group["lr"] * group["m"].sign()

    if name == "sign":
        return Sign(groups, {"m": 0})
    if name in ("sgd", "nesterov"):
        return torch.optim.SGD(groups, lr=1, momentum=COMMON["momentum"], nesterov=name == "nesterov")
    return (torch.optim.Adam if name == "adam" else torch.optim.AdamW)(
        groups, betas=(COMMON["momentum"], 0.999)
    )


def torch_run(torch, start, tables, loss, optimizer, scaling, activation):
    """The columns of a curve."""
    functional = torch.nn.functional
    g = {"tanh": torch.tanh, "log(1 + exp(x))": functional.softplus}.get(activation) or getattr(
        functional, activation
    )
    weights = [torch.tensor(layer, requires_grad=True) for layer in start]
    gamma = K ** (scaling / 2)

    def outputs(layers, table):
        values = torch.tensor(table[:, :-1])
        for layer in layers[:-1]:
            values = g(values @ layer.T / layer.shape[1] ** 0.5)
        return values @ layers[-1].T / (gamma * K**0.5)

    def error(layers, table=tables[0]):
        if loss == "squared":
            return functional.mse_loss(outputs(layers, table)[:, 0], torch.tensor(table[:, -1])) / 2
        return functional.cross_entropy(
            outputs(layers, table), torch.tensor(np.searchsorted(CLASSES, table[:, -1]))
        )

    def flat_error(flat):
        parts = flat.split([w.numel() for w in weights])
        return error([part.view_as(w) for part, w in zip(parts, weights, strict=True)])

    groups = []
    for index, layer in enumerate(weights):
        is_last, is_linear = index == len(weights) - 1, optimizer in ("sgd", "nesterov")
        factor = gamma**2 if is_linear else K ** ((scaling - (1 if index == 0 or is_last else 2)) / 2)
        decay = COMMON["weight_decay"] / (gamma**2 if is_linear else 1)
        groups.append(
            {"params": [layer], "lr": factor * COMMON["eta_w" if is_last else "eta"], "weight_decay": decay}
        )
    stepper = make_optimizer(torch, optimizer, groups)
    schedule = torch.optim.lr_scheduler.LambdaLR(stepper, lambda t: 1 / (1 + t / 9))
    rows, peak = [], 0
    for t in range(TIMES[-1] + 1):
        stepper.zero_grad()
        et = error(weights)
        peak = max(peak, et.item())
        if t in TIMES:
            flat = torch.cat([w.detach().ravel() for w in weights])
            hessian = torch.autograd.functional.hessian(flat_error, flat, vectorize=True)
            guesses = np.take(CLASSES, outputs(weights, tables[1]).argmax(1).numpy())
            rows.append(
                {
                    "et_mean": et.item(),
                    "eg_mean": error(weights, tables[1]).item(),
                    "et_peak_mean": peak,
                    "sharpness_mean": gamma**2 * np.linalg.eigvalsh(hessian.numpy())[-1],
                    "accuracy_mean": np.nan if loss == "squared" else np.mean(guesses == tables[1][:, -1]),
                }
            )
        et.backward()
        stepper.step()
        schedule.step()
    return rows


def compare(etasweep, torch, loss, depth, **grid):
    generator = np.random.default_rng(depth)
    tables = [np.c_[generator.normal(size=(rows, N)), generator.choice(CLASSES, rows)] for rows in (ROWS, 11)]
    for name, table in zip(("train", "test"), tables, strict=True):
        np.save(etasweep.folder / name, table)
    shapes = [(K, N), *[(K, K)] * (depth - 1), (1 if loss == "squared" else len(CLASSES), K)]
    start = [generator.normal(size=shape) for shape in shapes]
    network = {"W0": start[0].tolist(), "w0": start[-1].ravel().tolist()}
    if depth > 1:
        network["W0_deep"] = np.vstack(start[1:-1]).tolist()
    params = {"data": "train.npy", "test_data": "test.npy", "depth": depth, "loss": loss, "t": TIMES}
    job = etasweep.job(
        model="mlp",
        measure="curve",
        runs=1,
        keep=["accuracy"],
        network=network,
        params=params | COMMON | grid,
    )
    etasweep("run", job, "-o", "result.h5")
    rows = etasweep.rows("result.h5")
    for values in itertools.product(*grid.values()):
        point = dict(zip(grid, values, strict=True))
        ours = [row for row in rows if all(row[name] == str(value) for name, value in point.items())]
        for row, expected in zip(ours, torch_run(torch, start, tables, loss, **point), strict=True):
            found = {name: float(row[name] or "nan") for name in expected}
            assert found == pytest.approx(expected, rel=1e-9, nan_ok=True), (point, row["t"])


@pytest.mark.parametrize("depth", [1, 3])
@pytest.mark.parametrize("loss", ["squared", "cross_entropy"])
def test_each_optimiser_and_scaling(etasweep, torch, loss, depth):
    compare(etasweep, torch, loss, depth, optimizer=OPTIMIZERS, scaling=[0, 0.5, 1], activation=["tanh"])


def test_each_kind_of_activation(etasweep, torch):
    activations = ["relu", "gelu", "silu", "log(1 + exp(x))"]
    compare(etasweep, torch, "squared", 2, optimizer=["sgd"], scaling=[1], activation=activations)
