import numpy as np
import pytest


@pytest.fixture
def sgd(etasweep):
    """Runs a job of the sgd model, and returns its columns: numbers as arrays, and the rest as lists."""

    def compute(measure, keys=None, **params):
        job = etasweep.job(model="sgd", measure=measure, params=params, **(keys or {}))
        etasweep("run", job, "-o", "sgd.h5", "--overwrite", "--threads", "1")
        rows = etasweep.rows("sgd.h5")
        columns = {name: [row[name] for row in rows] for name in rows[0]}
        results = ("_theory", "_mean", "_sem", "diverged", "converged")
        return {
            name: np.array(cells, float) if name.endswith(results) else cells
            for name, cells in columns.items()
        }

    return compute


@pytest.fixture
def table(etasweep):
    """Writes skewed, correlated examples to a .npy file, and returns its name, the inputs and the labels."""

    def write(name, rows, inputs, seed=0):
        mixing = np.random.default_rng(inputs).standard_normal((inputs, inputs)) / np.sqrt(inputs)
        generator = np.random.default_rng(seed)
        X = generator.exponential(size=(rows, inputs)) * generator.choice([-1, 1, 1], (rows, inputs)) @ mixing
        y = X.sum(axis=1) / np.sqrt(inputs) + 0.3 * generator.standard_normal(rows)
        np.save(etasweep.folder / f"{name}.npy", np.column_stack([X, y]))
        return f"{name}.npy", X, y

    return write
