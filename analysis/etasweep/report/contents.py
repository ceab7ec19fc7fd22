"""The sections of the report, and the jobs that they need."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError, unknown
from . import (
    beyond,
    bos_opper,
    endres_riegler,
    finite_size,
    mini_batches,
    networks,
    open_questions,
    phase_diagrams,
    wide_networks,
)
from .exhibit import Section

# The two papers come first.
SECTIONS = [
    bos_opper.SECTION,
    endres_riegler.SECTION,
    finite_size.SECTION,
    phase_diagrams.SECTION,
    open_questions.SECTION,
    wide_networks.SECTION,
    beyond.SECTION,
    mini_batches.SECTION,
    networks.SECTION,
]


def extras(sections: Sequence[Section]) -> list[str]:
    return sorted({each.extra for section in sections for each in section.exhibits} - {""})


def chosen(sections: Sequence[Section], wanted: Sequence[str]) -> list[Section]:
    """The sections with their usual exhibits, and with those of the extras that are wanted."""
    known = extras(sections)
    for name in wanted:
        if name not in [*known, "all"]:
            raise unknown("extra", name, [*known, "all"]) if known else InputError("the report has no extras")
    shown = ["", *(known if "all" in wanted else wanted)]
    parts = (replace(part, exhibits=[x for x in part.exhibits if x.extra in shown]) for part in sections)
    return [part for part in parts if part.exhibits]


def jobs(sections: Sequence[Section]) -> list[str]:
    return list(dict.fromkeys(job for part in sections for each in part.exhibits for job in each.all_jobs))
