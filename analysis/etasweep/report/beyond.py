"""Networks and optimisers that the papers do not have."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..figures.plan import Options
from .evidence import agreement, edge_limit, fit_line, noise_bound, power, with_error
from .exhibit import Claim, Exhibit, Finding, Plot, Section, claim
from .results import Results

ACTIVATIONS, COMMITTEE, PLATEAU = "online_activations", "online_fast_committee", "online_plateau"
DECAY, MOMENTUM = "online_eta_decay", "batch_momentum"
SPECTRUM, SPECTRUM_EDGE = "batch_spectrum", "batch_spectrum_critical"


def _theory_claim(job: str, quantity: str, allowance: float) -> Claim:
    return Claim(
        "Theory describes the runs.",
        f"every mean of {quantity} is within noise of it, plus {allowance:.0%}",
        lambda results: agreement(results, job, quantity, allowance),
    )


def _committee_size(results: Results, choose: Callable[[Any], Any]) -> str:
    return f"N={choose(results.get(COMMITTEE, 'N')[0])}"


@claim(
    "The result for one unit extends to two: in the end, a fast second layer learns sooner.",
    "its last mean error is under half the slow one",
)
def fast_committee_wins(results: Results) -> Finding:
    fast, slow = (results.value(COMMITTEE, "eg_mean", f"scaling={name}") for name in ("fast", "slow"))
    return fast < slow / 2, f"fast {fast:.2g}, slow {slow:.2g}"


@claim(
    "Theory describes the runs on the slow and the fast time scale.",
    "at the larger N every mean error is within noise of it, plus 5%",
)
def committee_agrees(results: Results) -> Finding:
    return agreement(results, COMMITTEE, "eg", 0.05, ["scaling=slow,fast", _committee_size(results, np.max)])


@claim(
    "For s = ½ the runs approach theory, though only as 1/√N.",
    "four times the inputs leave 0.35 to 0.7 of the root mean square of ln(mean / theory)",
)
def committee_approaches(results: Results) -> Finding:
    def distance(size: str) -> float:
        mean, theory = results.get(COMMITTEE, "eg_mean eg_theory", "scaling=0.5", size)
        return float(np.sqrt(np.mean(np.log(mean / theory) ** 2)))

    small, large = (distance(_committee_size(results, choose)) for choose in (np.min, np.max))
    return 0.35 * small < large < 0.7 * small, f"it falls from {small:.3f} to {large:.3f}"


@claim(
    "For K = M = 3 and η = 0.5 the plateau lies at an error of 0.0321 (Saad and Solla).",
    "theory rounds to that, and the runs at the largest N are within noise of it, plus 3%",
)
def plateau_height(results: Results) -> Finding:
    theory, mean, sem, runs = (
        results.value(PLATEAU, name) for name in ("eg_theory", "eg_mean", "eg_sem", "runs")
    )
    holds = abs(theory - 0.0321) < 5e-5 and abs(mean - theory) <= 0.03 * theory + noise_bound(1, runs) * sem
    return holds, f"theory {theory:.5f}, runs {with_error(mean, sem)}"


@claim(
    "The time to escape grows as ln N / (2λ), with λ the escape rate.",
    "for N ≥ 300 its slope against ln N is within noise of that, plus 10%",
)
def escape_grows(results: Results) -> Finding:
    size, mean, sem, rate = results.get(
        PLATEAU, "N escape_time_mean escape_time_sem escape_rate_theory", "N>=300"
    )
    (slope, _), (error, _) = fit_line(np.log(size), mean, sem)
    expected = 1 / (2 * rate[-1])
    holds = abs(slope - expected) <= 0.1 * expected + noise_bound() * error
    return holds, f"the slope is {with_error(slope, error)}, theory {expected:.1f}"


@claim(
    "The measured escape rate approaches theory's.",
    "from N = 1,000 to the largest N its distance from theory shrinks by more than noise",
)
def escape_rate_approaches(results: Results) -> Finding:
    names = "N escape_rate_mean escape_rate_sem escape_rate_theory runs"
    size, mean, sem, theory, runs = results.get(PLATEAU, names, "N>=1000")
    gap = np.abs(mean - theory)
    holds = gap[0] - gap[-1] > noise_bound(1, runs[0]) * np.hypot(sem[0], sem[-1])
    return holds, " and ".join(f"{gap[i] / theory[i]:.0%} off at N = {size[i]:,}" for i in (0, -1))


@claim(
    "A rate that decays slowly enough brings the error down as 1/α, where a constant rate stalls.",
    "for α ≥ 500 the power of α is within 0.15 of −1 with eta_decay = 0.05, and of 0 without decay",
)
def decay_converges(results: Results) -> Finding:
    decaying, constant = (
        power(*results.get(DECAY, "alpha eg_mean", f"eta_decay={decay}", "alpha>=500")) for decay in (0.05, 0)
    )
    return abs(decaying + 1) < 0.15 and abs(
        constant
    ) < 0.15, f"the powers are {decaying:.2f} and {constant:.2f}"


@claim(
    "Momentum raises the critical rate by the factor 1 + momentum.",
    "most runs are on that side of it wherever η is over 2% from it",
)
def momentum_widens(results: Results) -> Finding:
    eta, momentum, unstable = results.get(MOMENTUM, "eta momentum unstable_mean", "runs>0")
    ratio = eta / (2 * (1 + momentum))
    clear = np.abs(ratio - 1) > 0.02
    wrong = clear & ((unstable > 0.5) != (ratio > 1))
    return not wrong.any(), f"{wrong.sum()} of {clear.sum()} such points are on the wrong side"


@claim(
    "The critical rate follows from the edge of the generalised Marchenko–Pastur law.",
    "at each exponent the measured rate, extrapolated in N^(−2/3), is within noise of it, plus 2%",
)
def spectrum_edge(results: Results) -> Finding:
    names = "spectrum_exponent eta_c_theory N eta_c_mean eta_c_sem"
    exponent, theory, *measured = results.get(SPECTRUM_EDGE, names, "runs>0")
    return edge_limit(exponent, measured, theory, 0.02)


SECTION = Section(
    "Beyond the papers",
    "Other activation functions, committees, schedules, optimisers and inputs, each with theory and runs.",
    [
        Exhibit(
            ACTIVATIONS,
            "Activation functions",
            "One hidden unit. Only a student with its teacher's activation function reaches zero error.",
            [ACTIVATIONS],
            Plot(ACTIVATIONS),
            [_theory_claim(ACTIVATIONS, "eg", 0.05)],
        ),
        Exhibit(
            COMMITTEE,
            "A fast second layer for two units",
            "Theory eliminates the fast weights by their exact stationary moments.",
            [COMMITTEE],
            Plot(COMMITTEE, Options(lines=["scaling"])),
            [fast_committee_wins, committee_agrees, committee_approaches],
        ),
        Exhibit(
            PLATEAU,
            "The symmetric plateau",
            "From a random start three units first learn the same thing, and specialise once their "
            "differences of order 1/√N have grown. A run leaves before it has quite reached the "
            "fixed point, so "
            "it escapes at less than the eigenvalue there.",
            [PLATEAU],
            Plot(PLATEAU),
            [plateau_height, escape_grows, escape_rate_approaches],
        ),
        Exhibit(
            DECAY,
            "A decaying learning rate",
            "A noisy teacher, and the rate η/(1 + eta_decay·α). Too quick a decay gives a slower power law.",
            [DECAY],
            Plot(DECAY),
            [decay_converges, _theory_claim(DECAY, "eg", 0.05)],
        ),
        Exhibit(
            MOMENTUM,
            "Momentum",
            "The growth rate per step of batch descent with a heavy ball. It is flat where every "
            "mode oscillates.",
            [MOMENTUM],
            Plot(MOMENTUM, Options(quantity=["rate"], lines=["momentum"])),
            [momentum_widens],
        ),
        Exhibit(
            SPECTRUM,
            "Inputs with a power-law spectrum",
            "The steeper the spectrum, the longer the weak directions take to learn.",
            [SPECTRUM],
            Plot(SPECTRUM),
            [_theory_claim(SPECTRUM, "eg", 0.03)],
        ),
        Exhibit(
            SPECTRUM_EDGE,
            "The critical rate for such inputs",
            "A steeper spectrum has a larger top eigenvalue, and so a smaller critical rate.",
            [SPECTRUM_EDGE],
            Plot(SPECTRUM_EDGE, Options(log=["eta_c"])),
            [spectrum_edge],
        ),
    ],
)
