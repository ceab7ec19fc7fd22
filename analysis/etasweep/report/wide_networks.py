"""Endres and Riegler's last open question: hidden units that are as many as the inputs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..figures.canvas import INK, Canvas, Look
from .evidence import fit_line
from .exhibit import Exhibit, Finding, Section, claim
from .intervals import Interval
from .results import Results, Rows

CRITICAL, PLATEAU = "online_wide_critical", "online_wide_plateau"
QUANTITIES = {CRITICAL: "eta_c", PLATEAU: "eg"}
SLOW, FAST = "scaling=1", "scaling=0"
PILOT = "It was set after a pilot at a few sizes with another seed"


def _series(results: Results, job: str, scaling: str, kappa: str) -> Rows:
    """The sizes at one K/N. A curve is read at the time that is the same multiple of each K."""
    if job == CRITICAL:
        return results.rows(job, scaling, kappa, over="N")
    rows = results.rows(job, scaling, kappa, over="N alpha")
    is_read = np.isclose(rows["alpha"] / rows["K"], rows["alpha"].max() / rows["K"].max())
    return Rows(results, job, rows.frame[is_read])


def _ratios(rows: Rows, job: str) -> tuple[Any, Any, Any]:
    mean, sem, runs = rows.sample(QUANTITIES[job])
    theory = rows[f"{QUANTITIES[job]}_theory"]
    return mean / theory, sem / theory, runs


def _limits(results: Results, job: str, scaling: str) -> tuple[Any, Interval]:
    """Each K/N, and the ratio of runs to theory there, extrapolated linearly in 1/N."""
    series = [_series(results, job, scaling, kappa) for kappa in results.each(job, "kappa")]
    limits = [fit_line(1 / rows["N"], *_ratios(rows, job), len(series))[1] for rows in series]
    return np.array([rows["kappa"][0] for rows in series]), Interval.join(limits)


def _trace_law(results: Results, kappa: Any) -> Any:
    """For erf units ⟨g²⟩ = 1/3, so the second layer takes eta_w K/3N of a trace that may be 2."""
    return 1 - kappa * results.rows(CRITICAL, SLOW)["eta_w"][0] / 6


def _against_width(job: str, label: str) -> Callable[[Results], Canvas]:
    def figure(results: Results) -> Canvas:
        canvas = Canvas(2)
        names = ["smallest", "larger", "largest"]
        for axes, (scaling, title) in zip(canvas.axes, {SLOW: "slow w", FAST: "fast w"}.items(), strict=True):
            kappas, limits = _limits(results, job, scaling)
            for kappa, condition in zip(kappas, results.each(job, "kappa"), strict=True):
                ratios, errors, _ = _ratios(_series(results, job, scaling, condition), job)
                for index, (name, ratio, error) in enumerate(zip(names, ratios, errors, strict=False)):
                    look = Look.number(index, "")
                    axes.errorbar(kappa, ratio, error, fmt=look.marker, color=look.colour)
                    canvas.legend[f"{name} $N$"] = look.handle()
            spans = np.abs([limits.value - limits.low, limits.high - limits.value])
            bars = axes.errorbar(kappas * 1.03, limits.value, spans, fmt="*", color=INK, linewidth=0.8)
            canvas.legend[r"$N \to \infty$, with its 99.9% interval"] = bars.lines[0]
            ends = np.array([0, kappas.max()])
            law = _trace_law(results, ends) if (job, scaling) == (CRITICAL, SLOW) else [1, 1]
            axes.plot(ends, law, color=INK, linewidth=0.8)
            axes.set(title=title, xlabel="$K/N$", ylabel=label, ylim=(0, 1.3))
        return canvas.finish()

    return figure


def _listed(kappas: Any, limits: Interval) -> str:
    return "the limits are " + ", ".join(f"{limits[i]} at K/N = {kappa:g}" for i, kappa in enumerate(kappas))


@claim(
    "With a slow second layer, the critical rate falls in proportion to K/N, by the factor 1 − η_w K/6N.",
    f"at each K/N, runs over theory, extrapolated in 1/N, is within 0.1 of that. {PILOT}",
)
def slow_rate_falls(results: Results) -> Finding:
    kappas, limits = _limits(results, CRITICAL, SLOW)
    return abs(limits - _trace_law(results, kappas)).max().below(0.1), _listed(kappas, limits)


@claim(
    "With a fast second layer, the critical rate of K ≪ N holds at any K/N.",
    f"at each K/N, runs over theory, extrapolated in 1/N, is within 0.1 of 1. {PILOT}",
)
def fast_rate_stays(results: Results) -> Finding:
    kappas, limits = _limits(results, CRITICAL, FAST)
    return abs(limits - 1).max().below(0.1), _listed(kappas, limits)


def _plateau_stays(results: Results, scaling: str) -> Finding:
    kappas, limits = _limits(results, PLATEAU, scaling)
    return abs(limits - 1).max().below(0.25), _listed(kappas, limits)


_SAME = (
    "at each K/N, the error over theory's, extrapolated in 1/N, is within 0.25 of 1. It was set after a "
    "pilot from another start and seed, which refuted the guess that the limit falls with K/N"
)


@claim("With a slow second layer, the plateau of K ≪ N returns as N grows at a fixed K/N.", _SAME)
def slow_plateau_stays(results: Results) -> Finding:
    return _plateau_stays(results, SLOW)


@claim("It does so with a fast second layer too.", _SAME)
def fast_plateau_stays(results: Results) -> Finding:
    return _plateau_stays(results, FAST)


SECTION = Section(
    "As many hidden units as inputs",
    "The theory takes N to infinity first. Endres and Riegler end by asking what happens if K grows with it. "
    "Here runs at a fixed K/N are set against that theory for the same K.",
    [
        Exhibit(
            CRITICAL,
            "The critical rate",
            "A wide network turns unstable when the steps of all its weights, each times its curvature, add "
            "up to 2. The first layer adds Kη⟨g′²⟩ at any N. A slow second layer adds η_w⟨g²⟩K/N, which "
            "theory drops and the line puts back: where K is of the order of N, slow and fast are one time "
            "scale. With K above N, the teacher's units have independent directions.",
            [CRITICAL],
            _against_width(CRITICAL, r"$\eta_c$ of runs / theory"),
            [slow_rate_falls, fast_rate_stays],
        ),
        Exhibit(
            PLATEAU,
            "The plateau",
            "The error at a fixed ηα, from R(0) = {R0}, where theory is on its plateau. In runs the units "
            "overlap the teacher's by chance, which lets a small network with a large K/N leave it early. "
            "There the limit rests on a long, straight extrapolation from three small sizes.",
            [PLATEAU],
            _against_width(PLATEAU, r"$\epsilon_g$ of runs / theory"),
            [slow_plateau_stays, fast_plateau_stays],
        ),
    ],
)
