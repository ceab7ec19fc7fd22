"""Bös and Opper: batch gradient descent in the linear perceptron."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..figures.canvas import INK, Canvas, Look
from ..figures.labels import axis_label
from ..figures.lines import draw_series
from ..figures.plan import Options
from ..figures.quantities import find_quantity
from ..figures.scales import Axis
from .evidence import agreement, edge_limits, power, together
from .exhibit import Exhibit, Finding, Plot, Section, claim
from .intervals import Interval, Verdict
from .results import Results, Rows

FIG1, FIG2, FIG3, ETA_MAX = "bos_opper_fig1", "bos_opper_fig2", "bos_opper_fig3", "bos_opper_eta_max"
CRITICAL = "batch_critical"

# The paper speaks of plain descent on white inputs, and in places of rates in units of 1/ξmax.
PLAIN = ("momentum=0", "weight_decay=0", "spectrum_exponent=0")
RELATIVE = ("scaling=relative", *PLAIN)


def figure_1(results: Results) -> Canvas:
    study, canvas = results.study(FIG1), Canvas(1)
    axes, rows = canvas.axes[0], results.rows(FIG1, over="t").frame
    x = Axis.of(study, rows, "t")
    for index, name in enumerate(["eg", "et"]):
        draw_series(axes, rows, x, find_quantity(study, name), Look.number(index), band=True)
        canvas.legend[axis_label(study, name)] = Look.number(index).handle()
    x.dress(axes, "x")
    axes.set(ylabel="error", ylim=(0, None), xlim=(0, None))
    return canvas.finish()


@claim(
    "The theory describes the results of the simulations very well.",
    "both mean errors are within 2% of theory at every time",
    paper="Fig. 1",
)
def curves_agree(results: Results) -> Finding:
    return together(*(agreement(results.rows(FIG1, "runs>0"), name, 0.02) for name in ("eg", "et")))


@claim(
    "At α = 1.5, near the storage capacity, the network overfits.",
    "the mean generalisation error ends over 10% above its minimum, while the training error falls",
    paper="Fig. 1",
)
def overfits(results: Results) -> Finding:
    rows = results.rows(FIG1, "alpha=1.5", *PLAIN, over="t")
    t, eg, et = rows["t"], rows.mean("eg"), rows.mean("et")
    best = np.argmin(eg.value)
    return eg[-1].above(1.1 * eg.min()) & et[-1].below(et[0]), (
        f"eg is {eg[best]} at t = {t[best]:g}, and {eg[-1]} at t = {t[-1]:g}"
    )


def figure_2(results: Results) -> Canvas:
    study, canvas = results.study(FIG2), Canvas(1)
    axes = canvas.axes[0]
    x = Axis.of(study, study.table(), "alpha")
    series = {
        r"training error within $\epsilon$ = 0.001": ("t_train", "epsilon=0.001", Look.number(1, ":")),
        r"within $\epsilon$ = 0.01": ("t_train", "epsilon=0.01", Look.number(2, "--")),
        "early stopping": ("t_early", "epsilon=0.01", Look.number(0)),
    }
    for label, (name, where, look) in series.items():
        medians = replace(find_quantity(study, name), mean=None, sem=None)
        draw_series(axes, results.rows(FIG2, where, over="alpha").frame, x, medians, look)
        canvas.legend[label] = look.handle()
    x.dress(axes, "x")
    axes.set(yscale="log", ylabel="training steps $t$")
    return canvas.finish()


@claim(
    "In exhaustive training, the training time diverges for α near 1.",
    "for ε = 0.001 it peaks at 0.8 < α < 1.25, at over ten times its value at α = 0.5 and at α = 2, "
    "and the peak rises as ε falls",
    paper="Fig. 2",
)
def training_time_peaks(results: Results) -> Finding:
    rows = results.rows(FIG2, "epsilon=0.001", *PLAIN, over="alpha")
    alpha, time = rows["alpha"], rows["t_train_theory"]
    looser = results.rows(FIG2, "epsilon=0.01", *PLAIN)["t_train_theory"].max()
    sides = results.rows(FIG2, "epsilon=0.001", "alpha=0.5,2", *PLAIN)["t_train_theory"]
    peak = np.argmax(time)
    return Verdict.of(0.8 < alpha[peak] < 1.25 and time[peak] > 10 * sides.max() and time[peak] > looser), (
        f"a finite peak of {time[peak]:,.0f} steps at α = {alpha[peak]:.2f} ({looser:,.0f} for ε = 0.01), "
        f"against {sides[0]:,.0f} and {sides[-1]:,.0f}"
    )


@claim(
    "In the same region, the time of early stopping rises only slightly.",
    "for 0.5 ≤ α ≤ 2 its median never exceeds 1.5 times that at the least such α",
    paper="Fig. 2",
    hindsight=[FIG2],
)
def early_stopping_is_quick(results: Results) -> Finding:
    rows = results.rows(FIG2, "runs>0", "alpha=0.5..2", "epsilon=0.01", *PLAIN, over="alpha")
    time = rows.median("t_early")
    return time.below(1.5 * time[0]), f"at most {time.max()} steps, against {time[0]}"


@claim(
    "Simulated stopping times follow the theory.",
    "away from α = 1 every median is within 10% of it",
    hindsight=[FIG2],
)
def stopping_times_agree(results: Results) -> Finding:
    rows = results.rows(FIG2, "runs>0", "alpha!=1")

    def one(name: str) -> Finding:
        gap = abs(rows.median(name) / rows[f"{name}_theory"] - 1).max()
        return gap.below(0.1), f"{name} is at most {gap:%} from theory"

    return together(one("t_early"), one("t_train"))


def figure_3(results: Results) -> Canvas:
    study, canvas = results.study(FIG3), Canvas(1)
    axes, rows = canvas.axes[0], results.rows(FIG3, "eta=1", "alpha<=1000", *RELATIVE, over="alpha t").frame
    for name in ("eg_theory", "eg_mean"):
        rows[name] -= rows["eg_floor_theory"]
    x = Axis.of(study, rows, "alpha")
    for index, (t, series) in enumerate(rows.groupby("t")):
        if np.isfinite(t):
            look = Look.number(index)
            draw_series(axes, series, x, find_quantity(study, "eg"), look)
            canvas.legend[f"$t$ = {t:g}"] = look.handle()
        else:
            (canvas.legend["$t$ = ∞"],) = axes.plot(series["alpha"], series["eg_theory"], "--", color=INK)
    x.dress(axes, "x")
    axes.set(yscale="log", ylabel=r"error above the floor, $\epsilon_g - (G - H^2)/2$")
    return canvas.finish()


def _large_alpha(results: Results, t: int, eta: float = 1) -> Rows:
    return results.rows(FIG3, f"t={t}", f"eta={eta}", "alpha>=1000", *RELATIVE, over="alpha")


def _excess(rows: Rows) -> list[Any]:
    """α, the error above the floor, and the optimum (G − H²) / (2(α − 1)) of eq. 18."""
    alpha, floor = rows["alpha"], rows["eg_floor_theory"]
    return [alpha, rows["eg_theory"] - floor, floor / (alpha - 1)]


@claim(
    "Two steps at η = 1/ξmax reach the optimal rate of convergence, up to a term of order 1/α².",
    "the remainder falls as a power of α between −2.1 and −1.9",
    paper="eq. 18",
)
def two_steps_suffice(results: Results) -> Finding:
    alpha, excess, optimum = _excess(_large_alpha(results, 2))
    exponent = power(alpha, np.abs(excess - optimum))
    ratio = f"{excess[-1] / optimum[-1]:.4f} times the optimum at α = {alpha[-1]:g}"
    return Verdict.of(abs(exponent + 2) < 0.1), f"the power is {exponent:.3f}; the excess error is {ratio}"


@claim(
    "One step reaches the least error only at η = 1/ξmax, and then as 1/α, with another prefactor.",
    "the power is within 0.05 of −1 and the prefactor over 10% off; at 0.8/ξmax and 1.2/ξmax the "
    "power is above −0.5",
    paper="before eq. 18",
)
def one_step(results: Results) -> Finding:
    alpha, excess, optimum = _excess(_large_alpha(results, 1))
    exponent, ratio = power(alpha, excess), excess[-1] / optimum[-1]
    others = [power(*_excess(_large_alpha(results, 1, eta))[:2]) for eta in (0.8, 1.2)]
    return Verdict.of(abs(exponent + 1) < 0.05 and abs(ratio - 1) > 0.1 and min(others) > -0.5), (
        f"power {exponent:.3f}, {ratio:.1f} times the optimum; powers {others[0]:.2f} and {others[1]:.2f}"
    )


@claim(
    "Three steps reach the optimum even faster.",
    "at each large α their remainder is below that of two",
    paper="Fig. 3",
)
def three_steps(results: Results) -> Finding:
    two, three = (_large_alpha(results, t) for t in (2, 3))
    two.require_alike(three, "alpha")
    worst = np.max(np.abs(np.subtract(*_excess(three)[1:]) / np.subtract(*_excess(two)[1:])))
    return Verdict.of(worst < 1), f"their remainder is at most {worst:.2g} of that of two steps"


@claim(
    "There is a maximal learning rate, twice the inverse of the largest eigenvalue.",
    "in the end under 1% of the runs have diverged at 0.9 η_max, and over 99% at 1.1 η_max",
    paper="eq. 17",
)
def diverges_above(results: Results) -> Finding:
    curves = (results.rows(ETA_MAX, f"eta={eta}", *RELATIVE, over="t") for eta in (1.8, 2.2))
    below, above = (Interval.of_fraction(rows["diverged"][-1], rows["runs"][-1]) for rows in curves)
    return below.below(0.01) & above.above(0.99), f"{below:%} and {above:%} of the runs diverge"


@claim(
    "η_max = 2/(1 + √α)².",
    "at each α the measured rate, extrapolated in N^(−2/3) from N ≥ 100, is within 0.2% of that",
    paper="eq. 17",
)
def eta_max_formula(results: Results) -> Finding:
    where = ("runs>0", "N>=100", "scaling=absolute", *PLAIN)
    series = [results.rows(CRITICAL, at, *where, over="N") for at in results.each(CRITICAL, "alpha", *where)]
    return edge_limits(series, [2 / (1 + np.sqrt(rows["alpha"][0])) ** 2 for rows in series], 0.002)


SECTION = Section(
    "Bös and Opper: batch learning",
    "S. Bös and M. Opper, Dynamics of Training. "
    "A linear perceptron with N inputs learns P = αN examples of a nonlinear teacher by gradient descent.",
    [
        Exhibit(
            "bos_opper_fig1",
            "Fig. 1, the course of training",
            "Both errors at α = {alpha}, η = {eta} and N = {N}, for a {teacher} teacher of gain {gain}, with "
            "bands of one standard error.",
            [FIG1],
            figure_1,
            [curves_agree, overfits],
        ),
        Exhibit(
            "bos_opper_fig2",
            "Fig. 2, the steps until training stops",
            "η = {eta} and N = {N}. The marks are medians, since a few runs take very long or never stop.",
            [FIG2],
            figure_2,
            [training_time_peaks, early_stopping_is_quick, stopping_times_agree],
        ),
        Exhibit(
            "bos_opper_fig3",
            "Fig. 3, two steps suffice",
            "The error after t steps of size 1/ξmax, above the least that a linear student can have. Runs "
            "have N = {N:runs>0}. The claims are about the limit, so they use the theory at α = "
            "{alpha:alpha>=1000}.",
            [FIG3],
            figure_3,
            [two_steps_suffice, one_step, three_steps],
        ),
        Exhibit(
            "bos_opper_eta_max",
            "The maximal learning rate",
            "Training at α = {alpha} and N = {N}, with η = {eta} in {scaling} units. The relative unit is "
            "1/ξmax, half of η_max.",
            [ETA_MAX, CRITICAL],
            Plot(ETA_MAX, Options(quantity=["eg"])),
            [diverges_above, eta_max_formula],
        ),
    ],
)
