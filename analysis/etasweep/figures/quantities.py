"""Gathers a study's columns into quantities: the theory, mean, error and median of one thing."""

from dataclasses import dataclass, replace

from ..errors import unknown
from ..study import Frame, Study


@dataclass(frozen=True)
class Quantity:
    """The names of the columns that describe one thing; None where there is no such column."""

    name: str
    theory: str | None = None
    mean: str | None = None
    sem: str | None = None
    median: str | None = None
    finite: str | None = None  # Theory at the point's own N, where `theory` is for infinite N.
    censored: str | None = None  # The fraction of runs whose value is only a lower bound.
    diverged: str | None = None  # The fraction of runs that have diverged, and are missing from means.
    is_fraction: bool = False
    meaning: str = ""

    @property
    def columns(self) -> list[str]:
        """Those that hold values of the thing itself, best measured first."""
        return [name for name in (self.mean, self.median, self.theory, self.finite) if name]

    def has_values(self, rows: Frame) -> bool:
        return any(name in rows and rows[name].notna().any() for name in self.columns)


def quantities(study: Study) -> dict[str, Quantity]:
    """Every quantity of the study, in declared order."""
    found: dict[str, dict[str, str]] = {}
    for column in study.with_role("result"):
        about = study.about(column)
        found.setdefault(about["quantity"], {})[about["statistic"]] = column

    def meaning(name: str) -> str:
        return str(study.notation(name).get("meaning", ""))

    measured = {name: columns.get("mean") or columns.get("fraction") for name, columns in found.items()}
    diverged = next((measured[name] for name in found if meaning(name) == "divergence"), None)

    def present(column: str) -> str | None:
        return column if column in study.data else None

    return {
        name: Quantity(
            name,
            theory=columns.get("theory"),
            mean=measured[name],
            sem=columns.get("sem"),
            median=columns.get("median"),
            finite=present(f"{name}_finite"),
            censored=study.about(columns["mean"]).get("censored_by") if "mean" in columns else None,
            diverged=diverged,
            is_fraction="fraction" in columns or meaning(name) in ("probability", "divergence"),
            meaning=meaning(name),
        )
        for name, columns in found.items()
    }


def theories_meaning(study: Study, meaning: str) -> list[str]:
    """The theory columns of the quantities that are errors, say, or boundaries."""
    return [each.theory for each in quantities(study).values() if each.meaning == meaning and each.theory]


def find_quantity(study: Study, name: str) -> Quantity:
    """A quantity by its name, or a part of one by the name of a column, such as eg_theory."""
    known = quantities(study)
    if name in known:
        return known[name]
    for whole in known.values():
        bare = Quantity(
            whole.name, diverged=whole.diverged, is_fraction=whole.is_fraction, meaning=whole.meaning
        )
        if name == whole.theory:
            return replace(bare, theory=name)
        if name == whole.mean:
            return replace(bare, mean=name, sem=whole.sem)
        if name == whole.median:
            return replace(bare, median=name, censored=whole.censored)
    raise unknown("quantity", name, known)
