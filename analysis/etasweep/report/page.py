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
from .captions import fill
from .exhibit import Claim, Exhibit, Plot, Section
from .intervals import MISS, Verdict
from .results import NoData, Results

_TITLE = "Learning dynamics: two papers, measured"
_DPI = 144  # One and a half image pixels to a CSS pixel.
_MISFITS = (ArithmeticError, LookupError, TypeError, ValueError)


@dataclass(frozen=True)
class Ruling:
    exhibit: Exhibit
    claim: Claim
    verdict: Verdict
    measured: str


def tally(rulings: Sequence[Ruling]) -> str:
    def count(whose: str, verdicts: list[Verdict]) -> str:
        counts = Counter(verdicts)
        return (
            f"{whose} {len(verdicts)} claims: {counts[Verdict.HOLDS]} hold, {counts[Verdict.FAILS]} fail, "
            f"{counts[Verdict.UNDECIDED]} undecided"
        )

    papers = count("the papers'", [each.verdict for each in rulings if each.claim.paper])
    return f"{papers}; {count('our', [each.verdict for each in rulings if not each.claim.paper])}"


@dataclass
class Page:
    sections: Sequence[Section]
    results: Results
    figures: Path | None = None  # A folder that gets each figure as a file too.
    left_out: Sequence[str] = ()  # The extras that were not asked for.

    def __post_init__(self) -> None:
        self.faults: list[str] = []  # One exhibit that cannot cope with an archive must not cost the others.
        self._provenance = provenance(self.results.archive)
        self.rulings = [
            self._ruling(exhibit, claim)
            for section in self.sections
            for exhibit in section.exhibits
            for claim in exhibit.claims
        ]

    def _ruling(self, exhibit: Exhibit, claim: Claim) -> Ruling:
        try:
            return Ruling(exhibit, claim, *claim.judge(self.results))
        except _MISFITS as error:
            return Ruling(exhibit, claim, Verdict.UNDECIDED, self._fault(exhibit, error))

    def _fault(self, exhibit: Exhibit, error: Exception) -> str:
        self.faults.append(f"{exhibit.name} cannot use this archive: {type(error).__name__}: {error}")
        return self.faults[-1]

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
        def exceptions(heading: str, *, paper: bool) -> str:
            others = [each for each in self.rulings if each.verdict is not Verdict.HOLDS]
            rows = "".join(_row(each, linked=True) for each in others if bool(each.claim.paper) == paper)
            return f"<p>{heading}</p>{_claims_table(rows)}" if rows else ""

        contents = "".join(
            f"<li>{escape(section.title)}: " + " · ".join(map(_link, section.exhibits)) + "</li>"
            for section in self.sections
        )
        contents += "".join(
            f"<li>Left out for its cost: <code>etasweep report --extra {escape(name)}</code></li>"
            for name in self.left_out
        )
        return (
            f"<p><strong>{escape(tally(self.rulings).capitalize())}.</strong></p><p>Each verdict is computed "
            "from the archive, by the criterion under the claim. The criteria are ours, also where the claim "
            "is a paper's. Theory is for infinite N unless it says otherwise, and the runs never draw on it. "
            "What they measure is given with an interval in brackets: those of one curve or diagram cover "
            f"all its true values with a chance of {1 - MISS:.1%}, if means are about normal. A claim holds "
            "if its intervals lie within the tolerance, and fails if one lies outside. Otherwise it is "
            "undecided, and more runs may decide it.</p>"
            + exceptions("These claims of the papers are not borne out:", paper=True)
            + exceptions("These claims of ours are not borne out:", paper=False)
            + f"<nav><ul>{contents}</ul></nav>"
        )

    def _section(self, section: Section) -> str:
        exhibits = "\n".join(map(self._exhibit, section.exhibits))
        return f"<h2>{escape(section.title)}</h2><p>{_typeset(section.introduction)}</p>\n{exhibits}"

    def _exhibit(self, exhibit: Exhibit) -> str:
        claims = "".join(_row(each) for each in self.rulings if each.exhibit is exhibit)
        caption = _typeset(fill(exhibit.caption, self.results, exhibit.jobs[0]))
        return (
            f'<section id="{exhibit.name}"><h3>{_typeset(exhibit.title)}</h3>'
            f"<figure>{self._picture(exhibit)}<figcaption>{caption}</figcaption></figure>"
            f"{claims and _claims_table(claims)}{self._recipe(exhibit)}</section>"
        )

    def _picture(self, exhibit: Exhibit) -> str:
        try:
            with house_style():
                canvas = exhibit.figure(self.results)
            picture = canvas.render("png", _DPI)
        except (NoData, InputError, *_MISFITS) as error:
            reason = str(error) if isinstance(error, NoData | InputError) else self._fault(exhibit, error)
            return f'<p class="absent">No figure: {escape(reason)}.</p>'
        if self.figures:
            replace_file(self.figures / f"{exhibit.name}.png", picture)
            replace_file(self.figures / f"{exhibit.name}.pdf", canvas.render("pdf", 300))
        source = "data:image/png;base64," + base64.b64encode(picture).decode()
        width = round(96 * canvas.figure.get_figwidth())
        return f'<img alt="{escape(exhibit.title)}" width="{width}" src="{source}">'

    def _recipe(self, exhibit: Exhibit) -> str:
        files = [f"{job}.yaml" for job in exhibit.all_jobs]
        texts = [text for job in exhibit.all_jobs for text in self._jobs_as_run(job)]
        if isinstance(exhibit.figure, Plot):
            texts.append(exhibit.figure.command(Path(self.results.archive).name))
        blocks = "".join(f"<pre>{escape(text)}</pre>" for text in texts)
        return f"<details><summary>{escape(', '.join(files))}</summary>{blocks}</details>"

    def _jobs_as_run(self, job: str) -> list[str]:
        """From the archive, since the file may have been changed, or overridden by --set."""
        try:
            rows = self._provenance.index.isin(self.results.study(job).data["invocation"].values)
        except NoData:
            return []
        texts = (text for each in self._provenance["job"][rows] for text in re.split("(?m)^---\n", each))
        return list(dict.fromkeys(text for text in texts if text.startswith(f'name: "{job}"\n')))

    def _footer(self) -> str:
        last = self._provenance.iloc[-1]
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
    whose = f"The paper ({claim.paper})" if claim.paper else "Ours"
    hindsight = " This criterion was chosen after seeing the data, so runs with a fresh seed decide."
    criterion = _typeset(f"Holds if {claim.criterion}.{hindsight if claim.hindsight else ''}")
    return (
        f'<tr><td><span class="whose">{escape(whose)}:</span> {_typeset(claim.statement)}'
        f'<span class="criterion">{criterion}{f" See {_link(ruling.exhibit)}" if linked else ""}</span></td>'
        f'<td>{_typeset(ruling.measured)}</td><td class="{verdict}">{verdict}</td></tr>'
    )


def _claims_table(rows: str) -> str:
    return f'<table class="claims"><tr><th>Claim</th><th>Measured</th><th>Verdict</th></tr>{rows}</table>'
