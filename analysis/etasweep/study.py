"""One study in memory, in the archive's own shape: a list of points."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from .conditions import matching

DONE = 1  # The `status` of a finished point.

# pandas and xarray types, which are checked no further: neither ships stubs on every supported system.
Frame = Any
Dataset = Any


def split_notes(text: str) -> list[str]:
    """The notes in a point's `note`."""
    return text.split(" | ") if text else []


@dataclass(frozen=True)
class Study:
    """`data` has the dimension `point`, and each parameter as a coordinate along it."""

    data: Dataset
    path: str = ""  # Of its archive.
    searches: "Study | None" = None  # With a point for each.

    @property
    def name(self) -> str:
        return str(self.data.attrs["name"])

    @property
    def model(self) -> str:
        return str(self.data.attrs["model"])

    @property
    def measure(self) -> str:
        return str(self.data.attrs["measure"])

    @property
    def time(self) -> str | None:
        """The name of the time axis of a curve."""
        return self.data.attrs.get("time") or None

    @property
    def parameters(self) -> list[str]:
        return str(self.data.attrs["parameters"]).split()

    @property
    def axes(self) -> list[str]:
        """Everything that a row is a function of: the parameters, and then the time."""
        return self.parameters + ([self.time] if self.time else [])

    def about(self, name: str) -> dict[str, Any]:
        """The attributes of a parameter or column."""
        return dict(self.data.variables[name].attrs) if name in self.data.variables else {}

    @property
    def over(self) -> list[str]:
        """The parameters that a search or a refinement chooses."""
        return str(self.data.attrs.get("over", "")).split()

    def notation(self, name: str) -> dict[str, Any]:
        """The attributes of a parameter, or of a quantity's first column: its meaning, label and symbol."""
        columns = (each.attrs for each in self.data.variables.values() if each.attrs.get("quantity") == name)
        return self.about(name) or dict(next(columns, {}))

    def parameter_meaning(self, meaning: str) -> str | None:
        """The last parameter that is the study's size, say, or its rate."""
        return next(
            (name for name in self.parameters[::-1] if self.about(name).get("meaning") == meaning), None
        )

    def aliases(self, name: str) -> dict[str, float]:
        """The words that stand for numbers of a parameter, such as fast for 0."""
        if name == "status":
            return {"pending": DONE - 1, "done": DONE, "failed": DONE + 1}
        pairs = (word.split("=") for word in self.about(name).get("aliases", "").split())
        return {word: float(number) for word, number in pairs}

    def with_role(self, role: str) -> list[str]:
        return [name for name, values in self.data.variables.items() if values.attrs.get("role") == role]

    def points(self) -> Frame:
        """A row of parameters for each point."""
        return pd.DataFrame({name: self.data.variables[name].values for name in self.parameters})

    def select(self, conditions: Iterable[str]) -> "Study":
        """The points and times that meet every condition."""
        data = self.data
        flat = [name for name, values in data.variables.items() if values.dims in [("point",), (self.time,)]]
        for condition in conditions:
            name, mask = matching(
                condition, {name: data.variables[name].values for name in flat}, self.aliases, self.axes
            )
            data = data.isel({data.variables[name].dims[0]: mask})
        return replace(self, data=data)

    def table(self, over: Sequence[str] = (), where: Iterable[str] = ()) -> Frame:
        """A row for each point, each time, and each index of the further dimensions `over`."""
        dimensions = list(dict.fromkeys(["point", *([self.time] if self.time else []), *over]))
        dimensions.sort(key=lambda name: name not in ("point", "run"))
        sizes = {name: self.data.sizes[name] for name in dimensions}
        results = self.with_role("result") + self.with_role("runs")
        names = [*self.axes, *over, *results, "runs", "runs_wanted", "engine", "status", "note"]

        def spread(name: str) -> Any:
            return self.data.variables[name].set_dims(sizes).values.ravel()

        fitting = [name for name in names if set(self.data.variables[name].dims) <= set(dimensions)]
        rows = pd.DataFrame({name: spread(name) for name in fitting})
        if self.time:
            # Where a study's times have grown, a finished point has only those it was computed for.
            rows = rows[(spread("recorded") != 0) | (rows["status"] != DONE)]
        if "run" in over:
            rows = rows[rows["run"] < rows["runs"]]
        return self.narrow(rows, where)

    def narrow(self, rows: Frame, conditions: Iterable[str]) -> Frame:
        """Those rows of a table that meet every condition."""
        for condition in conditions:
            _, mask = matching(condition, rows, self.aliases, self.axes)
            rows = rows[mask]
        return rows.reset_index(drop=True)
