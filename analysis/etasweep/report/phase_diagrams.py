"""Phase diagrams of the critical learning rate, for both models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..figures.canvas import INK, Canvas, Look
from .evidence import boundary_agreement, fit_line, noise_bound, with_error
from .exhibit import Claim, Exhibit, Finding, Plot, Section, claim
from .panels import draw_panel
from .results import Results

CRITICAL, COLLAPSE, CONVERGED = "batch_critical", "batch_collapse", "online_converged"


def _boundary_claim(job: str, scope: str = "", where: Sequence[str] = ()) -> Claim:
    return Claim(
        f"The theoretical boundary divides the stable cells from the unstable ones{scope}.",
        "most runs are on theory's side in every cell over 10% from the critical rate",
        lambda results: boundary_agreement(results, job, 0.1, where),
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
    alpha, size, eta, mean, sem, theory = results.get(
        COLLAPSE, "alpha N eta unstable_mean unstable_sem unstable_theory"
    )
    x = _edge_variable(alpha, size, eta)
    right.plot(np.sort(x), theory[np.argsort(x)], color=INK, label="Tracy–Widom, $1 - F_1$")
    for index, each in enumerate(np.unique(size)):
        look, at = Look.number(index), size == each
        right.errorbar(x[at], mean[at], sem[at], fmt=look.marker, color=look.colour)
    right.set(xlabel=r"rescaled edge $(2/\eta - \mu)/s$", ylabel=left.get_ylabel(), ylim=left.get_ylim())
    right.legend()
    return canvas.finish()


@claim(
    "Every size follows the Tracy–Widom law.",
    "each unstable fraction is within binomial noise of it, plus 0.01",
)
def collapses(results: Results) -> Finding:
    mean, theory, runs = results.get(COLLAPSE, "unstable_mean unstable_theory runs")
    gap = np.abs(mean - theory)
    holds = np.all(gap <= 0.01 + noise_bound(len(gap)) * np.sqrt(theory * (1 - theory) / runs))
    at_limit = [
        results.value(COLLAPSE, f"unstable_{name}", "N=200", "eta=2") for name in ("mean", "sem", "theory")
    ]
    return holds, (
        f"at most {gap.max():.3f} apart over {len(gap)} points; at η_max and N = 200, "
        f"({with_error(100 * at_limit[0], 100 * at_limit[1])})% are unstable, theory {at_limit[2]:.1%}"
    )


@claim(
    "The critical rate approaches its limit as N^(−2/3).",
    "at α = 1.5 the fitted power is within noise of that, plus 0.05",
)
def edge_power(results: Results) -> Finding:
    size, mean, sem, theory = results.get(CRITICAL, "N eta_c_mean eta_c_sem eta_c_theory", "alpha=1.5")
    (slope, _), (error, _) = fit_line(np.log(size), np.log(mean - theory), sem / (mean - theory))
    return abs(slope + 2 / 3) <= 0.05 + noise_bound() * error, f"the power is {with_error(slope, error)}"


@claim(
    "Large networks converge when theory says they do.",
    "at the largest N, most runs are on theory's side wherever its error is over ten times from the "
    "threshold",
)
def converges_in_time(results: Results) -> Finding:
    largest = f"N={results.get(CONVERGED, 'N')[0].max()}"
    theory, threshold, converged = results.get(CONVERGED, "eg_theory threshold converged", largest)
    clear = (theory > 10 * threshold) | (theory < threshold / 10)
    wrong = clear & ((converged > 0.5) != (theory < threshold))
    return clear.any() and not wrong.any(), f"{wrong.sum()} of {clear.sum()} such cells are on the wrong side"


def _diagram(job: str, title: str, caption: str, *claims: Claim) -> Exhibit:
    return Exhibit(job, title, caption, [job], Plot(job), claims)


SECTION = Section(
    "Phase diagrams",
    "Neither paper has these. Each cell is an ensemble of runs, and each line is theory.",
    [
        _diagram(
            "batch_phase",
            "Batch, over (α, η)",
            "The fraction of training sets on which descent diverges. The line is η = 2/(1 + √α)².",
            _boundary_claim("batch_phase", ", at N = 200", ["N=200"]),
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
            "α = 1.5. Left: the transition sharpens as N grows. Right: the same points, with the "
            "largest stable "
            "eigenvalue 2/η measured from the centre μ of the spectral edge, in units of its width s.",
            [COLLAPSE],
            collapse,
            [collapses],
        ),
        _diagram(
            "online_phase",
            "On-line, over (η, η_w)",
            "The fraction of runs in which a small departure from the teacher grows. Theory's "
            "boundary is where the mean square "
            "grows. Near η_w = 10/3 a fast w has heavy tails, so rare bursts make that mean and a "
            "typical run of "
            "finite size still converges.",
            _boundary_claim("online_phase", ", for η_w ≤ 3", ["eta_w<=3"]),
            _boundary_claim("online_phase", ", for η_w > 3", ["eta_w>3"]),
        ),
        _diagram(
            "online_phase_bias",
            "On-line, over (η, η_ϑ)",
            "The same with a trained bias, for a teacher with the bias φ = 1.",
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
            "The fraction of runs from a random start whose error is below 10⁻³. The line is where "
            "theory's is.",
            converges_in_time,
        ),
    ],
)
