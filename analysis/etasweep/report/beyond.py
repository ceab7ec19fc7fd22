"""Networks and optimisers that the papers do not have."""

import numpy as np

from ..figures.plan import Options
from .evidence import agreement, edge_limits, fit_line, measured_power, sides_agree, theory_agrees
from .exhibit import Claim, Exhibit, Finding, Plot, Section, claim
from .intervals import Interval, Verdict
from .results import NoData, Results

ACTIVATIONS, COMMITTEE, PLATEAU = "online_activations", "online_fast_committee", "online_plateau"
DECAY, MOMENTUM = "online_eta_decay", "batch_momentum"
SPECTRUM, SPECTRUM_EDGE = "batch_spectrum", "batch_spectrum_critical"


def _theory_claim(job: str, quantity: str, tolerance: float) -> Claim:
    return Claim(
        "Theory describes the runs.",
        f"every mean of {quantity} is within {tolerance:.0%} of it",
        lambda results: theory_agrees(results, job, quantity, tolerance),
    )


@claim(
    "The result for one unit extends to two: in the end, a fast second layer learns sooner.",
    "at the larger N its last mean error is under half the slow one",
    hindsight=[COMMITTEE],
)
def fast_committee_wins(results: Results) -> Finding:
    end = [results.each(COMMITTEE, name)[-1] for name in ("N", "alpha")]
    fast, slow = (results.row(COMMITTEE, f"scaling={name}", *end).mean("eg") for name in ("fast", "slow"))
    return fast.below(slow / 2), f"fast {fast}, slow {slow}"


@claim(
    "Theory describes the runs on the slow and the fast time scale.",
    "at the larger N every mean error is within 5% of it",
    hindsight=[COMMITTEE],
)
def committee_agrees(results: Results) -> Finding:
    return agreement(
        results.rows(COMMITTEE, "scaling=slow,fast", results.each(COMMITTEE, "N")[-1]), "eg", 0.05
    )


@claim(
    "For s = ½ the runs approach theory, though only as 1/√N.",
    "four times the inputs leave 0.35 to 0.7 of the root mean square of ln(mean / theory)",
    hindsight=[COMMITTEE],
)
def committee_approaches(results: Results) -> Finding:
    def distance(size: int) -> tuple[float, float, float]:
        """The error is a bound, which is reached if all times fluctuate together."""
        rows = results.rows(COMMITTEE, "scaling=0.5", f"N={size}", over="alpha")
        mean, sem, runs = rows.sample("eg")
        gap, error = (np.sqrt(np.mean(each**2)) for each in (np.log(mean / rows["eg_theory"]), sem / mean))
        return gap, error / gap, runs.min()

    least = results.rows(COMMITTEE)["N"].min()
    (small, large), errors, runs = np.transpose([distance(least), distance(4 * least)])
    left = Interval.of_mean(np.log(large / small), np.hypot(*errors), runs.min()).exp()
    return left.within(0.35, 0.7), f"it falls from {small:.3f} to {large:.3f}, which leaves {left}"


@claim(
    "For K = M = 3 and η = 0.5 the plateau lies at an error of 0.0321, as Saad and Solla found.",
    "theory rounds to that, and the runs at the largest N are within 3% of it",
)
def plateau_height(results: Results) -> Finding:
    row = results.row(PLATEAU, "K=3", "M=3", "eta=0.5", results.each(PLATEAU, "N")[-1])
    theory, mean = row["eg_theory"][0], row.mean("eg")
    verdict = Verdict.of(abs(theory - 0.0321) < 5e-5) & mean.near(theory, 0.03 * theory)
    return verdict, f"theory {theory:.5f}, runs {mean}"


@claim(
    "The time to escape grows as ln N / (2λ), with λ the escape rate.",
    "for N ≥ 300 its slope against ln N is within 10% of that",
)
def escape_grows(results: Results) -> Finding:
    rows = results.rows(PLATEAU, "N>=300", over="N")
    slope, _ = fit_line(np.log(rows["N"]), *rows.sample("escape_time"))
    expected = 1 / (2 * rows["escape_rate_theory"][-1])
    return slope.near(expected, 0.1 * expected), f"the slope is {slope}, theory {expected:.1f}"


@claim(
    "The measured escape rate approaches theory's.",
    "from N = 1,000 to the largest N its distance from theory shrinks by over 10%",
    hindsight=[PLATEAU],
)
def escape_rate_approaches(results: Results) -> Finding:
    rows = results.rows(PLATEAU, "N>=1000", over="N")
    if len(rows.frame) < 2:
        raise NoData(f"{rows.job} has only one size from N = 1,000 on")
    gap = abs(rows.mean("escape_rate") / rows["escape_rate_theory"] - 1)
    return gap[-1].below(0.9 * gap[0]), " and ".join(
        f"{gap[i]:%} off at N = {rows['N'][i]:,}" for i in (0, -1)
    )


@claim(
    "A rate that decays slowly enough brings the error down as 1/α, where a constant rate stalls.",
    "for α ≥ 500 the power of α is within 0.15 of −1 with eta_decay = 0.05, and of 0 without decay",
)
def decay_converges(results: Results) -> Finding:
    curves = (results.rows(DECAY, f"eta_decay={decay}", "alpha>=500", over="alpha") for decay in (0.05, 0))
    decaying, constant = (measured_power(rows["alpha"], *rows.sample("eg")) for rows in curves)
    return decaying.near(-1, 0.15) & constant.near(0, 0.15), f"the powers are {decaying} and {constant}"


@claim(
    "Momentum raises the critical rate by the factor 1 + momentum.",
    "most runs are on that side of it wherever η is over 2% from it",
)
def momentum_widens(results: Results) -> Finding:
    rows = results.rows(MOMENTUM, "runs>0", "scaling=relative", "weight_decay=0")
    ratio = rows["eta"] / (2 * (1 + rows["momentum"]))
    return sides_agree(rows.fraction("unstable_mean"), ratio > 1, np.abs(ratio - 1) > 0.02)


@claim(
    "The critical rate follows from the edge of the generalised Marchenko–Pastur law.",
    "at each exponent the measured rate, extrapolated in N^(−2/3), is within 2% of it",
)
def spectrum_edge(results: Results) -> Finding:
    exponents = results.each(SPECTRUM_EDGE, "spectrum_exponent", "runs>0")
    series = [results.rows(SPECTRUM_EDGE, at, "runs>0", over="N") for at in exponents]
    return edge_limits(series, [rows["eta_c_theory"][0] for rows in series], 0.02)


SECTION = Section(
    "Beyond the papers",
    "Other activation functions, committees, schedules, optimisers and inputs, each with theory and runs.",
    [
        Exhibit(
            ACTIVATIONS,
            "Activation functions",
            "K = {K} and N = {N}. Only a student with its teacher's activation function reaches zero error.",
            [ACTIVATIONS],
            Plot(ACTIVATIONS),
            [_theory_claim(ACTIVATIONS, "eg", 0.05)],
        ),
        Exhibit(
            COMMITTEE,
            "A fast second layer for two units",
            "K = {K}, η = {eta} and η_w = {eta_w}. Theory eliminates the fast weights by their stationary "
            "moments.",
            [COMMITTEE],
            Plot(COMMITTEE, Options(lines=["scaling"])),
            [fast_committee_wins, committee_agrees, committee_approaches],
        ),
        Exhibit(
            PLATEAU,
            "The symmetric plateau",
            "K = {K} and η = {eta}. From a random start the units first learn the same thing, and specialise "
            "once their differences of order 1/√N have grown. A run leaves before it has quite reached the "
            "fixed point, so it escapes at less than the eigenvalue there.",
            [PLATEAU],
            Plot(PLATEAU),
            [plateau_height, escape_grows, escape_rate_approaches],
        ),
        Exhibit(
            DECAY,
            "A decaying learning rate",
            "Label noise of {noise}, and the rate η/(1 + eta_decay·α). Too quick a decay gives a "
            "slower power law.",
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
