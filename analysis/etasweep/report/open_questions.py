"""The questions that the papers leave open. Each claim here is a possible answer."""

from typing import Any

import numpy as np

from ..figures.canvas import INK, Canvas, Look
from ..figures.labels import axis_label
from ..figures.plan import Options
from .evidence import agreement, noise_bound, power, together, with_error
from .exhibit import Claim, Exhibit, Finding, Plot, Section, claim
from .panels import draw_panel
from .results import NoData, Results

EARLY, DECAY = "batch_early_stopping", "batch_weight_decay"
EXPONENT, UNITS, CLOSURE = "online_scaling_exponent", "online_critical_units", "online_closure"


def _best_errors(results: Results) -> list[Any]:
    """α, and theory's error at early stopping and with the best weight decay on the grid."""
    alpha, early = results.get(EARLY, "alpha eg_early_theory")
    each, eg = results.get(DECAY, "alpha eg_theory")
    if not np.array_equal(np.unique(each), alpha):
        raise NoData(f"{EARLY} and {DECAY} have different values of alpha")
    return [alpha, early, np.array([eg[each == value].min() for value in alpha])]


def stopping_or_decay(results: Results) -> Canvas:
    study, canvas = results.study(DECAY), Canvas(2)
    left, right = canvas.axes
    chosen = "alpha=0.5,1.5,3"
    draw_panel(left, study, "weight_decay", "eg", ["alpha"], [chosen, "weight_decay>0"])
    for value in results.get(EARLY, "eg_early_theory", chosen)[0]:
        canvas.legend["theory for early stopping"] = left.axhline(
            value, color=INK, linestyle=":", linewidth=1
        )
    alpha, early, decay = _best_errors(results)
    right.plot(alpha, 100 * (early / decay - 1), color=INK)
    right.set(xlabel=axis_label(study, "alpha"), ylabel="error of early stopping\nabove the best decay (%)")
    right.set_ylim(bottom=min(0, right.get_ylim()[0]))
    return canvas.finish()


@claim(
    "The best weight decay beats early stopping, but narrowly.",
    "at each α the error of early stopping is above it, by less than 10%",
)
def decay_wins(results: Results) -> Finding:
    alpha, early, decay = _best_errors(results)
    loss = early / decay - 1
    where = f"most at α = {alpha[np.argmax(loss)]:g}"
    return (
        loss.min() > 0 and loss.max() < 0.1,
        f"early stopping is {loss.min():.1%} to {loss.max():.1%} worse, {where}",
    )


@claim("Runs bear out both theories.", "their errors are within noise of theory, plus 2%")
def both_agree(results: Results) -> Finding:
    return together(agreement(results, EARLY, "eg_early", 0.02), agreement(results, DECAY, "eg", 0.02))


def _intermediate_claim(eta: float, regime: str) -> Claim:
    def at_size(results: Results, size: int) -> Finding:
        where = ("runs>0", f"eta={eta}", f"N={size}")
        scaling, mean, sem, runs = results.get(EXPONENT, "scaling rate_mean rate_sem runs", *where)
        inside = (scaling > 0) & (scaling < 1)
        best, end = (np.argmin(np.where(among, mean, np.inf)) for among in (inside, ~inside))
        noise = noise_bound(len(mean), runs[best]) * np.hypot(sem[best], sem[end])
        rates = ", against ".join(f"{mean[i]:.3f} at s = {scaling[i]:g}" for i in (best, end))
        return mean[end] - mean[best] > noise, f"N = {size}: {rates}"

    return Claim(
        f"{regime}, an intermediate time scale converges faster than both the slow and the fast one.",
        f"at η = {eta}, for each N the best 0 < s < 1 beats the better end by more than noise",
        lambda results: together(*(at_size(results, size) for size in np.unique(results.get(EXPONENT, "N")))),
    )


def critical_against_units(results: Results) -> Canvas:
    canvas = Canvas(1)
    axes = canvas.axes[0]
    draw_panel(axes, results.study(UNITS), "K", "eta_c", [], log=True)
    (units,) = results.get(UNITS, "K")
    (line,) = axes.plot(units, _quoted_rate(units), ":", color=Look.number(1).colour)
    canvas.legend[r"$\sqrt{3}\,\pi/(K - 1 + 3/\sqrt{5})$"] = line
    return canvas.finish()


def _quoted_rate(units: Any) -> Any:
    return np.sqrt(3) * np.pi / (units - 1 + 3 / np.sqrt(5))


@claim("The critical rate falls as 1/K.", "for K ≥ 10 theory's power of K is within 0.05 of −1")
def falls_as_one_over_k(results: Results) -> Finding:
    units, critical = results.get(UNITS, "K eta_c_theory", "K>=10")
    exponent = power(units, critical)
    every, exact = results.get(UNITS, "K eta_c_theory")
    off = np.max(np.abs(_quoted_rate(every) / exact - 1))
    return abs(exponent + 1) < 0.05, (
        f"the power is {exponent:.3f}, and K·η_c = {units[-1] * critical[-1]:.2f} at K = {units[-1]}; "
        f"the often quoted formula is up to {off:.1%} off"
    )


@claim("Runs bear that out.", "the measured rates are within noise of theory, plus 1%")
def units_agree(results: Results) -> Finding:
    return agreement(results, UNITS, "eta_c", 0.01)


def closures(results: Results) -> Canvas:
    study, canvas = results.study(CLOSURE), Canvas(2)
    left, right = canvas.axes
    draw_panel(left, study, "alpha", "eg", ["closure"])
    alpha, mean, sem = results.get(CLOSURE, "alpha eg_mean eg_sem", "runs>0")
    right.fill_between(alpha, 1 - sem / mean, 1 + sem / mean, color="#CCCCCC", label="runs ± standard error")
    for index, closure in enumerate(["exact", "gaussian"]):
        (theory,) = results.get(CLOSURE, "eg_theory", f"closure={closure}")
        right.plot(alpha, theory / mean, color=Look.number(index).colour)
    right.set(xlabel=left.get_xlabel(), ylabel="theory / mean of runs")
    right.legend()
    return canvas.finish()


def _closure_agrees(results: Results, closure: str) -> Finding:
    (theory,) = results.get(CLOSURE, "eg_theory", f"closure={closure}", "alpha<=10")
    mean, sem = results.get(CLOSURE, "eg_mean eg_sem", "runs>0", "alpha<=10")
    holds = np.all(np.abs(mean - theory) <= 0.03 * theory + noise_bound(len(mean)) * sem)
    return holds, f"at α = 10 it gives {theory[-1]:.5f}, and the runs {with_error(mean[-1], sem[-1])}"


_CLOSE = "up to α = 10 the mean error is within noise of it, plus 3%"


@claim("The exact closure describes large networks.", _CLOSE)
def exact_closure(results: Results) -> Finding:
    return _closure_agrees(results, "exact")


@claim("The paper's closure, which takes w to be Gaussian, describes large networks.", _CLOSE)
def gaussian_closure(results: Results) -> Finding:
    return _closure_agrees(results, "gaussian")


SECTION = Section(
    "Questions that the papers leave open",
    "Each claim here is a possible answer, put to the same kind of test.",
    [
        Exhibit(
            "early_stopping_or_weight_decay",
            "Early stopping or weight decay?",
            "The teacher tanh(5h), with N = 200. Left: the error after training to the end. Right: "
            "what early "
            "stopping at η = 0.01 loses against the best decay, in theory.",
            [EARLY, DECAY],
            stopping_or_decay,
            [decay_wins, both_agree],
        ),
        Exhibit(
            EXPONENT,
            "Which time scale is fastest?",
            "The asymptotic rate against the exponent s; lower is faster. At infinite N it is the "
            "same for all "
            "0 < s < 1, and jumps at the ends. A small s speeds up the slowest mode, while s = 0 "
            "pays with noise "
            "that matters near the critical rate.",
            [EXPONENT],
            Plot(EXPONENT, Options(quantity=["rate"], lines=["N"])),
            [
                _intermediate_claim(2, "At a moderate learning rate"),
                _intermediate_claim(3.8, "Near the critical rate"),
            ],
        ),
        Exhibit(
            UNITS,
            "How does the critical rate fall with K?",
            "A soft committee machine, with runs at N = 500.",
            [UNITS],
            critical_against_units,
            [falls_as_one_over_k, units_agree],
        ),
        Exhibit(
            CLOSURE,
            "The Gaussian closure or the exact one?",
            "A fast second layer at η = 2 and η_w = 1, from R(0) = 0.1, with runs at N = 4,000.",
            [CLOSURE],
            closures,
            [exact_closure, gaussian_closure],
        ),
    ],
)
