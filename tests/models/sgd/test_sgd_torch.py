"""Every step of every optimiser at the full batch, against PyTorch's own."""

import math

import pytest

pytestmark = pytest.mark.torch

STEPS, ETA = 80, 0.05


def sign_descent(torch):
    class SignDescent(torch.optim.SGD):
        """PyTorch has none, so this takes the sign of the step of its SGD."""

        def step(self):
            (weights,), rate = self.param_groups[0]["params"], self.param_groups[0]["lr"]
            before = weights.detach().clone()
            super().step()
            weights.data = before + rate * torch.sign(weights.data - before)

    return SignDescent


@pytest.mark.parametrize("optimizer", ["sgd", "nesterov", "sign", "adam", "adamw"])
@pytest.mark.parametrize(("momentum", "decay"), [(0, 0), (0.9, 0.1)])
def test_each_step_is_pytorchs(sgd, table, optimizer, momentum, decay):
    import torch

    (data, *train), (test, *held_out) = table("train", 40, 11), table("test", 15, 11, seed=1)
    found = sgd(
        "curve", {"runs": 1}, data=data, test_data=test, batch_size=40, optimizer=optimizer, eta=ETA,
        momentum=momentum, beta2=0.95, weight_decay=decay,
        schedule="min(1, (t + 1)/5) * (1 + cos(pi*t/90))/2", t=list(range(STEPS + 1)),
    )  # fmt: skip

    weights = torch.zeros(11, dtype=torch.float64, requires_grad=True)
    if optimizer in ("adam", "adamw"):
        kind = torch.optim.Adam if optimizer == "adam" else torch.optim.AdamW
        theirs = kind([weights], lr=ETA, betas=(momentum, 0.95), weight_decay=decay)
    else:
        kind = sign_descent(torch) if optimizer == "sign" else torch.optim.SGD
        ahead = optimizer == "nesterov" and momentum > 0
        theirs = kind([weights], lr=ETA, momentum=momentum, weight_decay=decay, nesterov=ahead)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        theirs, lambda t: min(1, (t + 1) / 5) * (1 + math.cos(math.pi * t / 90)) / 2
    )

    def loss(X, y):
        return torch.nn.functional.mse_loss(torch.from_numpy(X) @ weights, torch.from_numpy(y)) / 2

    for t in range(STEPS + 1):
        for name, examples in (("et", train), ("eg", held_out)):
            expected = pytest.approx(loss(*examples).item(), rel=1e-10)
            assert found[f"{name}_mean"][t] == expected, t
            assert optimizer not in ("sgd", "nesterov") or found[f"{name}_theory"][t] == expected, t
        theirs.zero_grad()
        loss(*train).backward()
        theirs.step()
        schedule.step()
