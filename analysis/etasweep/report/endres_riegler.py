"""Endres and Riegler: on-line learning on different time scales."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..figures.canvas import INK, Canvas, Look
from ..figures.labels import axis_label
from .evidence import boundary_agreement, curve_factor, labelled, measured_power, time_to, together
from .exhibit import Claim, Exhibit, Finding, Plot, Section, claim
from .intervals import Interval, Verdict
from .panels import draw_panel
from .results import NoData, Results, Rows

SPECTRA, SECOND_LAYER = "endres_riegler_fig1_left", "endres_riegler_fig1_right"
BIAS, COMMITTEE, COMMITTEE_RATES = (
    "endres_riegler_fig2_left",
    "endres_riegler_fig2_right",
    "endres_riegler_fig2_rates",
)
CRITICAL, FAST_LIMIT, SELF_AVERAGING = "online_critical", "online_fast_limit", "online_self_averaging"
CRITICAL_BIAS, SAME_START = "online_critical_bias", "endres_riegler_fig1_start"
SLOW, FAST = "scaling=slow", "scaling=fast"


def spectra(results: Results) -> Canvas:
    study, canvas = results.study(SPECTRA), Canvas(2)
    left, right = canvas.axes
    size = results.each(SPECTRA, "N")[0]
    for index, (label, line) in enumerate([("fast", "--"), ("slow", "-")]):
        look = Look.number(index, line)
        for _, mode in study.table(["mode"], [f"scaling={label}", size]).groupby("mode"):
            (handle,) = left.plot(
                mode["eta"], mode["lambda_theory"], line, color=look.colour, zorder=3 - index
            )
        handle.set_label(f"scaling = {label}")
    left.axhline(0, color="#AAAAAA", linewidth=0.8, zorder=0)
    left.set(xlabel=axis_label(study, "eta"), ylabel=axis_label(study, "lambda"))
    left.legend()
    draw_panel(right, study, "eta", "rate", ["scaling"], [size])
    return canvas.finish()


@claim(
    "The largest eigenvalue determines the speed of the exponential convergence.",
    "at each η the rate measured at the largest N is within 3% of max(λ⊥, 2λ∥)",
    paper="after eq. 4",
)
def rates_agree(results: Results) -> Finding:
    rows = results.rows(SPECTRA, "runs>0", over="scaling eta N")
    largest = ~rows.frame.duplicated(["scaling", "eta"], keep="last").to_numpy()
    gap = abs(rows.mean("rate") / rows["rate_theory"] - 1)[largest].max()
    return gap.below(0.03), f"it is at most {gap:%} from theory, over {largest.sum()} values"


@claim(
    "The student converges to the teacher only below a critical rate.",
    "most runs are on theory's side wherever η is over 10% from that rate",
    paper="after eq. 4",
)
def converges_below(results: Results) -> Finding:
    return boundary_agreement(results.rows(SPECTRA, "runs>0"), 0.1)


_SOONER = "the mean error falls to 10⁻⁴ at least 10% sooner"


def _fast_is_sooner(results: Results, job: str, statistic: Callable[[Rows, str], Interval]) -> Finding:
    curves = (results.rows(job, scaling, over="alpha") for scaling in (SLOW, FAST))
    slow, fast = (time_to(rows["alpha"], statistic(rows, "eg"), 1e-4) for rows in curves)
    return fast.below(0.9 * slow), f"fast at α = {fast}, slow at α = {slow}"


# Below this, eg is mostly rounding.
_RESOLVED = ("alpha>0", "eg_theory>1e-12")
_FOLLOWS = "the mean error is within a factor of 2 of theory at every time, on both time scales"


def _curves_agree(results: Results, job: str) -> Finding:
    def one(scaling: str) -> Finding:
        rows = results.rows(job, scaling, *_RESOLVED, over="alpha")
        factor, worst = curve_factor(rows), np.argmax(np.abs(np.log(rows["eg_mean"] / rows["eg_theory"])))
        measured = f"a factor of up to {factor}, at α = {rows['alpha'][worst]:g}"
        return labelled(scaling.removeprefix("scaling="), (factor.below(2), measured))

    return together(one(SLOW), one(FAST))


@claim("A second layer on the fast time scale speeds up learning.", _SOONER, paper="Fig. 1, and summary")
def fast_second_layer(results: Results) -> Finding:
    return _fast_is_sooner(results, SECOND_LAYER, Rows.mean)


@claim(
    "The solution of the equations of motion is in good agreement with simulations, from an R(0) of "
    "order 1/√N.",
    f"{_FOLLOWS}, either from random starts or from theory's own. The paper allows both readings; we added "
    "the second, with new runs, after seeing those of the first",
    paper="Fig. 1",
)
def second_layer_agrees(results: Results) -> Finding:
    random, same = (_curves_agree(results, job) for job in (SECOND_LAYER, SAME_START))
    return random[0] | same[0], f"from theory's start, {same[1]}. From random starts, {random[1]}"


@claim("A bias on the fast time scale speeds up a perceptron.", _SOONER, paper="Fig. 2, and summary")
def fast_bias(results: Results) -> Finding:
    return _fast_is_sooner(results, BIAS, Rows.mean)


@claim("With a bias too, the equations of motion agree with these simulations.", _FOLLOWS)
def bias_agrees(results: Results) -> Finding:
    return _curves_agree(results, BIAS)


def committee(results: Results) -> Canvas:
    study, canvas = results.study(COMMITTEE), Canvas(2)
    draw_panel(canvas.axes[0], study, "alpha", "eg", ["scaling"])
    draw_panel(canvas.axes[1], study, "alpha", "converged", ["scaling"])
    return canvas.finish()


@claim(
    "For K = 2, fast biases make the generalisation error decay significantly faster.",
    f"{_SOONER}. The paper gives no start, so this is a verdict on ours",
    paper="Fig. 2",
)
def committee_mean(results: Results) -> Finding:
    verdict, measured = _fast_is_sooner(results, COMMITTEE, Rows.mean)
    last = results.each(COMMITTEE, "alpha")[-1]
    fast, slow = (1 - results.row(COMMITTEE, scaling, last).fraction("converged") for scaling in (FAST, SLOW))
    return verdict, f"{measured}; {fast:%} of the fast runs and {slow:%} of the slow ones end trapped"


@claim("They do so for a typical committee.", "the median falls to 10⁻⁴ at least 10% sooner")
def committee_median(results: Results) -> Finding:
    return _fast_is_sooner(results, COMMITTEE, Rows.median)


@claim("They do so close to the teacher.", "the measured asymptotic rate is over 10% greater in size")
def committee_rate(results: Results) -> Finding:
    fast, slow = (results.row(COMMITTEE_RATES, scaling).mean("rate") for scaling in (FAST, SLOW))
    return fast.below(slow - 0.1 * abs(slow)), f"fast {fast}, slow {slow}"


def _independence_claims(job: str, name: str, symbol: str, paper: str) -> list[Claim]:
    def check(results: Results, scaling: str) -> Finding:
        rows = results.rows(job, scaling, "runs>0", over=name)
        rate, critical = rows[name], rows.mean("eta_c")
        if len(rate) < 2:
            raise NoData(f"{job} has runs at only one value of {name}")
        first, last = (f"{critical[i]} at {symbol} = {rate[i]:g}" for i in (0, -1))
        return critical.max().below(1.01 * critical.min()), f"{first}, and {last}"

    statement, criterion = f"The critical rate is independent of {symbol}", "all measured rates are within 1%"
    return [
        Claim(f"{statement}, on the slow time scale.", criterion, lambda r: check(r, SLOW), paper),
        Claim(f"{statement} on the fast time scale too.", criterion, lambda r: check(r, FAST)),
    ]


def fast_limit(results: Results) -> Canvas:
    canvas = Canvas(1)
    axes = canvas.axes[0]
    draw_panel(axes, results.study(FAST_LIMIT), "eta_w", "lambda_par", ["eta"], [SLOW])
    for value in results.rows(FAST_LIMIT, FAST, "eta_w=1")["lambda_par_theory"]:
        canvas.legend["theory on the fast time scale"] = axes.axhline(
            value, color=INK, linestyle=":", linewidth=1
        )
    return canvas.finish()


@claim(
    "The eigenvalue λ₂ is optimal as η_w → ∞, and the fast time scale has exactly that eigenvalue.",
    "at each η it falls steadily with η_w, to within 0.01% of the fast one",
    paper="after eqs. 4 and 8",
)
def fast_is_the_limit(results: Results) -> Finding:
    fast = results.rows(FAST_LIMIT, FAST, "eta_w=1", over="eta")
    slow = [results.rows(FAST_LIMIT, SLOW, f"eta={eta}", over="eta_w") for eta in fast["eta"]]
    steady = all(np.all(np.diff(rows["lambda_par_theory"]) < 0) for rows in slow)
    gap = np.max(np.abs([rows["lambda_par_theory"][-1] for rows in slow] / fast["lambda_par_theory"] - 1))
    measured = f"they differ by {gap:.1e} of their size at η_w = {slow[0]['eta_w'][-1]:g}"
    return Verdict.of(steady and gap < 1e-4), measured


@claim(
    "The other fast eigenvalue tends to the slow λ₁ as η_w → 0.",
    "at η_w = 10⁻⁶ they are within 0.01%",
    paper="after eq. 8",
)
def other_eigenvalue(results: Results) -> Finding:
    fast = results.rows(FAST_LIMIT, FAST, "eta_w=1e-6", over="eta")
    slow = results.rows(FAST_LIMIT, SLOW, "eta_w=1", over="eta")
    fast.require_alike(slow, "eta")
    gap = np.max(np.abs(fast["lambda_perp_theory"] / slow["lambda_perp_theory"] - 1))
    return Verdict.of(gap < 1e-4), f"they differ by {gap:.1e} of their size"


def _variance(results: Results, scaling: str) -> list[Any]:
    """N, the variance of w over runs, its standard error for a law close to Gaussian, and the runs."""
    rows = results.rows(SELF_AVERAGING, scaling, over="N")
    _, sem, runs = rows.sample("w")
    variance = runs * sem**2
    return [rows["N"], variance, variance * np.sqrt(2 / (runs - 1)), runs]


def self_averaging(results: Results) -> Canvas:
    canvas = Canvas(1)
    axes = canvas.axes[0]
    for index, scaling in enumerate(["fast", "0.5", "slow"]):
        look = Look.number(index, ":")
        axes.errorbar(*_variance(results, f"scaling={scaling}")[:3], fmt=f"{look.marker}:", color=look.colour)
        canvas.legend[f"scaling = {scaling}"] = look.handle()
    theory = results.rows(SELF_AVERAGING, FAST)["w_var_theory"][-1]
    canvas.legend["theory for fast"] = axes.axhline(theory, color=Look.number(0).colour)
    label = axis_label(results.study(SELF_AVERAGING), "N")
    axes.set(xscale="log", yscale="log", xlabel=label, ylabel="variance of $w$ over runs")
    return canvas.finish()


def _variance_power(results: Results, scaling: str, expected: float) -> Finding:
    slope = measured_power(*_variance(results, scaling))
    return slope.near(expected, 0.1), f"the power of N is {slope}"


@claim(
    "On the slow time scale w is self-averaging.",
    "its variance falls as a power of N within 0.1 of −1",
    paper="before eq. 4",
)
def slow_averages(results: Results) -> Finding:
    return _variance_power(results, SLOW, -1)


@claim(
    "On the fast time scale w is no longer self-averaging.",
    "that power is within 0.1 of 0",
    paper="after eq. 7",
)
def fast_does_not(results: Results) -> Finding:
    return _variance_power(results, FAST, 0)


@claim("Theory gives the variance that remains.", "at the largest N it is within 5% of it")
def variance_agrees(results: Results) -> Finding:
    size, variance, error, runs = (values[-1] for values in _variance(results, FAST))
    measured = Interval.of_mean(np.log(variance), error / variance, runs).exp()
    theory = results.row(SELF_AVERAGING, FAST, f"N={size}")["w_var_theory"][0]
    return measured.near(theory, 0.05 * theory), f"{measured} at N = {size}, theory {theory:.4f}"


SECTION = Section(
    "Endres and Riegler: on-line learning",
    "D. Endres and P. Riegler, Adaptive Systems on Different Time Scales. "
    "A two-layer network learns from one new example at a time, α = n/N. Its second layer w and its biases "
    "take steps of order 1/N^s: s = 1 is the slow time scale, and s = 0 the fast one.",
    [
        Exhibit(
            "endres_riegler_fig1_left",
            "Fig. 1 (left), the eigenvalues at the teacher",
            "T = {T}, v = {v} and η_w = {eta_w}. Left: every eigenvalue; the fast time scale eliminates w, "
            "and so has one fewer. Right: the rate at which the error decays, from those eigenvalues and "
            "from the smallest runs. Runs have N = {N:runs>0}.",
            [SPECTRA],
            spectra,
            [rates_agree, converges_below],
        ),
        Exhibit(
            "endres_riegler_fig1_right",
            "Fig. 1 (right), a fast second layer",
            "η = {eta}, η_w = {eta_w}, N = {N} and R(0) = {R0}; fast w has the {closure:scaling=fast} "
            "closure. From a random start theory takes the typical overlap 1/√N, while each run has its "
            "own. The next section shows what that does.",
            [SECOND_LAYER, SAME_START],
            Plot(SECOND_LAYER),
            [fast_second_layer, second_layer_agrees],
        ),
        Exhibit(
            "endres_riegler_fig2_left",
            "Fig. 2 (left), a fast bias",
            "A perceptron whose teacher has the bias φ = {phi}, at η = {eta}, η_ϑ = {eta_bias} and N = {N}. "
            "The student's bias starts at {bias0}. The next section shows why the fast curves part.",
            [BIAS],
            Plot(BIAS),
            [fast_bias, bias_agrees],
        ),
        Exhibit(
            "endres_riegler_fig2_right",
            "Fig. 2 (right), fast biases in a committee",
            "K = {K}, η = {eta}, η_ϑ = {eta_bias}, φ = {phi}, N = {N} and R(0) = {R0}. Theory starts with "
            "its units alike, so it lacks the slowest mode, in which they differ. Right: the fraction of "
            "runs with an error below {threshold}; the rest are trapped.",
            [COMMITTEE, COMMITTEE_RATES],
            committee,
            [committee_mean, committee_median, committee_rate],
        ),
        Exhibit(
            "online_critical",
            "The critical rate and η_w",
            "Runs have N = {N}. The theory for s = ½ and for the slow time scale is one line. On the fast "
            "time scale the noise of w feeds into the first layer, until w itself becomes unstable.",
            [CRITICAL],
            Plot(CRITICAL),
            _independence_claims(CRITICAL, "eta_w", "η_w", "after eq. 4"),
        ),
        Exhibit(
            CRITICAL_BIAS,
            "The critical rate and η_ϑ",
            "The same for a trained bias, with φ = {phi} and N = {N}.",
            [CRITICAL_BIAS],
            Plot(CRITICAL_BIAS),
            _independence_claims(CRITICAL_BIAS, "eta_bias", "η_ϑ", "before Fig. 2"),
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
            "The variance of w over runs at α = {alpha}, with its standard error, for η = {eta}, "
            "η_w = {eta_w}, R(0) = {R0} and w(0) = {w0}.",
            [SELF_AVERAGING],
            self_averaging,
            [slow_averages, fast_does_not, variance_agrees],
        ),
    ],
)
