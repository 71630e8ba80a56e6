"""A report as a picture for a design document, drawn by Matplotlib. Import this only when one is wanted.

Series differ in marker, line or hatching as well as in colour, so that they can be told apart in grey.
"""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from textwrap import fill

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Picture
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from dweomer.odds.figures import View
from dweomer.reports.report import Report
from dweomer.reports.series import MOST_SERIES, Panel, Series, brief, distribution_panel, sweep_panel
from dweomer.syntax.diagnostics import printable

_SETTINGS: dict[str, object] = {
    "text.parse_math": False,  # a designer's `$` is not the start of a formula
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-5, 12),  # a `1e7` in the corner is easily missed
    "svg.fonttype": "none",  # so that text stays text
    "svg.hashsalt": "dweomer",  # so that the same odds give the same file
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "legend.frameon": False,
    "font.size": 10,
}
_COLOURS = ("#004488", "#cc6600", "#117744", "#aa3377", "#333333", "#3388bb")
_FILLS = ("#7ba3cf", "#fbe3c4", "#4f9a70", "#ffffff", "#777777", "#d9b3cc")
_MARKERS = "os^DvPX<>p*h"
_LINES = ("-", "--", "-.", ":")
_HATCHES = ("", "///", "...", "xx", "", "\\\\\\", "oo", "--", "++", "||", "**", "OO")
_MOST_PANELS = 12
_MOST_MARKERS = 25
_MOST_ERROR_BARS = 40
_WIDE_RANGE = 100_000
"""An x axis that covers this much has ticks such as `5M`, since they would run together if written out."""
_LONGEST_LABEL = 40
_INCHES = 7.2, 3.4
"""Of one panel, with a short legend."""
_SHORT_LEGEND = 24
"""In letters. A longer one makes the picture wider, so that the chart keeps its size."""
_INCHES_A_LETTER = 0.07


def render(report: Report, form: str) -> tuple[bytes, bool]:
    """The file, as `svg` or `png`, and whether some letters are missing from it for want of a font."""
    file = io.BytesIO()
    with _style(), warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        draw(report).savefig(file, format=form, dpi=150, metadata={"Date": None} if form == "svg" else None)
    return file.getvalue(), form == "png" and any("Glyph" in str(each.message) for each in complaints)


@contextmanager
def _style() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        yield


def draw(report: Report) -> Picture:
    panels = _panels(report)
    shown = panels[:_MOST_PANELS]
    across = 1 if len(shown) <= 3 else 2
    down = math.ceil(len(shown) / across)
    letters = max([len(label) for panel in shown for label in _legend(panel)], default=0)
    width = _INCHES[0] * (1 + 0.6 * (across - 1)) + across * _INCHES_A_LETTER * max(letters - _SHORT_LEGEND, 0)
    with _style():
        picture = Picture(figsize=(width, _INCHES[1] * down + 0.8), layout="constrained")
        for number, panel in enumerate(shown, 1):
            _draw_panel(picture.add_subplot(down, across, number), panel)
        if report.title:
            picture.suptitle(fill(_text(report.title, 140), 70), fontweight="bold")
        picture.supxlabel(fill(_text(_caption(report, panels), 600), 105), fontsize=8, color="0.3")
    return picture


def _panels(report: Report) -> list[Panel]:
    """For a sweep, each figure against a `vary` line. Otherwise, each observation's outcomes."""
    if solution := report.versions[0].solution:
        return [sweep_panel(report, solution.figure)]
    figures = report.figures if report.varied and report.view is View.EXACTLY else []
    panels = []
    for name in report.observed:
        own = [sweep_panel(report, figure) for figure in figures if figure.name == name]
        panels += own or [distribution_panel(report, name)]
    return panels


def _caption(report: Report, panels: Sequence[Panel]) -> str:
    cases = report.cases
    parts = [f"{line[0].upper()}{line[1:]}." for line in report.conditions]
    if not parts and any(odds.given for odds in cases):
        parts.append("Among the outcomes that meet `given`.")
    if report.overlay:
        parts.append(f"After is under {report.overlay}.")
    if samples := max(odds.samples or 0 for odds in cases):
        met = {odds.runs or 0 for odds in cases if odds.samples and odds.given}
        kept = f", of which {'at least ' if len(met) > 1 else ''}{min(met):,} met the condition" if met else ""
        parts.append(f"Sampled {samples:,} times{kept}; error bars and shading cover a 95% interval.")
    else:
        parts.append("Exact odds." if all(odds.samples is None for odds in cases) else "Odds are right to within 1e-9.")
    if any(summary.unsure for odds in cases for summary in odds.summaries.values()):
        parts.append("Outcomes that are too rare to follow could move a mean.")
    if any(panel.is_thinned for panel in panels):
        parts.append(f"Only {MOST_SERIES} of the series are drawn.")
    if len(panels) > _MOST_PANELS:
        parts.append(f"{len(panels) - _MOST_PANELS} more charts are left out.")
    return " ".join(parts)


def _draw_panel(axes: Axes, panel: Panel) -> None:
    handles = [(_bars if panel.has_bars else _line)(axes, panel, series) for series in panel.series]
    for mark in panel.marks:
        draw_line = axes.axvline if mark.is_upright else axes.axhline
        handles.append(draw_line(mark.at, color="0.2", linewidth=1, linestyle=mark.line))
    axes.set_title(_text(panel.title, 2 * _LONGEST_LABEL), loc="left", fontsize=11)
    axes.set_xlabel(_text(panel.x_label, 2 * _LONGEST_LABEL))
    axes.set_ylabel(fill(_text(panel.y_label, 2 * _LONGEST_LABEL - 10), _LONGEST_LABEL - 5))
    axes.grid(axis="y")
    _scale(axes, panel)
    if named := [(handle, label) for handle, label in zip(handles, _legend(panel), strict=True) if label]:
        axes.legend(*zip(*named, strict=True), loc="upper left", bbox_to_anchor=(1, 1), fontsize=9, handlelength=2.6)


def _legend(panel: Panel) -> list[str]:
    labels = [*(series.label for series in panel.series), *(mark.label for mark in panel.marks)]
    return [_text(label, 2 * _LONGEST_LABEL) for label in labels]


def _scale(axes: Axes, panel: Panel) -> None:
    if panel.categories:
        labels = [_text(label) or '""' for label in panel.categories]
        is_crowded = max(map(len, labels)) * len(labels) > 60
        axes.set_xticks(range(len(labels)), labels, rotation=35 * is_crowded, ha="right" if is_crowded else "center")
    elif panel.x_is_percentage:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    elif axes.dataLim.width >= _WIDE_RANGE:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    elif all(point.x.is_integer() for series in panel.series for point in series.points):
        axes.xaxis.set_major_locator(MaxNLocator(nbins="auto", steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
    if panel.y_is_chance:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_ylim(0, min(axes.get_ylim()[1], 1.04))
    elif all(point.low >= 0 for series in panel.series for point in series.points):
        axes.set_ylim(0, 1.05 * axes.get_ylim()[1])


def _errors(series: Series) -> list[list[float]] | None:
    if not series.is_sampled:
        return None
    return [
        [max(each.y - each.low, 0) for each in series.points],
        [max(each.high - each.y, 0) for each in series.points],
    ]


def _bars(axes: Axes, panel: Panel, series: Series) -> object:
    place = panel.series.index(series)
    width = 0.8 * panel.step / len(panel.series)
    shift = (place - (len(panel.series) - 1) / 2) * width
    bars = axes.bar(
        [point.x + shift for point in series.points],
        [point.y for point in series.points],
        width,
        yerr=_errors(series),
        color=_FILLS[place % len(_FILLS)],
        hatch=_HATCHES[place % len(_HATCHES)],
        edgecolor="0.15",
        linewidth=0.6,
        error_kw={"elinewidth": 1, "capsize": 2},
    )
    if panel.categories and len(panel.categories) * len(panel.series) <= 10:
        shown = (f"{point.y:.1%}" if panel.y_is_chance else brief(point.y) for point in series.points)
        axes.bar_label(bars, list(shown), padding=2, fontsize=8)
        axes.margins(y=0.1)
    return bars


def _line(axes: Axes, panel: Panel, series: Series) -> object:
    colour = _COLOURS[series.number % len(_COLOURS)]
    xs = [point.x for point in series.points]
    ys = [point.y for point in series.points]
    line = {"before": "--", "after": "-", "": _LINES[series.number % len(_LINES)]}[series.version]
    (drawn,) = axes.plot(
        xs,
        ys,
        color=colour,
        linestyle=line,
        marker=_MARKERS[series.number % len(_MARKERS)],
        markersize=4.5,
        markevery=math.ceil(len(xs) / _MOST_MARKERS) or 1,
        markerfacecolor="white" if series.version == "before" else colour,
    )
    if series.is_sampled and len(xs) <= _MOST_ERROR_BARS:
        axes.errorbar(xs, ys, _errors(series), fmt="none", ecolor=colour, elinewidth=1, capsize=2)
    elif series.is_sampled:
        lows = [point.low for point in series.points]
        axes.fill_between(xs, lows, [point.high for point in series.points], color=colour, alpha=0.2, linewidth=0)
    return drawn


def _text(words: str, most: int = _LONGEST_LABEL) -> str:
    """On one line, and with nothing that an SVG file cannot hold.

    One that is too long loses its middle, since names often differ only at the end, as `mark I` and `mark II` do.
    """
    line = " ".join(printable(words).split()).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
    half = (most - 3) // 2
    return line if len(line) <= most else f"{line[:half]}...{line[-half:]}"
