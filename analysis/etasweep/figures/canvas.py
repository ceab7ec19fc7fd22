"""A page of panels with a title above and the legends below, and its way into a file."""

import io
import math
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib import patheffects
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

Axes = Any  # Matplotlib has no type stubs before version 3.8.

# Okabe and Ito's palette, which stays distinct under each kind of colour blindness. Its yellow is too pale.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#888888"]
MARKERS = ["o", "s", "D", "v", "p", "h", "<", ">"]
INK = "#333333"
DIVERGED = "#D55E00"
MISSING = "#DDDDDD"
BOUNDARY: dict[str, Any] = {
    "color": "white",
    "linewidth": 1.6,
    "path_effects": [patheffects.withStroke(linewidth=3.4, foreground="black")],
}

_STYLE: Any = {
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "etasweep",
    "text.usetex": False,
}


def house_style() -> Any:
    """A context, or a decorator, under which figures are built and saved."""
    return matplotlib.rc_context(_STYLE)


@dataclass(frozen=True)
class Look:
    """Tells one series from the others, by shape as well as colour."""

    colour: str
    marker: str
    line: str = "-"
    shares_theory: bool = False  # With the other series, so that its line belongs to none of them.

    @staticmethod
    def number(index: int, line: str = "-") -> "Look":
        return Look(COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)], line)

    def handle(self, *, marked: bool = True) -> Any:
        line = "" if self.shares_theory else self.line
        return Line2D([], [], color=self.colour, marker=self.marker if marked else "", linestyle=line)


def _sign(**style: Any) -> Any:
    return Line2D([], [], **({"color": INK, "linestyle": ""} | style))


# What the marks mean. Each artist carries its kind as the label "_kind", from which the legend is made.
_KEY: dict[str, tuple[str, Callable[[], Any]]] = {
    "theory": ("theory", lambda: _sign(linestyle="-")),
    "finite": ("theory at finite N", lambda: _sign(linestyle="--")),
    "mean": ("mean of runs ± standard error", lambda: _sign(marker="o")),
    "fraction": ("fraction of runs", lambda: _sign(marker="o")),
    "median": ("median of runs", lambda: _sign(marker="o", markerfacecolor="white")),
    "survivors": ("mean of the runs that have not diverged", lambda: _sign(marker="+")),
    "bound": ("lower bound (censored runs)", lambda: _sign(marker="^", markerfacecolor="white")),
    "limit": ("at infinite time", lambda: _sign(marker=5)),
    "infinite": ("diverged or infinite", lambda: _sign(marker="x")),
    "pending": ("not computed", lambda: _sign(marker="|", color="#888888", markersize=8)),
    "boundary": ("theoretical boundary", lambda: Line2D([], [], **BOUNDARY)),
    "further_boundary": ("further boundary", lambda: Line2D([], [], linestyle="--", **BOUNDARY)),
    "found": ("found by search", lambda: _sign(marker="o", markersize=3.5)),
    "interval": ("95% interval", lambda: Patch(facecolor=INK, alpha=0.3)),
    "unsettled": ("unfinished, or one of several", lambda: _sign(marker="o", markerfacecolor="white")),
    "not_found": ("nothing found", lambda: _sign(marker="|", markersize=8)),
    "theory_line": ("theoretical boundary", lambda: _sign(linestyle="-")),
    "further_theory_line": ("further boundary", lambda: _sign(linestyle="--")),
    "value": ("value ± standard error", lambda: _sign(marker="o")),
    "fit": ("fit", lambda: _sign(linestyle="-", linewidth=1)),
    "poor_fit": ("poor fit", lambda: _sign(linestyle=":")),
    "extrapolated": ("limit", lambda: _sign(marker="o", markerfacecolor="white")),
    "theory_mark": ("theory", lambda: _sign(marker="_", markersize=14)),
    "diverged_cells": ("diverged or infinite", lambda: Patch(facecolor=DIVERGED)),
    "missing_cells": ("not computed", lambda: Patch(facecolor=MISSING)),
    "partial_cells": ("some runs diverged or were censored", lambda: _sign(marker=".", color=DIVERGED)),
}


def _wrap_settings(text: str, letters: int) -> list[str]:
    """Lines that do not break within "name = value"."""
    return [line.replace("\0", " ") for line in textwrap.wrap(text.replace(" = ", "\0=\0"), letters)]


class Canvas:
    """Draw on `axes`, put the series into `legend`, and then call `finish`."""

    def __init__(self, panels: int, columns: int = 0, new_figure: Callable[..., Any] = Figure) -> None:
        self.columns = columns or (panels if panels <= 3 else 2 if panels == 4 else 3 if panels <= 9 else 4)
        rows = math.ceil(panels / self.columns)
        self._width = {1: 6.4, 2: 9.0}.get(self.columns, 3.6 * self.columns)
        self._height = 4.0 if panels == 1 else 3.4 if rows == 1 else 2.9 * rows
        self.figure = new_figure(layout="constrained")
        self.axes: list[Axes] = [self.figure.add_subplot(rows, self.columns, i + 1) for i in range(panels)]
        self.legend: dict[str, Any] = {}
        self.notes: list[str] = []
        self.point_notes: dict[str, Any] = {}  # A legend of its own, at the bottom.
        self.letters = int(self._width * 13)  # That fit in a line of a legend.

    def finish(self, title: str = "", subtitle: str = "") -> "Canvas":
        """Adds the legend and the headings, which are plain text, and makes room for them."""
        headings = [(line, 12, "bold") for line in textwrap.wrap(title, int(self._width * 9))]
        for text in (subtitle, "; ".join(self.notes)):
            headings += [(line, 9, "normal") for line in _wrap_settings(text, int(self._width * 14))]
        top = sum(size / 50 for _, size, _ in headings) + 0.1
        bottom = 0.03
        for entries in (self.point_notes, self._key(), self.legend):
            bottom += self._add_legend(entries, bottom)
        height = self._height + top + bottom
        self.figure.set_size_inches(self._width, height)
        self.figure.get_layout_engine().set(rect=(0, bottom / height, 1, self._height / height), w_pad=0.1)
        used = 0.07
        for line, size, weight in headings:
            font = {"size": size, "weight": weight, "color": INK, "parse_math": False}
            self.figure.text(0.5, 1 - used / height, line, ha="center", va="top", **font)
            used += size / 50
        return self

    def _key(self) -> dict[str, Any]:
        kinds = {artist.get_label() for axes in self.axes for artist in axes.get_children()}
        if "_mean" in kinds:
            kinds.discard("_fraction")
        return {text: sign() for kind, (text, sign) in _KEY.items() if f"_{kind}" in kinds}

    def _add_legend(self, entries: dict[str, Any], bottom: float) -> float:
        """Puts it `bottom` inches up, in as few rows as fit, and returns its height in inches."""
        place = {"bbox_to_anchor": (self._width / 2, bottom), "bbox_transform": self.figure.dpi_scale_trans}
        for rows in range(1, len(entries) + 1):
            style = {"loc": "lower center", "ncol": math.ceil(len(entries) / rows), "borderaxespad": 0}
            legend = self.figure.legend(entries.values(), entries.keys(), **style, **place)
            box = legend.get_window_extent()
            if box.width <= 0.97 * self._width * self.figure.dpi or rows == len(entries):
                return float(box.height / self.figure.dpi)
            legend.remove()
        return 0

    def render(self, file_format: str, dpi: float) -> bytes:
        buffer = io.BytesIO()
        undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(file_format)
        with house_style():
            self.figure.savefig(buffer, format=file_format, dpi=dpi, metadata=undated, facecolor="white")
        return buffer.getvalue()
