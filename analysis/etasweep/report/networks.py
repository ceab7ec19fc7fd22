"""Real networks: the catapult, the edge of stability, rates across widths, a fractal boundary, real data."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.patches import Patch

from ..figures.canvas import COLOURS, INK, Canvas, Look
from ..figures.labels import axis_label
from ..figures.plan import Options
from .evidence import labelled, power, together
from .exhibit import Exhibit, Finding, Plot, Section, claim
from .intervals import Interval, Verdict
from .results import FOUND, NoData, Results, Rows

CATAPULT, ONSET, END = "mlp_catapult", "mlp_catapult_onset", "mlp_catapult_end"
EDGE, TRANSFER, FRACTAL, FASHION = "mlp_edge", "mlp_transfer", "mlp_fractal", "mlp_fashion"
PHASES = {"lazy": COLOURS[5], "catapult": "#F0E442", "divergent": COLOURS[1]}


def _wide_sharpness(results: Results) -> float:
    return float(results.rows(CATAPULT, "t=0")["sharpness_theory"][0])


def _phases(results: Results) -> Canvas:
    canvas = Canvas(1)
    (axes,) = canvas.axes
    rows, unit = results.rows(CATAPULT, "t>0", over="eta inverse_width"), _wide_sharpness(results)
    x, y = np.unique(rows["inverse_width"]), unit * np.unique(rows["eta"])
    if len(x) * len(y) != len(rows.frame) or min(len(x), len(y)) < 2:
        raise NoData(f"{CATAPULT} is no full grid")
    shares = np.c_[1 - rows["overshot"], rows["overshot"] - rows["diverged"], rows["diverged"]]
    colours = (shares @ [to_rgb(colour) for colour in PHASES.values()]).clip(0, 1)
    axes.imshow(
        colours.reshape(len(y), len(x), 3),
        extent=(*_ends(np.log2(x)), *_ends(y)),
        origin="lower",
        aspect="auto",
    )
    canvas.legend |= {name: Patch(facecolor=colour) for name, colour in PHASES.items()}
    for job in (ONSET, END):
        found = results.rows(job + FOUND, over="K")
        errors = unit * abs(np.array([found["eta_low"], found["eta_high"]]) - found["eta"])
        axes.errorbar(-np.log2(found["K"]), unit * found["eta"], errors, fmt="o-", color=INK)
    canvas.legend["searched boundary, with its 95% interval"] = Look(INK, "o").handle()
    for edge in (2, 4):
        axes.axhline(edge, color=INK, linestyle=":")
    axes.set_xticks(np.log2(x), [f"1/{1 / each:.0f}" for each in x])
    axes.set(xlabel="inverse width $1/K$", ylabel=r"$\eta$ × sharpness at infinite width")
    return canvas.finish()


def _ends(centres: Any) -> tuple[float, float]:
    half = (centres[1] - centres[0]) / 2
    return centres[0] - half, centres[-1] + half


@claim(
    "At large width, the catapult lies between η·sharpness = 2 and 4.",
    "at the largest K, the rates at which half the runs overshoot and half diverge are within 5% of those",
)
def catapult_lies_between_2_and_4(results: Results) -> Finding:
    def at(job: str, expected: float) -> Finding:
        edge = results.row(job + FOUND, results.each(job + FOUND, "K")[-1]).found("eta") * _wide_sharpness(
            results
        )
        return edge.near(expected, 0.05 * expected), f"{edge} for {expected}"

    return together(at(ONSET, 2), at(END, 4))


@claim(
    "A catapult ends in a flatter minimum, at which the rate is stable.",
    "at the largest K, wherever η·sharpness starts between 2.4 and 3.6, most runs converge, and their mean "
    "η·sharpness ends below 2",
)
def catapult_flattens(results: Results) -> Finding:
    low, high = (edge / _wide_sharpness(results) for edge in (2.4, 3.6))
    rows = results.rows(CATAPULT, results.each(CATAPULT, "K")[-1], "t>0", f"{low}<eta<{high}", over="eta")
    converged, final = rows.fraction("converged").min(), (rows.mean("sharpness") * rows["eta"]).max()
    return converged.above(0.5) & final.below(
        2
    ), f"at least {converged:%} converge; it ends at most at {final}"


def _edge(rows: Rows) -> Any:
    return 2 * (1 + rows["momentum"]) / rows["eta"]


def _sharpening(results: Results) -> Canvas:
    canvas, study = Canvas(2), results.study(EDGE)
    series = [(eta, mu) for eta in results.each(EDGE, "eta") for mu in results.each(EDGE, "momentum", eta)]
    for index, where in enumerate(series):
        rows, look = results.rows(EDGE, *where, over="t"), Look.number(index)
        for axes, name in zip(canvas.axes, ("sharpness", "et"), strict=True):
            mean, sem, _ = rows.sample(name)
            axes.plot(rows["t"], mean, color=look.colour, marker=look.marker, markersize=2.5)
            axes.fill_between(rows["t"], mean - sem, mean + sem, color=look.colour, alpha=0.25, linewidth=0)
            axes.set(xlabel=axis_label(study, "t"), ylabel=axis_label(study, name))
        canvas.axes[0].axhline(_edge(rows)[0], color=look.colour, linestyle="--", linewidth=1)
        canvas.legend[rf"$\eta$ = {rows['eta'][0]:g}, $\mu$ = {rows['momentum'][0]:g}"] = look.handle()
    canvas.axes[1].set_yscale("log")
    canvas.legend[r"$2(1 + \mu)/\eta$"] = Look(INK, "", "--").handle()
    return canvas.finish()


@claim(
    "The sharpness rises from below to 2(1 + μ)/η, and stays there.",
    "its mean starts under 80% of that, and is within 10% of it throughout the second half of training. The "
    "rates were chosen after a pilot with another seed, as smaller ones fit the data short of the edge",
    hindsight=[EDGE],
)
def sharpness_stays_at_the_edge(results: Results) -> Finding:
    first, late = results.rows(EDGE, "t=0"), results.rows(EDGE, f"t>={results.rows(EDGE)['t'].max() / 2}")
    start, gap = (
        (first.mean("sharpness") / _edge(first)).max(),
        abs(late.mean("sharpness") / _edge(late) - 1).max(),
    )
    return start.below(0.8) & gap.below(0.1), f"it starts at most at {start:%}, and ends at most {gap:%} off"


def _rate_spreads(results: Results, scaling: str) -> dict[str, Interval]:
    """For each optimiser, the largest best rate over the least."""
    spreads = {}
    for name in ("sgd", "adam"):
        rates = results.rows(TRANSFER + FOUND, f"scaling={scaling}", f"optimizer={name}", over="K").found(
            "eta"
        )
        if rates.value.size < 2:
            raise NoData(f"{TRANSFER} has only one width")
        spreads[name] = rates.max() / rates.min()
    return spreads


@claim(
    "Under rich scaling the best rate stays put as the network widens.",
    "for each optimiser, the best rates at all widths are within a factor of 1.5. The searches' budget was "
    "raised once, after most had stopped short of their tolerance and left both claims undecided",
)
def rich_rates_stay(results: Results) -> Finding:
    spreads = _rate_spreads(results, "rich")
    return together(*(labelled(name, (x.below(1.5), f"a factor of {x}")) for name, x in spreads.items()))


@claim(
    "Under lazy scaling it moves.",
    "for each optimiser, they span more than a factor of 1.5. The task was chosen for its clear minima, "
    "after pilots with another seed. With a nonlinear teacher and no label noise, Adam had none, and SGD did "
    "best just short of divergence, at a rate that did rise with K",
)
def lazy_rates_move(results: Results) -> Finding:
    spreads = _rate_spreads(results, "lazy")
    return together(*(labelled(name, (x.above(1.5), f"a factor of {x}")) for name, x in spreads.items()))


def _grid_lines(values: Any) -> Any:
    """The place of each value on the finest logarithmic grid that holds them all."""
    logs = np.log(values / values.min())
    if not logs.any():
        raise NoData(f"{FRACTAL} is no map")
    return np.round(logs / np.diff(np.unique(logs)).min()).astype(int)


@claim(
    "The boundary of trainability is fractal.",
    "its box-counting dimension, over boxes of 1 to 32 cells, is above 1.2, where a smooth line has 1",
    hindsight=[FRACTAL],
)
def boundary_is_fractal(results: Results) -> Finding:
    rows = results.rows(FRACTAL, "runs>0", over="eta eta_w")
    i, j = _grid_lines(rows["eta"]), _grid_lines(rows["eta_w"])
    side = np.full((i.max() + 2, j.max() + 2), np.nan)
    side[i, j] = rows["diverged"] > 0.5
    boundary = np.c_[i, j][(side[i + 1, j] == 1 - side[i, j]) | (side[i, j + 1] == 1 - side[i, j])]
    sizes = 2 ** np.arange(6)
    dimension = -power(sizes, [len(np.unique(boundary // size, axis=0)) for size in sizes])
    return Verdict.of(dimension > 1.2), (
        f"it is {dimension:.3g}, from {len(boundary):,} boundary points; {len(i):,} points were computed of "
        f"{i.max() + 1} × {j.max() + 1}"
    )


@claim(
    "On real data too, a rate that was tuned on a narrow network serves a wide one.",
    "at the narrowest network's most accurate rate, the widest is within 3 points of its own best accuracy",
    hindsight=[FASHION],
)
def tuned_rate_serves(results: Results) -> Finding:
    widths = results.each(FASHION, "K")
    narrow, wide = (results.rows(FASHION, widths[end], "diverged=0", over="eta") for end in (0, -1))
    eta = narrow["eta"][np.argmax(narrow["accuracy_mean"])]
    if eta not in wide["eta"]:
        return Verdict.FAILS, f"at η = {eta:g}, runs of the widest diverge"
    accuracy = wide.mean("accuracy")
    tuned = accuracy[wide["eta"] == eta]
    loss = accuracy.max() - tuned
    return loss.below(0.03), f"at η = {eta:g} it reaches {tuned:%}, which is {loss:%} short"


SECTION = Section(
    "Real networks",
    "Both papers end by asking for more realistic networks. Their critical rate is no longer one number: "
    "between the rate at which the start is unstable and that at which training diverges, the network "
    "reshapes its own loss.",
    [
        Exhibit(
            CATAPULT,
            "Lazy, catapult and divergent phases",
            "One linear hidden layer on one example, after {t:t>0} steps, as in Lewkowycz and others (2020). "
            "In a catapult the loss rises above its start and comes down again. A cell's colour is mixed "
            "from those of its runs.",
            [CATAPULT, ONSET, END],
            _phases,
            [catapult_lies_between_2_and_4, catapult_flattens],
        ),
        Exhibit(
            EDGE,
            "Progressive sharpening and the edge of stability",
            "Full-batch descent in {depth} {activation} layers of {K} units, on α = {alpha} noisy examples "
            "for each of {N} inputs, after Cohen and others (2021). Lines are means of runs, with their "
            "standard errors.",
            [EDGE],
            _sharpening,
            [sharpness_stays_at_the_edge],
        ),
        Exhibit(
            TRANSFER,
            "The best rate against the width",
            "The rate that gives the least mean ln ε_g after {t} steps on fresh batches of {batch_size} with "
            "label noise {noise}, in {depth} {activation} layers. Both scalings multiply η by the powers "
            "of K that give training a limit at infinite width, so a smooth minimum should have a limit too.",
            [TRANSFER],
            Plot(TRANSFER, Options(x="K", lines=("scaling",), panels=("optimizer",), log=("K",))),
            [rich_rates_stay, lazy_rates_move],
            extra="networks",
        ),
        Exhibit(
            FRACTAL,
            "The boundary of trainability",
            "Whether {t} steps diverge, for one {activation} network of {K} units on one training set, after "
            "Sohl-Dickstein (2024). Only the cells near the boundary were computed at the full resolution.",
            [FRACTAL],
            Plot(FRACTAL, Options(quantity=("diverged",), x="eta", y="eta_w")),
            [boundary_is_fractal],
            extra="networks",
        ),
        Exhibit(
            FASHION,
            "Fashion-MNIST over the width and the rate",
            "The test accuracy of {depth} {activation} layers under rich scaling, after {t} batches of "
            "{batch_size} at a rate that falls linearly from η. The data are by Xiao, Rasul and "
            "Vollgraf (2017).",
            [FASHION],
            Plot(FASHION, Options(quantity=("accuracy",), x="K", y="eta", log=("K",))),
            [tuned_rate_serves],
            extra="fashion",
        ),
    ],
)
