"""The numbers in the archive, as the figures and claims of the report ask for them."""

from typing import Any

import numpy as np

from ..archive import FilePath, read_study, studies
from ..errors import InputError
from ..study import DONE, Frame, Study


class NoData(Exception):
    """The archive lacks what a figure or a claim needs."""


class Results:
    def __init__(self, archive: FilePath) -> None:
        self.archive = archive
        self._names = studies(archive)
        self._studies: dict[str, Study] = {}
        self._tables: dict[str, Frame] = {}

    def study(self, job: str) -> Study:
        """A verdict must not rest on a part of the evidence, so the study has to be finished."""
        if job not in self._names:
            raise NoData(f"the archive has no study {job}")
        if job not in self._studies:
            self._studies[job] = read_study(self.archive, job, runs=False)
        if (self._studies[job].data["status"] != DONE).any():
            raise NoData(f"{job} has points that are unfinished or failed")
        return self._studies[job]

    def get(self, job: str, names: str, *where: str) -> list[Any]:
        """An array without NaN for each of the columns `names`, from the rows that meet the conditions."""
        study = self.study(job)
        if job not in self._tables:
            self._tables[job] = study.table()
        try:
            rows = study.narrow(self._tables[job], where)
        except InputError as error:
            raise NoData(f"{job}: {error}") from None
        for name in names.split():
            if name not in rows or rows[name].isna().any():
                raise NoData(f"{job} lacks values of {name}")
        return [np.asarray(rows[name]) for name in names.split()]

    def value(self, job: str, name: str, *where: str) -> float:
        """The value of a column in the last row that meets the conditions."""
        return float(self.get(job, name, *where)[0][-1])
