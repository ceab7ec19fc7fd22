"""The questions that the papers leave open. Each claim here is a possible answer."""

from typing import Any

import numpy as np

from ..figures.canvas import INK, Canvas, Look
from ..figures.labels import axis_label
from ..figures.plan import Options
from .evidence import labelled, power, theory_agrees, together
from .exhibit import Claim, Exhibit, Finding, Plot, Section, claim
from .intervals import Verdict
from .panels import draw_panel
from .results import NoData, Results, Rows

EARLY, DECAY = "batch_early_stopping", "batch_weight_decay"
EXPONENT, UNITS, CLOSURE = "online_scaling_exponent", "online_critical_units", "online_closure"


def _best_errors(results: Results) -> list[Any]:
    """α, and theory's error at early stopping and with the best weight decay on the grid."""
    stopped, decayed = results.rows(EARLY, over="alpha"), results.rows(DECAY, over="alpha weight_decay")
    alpha, early, each, eg = (
        stopped["alpha"],
        stopped["eg_early_theory"],
        decayed["alpha"],
        decayed["eg_theory"],
    )
    if not np.array_equal(np.unique(each), alpha):
        raise NoData(f"{EARLY} and {DECAY} have different values of alpha")
    return [alpha, early, np.array([eg[each == value].min() for value in alpha])]


def stopping_or_decay(results: Results) -> Canvas:
    study, canvas = results.study(DECAY), Canvas(2)
    left, right = canvas.axes
    chosen = "alpha=0.5,1.5,3"
    draw_panel(left, study, "weight_decay", "eg", ["alpha"], [chosen, "weight_decay>0"])
    for value in results.rows(EARLY, chosen)["eg_early_theory"]:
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
        Verdict.of(loss.min() > 0 and loss.max() < 0.1),
        f"early stopping is {loss.min():.1%} to {loss.max():.1%} worse, {where}",
    )


@claim("Runs bear out both theories.", "their mean errors are within 2% of theory")
def both_agree(results: Results) -> Finding:
    return together(
        theory_agrees(results, EARLY, "eg_early", 0.02), theory_agrees(results, DECAY, "eg", 0.02)
    )


def _intermediate_claim(eta: float, regime: str) -> Claim:
    where = ("runs>0", f"eta={eta}")

    def at_size(results: Results, size: str) -> Finding:
        inside, ends = (
            results.rows(EXPONENT, size, scalings, *where, over="scaling").mean("rate").min()
            for scalings in ("0<scaling<1", "scaling=0,1")
        )
        finding = inside.below(ends - 0.1 * abs(ends)), f"{inside}, against {ends}"
        return labelled(size.replace("=", " = "), finding)

    return Claim(
        f"{regime}, an intermediate time scale converges faster than both the slow and the fast one.",
        f"at η = {eta}, for each N the best 0 < s < 1 beats the rate of the better end by over 10%",
        lambda results: together(*(at_size(results, size) for size in results.each(EXPONENT, "N", *where))),
        hindsight=[EXPONENT],
    )


def critical_against_units(results: Results) -> Canvas:
    canvas = Canvas(1)
    axes = canvas.axes[0]
    draw_panel(axes, results.study(UNITS), "K", "eta_c", [], log=True)
    units = results.rows(UNITS)["K"]
    (line,) = axes.plot(units, _quoted_rate(units), ":", color=Look.number(1).colour)
    canvas.legend[r"$\sqrt{3}\,\pi/(K - 1 + 3/\sqrt{5})$"] = line
    return canvas.finish()


def _quoted_rate(units: Any) -> Any:
    return np.sqrt(3) * np.pi / (units - 1 + 3 / np.sqrt(5))


@claim("The critical rate falls as 1/K.", "for K ≥ 10 theory's power of K is within 0.05 of −1")
def falls_as_one_over_k(results: Results) -> Finding:
    many, every = results.rows(UNITS, "K>=10", over="K"), results.rows(UNITS)
    units, critical = many["K"], many["eta_c_theory"]
    exponent = power(units, critical)
    off = np.max(np.abs(_quoted_rate(every["K"]) / every["eta_c_theory"] - 1))
    return Verdict.of(abs(exponent + 1) < 0.05), (
        f"the power is {exponent:.3f}, and K·η_c = {units[-1] * critical[-1]:.2f} at K = {units[-1]}; "
        f"the often quoted formula is up to {off:.1%} off"
    )


@claim("Runs bear that out.", "the measured rates are within 1% of theory")
def units_agree(results: Results) -> Finding:
    return theory_agrees(results, UNITS, "eta_c", 0.01)


def _closure_and_runs(results: Results, closure: str, *where: str) -> tuple[Any, Rows]:
    """The closure is a matter of theory, so the same runs serve both."""
    theory, runs = (
        results.rows(CLOSURE, f"closure={each}", *where, over="alpha") for each in (closure, "exact")
    )
    theory.require_alike(runs, "alpha")
    return theory["eg_theory"], runs


def closures(results: Results) -> Canvas:
    study, canvas = results.study(CLOSURE), Canvas(2)
    left, right = canvas.axes
    draw_panel(left, study, "alpha", "eg", ["closure"])
    for index, closure in enumerate(["exact", "gaussian"]):
        theory, runs = _closure_and_runs(results, closure)
        right.plot(runs["alpha"], theory / runs["eg_mean"], color=Look.number(index).colour)
    error = runs["eg_sem"] / runs["eg_mean"]
    right.fill_between(runs["alpha"], 1 - error, 1 + error, color="#CCCCCC", label="runs ± standard error")
    right.set(xlabel=left.get_xlabel(), ylabel="theory / mean of runs")
    right.legend()
    return canvas.finish()


def _closure_agrees(results: Results, closure: str) -> Finding:
    theory, runs = _closure_and_runs(results, closure, "alpha<=10")
    mean = runs.mean("eg")
    gap = abs(mean / theory - 1).max()
    last = f"at α = {runs['alpha'][-1]:g} it gives {theory[-1]:.3g}, and the runs {mean[-1]}"
    return gap.below(0.03), f"they are at most {gap:%} apart; {last}"


_CLOSE = "up to α = 10 the mean error is within 3% of it"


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
            "A {teacher} teacher of gain {gain}, with N = {N}. Left: the error after training to the end. "
            "Right: what early stopping at η = {eta} loses against the best decay, in theory.",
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
            "A soft committee machine, with runs at N = {N}.",
            [UNITS],
            critical_against_units,
            [falls_as_one_over_k, units_agree],
        ),
        Exhibit(
            CLOSURE,
            "The Gaussian closure or the exact one?",
            "A fast second layer at η = {eta} and η_w = {eta_w}, from R(0) = {R0}, with runs at N = {N}.",
            [CLOSURE],
            closures,
            [exact_closure, gaussian_closure],
        ),
    ],
)
