"""What the report is made of: sections of exhibits, each a figure with the claims that it bears on."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..figures.canvas import Canvas
from ..figures.draw import draw
from ..figures.plan import Options
from .intervals import Verdict
from .results import FRESH, NoData, Results

# The verdict, and what was measured, in words.
Finding = tuple[Verdict, str]
Check = Callable[[Results], Finding]


@dataclass(frozen=True)
class Claim:
    statement: str
    criterion: str  # What the true values must satisfy. It has a tolerance, and no word of noise.
    check: Check
    paper: str = ""  # Where one of the two papers makes this very claim, such as "eq. 17". Else it is ours.
    # The jobs whose runs were seen before the criterion was chosen. Their repetitions decide the claim.
    hindsight: Sequence[str] = ()

    def judge(self, results: Results) -> Finding:
        seen = _find(self.check, results)
        if not self.hindsight:
            return seen

        def confirm(results: Results) -> Finding:
            verdict, measured = self.check(results.on_fresh_seeds(self.hindsight))
            return verdict, f"on the fresh seed {results.seed(self.hindsight[0] + FRESH)}, {measured}"

        verdict, measured = _find(confirm, results)
        opposed = {verdict, seen[0]} == {Verdict.HOLDS, Verdict.FAILS}
        return Verdict.UNDECIDED if opposed else verdict, f"{measured} (as first seen: {seen[1]})"


def _find(check: Check, results: Results) -> Finding:
    try:
        with np.errstate(all="ignore"):  # A senseless number is NaN, whose interval decides nothing.
            verdict, measured = check(results)
    except NoData as error:
        return Verdict.UNDECIDED, str(error)
    return Verdict(verdict), measured


def claim(
    statement: str, criterion: str, *, paper: str = "", hindsight: Sequence[str] = ()
) -> Callable[[Check], Claim]:
    """Makes a claim of the function that checks it."""
    return lambda check: Claim(statement, criterion, check, paper, hindsight)


@dataclass(frozen=True)
class Plot:
    """A figure that `etasweep plot` draws by itself."""

    job: str
    options: Options = Options()

    def __call__(self, results: Results) -> Canvas:
        return draw(results.study(self.job), replace(self.options, title=""))

    def command(self, archive: str) -> str:
        words = ["etasweep", "plot", archive, "--study", self.job]
        for name, value in vars(self.options).items():
            if value:
                values = value if name == "where" else [value if isinstance(value, str) else ",".join(value)]
                words += [word for each in values for word in (f"--{name}", each)]
        return shlex.join(words)


@dataclass(frozen=True)
class Exhibit:
    name: str  # Of its anchor in the page, and of its file.
    title: str
    caption: str  # Its parameters are fields, such as {eta}, which `captions.fill` reads from the archive.
    jobs: Sequence[str]
    figure: Callable[[Results], Canvas]
    claims: Sequence[Claim]
    extra: str = ""  # If it is too heavy for every report: the name under which `--extra` asks for it.

    @property
    def all_jobs(self) -> list[str]:
        repeats = [job + FRESH for each in self.claims for job in each.hindsight]
        return list(dict.fromkeys([*self.jobs, *repeats]))


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    exhibits: Sequence[Exhibit]
