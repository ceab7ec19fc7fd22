"""Phase diagrams of the critical learning rate, for both models."""

from typing import Any

import numpy as np

from ..figures.canvas import INK, Canvas, Look
from .evidence import boundary_agreement, measured_power, sides_agree
from .exhibit import Claim, Exhibit, Finding, Plot, Section, claim
from .panels import draw_panel
from .results import Results

CRITICAL, COLLAPSE, CONVERGED = "batch_critical", "batch_collapse", "online_converged"


def _boundary_claim(job: str) -> Claim:
    def check(results: Results) -> Finding:
        return boundary_agreement(results.rows(job, "runs>0", results.each(job, "N", "runs>0")[-1]), 0.1)

    return Claim(
        "The theoretical boundary divides the stable cells from the unstable ones.",
        "at the largest N, most runs are on theory's side in every cell over 10% from the critical rate",
        check,
    )


def _edge_variable(alpha: Any, size: Any, relative_eta: Any) -> Any:
    """(2/η − μ)/s, where the top eigenvalue is about μ + s·TW₁ (Johnstone's centring, with Ma's halves)."""
    a, b = np.sqrt(size - 0.5), np.sqrt(np.floor(alpha * size + 0.5) - 0.5)
    centre, width = (a + b) ** 2 / size, (a + b) * np.cbrt(1 / a + 1 / b) / size
    return (2 * (1 + np.sqrt(alpha)) ** 2 / relative_eta - centre) / width


def collapse(results: Results) -> Canvas:
    canvas = Canvas(2)
    left, right = canvas.axes
    draw_panel(left, results.study(COLLAPSE), "eta", "unstable", ["N"])
    rows = results.rows(COLLAPSE, "scaling=relative")
    names = ("alpha", "N", "eta", "unstable_mean", "unstable_sem", "unstable_theory")
    alpha, size, eta, mean, sem, theory = (rows[name] for name in names)
    x = _edge_variable(alpha, size, eta)
    right.plot(np.sort(x), theory[np.argsort(x)], color=INK, label="Tracy–Widom, $1 - F_1$")
    for index, each in enumerate(np.unique(size)):
        look, at = Look.number(index), size == each
        right.errorbar(x[at], mean[at], sem[at], fmt=look.marker, color=look.colour)
    right.set(xlabel=r"rescaled edge $(2/\eta - \mu)/s$", ylabel=left.get_ylabel(), ylim=left.get_ylim())
    right.legend()
    return canvas.finish()


@claim("Every size follows the Tracy–Widom law.", "each unstable fraction is within 0.01 of it")
def collapses(results: Results) -> Finding:
    rows = results.rows(COLLAPSE, "runs>0")
    gap = abs(rows.fraction("unstable_mean") - rows["unstable_theory"]).max()
    return gap.below(0.01), f"they are at most {gap} apart, over {len(rows.frame)} points"


@claim(
    "The critical rate approaches its limit as N^(−2/3).",
    "at α = 1.5 the fitted power is within 0.05 of that",
)
def edge_power(results: Results) -> Finding:
    rows = results.rows(CRITICAL, "alpha=1.5", "runs>0", over="N")
    mean, sem, runs = rows.sample("eta_c")
    slope = measured_power(rows["N"], mean - rows["eta_c_theory"], sem, runs)
    return slope.near(-2 / 3, 0.05), f"the power is {slope}"


@claim(
    "Large networks converge when theory says they do.",
    "at the largest N, most runs are on theory's side wherever its error is over ten times from the "
    "threshold",
)
def converges_in_time(results: Results) -> Finding:
    rows = results.rows(CONVERGED, results.each(CONVERGED, "N")[-1])
    ratio = rows["eg_theory"] / rows["threshold"]
    return sides_agree(rows.fraction("converged"), ratio < 1, (ratio > 10) | (ratio < 0.1))


def _diagram(job: str, title: str, caption: str, *claims: Claim) -> Exhibit:
    return Exhibit(job, title, caption, [job], Plot(job), claims)


SECTION = Section(
    "Phase diagrams",
    "Neither paper has these. Each cell is an ensemble of runs, and each line is theory.",
    [
        _diagram(
            "batch_phase",
            "Batch, over (α, η)",
            "The fraction of training sets on which descent diverges. The line is the critical rate at "
            "infinite N.",
            _boundary_claim("batch_phase"),
        ),
        _diagram(
            CRITICAL,
            "Batch, over (α, N)",
            "The mean critical rate of a training set. The dashed lines are its mean under the "
            "Tracy–Widom law.",
            edge_power,
        ),
        Exhibit(
            COLLAPSE,
            "The Tracy–Widom collapse",
            "α = {alpha}. Left: the transition sharpens as N grows. Right: the same points, with the "
            "largest stable "
            "eigenvalue 2/η measured from the centre μ of the spectral edge, in units of its width s.",
            [COLLAPSE],
            collapse,
            [collapses],
        ),
        _diagram(
            "online_phase",
            "On-line, over (η, η_w)",
            "The fraction of runs at N = {N} in which a small departure from the teacher grows. Theory's "
            "boundary is where the mean square grows. Close to its own limit a fast w has heavy tails, so "
            "rare bursts make that mean, and a typical run of finite size still converges.",
            _boundary_claim("online_phase"),
        ),
        _diagram(
            "online_phase_bias",
            "On-line, over (η, η_ϑ)",
            "The same with a trained bias, for a teacher with the bias φ = {phi}.",
            _boundary_claim("online_phase_bias"),
        ),
        _diagram(
            "online_phase_units",
            "On-line, over (η, K)",
            "The same for K hidden units with a trained second layer.",
            _boundary_claim("online_phase_units"),
        ),
        _diagram(
            CONVERGED,
            "On-line, the converged fraction",
            "The fraction of runs whose error is below {threshold}, from R(0) = {R0}. The line is where "
            "theory's is.",
            converges_in_time,
        ),
    ],
)
