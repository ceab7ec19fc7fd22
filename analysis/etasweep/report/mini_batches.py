"""Mini-batch SGD: its three phases, the critical batch size, scaling laws, many passes, and real data."""

import numpy as np

from ..figures.canvas import INK, Axes, Canvas, Look
from ..figures.labels import axis_label
from ..figures.plan import Options
from .evidence import agreement, boundary_agreement, labelled, power, together
from .exhibit import Exhibit, Finding, Plot, Section, claim
from .intervals import Interval, Verdict
from .results import NoData, Results, Rows

PHASE, TAILS, TAIL_INDEX = "sgd_phase", "sgd_tails", "sgd_tail_index"
BATCH_SIZE, SCALING, FASHION = "sgd_batch_size", "sgd_scaling", "sgd_fashion"
MULTIPASS, FULL_BATCH = "sgd_multipass", "sgd_multipass_batch"


@claim(
    "Runs diverge above η_c, and not already above η_var.",
    "in every cell more than 15% from η_c, most runs are on theory's side; some such cells are above η_var",
)
def runs_diverge_at_eta_c(results: Results) -> Finding:
    rows = results.rows(PHASE, "runs>0")
    between = np.sum((rows["eta"] > rows["eta_var_theory"]) & (rows["eta"] < 0.85 * rows["eta_c_theory"]))
    return together(
        boundary_agreement(rows, 0.15), (Verdict.of(between), f"{between} lie between the two rates")
    )


def _tails(results: Results) -> Canvas:
    canvas = Canvas(1)
    (axes,) = canvas.axes
    for index, eta in enumerate(results.each(TAILS, "eta")):
        rows, look = results.rows(TAILS, eta, over="threshold"), Look.number(index)
        kappa, levels = results.row(TAIL_INDEX, eta)["tail_index_theory"][0], rows["threshold"]
        beyond = 1 - rows["converged"]
        axes.plot(levels, beyond, look.marker, color=look.colour, label="_fraction")
        axes.plot(
            levels, beyond[0] * (levels / levels[0]) ** (-kappa / 2), color=look.colour, label="_theory"
        )
        canvas.legend[rf"$\eta$ = {rows['eta'][0]:g}, $\kappa$ = {kappa:.2f}"] = look.handle()
    axes.set(xscale="log", yscale="log", xlabel="level $x$", ylabel=r"share of runs with $\epsilon_g > x$")
    return canvas.finish()


@claim(
    "Between the two rates, the error has a power-law tail with the index that theory gives.",
    "from the lowest level to the highest, the share of runs beyond it falls with a power within 0.15 of κ/2",
)
def tails_have_their_index(results: Results) -> Finding:
    def at(eta: str) -> Finding:
        rows = results.rows(TAILS, eta, over="threshold")
        if len(rows.frame) < 2:
            raise NoData("too few levels to measure a power")
        beyond = (1 - rows.fraction("converged")).log()
        slope = (beyond[0] - beyond[-1]) / np.log(rows["threshold"][-1] / rows["threshold"][0])
        expected = results.row(TAIL_INDEX, eta)["tail_index_theory"][0] / 2
        return labelled(eta, (slope.near(expected, 0.15), f"the power is {slope}, for {expected:.3g}"))

    return together(*map(at, results.each(TAILS, "eta")))


def _critical_batch(rows: Rows) -> float:
    """Where eta_var is half of its value at the largest batch."""
    logs = np.log(rows["eta_var_theory"])
    return float(np.exp(np.interp(logs[-1] - np.log(2), logs, np.log(rows["batch_size"]))))


def _draw_rates(axes: Axes, rows: Rows, look: Look) -> None:
    axes.plot(rows["batch_size"], rows["eta_var_theory"], color=look.colour)
    measured = rows.frame[rows["runs"] > 0]
    axes.errorbar(
        measured["batch_size"],
        measured["eta_c_mean"],
        measured["eta_c_sem"],
        fmt=look.marker,
        color=look.colour,
    )
    label = axis_label(rows.results.study(rows.job), "batch_size")
    axes.set(
        xscale="log",
        yscale="log",
        xlabel=label,
        ylabel=r"$\eta_\mathrm{var}$ (line), $\eta_c$ of runs (marks)",
    )


def _batch_sizes(results: Results) -> Canvas:
    canvas = Canvas(1)
    (axes,) = canvas.axes
    for index, momentum in enumerate(results.each(BATCH_SIZE, "momentum")):
        rows, look = results.rows(BATCH_SIZE, momentum, over="batch_size"), Look.number(index)
        _draw_rates(axes, rows, look)
        critical = _critical_batch(rows)
        axes.axvline(critical, color=look.colour, linestyle=":")
        canvas.legend[rf"$\mu$ = {rows['momentum'][0]:g}, critical $B$ = {critical:.0f}"] = look.handle()
    return canvas.finish()


@claim(
    "Momentum μ raises the critical batch size by the factor (1 + μ)/(1 − μ).",
    "in theory, the critical batch size over that factor is the same at every μ, to 10%",
)
def momentum_raises_the_critical_batch(results: Results) -> Finding:
    series = [
        results.rows(BATCH_SIZE, each, over="batch_size") for each in results.each(BATCH_SIZE, "momentum")
    ]
    sizes = [_critical_batch(rows) * (1 - rows["momentum"][0]) / (1 + rows["momentum"][0]) for rows in series]
    if len(sizes) < 2:
        raise NoData(f"{BATCH_SIZE} has only one momentum")
    return Verdict.of(max(sizes) < 1.1 * min(sizes)), "it is " + ", ".join(f"{size:.3g}" for size in sizes)


@claim(
    "Where no direction carries much of the trace, runs diverge at η_var.",
    "at every batch size and momentum, the mean η_c of runs is within 10% of η_var",
)
def the_two_rates_meet(results: Results) -> Finding:
    rows = results.rows(BATCH_SIZE, "runs>0")
    gap = abs(rows.mean("eta_c") / rows["eta_var_theory"] - 1).max()
    return gap.below(0.1), f"they differ by at most {gap:%}"


@claim(
    "The error falls as t to the power −min((b − 1)/a, 2 − 1/a).",
    "in theory, between t = 10⁵ and 10⁸, the power of each pair of exponents is within 0.03 of that",
)
def errors_follow_scaling_laws(results: Results) -> Finding:
    def of_pair(spectrum: str, teacher: str) -> Finding:
        rows = results.rows(SCALING, spectrum, teacher, "t>=1e5", "t<=1e8", over="t")
        a, b = rows["spectrum_exponent"][0], rows["teacher_exponent"][0]
        found, expected = -power(rows["t"], rows["eg_theory"]), min((b - 1) / a, 2 - 1 / a)
        return Verdict.of(
            abs(found - expected) < 0.03
        ), f"{found:.3f} for {expected:.3f} at a = {a:g}, b = {b:g}"

    spectra = results.each(SCALING, "spectrum_exponent")
    return together(*(of_pair(a, b) for a in spectra for b in results.each(SCALING, "teacher_exponent", a)))


@claim("Runs follow the theory as far as they go.", "up to t_runs, the mean error is within 25% of theory")
def runs_follow_scaling_laws(results: Results) -> Finding:
    last = results.rows(SCALING)["t_runs"].min()
    return agreement(results.rows(SCALING, "runs>0", f"t<={last}"), "eg", 0.25)


@claim(
    "The Gaussian closure gives the errors of many passes.",
    "at every batch size and time, the means of eg and et are within 8% of theory",
)
def closure_gives_many_passes(results: Results) -> Finding:
    return together(*(agreement(results.rows(MULTIPASS, "runs>0"), name, 0.08) for name in ("eg", "et")))


@claim(
    "At the full batch this is the batch model.",
    "the two theories of eg agree to a part in 10⁸ at every time",
)
def full_batch_is_the_batch_model(results: Results) -> Finding:
    ours = results.rows(MULTIPASS, results.each(MULTIPASS, "batch_size")[-1], over="t")
    theirs = results.rows(FULL_BATCH, over="t")
    ours.require_alike(theirs, "t")
    gap = np.abs(ours["eg_theory"] / theirs["eg_theory"] - 1).max()
    return Verdict.of(gap < 1e-8), f"they differ by at most {gap:.1e}"


def _fashion(results: Results) -> Canvas:
    canvas = Canvas(1)
    _draw_rates(canvas.axes[0], results.rows(FASHION, over="batch_size"), Look(INK, "o"))
    return canvas.finish()


def _beyond_eta_var(results: Results, *where: str) -> Interval:
    rows = results.rows(FASHION, "runs>0", *where, over="batch_size")
    ratio: Interval = rows.mean("eta_c") / rows["eta_var_theory"]
    return ratio


@claim(
    "On real images too, runs typically outlast η_var.",
    "the mean η_c is above 0.99 η_var at every batch size",
)
def real_runs_outlast_eta_var(results: Results) -> Finding:
    ratio = _beyond_eta_var(results)
    return ratio.above(0.99), f"η_c/η_var is at least {ratio.min()}, and at most {ratio.max()}"


@claim("With larger batches, they diverge there.", "from B = 64 on, the mean η_c is within 5% of η_var")
def real_runs_meet_eta_var(results: Results) -> Finding:
    gap = abs(_beyond_eta_var(results, "batch_size>=64") - 1).max()
    return gap.below(0.05), f"they differ by at most {gap:%}"


SECTION = Section(
    "Mini-batches",
    "Between one example at a time and all at once, there are two critical rates. Above η_var the mean error "
    "diverges, and above η_c the runs themselves do.",
    [
        Exhibit(
            PHASE,
            "Three phases",
            "Fresh isotropic examples with N = {N} inputs, and {runs} runs in each cell. Between η_var "
            "(dashed) and η_c (solid) every run stays bounded, though the mean error is infinite.",
            [PHASE],
            Plot(PHASE, Options(x="batch_size", y="eta")),
            [runs_diverge_at_eta_c],
        ),
        Exhibit(
            TAILS,
            "Heavy tails",
            "The error of {runs} runs after {t} steps, at N = {N} and B = {batch_size}, with noise {noise} "
            "on the labels. The lines have theory's slope −κ/2, and go through the first marks.",
            [TAILS, TAIL_INDEX],
            _tails,
            [tails_have_their_index],
        ),
        Exhibit(
            BATCH_SIZE,
            "The critical batch size",
            "Fresh examples with N = {N} and the spectrum exponent {spectrum_exponent}. The dotted lines "
            "mark the critical batch sizes, where η_var is half of its value at the largest batch.",
            [BATCH_SIZE],
            _batch_sizes,
            [momentum_raises_the_critical_batch, the_two_rates_meet],
        ),
        Exhibit(
            SCALING,
            "Scaling laws",
            "Input k of {N} has the variance k^(−a), and the share k^(−b) of the teacher's field; B = "
            "{batch_size} and η = {eta}. Runs go as far as t = {t_runs}.",
            [SCALING],
            Plot(SCALING, Options(quantity=["eg"], lines=["spectrum_exponent", "teacher_exponent"])),
            [errors_follow_scaling_laws, runs_follow_scaling_laws],
        ),
        Exhibit(
            MULTIPASS,
            "Many passes",
            "Each run reuses its own examples, at N = {N}, α = {alpha} and η = {eta}, with noise {noise} on "
            "the labels. The largest batch is the whole set.",
            [MULTIPASS, FULL_BATCH],
            Plot(MULTIPASS),
            [closure_gives_many_passes, full_batch_is_the_batch_model],
        ),
        Exhibit(
            FASHION,
            "Fashion-MNIST",
            "Least squares on the centred pixels of Fashion-MNIST's test images (Xiao, Rasul and Vollgraf, "
            "2017), with {runs} runs at each batch size.",
            [FASHION],
            _fashion,
            [real_runs_outlast_eta_var, real_runs_meet_eta_var],
            extra="fashion",
        ),
    ],
)
