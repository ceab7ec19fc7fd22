"""A PyTorch network learns the parity of a few inputs from fresh examples: a plateau, and then a drop."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

CURVES = {"loss": "hinge loss on new inputs", "accuracy": "share of new inputs that are classified rightly"}


def simulate(
    rng: np.random.Generator,
    t: NDArray[np.int64],
    eta: float,
    N: int = 12,
    bits: int = 2,
    K: int = 32,
    batch_size: int = 32,
) -> dict[str, Any]:
    torch.manual_seed(int(rng.integers(2**63)))  # All randomness must come from rng.
    network = torch.nn.Sequential(torch.nn.Linear(N, K), torch.nn.ReLU(), torch.nn.Linear(K, 1))
    optimizer = torch.optim.SGD(network.parameters(), lr=eta)

    def draw(count: int) -> Any:
        return 2.0 * torch.randint(2, (count, N)) - 1

    def margins(inputs: Any) -> Any:
        return network(inputs)[:, 0] * inputs[:, :bits].prod(dim=1)

    test = draw(512)
    loss, accuracy = [], []
    for steps in np.diff(t, prepend=0):
        for _ in range(steps):
            optimizer.zero_grad()
            (1 - margins(draw(batch_size))).relu().mean().backward()
            optimizer.step()
        tested = margins(test).detach()
        loss.append(torch.relu(1 - tested).mean().item())
        accuracy.append((tested > 0).double().mean().item())
    return {"loss": loss, "accuracy": accuracy}
