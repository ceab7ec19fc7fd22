"""Endres and Riegler: on-line learning on different time scales."""

from typing import Any

import numpy as np

from ..figures.canvas import INK, Canvas, Look
from ..figures.labels import axis_label
from .evidence import agreement, fit_line, labelled, noise_bound, together, with_error
from .exhibit import Claim, Exhibit, Finding, Plot, Section, claim
from .panels import draw_panel
from .results import Results

SPECTRA, SECOND_LAYER = "endres_riegler_fig1_left", "endres_riegler_fig1_right"
BIAS, COMMITTEE, COMMITTEE_RATES = (
    "endres_riegler_fig2_left",
    "endres_riegler_fig2_right",
    "endres_riegler_fig2_rates",
)
CRITICAL, FAST_LIMIT, SELF_AVERAGING = "online_critical", "online_fast_limit", "online_self_averaging"
CRITICAL_BIAS = "online_critical_bias"
SLOW, FAST = "scaling=slow", "scaling=fast"


def spectra(results: Results) -> Canvas:
    study, canvas = results.study(SPECTRA), Canvas(2)
    left, right = canvas.axes
    for index, (label, line) in enumerate([("fast", "--"), ("slow", "-")]):
        look = Look.number(index, line)
        for _, mode in study.table(["mode"], [f"scaling={label}"]).groupby("mode"):
            (handle,) = left.plot(
                mode["eta"], mode["lambda_theory"], line, color=look.colour, zorder=3 - index
            )
        handle.set_label(f"scaling = {label}")
    left.axhline(0, color="#AAAAAA", linewidth=0.8, zorder=0)
    left.set(xlabel=axis_label(study, "eta"), ylabel=axis_label(study, "lambda"))
    left.legend()
    draw_panel(right, study, "eta", "rate", ["scaling"])
    return canvas.finish()


@claim(
    "The largest eigenvalue sets the speed of convergence, which ends at a critical rate.",
    "the measured rate is within noise of max(λ⊥, 2λ∥), plus 3%",
)
def rates_agree(results: Results) -> Finding:
    return agreement(results, SPECTRA, "rate", 0.03)


def _time_to(results: Results, job: str, column: str, level: float, scaling: str) -> float:
    """The α at which a curve first falls to `level`, between recorded times on a logarithmic scale."""
    alpha, eg = results.get(job, f"alpha {column}", scaling)
    after = int(np.argmax(eg <= level))
    if after == 0:
        return 0 if eg[0] <= level else np.inf
    return float(np.interp(np.log(level), np.log(eg[[after, after - 1]]), alpha[[after, after - 1]]))


def _fast_is_sooner(results: Results, job: str, column: str) -> Finding:
    slow, fast = (_time_to(results, job, column, 1e-4, scaling) for scaling in (SLOW, FAST))
    times = [f"at α = {time:.1f}" if np.isfinite(time) else "at no recorded time" for time in (fast, slow)]
    return fast < 0.9 * slow, f"fast {times[0]}, slow {times[1]}"


def _keeps_pace(results: Results, job: str) -> Finding:
    def one(scaling: str) -> Finding:
        theory, mean = (_time_to(results, job, name, 1e-4, scaling) for name in ("eg_theory", "eg_mean"))
        holds = np.isfinite(theory) and abs(mean - theory) <= 0.15 * theory
        return holds, f"{scaling.removeprefix('scaling=')}: α = {mean:.1f}, theory {theory:.1f}"

    return together(one(SLOW), one(FAST))


_SOONER = "the mean error falls to 10⁻⁴ at least 10% sooner"
_KEEPS_PACE = "the mean error falls to 10⁻⁴ within 15% of the time that theory takes"


@claim("A fast second layer speeds up learning.", _SOONER)
def fast_second_layer(results: Results) -> Finding:
    return _fast_is_sooner(results, SECOND_LAYER, "eg_mean")


@claim("The equations of motion agree well with simulations at N = 100.", _KEEPS_PACE)
def second_layer_agrees(results: Results) -> Finding:
    return _keeps_pace(results, SECOND_LAYER)


@claim("A fast bias speeds up the learning of a perceptron.", _SOONER)
def fast_bias(results: Results) -> Finding:
    return _fast_is_sooner(results, BIAS, "eg_mean")


@claim("With a bias too, the equations of motion agree with simulations.", _KEEPS_PACE)
def bias_agrees(results: Results) -> Finding:
    return _keeps_pace(results, BIAS)


def committee(results: Results) -> Canvas:
    study, canvas = results.study(COMMITTEE), Canvas(2)
    draw_panel(canvas.axes[0], study, "alpha", "eg", ["scaling"])
    draw_panel(canvas.axes[1], study, "alpha", "converged", ["scaling"])
    return canvas.finish()


@claim(
    "For K = 2, fast biases raise the asymptotic rate.",
    "the measured rates differ that way by more than noise",
)
def committee_rate(results: Results) -> Finding:
    mean, sem, theory, runs = results.get(COMMITTEE_RATES, "rate_mean rate_sem rate_theory runs")
    fast, slow = (f"{with_error(mean[i], sem[i])} (theory {theory[i]:.4f})" for i in (0, -1))
    return mean[-1] - mean[0] > noise_bound(1, runs[0]) * np.hypot(*sem), f"fast {fast}, slow {slow}"


@claim(
    "With fast biases, the error of a typical committee decays significantly faster.",
    "the median falls to 10⁻⁴ at least 10% sooner",
)
def committee_median(results: Results) -> Finding:
    holds, measured = _fast_is_sooner(results, COMMITTEE, "eg_median")
    (alpha, fast), (slow,) = (
        results.get(COMMITTEE, "alpha eg_median", FAST),
        results.get(COMMITTEE, "eg_median", SLOW),
    )
    ahead = np.flatnonzero((fast < slow) & (slow < 1e-4))
    lead = (
        f"leads from α = {alpha[ahead[0]]:g}, at an error of {slow[ahead[0]]:.0e}"
        if len(ahead)
        else "never leads"
    )
    return holds, f"{measured}; below that the fast median {lead}"


@claim("With fast biases, the mean error of committees decays significantly faster.", _SOONER)
def committee_mean(results: Results) -> Finding:
    holds, measured = _fast_is_sooner(results, COMMITTEE, "eg_mean")
    fast, slow = (1 - results.value(COMMITTEE, "converged", scaling) for scaling in (FAST, SLOW))
    return (
        holds,
        f"{measured}; {fast:.0%} of the fast runs and {slow:.0%} of the slow ones end trapped above 10⁻³",
    )


def _independence_claim(job: str, name: str, symbol: str, scaling: str) -> Claim:
    def check(results: Results) -> Finding:
        rate, mean, sem, runs = results.get(job, f"{name} eta_c_mean eta_c_sem runs", scaling, "runs>0")
        centre = np.average(mean, weights=sem**-2.0)
        holds = np.all(np.abs(mean - centre) <= 0.005 * centre + noise_bound(len(mean), runs) * sem)
        first, last = (f"{with_error(mean[i], sem[i])} at {symbol} = {rate[i]:g}" for i in (0, -1))
        return holds, f"{first}, and {last}"

    scope = (
        "on the slow time scale"
        if scaling == SLOW
        else "on the fast time scale too (which the paper does not claim)"
    )
    return Claim(
        f"The critical rate is independent of {symbol} {scope}.",
        "each measured rate is within noise of their common mean, plus 0.5%",
        check,
    )


def fast_limit(results: Results) -> Canvas:
    canvas = Canvas(1)
    axes = canvas.axes[0]
    draw_panel(axes, results.study(FAST_LIMIT), "eta_w", "lambda_par", ["eta"], [SLOW])
    for value in results.get(FAST_LIMIT, "lambda_par_theory", FAST, "eta_w=1")[0]:
        canvas.legend["theory on the fast time scale"] = axes.axhline(
            value, color=INK, linestyle=":", linewidth=1
        )
    return canvas.finish()


@claim(
    "The eigenvalue λ₂ is best as η_w → ∞, and the fast time scale has exactly that eigenvalue.",
    "at each η it falls steadily with η_w, to within 0.01% of the fast one",
)
def fast_is_the_limit(results: Results) -> Finding:
    steady, gaps = True, []
    for eta, fast in zip(*results.get(FAST_LIMIT, "eta lambda_par_theory", FAST, "eta_w=1"), strict=True):
        eta_w, slow = results.get(FAST_LIMIT, "eta_w lambda_par_theory", SLOW, f"eta={eta}")
        steady &= bool(np.all(np.diff(slow) < 0))
        gaps.append(abs(slow[-1] / fast - 1))
    return steady and np.max(
        gaps
    ) < 1e-4, f"they differ by {np.max(gaps):.1e} of their size at η_w = {eta_w[-1]:g}"


@claim("The other fast eigenvalue tends to the slow λ₁ as η_w → 0.", "at η_w = 10⁻⁶ they are within 0.01%")
def other_eigenvalue(results: Results) -> Finding:
    fast, slow = (
        results.get(FAST_LIMIT, "lambda_perp_theory", *where)[0]
        for where in ([FAST, "eta_w=1e-6"], [SLOW, "eta_w=1"])
    )
    gap = np.max(np.abs(fast / slow - 1))
    return gap < 1e-4, f"they differ by {gap:.1e} of their size"


def _variance(results: Results, scaling: str) -> list[Any]:
    """N, the variance of w over runs, and its standard error for a law close to Gaussian."""
    size, sem, runs = results.get(SELF_AVERAGING, "N w_sem runs", scaling)
    variance = runs * sem**2
    return [size, variance, variance * np.sqrt(2 / (runs - 1))]


def self_averaging(results: Results) -> Canvas:
    canvas = Canvas(1)
    axes = canvas.axes[0]
    for index, scaling in enumerate(["fast", "0.5", "slow"]):
        look = Look.number(index, ":")
        axes.errorbar(*_variance(results, f"scaling={scaling}"), fmt=f"{look.marker}:", color=look.colour)
        canvas.legend[f"scaling = {scaling}"] = look.handle()
    theory = results.value(SELF_AVERAGING, "w_var_theory", FAST)
    canvas.legend["theory for fast"] = axes.axhline(theory, color=Look.number(0).colour)
    label = axis_label(results.study(SELF_AVERAGING), "N")
    axes.set(xscale="log", yscale="log", xlabel=label, ylabel="variance of $w$ over runs")
    return canvas.finish()


def _variance_power(results: Results, scaling: str, expected: float) -> Finding:
    size, variance, error = _variance(results, scaling)
    (slope, _), (slope_error, _) = fit_line(np.log(size), np.log(variance), error / variance)
    return abs(slope - expected) < 0.1, f"the power of N is {with_error(slope, slope_error)}"


@claim("On the slow time scale w is self-averaging.", "its variance falls as a power of N within 0.1 of −1")
def slow_averages(results: Results) -> Finding:
    return _variance_power(results, SLOW, -1)


@claim(
    "On the fast time scale w is not self-averaging.",
    "the power is within 0.1 of 0, and at the largest N the variance is within noise of theory, plus 5%",
)
def fast_does_not(results: Results) -> Finding:
    size, variance, error = (values[-1] for values in _variance(results, FAST))
    theory = results.value(SELF_AVERAGING, "w_var_theory", FAST)
    close = abs(variance - theory) <= 0.05 * theory + noise_bound() * error
    largest = labelled(f"N = {size}", (close, f"{with_error(variance, error)}, theory {theory:.4f}"))
    return together(_variance_power(results, FAST, 0), largest)


SECTION = Section(
    "Endres and Riegler: on-line learning",
    "D. Endres and P. Riegler, Adaptive Systems on Different Time Scales. "
    "A two-layer network learns from one new example at a time, α = n/N. Its second layer w and its biases "
    "take steps of order 1/N^s: s = 1 is the slow time scale, and s = 0 the fast one.",
    [
        Exhibit(
            "endres_riegler_fig1_left",
            "Fig. 1 (left), the eigenvalues at the teacher",
            "T = v = η_w = 1. Left: every eigenvalue; the fast time scale eliminates w, and so has "
            "one fewer. "
            "Right: the rate at which the error decays, from those eigenvalues and from runs at N = 1,000.",
            [SPECTRA],
            spectra,
            [rates_agree],
        ),
        Exhibit(
            "endres_riegler_fig1_right",
            "Fig. 1 (right), a fast second layer",
            "The paper's parameters and closure. Theory starts from the typical overlap R = 1/√N; each run "
            "starts from its own, and the late starters make the mean.",
            [SECOND_LAYER],
            Plot(SECOND_LAYER),
            [fast_second_layer, second_layer_agrees],
        ),
        Exhibit(
            "endres_riegler_fig2_left",
            "Fig. 2 (left), a fast bias",
            "A perceptron whose teacher has the bias φ = 1. The student's bias starts at 0. The late "
            "error is that of the slowest mode, which fluctuations at N = 100 excite more than "
            "theory's start does.",
            [BIAS],
            Plot(BIAS),
            [fast_bias, bias_agrees],
        ),
        Exhibit(
            "endres_riegler_fig2_right",
            "Fig. 2 (right), fast biases in a committee",
            "K = 2, η = 0.8, η_ϑ = 0.5, φ = 1 and N = 100. The paper does not give its start, which "
            "is random "
            "here. Theory starts with both units alike, so it lacks the slowest mode, in which they differ. "
            "Right: the fraction of runs with an error below 10⁻³; the rest are trapped.",
            [COMMITTEE, COMMITTEE_RATES],
            committee,
            [committee_rate, committee_median, committee_mean],
        ),
        Exhibit(
            "online_critical",
            "The critical rate and η_w",
            "The theory for s = ½ and for the slow time scale is one line. On the fast time scale the noise "
            "of w feeds into the first layer, and at η_w = 10/3 w itself becomes unstable.",
            [CRITICAL],
            Plot(CRITICAL),
            [_independence_claim(CRITICAL, "eta_w", "η_w", scaling) for scaling in (SLOW, FAST)],
        ),
        Exhibit(
            CRITICAL_BIAS,
            "The critical rate and η_ϑ",
            "The same for a trained bias.",
            [CRITICAL_BIAS],
            Plot(CRITICAL_BIAS),
            [_independence_claim(CRITICAL_BIAS, "eta_bias", "η_ϑ", scaling) for scaling in (SLOW, FAST)],
        ),
        Exhibit(
            "online_fast_limit",
            "The fast eigenvalue as a limit",
            "The top eigenvalue within the teacher's span, the paper's λ₂, on the slow time scale.",
            [FAST_LIMIT],
            fast_limit,
            [fast_is_the_limit, other_eigenvalue],
        ),
        Exhibit(
            "online_self_averaging",
            "w is not self-averaging",
            "The variance of w over runs at α = 2, with its standard error, for η = 2, η_w = 1 and "
            "R(0) = w(0) = 0.5.",
            [SELF_AVERAGING],
            self_averaging,
            [slow_averages, fast_does_not],
        ),
    ],
)
