"""Puts the archive's own parameters into the report's prose."""

import re

from ..grid import levels
from .results import NoData, Results

_FIELD = re.compile(r"\{(?:(\w+)\.)?(\w+)(?::([^}]*))?\}")
_MOST_LISTED = 5


def fill(text: str, results: Results, job: str) -> str:
    """Replaces {eta} by the values of that column in `job`, {other_job.eta} by those in another, and
    {N:runs>0 eta=2} by those in the rows that meet these conditions. What the archive lacks becomes "?".
    """

    def values(field: re.Match[str]) -> str:
        source, name, where = field[1] or job, field[2], (field[3] or "").split()
        try:
            study, rows = results.study(source), results.rows(source, *where).frame
        except NoData:
            return "?"
        if name not in rows:
            return "?"
        words = {str(number): word for word, number in study.aliases(name).items()}
        known = levels(study, name, rows[name])[0] if rows[name].dtype.kind in "fiu" else rows[name].unique()
        return _listed([words.get(str(value)) or _shown(value) for value in known])

    return _FIELD.sub(values, text)


def _shown(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:,.7g}".replace("inf", "∞").replace("nan", "unset")


def _listed(words: list[str]) -> str:
    if len(words) > _MOST_LISTED:
        return f"{words[0]} to {words[-1]}"
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
