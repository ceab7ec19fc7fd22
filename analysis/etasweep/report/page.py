"""Writes the report as one HTML page that needs no other file. All text is escaped here."""

import base64
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from importlib import resources
from pathlib import Path

from ..archive import provenance
from ..errors import InputError
from ..figures.canvas import house_style
from ..files import replace_file
from .evidence import FALSE_ALARM
from .exhibit import Claim, Exhibit, Plot, Section, Verdict
from .results import NoData, Results

_TITLE = "Learning dynamics: two papers, measured"
_DPI = 144  # One and a half image pixels to a CSS pixel.


@dataclass(frozen=True)
class Ruling:
    exhibit: Exhibit
    claim: Claim
    verdict: Verdict
    measured: str


def tally(rulings: Sequence[Ruling]) -> str:
    counts = Counter(ruling.verdict for ruling in rulings)
    undecided = f", {counts[Verdict.UNDECIDED]} undecided" if counts[Verdict.UNDECIDED] else ""
    return f"{len(rulings)} claims: {counts[Verdict.HOLDS]} hold, {counts[Verdict.FAILS]} fail{undecided}"


@dataclass
class Page:
    sections: Sequence[Section]
    results: Results
    jobs: Path | None = None  # The folder of the job files, which are then quoted.
    figures: Path | None = None  # A folder that gets each figure as a file too.

    def __post_init__(self) -> None:
        self.rulings = [
            Ruling(exhibit, claim, *claim.judge(self.results))
            for section in self.sections
            for exhibit in section.exhibits
            for claim in exhibit.claims
        ]

    def html(self) -> str:
        style = resources.files(__package__).joinpath("report.css").read_text(encoding="utf-8")
        head = (
            '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
            f'<link rel="icon" href="data:,"><title>{_TITLE}</title><style>{style}</style>'
        )
        body = [f"<h1>{_TITLE}</h1>", self._overview(), *map(self._section, self.sections), self._footer()]
        return (
            f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n'
            + "\n".join(body)
            + "\n</body></html>\n"
        )

    def _overview(self) -> str:
        exceptions = "".join(
            _row(each, linked=True) for each in self.rulings if each.verdict is not Verdict.HOLDS
        )
        contents = "".join(
            f"<li>{escape(section.title)}: " + " · ".join(map(_link, section.exhibits)) + "</li>"
            for section in self.sections
        )
        return (
            f"<p><strong>{tally(self.rulings)}.</strong> Each verdict is computed from the archive, by the "
            "criterion under the claim. Theory is for infinite N unless it says otherwise, and the "
            "runs never "
            "draw on it. “Within noise” allows as many standard errors as would reject a true claim with a "
            f"chance of {FALSE_ALARM:.1%}, counting all its points. A ± is one standard error.</p>"
            + (f"<p>These do not hold:</p>{_claims_table(exceptions)}" if exceptions else "")
            + f"<nav><ul>{contents}</ul></nav>"
        )

    def _section(self, section: Section) -> str:
        exhibits = "\n".join(map(self._exhibit, section.exhibits))
        return f"<h2>{escape(section.title)}</h2><p>{_typeset(section.introduction)}</p>\n{exhibits}"

    def _exhibit(self, exhibit: Exhibit) -> str:
        claims = "".join(_row(each) for each in self.rulings if each.exhibit is exhibit)
        return (
            f'<section id="{exhibit.name}"><h3>{_typeset(exhibit.title)}</h3>'
            f"<figure>{self._picture(exhibit)}<figcaption>{_typeset(exhibit.caption)}</figcaption></figure>"
            f"{_claims_table(claims)}{self._recipe(exhibit)}</section>"
        )

    def _picture(self, exhibit: Exhibit) -> str:
        try:
            with house_style():
                canvas = exhibit.figure(self.results)
        except (NoData, InputError) as error:
            return f'<p class="absent">No figure: {escape(str(error))}.</p>'
        picture = canvas.render("png", _DPI)
        if self.figures:
            replace_file(self.figures / f"{exhibit.name}.png", picture)
            replace_file(self.figures / f"{exhibit.name}.pdf", canvas.render("pdf", 300))
        source = "data:image/png;base64," + base64.b64encode(picture).decode()
        width = round(96 * canvas.figure.get_figwidth())
        return f'<img alt="{escape(exhibit.title)}" width="{width}" src="{source}">'

    def _recipe(self, exhibit: Exhibit) -> str:
        files = [f"{job}.yaml" for job in exhibit.jobs]
        present = [self.jobs / name for name in files if (self.jobs / name).is_file()] if self.jobs else []
        texts = [path.read_text(encoding="utf-8", errors="replace") for path in present]
        if isinstance(exhibit.figure, Plot):
            texts.append(exhibit.figure.command(Path(self.results.archive).name))
        blocks = "".join(f"<pre>{escape(text)}</pre>" for text in texts)
        return f"<details><summary>{escape(', '.join(files))}</summary>{blocks}</details>"

    def _footer(self) -> str:
        last = provenance(self.results.archive).iloc[-1]
        text = (
            f"From {Path(self.results.archive).name}, last written by a run of {last['time']}: etasweep "
            f"{last['version']}, commit {last['commit']}, {last['compiler']}, {last['simd']}."
        )
        return f"<footer><hr><p>{escape(text)}</p></footer>"


def _typeset(text: str) -> str:
    """The report's own prose as HTML, with η_w and N^(−2/3) set as such, and no break within a = b."""
    html = re.sub(r"([ηξ])_?(max|[cwϑ])\b", r"\1<sub>\2</sub>", escape(text))
    html = re.sub(r"\^\(([^)]*)\)|\^(s)", r"<sup>\1\2</sup>", html)
    html = re.sub(r"(?<!\w)-(?=\d)", "−", html)
    return re.sub(" ([=±≤≥]) ", r"&nbsp;\1&nbsp;", html)


def _link(exhibit: Exhibit) -> str:
    return f'<a href="#{exhibit.name}">{_typeset(exhibit.title)}</a>'


def _row(ruling: Ruling, *, linked: bool = False) -> str:
    claim, verdict = ruling.claim, ruling.verdict.value
    criterion = _typeset(f"Holds if {claim.criterion}.") + (f" See {_link(ruling.exhibit)}" if linked else "")
    return (
        f'<tr><td>{_typeset(claim.statement)}<span class="criterion">{criterion}</span></td>'
        f'<td>{_typeset(ruling.measured)}</td><td class="{verdict}">{verdict}</td></tr>'
    )


def _claims_table(rows: str) -> str:
    return f'<table class="claims"><tr><th>Claim</th><th>Measured</th><th>Verdict</th></tr>{rows}</table>'
