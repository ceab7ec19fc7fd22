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
from .evidence import agreement, edge_limit, noise_bound, power, together, with_error
from .exhibit import Exhibit, Finding, Plot, Section, claim
from .results import Results

FIG1, FIG2, FIG3, ETA_MAX = "bos_opper_fig1", "bos_opper_fig2", "bos_opper_fig3", "bos_opper_eta_max"
CRITICAL = "batch_critical"


def figure_1(results: Results) -> Canvas:
    study, canvas = results.study(FIG1), Canvas(1)
    axes, rows = canvas.axes[0], study.table()
    x = Axis.of(study, rows, "t")
    for index, name in enumerate(["eg", "et"]):
        draw_series(axes, rows, x, find_quantity(study, name), Look.number(index), band=True)
        canvas.legend[axis_label(study, name)] = Look.number(index).handle()
    x.dress(axes, "x")
    axes.set(ylabel="error", ylim=(0, None), xlim=(0, None))
    return canvas.finish()


@claim("The theory describes the simulations very well.", "both errors are within noise of theory, plus 2%")
def curves_agree(results: Results) -> Finding:
    return together(*(agreement(results, FIG1, name, 0.02) for name in ("eg", "et")))


@claim(
    "At α = 1.5 the network overfits.",
    "the mean generalisation error ends above its minimum by more than noise, while the training error falls",
)
def overfits(results: Results) -> Finding:
    t, eg, sem, et = results.get(FIG1, "t eg_mean eg_sem et_mean")
    best = np.argmin(eg)
    holds = eg[-1] - eg[best] > noise_bound(len(t)) * (sem[-1] + sem[best]) and et[-1] < et[best]
    least, last = with_error(eg[best], sem[best]), with_error(eg[-1], sem[-1])
    return holds, f"eg is {least} at t = {t[best]:g}, and {last} at t = {t[-1]:g}"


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
        draw_series(axes, study.table(where=[where]), x, medians, look)
        canvas.legend[label] = look.handle()
    x.dress(axes, "x")
    axes.set(yscale="log", ylabel=axis_label(study, "t"))
    return canvas.finish()


@claim(
    "The time of exhaustive training diverges for α near 1.",
    "for ε = 0.001 it peaks at 0.8 < α < 1.25, at over ten times its value at α = 0.5 and at α = 2, "
    "and the peak rises as ε falls",
)
def training_time_peaks(results: Results) -> Finding:
    alpha, time = results.get(FIG2, "alpha t_train_theory", "epsilon=0.001")
    looser = results.get(FIG2, "t_train_theory", "epsilon=0.01")[0].max()
    sides = results.get(FIG2, "t_train_theory", "epsilon=0.001", "alpha=0.5,2")[0]
    peak = np.argmax(time)
    holds = 0.8 < alpha[peak] < 1.25 and time[peak] > 10 * sides.max() and time[peak] > looser
    return holds, (
        f"a finite peak of {time[peak]:,.0f} steps at α = {alpha[peak]:.2f} ({looser:,.0f} for ε = 0.01), "
        f"against {sides[0]:,.0f} and {sides[-1]:,.0f}"
    )


@claim(
    "There, early stopping takes only slightly longer.",
    "for 0.5 ≤ α ≤ 2 its median time never exceeds 1.5 times that at α = 0.5",
)
def early_stopping_is_quick(results: Results) -> Finding:
    (time,) = results.get(FIG2, "t_early_median", "runs>0", "alpha>=0.5", "alpha<=2", "epsilon=0.01")
    return time.max() <= 1.5 * time[0], f"at most {time.max():.0f} steps, against {time[0]:.0f}"


@claim("Simulated stopping times follow the theory.", "away from α = 1 every median is within 10% of it")
def stopping_times_agree(results: Results) -> Finding:
    def one(name: str) -> Finding:
        theory, median = results.get(FIG2, f"{name}_theory {name}_median", "runs>0", "alpha!=1")
        gap = np.max(np.abs(median / theory - 1))
        return gap <= 0.1, f"{name} is at most {gap:.1%} from theory"

    return together(one("t_early"), one("t_train"))


def figure_3(results: Results) -> Canvas:
    study, canvas = results.study(FIG3), Canvas(1)
    axes, rows = canvas.axes[0], study.table(where=["eta=1", "alpha<=1000"])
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


def _excess(results: Results, t: float, eta: float = 1) -> list[Any]:
    """At large α: α, the error above the floor, and the optimum (G − H²) / (2(α − 1)) of eq. 18."""
    alpha, eg, floor = results.get(
        FIG3, "alpha eg_theory eg_floor_theory", f"t={t}", f"eta={eta}", "alpha>=1000"
    )
    return [alpha, eg - floor, floor / (alpha - 1)]


@claim(
    "Two steps reach the optimal rate of convergence, up to a term of order 1/α² (eq. 18).",
    "the remainder falls as a power of α between −2.1 and −1.9",
)
def two_steps_suffice(results: Results) -> Finding:
    alpha, excess, optimum = _excess(results, 2)
    exponent = power(alpha, np.abs(excess - optimum))
    ratio = f"{excess[-1] / optimum[-1]:.4f} times the optimum at α = {alpha[-1]:g}"
    return abs(exponent + 2) < 0.1, f"the power is {exponent:.3f}; the excess error is {ratio}"


@claim(
    "One step converges as 1/α too, with another prefactor, and only at η = 1/ξmax.",
    "the power is within 0.05 of −1 and the prefactor over 10% off; at 0.8/ξmax and 1.2/ξmax the "
    "power is above −0.5",
)
def one_step(results: Results) -> Finding:
    alpha, excess, optimum = _excess(results, 1)
    exponent, ratio = power(alpha, excess), excess[-1] / optimum[-1]
    others = [power(*_excess(results, 1, eta)[:2]) for eta in (0.8, 1.2)]
    holds = abs(exponent + 1) < 0.05 and abs(ratio - 1) > 0.1 and min(others) > -0.5
    return (
        holds,
        f"power {exponent:.3f}, {ratio:.1f} times the optimum; powers {others[0]:.2f} and {others[1]:.2f}",
    )


@claim("Three steps reach the optimum even faster.", "at each large α their remainder is below that of two")
def three_steps(results: Results) -> Finding:
    two, three = (np.abs(np.subtract(*_excess(results, t)[1:])) for t in (2, 3))
    return np.all(three < two), f"their remainder is at most {np.max(three / two):.2g} of that of two steps"


@claim(
    "Training converges below η_max and diverges above it.",
    "no run diverges at 0.9 η_max, and all do at 1.1 η_max",
)
def diverges_above(results: Results) -> Finding:
    below, above = (results.value(ETA_MAX, "diverged", f"eta={eta}") for eta in (1.8, 2.2))
    return below == 0 and above == 1, f"{below:.1%} and {above:.1%} of the runs diverge"


@claim(
    "η_max = 2/(1 + √α)² (eq. 17).",
    "at each α the measured rate, extrapolated in N^(−2/3) from N ≥ 100, is within noise of that, plus 0.2%",
)
def eta_max_formula(results: Results) -> Finding:
    alpha, *measured = results.get(CRITICAL, "alpha N eta_c_mean eta_c_sem", "runs>0", "N>=100")
    return edge_limit(alpha, measured, 2 / (1 + np.sqrt(alpha)) ** 2, 0.002)


SECTION = Section(
    "Bös and Opper: batch learning",
    "S. Bös and M. Opper, Dynamics of Training. "
    "A linear perceptron with N inputs learns P = αN examples of the teacher tanh(5h) by gradient descent.",
    [
        Exhibit(
            "bos_opper_fig1",
            "Fig. 1, the course of training",
            "Both errors at α = 1.5, η = 0.1 and N = 200. The bands of one standard error are "
            "narrower than the marks.",
            [FIG1],
            figure_1,
            [curves_agree, overfits],
        ),
        Exhibit(
            "bos_opper_fig2",
            "Fig. 2, the steps until training stops",
            "η = 0.01 and N = 200. The marks are medians, since a few runs take very long or never stop.",
            [FIG2],
            figure_2,
            [training_time_peaks, early_stopping_is_quick, stopping_times_agree],
        ),
        Exhibit(
            "bos_opper_fig3",
            "Fig. 3, two steps suffice",
            "The error after t steps at η = 1/ξmax, above the least that a linear student can have. "
            "Runs have "
            "N = 200. The claims are about the limit, so they use the theory for 1,000 ≤ α ≤ 100,000.",
            [FIG3],
            figure_3,
            [two_steps_suffice, one_step, three_steps],
        ),
        Exhibit(
            "bos_opper_eta_max",
            "The maximal learning rate",
            "Training at 0.5, 0.9 and 1.1 times η_max. The unit of η is 1/ξmax, so η_max = 2.",
            [ETA_MAX, CRITICAL],
            Plot(ETA_MAX, Options(quantity=["eg"])),
            [diverges_above, eta_max_formula],
        ),
    ],
)
