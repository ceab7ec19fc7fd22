"""The numbers in the archive, as the figures and claims of the report ask for them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..archive import FilePath, read_study, studies
from ..errors import InputError
from ..figures.found import as_study
from ..grid import distinct, swept
from ..study import DONE, Frame, Study
from .intervals import Interval

FRESH = "_fresh"  # The job JOB_fresh repeats points of JOB with another seed.
FOUND = "/found"  # JOB/found stands for the searches of JOB, as a study with a point for each.


class NoData(Exception):
    """The archive lacks what a figure or a claim needs."""


def one_for_each(study: Study, rows: Frame, names: Sequence[str]) -> None:
    """Refuses rows that `names` do not tell apart, as when a study has grown by another parameter."""
    if (distinct(rows, names) if names else 1) < len(rows):
        others = [name for name in swept(rows, [*names, *study.axes]) if name not in names]
        raise NoData(f"{study.name} has several values of {' and '.join(others)}, where one is needed")


def _given_points(study: Study) -> Frame:
    """Without the parameters that a search or a refinement chooses, which differ from seed to seed."""
    return study.points().drop(columns=str(study.data.attrs.get("moving", "")).split()).drop_duplicates()


@dataclass(frozen=True)
class Rows:
    """Some rows of a study. `rows["eta"]` is a column without NaN; what runs measure comes as intervals."""

    results: "Results"
    job: str
    frame: Frame

    def __getitem__(self, name: str) -> Any:
        if name not in self.frame or self.frame[name].isna().any():
            raise NoData(f"{self.job} lacks values of {name}")
        return np.asarray(self.frame[name])

    def sample(self, quantity: str) -> tuple[Any, Any, Any]:
        """The mean, its standard error, and the number of runs in it, which leaves out the diverged."""
        lost = self.frame["diverged"].fillna(0).to_numpy() if "diverged" in self.frame else 0
        return self[f"{quantity}_mean"], self[f"{quantity}_sem"], np.round(self["runs"] * (1 - lost))

    def mean(self, quantity: str) -> Interval:
        return Interval.of_mean(*self.sample(quantity))

    def fraction(self, column: str) -> Interval:
        return Interval.of_fraction(self[column], self["runs"])

    def median(self, quantity: str) -> Interval:
        """It needs `keep: [runs]`."""
        study = read_study(self.results.archive, self.job)
        if f"{quantity}_runs" not in study.with_role("runs") or not self["runs"].all():
            raise NoData(f"{self.job} has not kept runs of {quantity}")
        kept = self.frame[study.axes].reset_index().merge(study.table(["run"]), on=study.axes)
        return Interval.of_medians([runs.to_numpy() for _, runs in kept.groupby("index")[f"{quantity}_runs"]])

    def found(self, name: str) -> Interval:
        """What the searches of JOB/found have found for the parameter that they are over."""
        if lost := set(self["outcome"]) - {"found", "budget"}:
            raise NoData(f"{self.job} has searches whose outcome is '{min(lost)}'")
        return Interval.of_search(self[name], self[f"{name}_low"], self[f"{name}_high"])

    def require_alike(self, other: "Rows", name: str) -> None:
        if not np.array_equal(self[name], other[name]):
            raise NoData(f"the rows of {self.job} and {other.job} to be compared differ in {name}")


class Results:
    def __init__(self, archive: FilePath) -> None:
        self.archive = archive
        self._names = studies(archive)
        self._repeats: dict[str, str] = {}
        self._studies: dict[str, Study] = {}
        self._tables: dict[str, Frame] = {}

    def study(self, job: str) -> Study:
        """A verdict must not rest on a part of the evidence, so the study has to be finished."""
        if job.endswith(FOUND):
            return self._searches(self.study(job.removesuffix(FOUND)))
        job = self._repeats.get(job, job)
        if job not in self._names:
            raise NoData(f"the archive has no study {job}")
        if job not in self._studies:
            self._studies[job] = read_study(self.archive, job, runs=False)
        if (self._studies[job].data["status"] != DONE).any():
            raise NoData(f"{job} has points that are unfinished or failed")
        return self._studies[job]

    def _searches(self, study: Study) -> Study:
        if study.searches is None:
            raise NoData(f"{study.name} has no search")
        return Study(as_study(study).data.assign_attrs(name=study.name + FOUND))

    def table(self, job: str) -> Frame:
        study = self.study(job)
        if study.name not in self._tables:
            self._tables[study.name] = study.table()
        return self._tables[study.name]

    def rows(self, job: str, *where: str, over: str | None = None) -> Rows:
        """The rows that meet the conditions, of which there is at least one.

        over: the parameters, between spaces, that must tell the rows apart, and by which they are sorted.
        """
        study = self.study(job)
        try:
            rows = study.narrow(self.table(job), where)
        except InputError as error:
            raise NoData(f"{study.name}: {error}") from None
        if rows.empty:
            raise NoData(f"{study.name} has no rows with {' and '.join(where)}")
        if over is not None:
            if absent := set(over.split()) - set(rows):
                raise NoData(f"{study.name} lacks values of {min(absent)}")
            one_for_each(study, rows, over.split())
            rows = rows.sort_values(over.split(), ignore_index=True)
        return Rows(self, study.name, rows)

    def row(self, job: str, *where: str) -> Rows:
        """The only row that meets the conditions."""
        return self.rows(job, *where, over="")

    def each(self, job: str, name: str, *where: str) -> list[str]:
        """A condition, such as "N=100", for each value of a parameter, in rising order."""
        return [f"{name}={value}" for value in np.unique(self.rows(job, *where)[name])]

    def seed(self, job: str) -> str:
        return str(self.study(job).data.attrs["seed"])

    def on_fresh_seeds(self, jobs: Sequence[str]) -> "Results":
        """The same archive, in which each of these jobs' names stands for its repetition."""
        for job in jobs:
            first, again = (_given_points(self.study(each)) for each in (job, job + FRESH))
            if self.seed(job) == self.seed(job + FRESH):
                raise NoData(f"{job}{FRESH} has the seed of {job}")
            if list(first) != list(again) or len(again.merge(first)) < len(again):
                raise NoData(f"{job}{FRESH} has other points than {job}")
        fresh = copy.copy(self)
        fresh._repeats = {job: job + FRESH for job in jobs}
        return fresh
