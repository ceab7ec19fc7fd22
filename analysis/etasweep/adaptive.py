"""What searches have found, and the limits of infinite size."""

from collections.abc import Sequence

from . import program
from .archive import FilePath
from .errors import InputError
from .study import Frame, Study


def searches_of(study: Study) -> Study:
    if study.searches is None:
        raise InputError(f"study '{study.name}' has found nothing: its job has no 'search'")
    return study.searches


def found_table(study: Study, where: Sequence[str]) -> Frame:
    searches = searches_of(study)
    results = {name: searches.data[name].values for name in searches.with_role("result")}
    return searches.narrow(searches.points().assign(**results), where)


def limits_table(
    path: FilePath,
    study: str | None,
    over: str | None,
    exponent: float | str | None,
    where: Sequence[str],
    quantities: Sequence[str],
    *,
    sizes: bool = False,
) -> Frame:
    options = {"study": study, "over": over, "exponent": exponent, "sizes": sizes}
    words = program.flags({**options, "where": list(where), "quantity": list(quantities)})
    return program.table("extrapolate", words, path)
