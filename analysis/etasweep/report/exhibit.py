"""What the report is made of: sections of exhibits, each a figure with the claims that it bears on."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np

from ..figures.canvas import Canvas
from ..figures.draw import draw
from ..figures.plan import Options
from .results import NoData, Results


class Verdict(Enum):
    HOLDS = "holds"
    FAILS = "fails"
    UNDECIDED = "undecided"


# Whether the claim is borne out, and what was measured, in words.
Finding = tuple[Any, str]


@dataclass(frozen=True)
class Claim:
    statement: str
    criterion: str  # What the numbers must satisfy for the claim to hold.
    check: Callable[[Results], Finding]

    def judge(self, results: Results) -> tuple[Verdict, str]:
        try:
            with np.errstate(all="ignore"):  # Every comparison with the NaN of a senseless number fails.
                holds, measured = self.check(results)
        except NoData as error:
            return Verdict.UNDECIDED, str(error)
        return Verdict.HOLDS if holds else Verdict.FAILS, measured


def claim(statement: str, criterion: str) -> Callable[[Callable[[Results], Finding]], Claim]:
    """Makes a claim of the function that checks it."""
    return lambda check: Claim(statement, criterion, check)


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
    caption: str
    jobs: Sequence[str]
    figure: Callable[[Results], Canvas]
    claims: Sequence[Claim]


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    exhibits: Sequence[Exhibit]
