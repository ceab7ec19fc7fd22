"""Why the runs of Endres and Riegler's figures part from the theory, shown by growing N."""

from collections.abc import Callable

from ..figures.canvas import INK, Canvas, Look
from ..figures.labels import axis_label
from .evidence import curve_factor, measured_power
from .exhibit import Exhibit, Finding, Section, claim
from .intervals import Interval
from .results import Results

BIAS, SECOND_LAYER = "online_bias_sizes", "online_second_layer_sizes"
RANDOM, SAME = "R0=random", "R0!=random"


def _ratios(job: str) -> Callable[[Results], Canvas]:
    """The mean error over theory's against time, with a panel for each start and a line for each N."""

    def figure(results: Results) -> Canvas:
        canvas = Canvas(2)
        titles = {RANDOM: "each run from its own random start", SAME: "runs and theory from one start"}
        for axes, (start, title) in zip(canvas.axes, titles.items(), strict=True):
            for index, size in enumerate(results.each(job, "N")):
                rows, look = results.rows(job, start, size, over="alpha"), Look.number(index, ":")
                ratio, error = (rows[name] / rows["eg_theory"] for name in ("eg_mean", "eg_sem"))
                axes.errorbar(rows["alpha"], ratio, error, fmt=f"{look.marker}:", color=look.colour)
                canvas.legend[size.replace("N=", "$N$ = ")] = look.handle()
            axes.axhline(1, color=INK, linewidth=0.8)
            label = axis_label(results.study(job), "alpha")
            axes.set(title=title, xlabel=label, ylabel="mean error / theory", yscale="log")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter(lambda value, _: f"{value:g}" if f"{value:e}"[0] in "2357" else "")
        limits = [limit for axes in canvas.axes for limit in axes.get_ylim()]
        for axes in canvas.axes:
            axes.set_ylim(min(limits), max(limits))
        return canvas.finish()

    return figure


def _factors(results: Results, job: str, start: str) -> tuple[Interval, str]:
    """By how much the curves part at the largest N, and the same in words for each N."""
    sizes = results.each(job, "N", start)
    factors = [curve_factor(results.rows(job, start, size, "alpha>0", over="alpha")) for size in sizes]
    listed = (f"{factor} at {size.replace('=', ' = ')}" for factor, size in zip(factors, sizes, strict=True))
    return factors[-1], f"the factor is {', '.join(listed)}"


@claim(
    "With a fast bias, the gap closes as N grows.",
    "from random starts, at the largest N, the mean error is within a factor of 2 of theory at every time. "
    "The sizes were chosen after a pilot with another seed",
)
def bias_gap_closes(results: Results) -> Finding:
    factor, measured = _factors(results, BIAS, RANDOM)
    return factor.below(2), measured


@claim(
    "It is noise of variance 1/N: the gap remains when all runs start where theory does, and falls as 1/N.",
    "from that start, mean / theory − 1 at the last time goes as a power of N within 0.15 of −1",
)
def bias_gap_is_noise(results: Results) -> Finding:
    rows = results.rows(BIAS, SAME, results.each(BIAS, "alpha")[-1], over="N")
    mean, sem, runs = rows.sample("eg")
    ratio = mean / rows["eg_theory"]
    slope = measured_power(rows["N"], ratio - 1, sem / rows["eg_theory"], runs)
    ends = " and ".join(f"{ratio[i]:.3g} at N = {rows['N'][i]}" for i in (0, -1))
    return slope.near(-1, 0.15), f"the power is {slope}; mean / theory is {ends}"


@claim(
    "With a fast second layer, the gap from random starts does not close as N grows.",
    "at the largest N the mean error is at some time over a factor of 1.25 from theory",
)
def random_start_gap_stays(results: Results) -> Finding:
    factor, measured = _factors(results, SECOND_LAYER, RANDOM)
    return factor.above(1.25), measured


@claim(
    "It is due to the start: it closes when all runs start where theory does.",
    "at the largest N the mean error is then within a factor of 1.25 of theory at every time",
)
def same_start_gap_closes(results: Results) -> Finding:
    factor, measured = _factors(results, SECOND_LAYER, SAME)
    return factor.below(1.25), measured


SECTION = Section(
    "Why runs and theory part",
    "Theory is for infinite N, and follows one start. The fast curves of both figures leave it, for two "
    "different reasons, which larger networks tell apart.",
    [
        Exhibit(
            BIAS,
            "A fast bias: noise in the slowest mode",
            "The fast curve of Fig. 2 (left), at η = {eta}, η_ϑ = {eta_bias} and φ = {phi}; on the right, "
            "R(0) = {R0:R0!=random}. The late error is that of the slowest mode. Theory's start hardly "
            "excites it, while the noise of a finite network does, with a variance of order 1/N.",
            [BIAS],
            _ratios(BIAS),
            [bias_gap_closes, bias_gap_is_noise],
        ),
        Exhibit(
            SECOND_LAYER,
            "A fast second layer: the random start",
            "The fast curve of Fig. 1 (right), at η = {eta} and η_w = {eta_w}, with the {closure} closure; "
            "on the right, R(0) = {R0:R0!=random}. A fast w is in proportion to R, so a student without "
            "overlap sits on a saddle. The delay of a run depends on ln |R(0)|, whose spread over random "
            "starts is the same at every N, and the late starters make the mean.",
            [SECOND_LAYER],
            _ratios(SECOND_LAYER),
            [random_start_gap_stays, same_start_gap_closes],
        ),
    ],
)
