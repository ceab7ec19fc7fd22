"""The sgd model against NumPy. Each row also checks that both sides computed the same thing."""

import csv
import io
import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from harness import Bench, BenchmarkError, Result, Row, execute, expect_same_law, format_seconds, speedup
from numpy.typing import NDArray
from scipy.sparse import linalg as sparse

Array = NDArray[np.float64]

N, BATCH, ETA, STEPS = 1000, 128, 0.5, 200
LAW: dict[str, Any] = {"spectrum_exponent": 1.2, "teacher_exponent": 1.5, "noise": 0.1}


def sgd_job(measure: str, engine: str = "auto", **params: Any) -> dict[str, Any]:
    return {"model": "sgd", "measure": measure, "engine": engine, "params": params}


def power_law(n: int) -> tuple[Array, Array]:
    """The variances, and the teacher's share of the field along each input."""
    ranks = np.arange(1.0, n + 1)
    shares = ranks ** -LAW["teacher_exponent"]
    return ranks ** -LAW["spectrum_exponent"], shares / shares.sum()


def numpy_run(generator: np.random.Generator) -> float:
    """eg after all steps. It works with whitened inputs, which spares it a pass over the batch."""
    variances, shares = power_law(N)
    departure, inputs = -np.sqrt(shares), np.empty((BATCH, N))
    for _ in range(STEPS):
        generator.standard_normal(out=inputs)
        residuals = inputs @ departure - LAW["noise"] * generator.standard_normal(BATCH)
        departure -= ETA / BATCH * variances * (residuals @ inputs)
    return float(departure @ departure / 2)


def step_seconds(bench: Bench, engine: str, batch_size: int = BATCH) -> float:
    steps = 10 * STEPS if engine == "reduced" else STEPS
    job = sgd_job("curve", engine, N=N, batch_size=batch_size, eta=ETA, t=steps, **LAW)
    return bench.time_runs(job).seconds / steps


def step_speedup(bench: Bench, engine: str, target: float) -> Result:
    generator = np.random.default_rng(0)
    errors: list[float] = []
    ours, baseline = bench.by_turns(
        lambda brief: step_seconds(brief, engine),
        lambda brief: brief.time_call(lambda: errors.append(numpy_run(generator))) / STEPS,
    )
    job = sgd_job("curve", engine, N=N, batch_size=BATCH, eta=ETA, t=STEPS, **LAW)
    expect_same_law(bench.time_runs(job), "eg", errors)
    work = f"sgd, {engine}, N = {N}, B = {BATCH}: a step, against NumPy"
    return speedup(work, ours=ours, baseline=baseline, target=target)


def measure_reduced(bench: Bench) -> Iterator[Result]:
    yield step_speedup(bench, "reduced", 500)
    small, large = bench.by_turns(
        lambda brief: step_seconds(brief, "reduced", 4), lambda brief: step_seconds(brief, "reduced", 10**6)
    )
    yield Result("sgd, reduced: a step at B = 10⁶ over one at B = 4", large / small, at_most=1.1)


def measure_direct(bench: Bench) -> Iterator[Result]:
    yield step_speedup(bench, "direct", 5)


def cost_ratio(work: str, ours: float, baseline: float, most: float | None) -> Result:
    return Result(
        work, ours / baseline, at_most=most, ours=format_seconds(ours), baseline=format_seconds(baseline)
    )


def measure_theory(bench: Bench) -> Iterator[Result]:
    n, steps = 10**6, 1000
    times = sorted({steps, *(round(t) for t in np.geomspace(2, 1e9, 49))})
    params: dict[str, Any] = {"N": n, "batch_size": BATCH, "eta": ETA, "t": times, **LAW}
    variances, shares = power_law(n)
    keep, gain = (1 - ETA * variances) ** 2 + (ETA * variances) ** 2 / BATCH, (ETA * variances) ** 2 / BATCH
    energies, spare = shares.copy(), np.empty(n)

    def recursion() -> None:
        energies[:] = shares
        for _ in range(steps):
            np.multiply(gain, energies.sum() + LAW["noise"] ** 2, out=spare)
            np.add(np.multiply(energies, keep, out=energies), spare, out=energies)

    baseline = bench.time_call(recursion)
    plain = bench.time_theory(sgd_job("curve", **params))
    if not math.isclose(plain.values["eg"][times.index(steps)], energies.sum() / 2, rel_tol=1e-9):
        raise BenchmarkError("the theory differs from the plain recursion")
    work = "sgd theory, N = 10⁶, 50 times up to 10⁹: its cost over that of 1,000 steps in NumPy"
    yield cost_ratio(work, plain.seconds, baseline, 1)
    with_momentum = bench.time_theory(sgd_job("curve", momentum=0.9, **params))
    yield cost_ratio("the same with momentum 0.9, over the same steps", with_momentum.seconds, baseline, None)


def measure_table(bench: Bench) -> Iterator[Result]:
    """On inputs with a mean, a power-law spectrum and rows of uneven length, as images have."""
    rows, inputs = 10_000, 784
    generator = np.random.default_rng(0)
    mixing = (
        generator.standard_normal((inputs, inputs))
        * np.arange(1.0, inputs + 1)[:, None] ** -0.6
        / inputs**0.5
    )
    X = (generator.standard_normal((rows, inputs)) @ mixing + 0.1) * generator.gamma(8, 1 / 8, (rows, 1))
    np.save(bench.folder / "table.npy", np.column_stack([X, X[:, 0]]))
    baseline = bench.time_call(lambda: X.T @ X)
    program, job, usage = bench.program("etasweep"), bench.folder / "job.yaml", bench.folder / "usage"
    for batch_size, momentum in ((1, 0.0), (128, 0.9)):
        job.write_text(
            json.dumps(sgd_job("critical", data="table.npy", batch_size=batch_size, momentum=momentum))
        )
        archive = bench.folder / f"{batch_size}.h5"
        execute(
            [
                "/usr/bin/time",
                "-o",
                usage,
                "-f",
                "%U %S %M",
                program,
                "run",
                job,
                "-o",
                archive,
                "--threads",
                "1",
            ]
        )
        user, system, kilobytes = map(float, usage.read_text().split())
        (row,) = csv.DictReader(io.StringIO(execute([program, "query", archive, "--format", "csv"])))
        check_edge(X, batch_size, momentum, float(row["eta_var_theory"]))
        work = f"sgd, η_var and η_opt of a {rows:,} × {inputs} file, B = {batch_size}, μ = {momentum:g}"
        yield cost_ratio(f"{work}: the whole command over XᵀX", user + system, baseline, 200)
        yield Result("its peak memory over the data's", 1024 * kilobytes / X.nbytes, at_most=3)


def check_edge(X: Array, batch_size: int, mu: float, eta: float) -> None:
    """The top eigenvalue of the second moments' map must be 1 there."""
    rows = len(X)
    spectrum, vectors = np.linalg.eigh(X.T @ X / rows)
    Z, c, share = X @ vectors, 1 + mu - eta * spectrum, (rows - batch_size) / (batch_size * (rows - 1))
    below = (1 - mu**2) ** 2 - (1 + mu**2) * np.outer(c, c) + mu * np.add.outer(c**2, c**2)
    W = 1 / (below / (share * eta**2 * (1 - mu**2)) + np.outer(spectrum, spectrum))
    operator = sparse.LinearOperator(
        (rows, rows), lambda q: np.sum(Z @ (W * (Z.T * q @ Z / rows)) * Z, axis=1), dtype=float
    )
    (top,) = sparse.eigsh(operator, k=1, ncv=6, v0=np.ones(rows), tol=1e-4, return_eigenvectors=False)
    if not math.isclose(top, 1, rel_tol=1e-6):
        raise BenchmarkError(f"at eta_var the second moments come back multiplied by {top}")


ROWS = [
    Row("sgd-reduced", "reduced", measure_reduced),
    Row("sgd-direct", "direct", measure_direct),
    Row("sgd-theory", "theory", measure_theory),
    Row("sgd-table", "theory", measure_table),
]
