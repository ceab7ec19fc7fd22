"""A step of the mlp model against PyTorch and hand-written NumPy, from the same weights on the same rows."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from harness import Bench, BenchmarkError, Result, Row, execute, speedup
from numpy.typing import NDArray

Array = NDArray[np.float64]
ETA = 0.1


@dataclass(frozen=True)
class Problem:
    X: Array
    y: Array
    W: Array
    w: Array
    batch_size: int

    @staticmethod
    def drawn(N: int, K: int, P: int, batch_size: int) -> "Problem":
        normal = np.random.default_rng(0).standard_normal
        X = normal((P, N))
        return Problem(X, X @ normal(N) / math.sqrt(N), normal((K, N)), normal(K), batch_size)

    def batches(self, steps: int) -> Iterator[Any]:
        """Mini-batches are slices, which spares the baselines the sampling and copying that we do."""
        for step in range(steps):
            first = step * self.batch_size % len(self.y)
            yield slice(first, first + self.batch_size)


def numpy_run(problem: Problem, steps: int) -> float:
    """The last batch's loss. Constant factors are folded into the weights, and arrays are reused."""
    (K, N), X, y = problem.W.shape, problem.X, problem.y
    V, v = np.ascontiguousarray(problem.W.T) / math.sqrt(N), problem.w / math.sqrt(K)
    A, G = np.empty((problem.batch_size, K)), np.empty_like(V)
    for rows in problem.batches(steps):
        x = X[rows]
        np.tanh(np.matmul(x, V, out=A), out=A)
        residual = A @ v - y[rows]
        pull = residual * (ETA / problem.batch_size)
        change = pull @ A
        A *= A
        np.subtract(1, A, out=A)
        A *= np.outer(pull, v / N)
        V -= np.matmul(x.T, A, out=G)
        v -= change / K
    return float(residual @ residual) / (2 * problem.batch_size)


def torch_run(problem: Problem, steps: int) -> float:
    try:
        import torch  # Only these rows need it.
    except ImportError:
        raise BenchmarkError(
            "it needs PyTorch: Debian's python3-torch, or conda-forge's pytorch-cpu"
        ) from None

    torch.set_num_threads(1)
    K, N = problem.W.shape
    X, y = torch.from_numpy(problem.X), torch.from_numpy(problem.y)
    W, w = (torch.tensor(layer, requires_grad=True) for layer in (problem.W, problem.w))
    optimizer = torch.optim.SGD([W, w], lr=ETA)
    for rows in problem.batches(steps):
        optimizer.zero_grad(set_to_none=True)
        outputs = torch.tanh(torch.nn.functional.linear(X[rows], W) / math.sqrt(N)) @ w / math.sqrt(K)
        loss = torch.nn.functional.mse_loss(outputs, y[rows]) / 2
        torch.autograd.backward(loss)
        optimizer.step()
    return float(loss)


def mlp_job(bench: Bench, problem: Problem, steps: int) -> dict[str, Any]:
    path = bench.folder / f"mlp{len(problem.y)}.npy"
    if not path.exists():
        np.save(path, np.c_[problem.X, problem.y])
    params = {
        "data": str(path),
        "K": len(problem.w),
        "batch_size": problem.batch_size,
        "eta": ETA,
        "t": steps,
    }
    return {"model": "mlp", "measure": "curve", "runs": 1, "params": params | {"track_sharpness": "never"}}


def step_seconds(bench: Bench, problem: Problem, steps: int) -> list[float]:
    """Ours, PyTorch's and NumPy's. Only ours includes drawing the weights, and a last reading of the loss."""

    def baseline(run: Callable[[Problem, int], float]) -> Callable[[Bench], float]:
        run(problem, 1)
        return lambda brief: brief.time_call(lambda: run(problem, steps))

    job = mlp_job(bench, problem, steps - 1)  # It finds a gradient at each of t = 0 … steps − 1.
    timers = [lambda brief: brief.time_runs(job).seconds, baseline(torch_run), baseline(numpy_run)]
    return [seconds / steps for seconds in bench.by_turns(*timers)]


def measure_small(bench: Bench) -> Iterator[Result]:
    problem = Problem.drawn(N=16, K=16, P=256, batch_size=256)
    given = {"network": {"W0": problem.W.tolist(), "w0": problem.w.tolist()}}
    loss = bench.time_runs(mlp_job(bench, problem, 99) | given).values["et"][0]
    if not np.allclose([numpy_run(problem, 100), torch_run(problem, 100)], loss, rtol=1e-10, atol=0):
        raise BenchmarkError("the loss after 99 steps differs from that of a baseline")
    ours, torch, numpy = step_seconds(bench, problem, 500)
    work = "mlp, N = K = 16, P = 256: a full-batch step, against"
    yield speedup(f"{work} PyTorch", ours=ours, baseline=torch, target=15)
    yield speedup(f"{work} NumPy", ours=ours, baseline=numpy, target=4)


def measure_large(bench: Bench) -> Iterator[Result]:
    N, K, B = 784, 512, 128
    ours, torch, numpy = step_seconds(bench, Problem.drawn(N, K, P=4 * B, batch_size=B), 100)
    work = f"mlp, N = {N}, K = {K}, B = {B}: a step"
    yield speedup(f"{work}, against PyTorch", ours=ours, baseline=torch, target=1)
    yield speedup(f"{work}, against NumPy", ours=ours, baseline=numpy, target=1)
    flops, peak = 4 * N * K * B / ours, float(execute([bench.program("core_peak")]))
    yield Result(
        f"{work}, as a share of the core's peak",
        100 * flops / peak,
        "%",
        ours=f"{flops / 1e9:.0f} Gflop/s",
        baseline=f"{peak / 1e9:.0f} Gflop/s",
    )


ROWS = [Row("mlp-small", "direct", measure_small), Row("mlp-large", "direct", measure_large)]
