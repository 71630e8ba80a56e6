"""Odds as tables with bars. When piped, or under NO_COLOR, they are plain text."""

import os
import sys
from fractions import Fraction

from rich.console import Console
from rich.table import Table
from rich.text import Text

from dweomer.console.printing import show
from dweomer.odds.figures import (
    Band,
    bands_of,
    chance_of,
    detail,
    footer,
    method_notes,
    percent,
)
from dweomer.reports.report import Column, Report
from dweomer.reports.summaries import summary_lines
from dweomer.support.system import is_terminal
from dweomer.syntax.diagnostics import printable

_BAR_WIDTH = 30
_NARROW_BAR_WIDTH = 10
_EIGHTHS = " \u258f\u258e\u258d\u258c\u258b\u258a\u2589"
_PIPED_WIDTH = 120


def show_report(report: Report) -> None:
    at_terminal = is_terminal(sys.stdout)
    # A legacy Windows console would show the colour codes as text.
    fancy = at_terminal and not os.environ.get("NO_COLOR") and not Console().legacy_windows
    console = Console(
        color_system="auto" if fancy else None, width=None if at_terminal else _PIPED_WIDTH, highlight=False
    )
    if report.is_summary or report.versions[0].solution:
        show("\n".join(summary_lines(report, console.width)))
    else:
        _show_outcomes(report, console, blocks=fancy and console.encoding.startswith("utf"))


def _show_outcomes(report: Report, console: Console, *, blocks: bool) -> None:
    columns = list(report.columns())
    for name in report.observed:
        bands = bands_of(name, report.cases, report.view)
        together = _columns_that_fit(console, name, columns, bands, step=len(report.versions))
        for start in range(0, len(columns), together):
            with console.capture() as capture:
                console.print(_table(name, columns[start : start + together], bands, blocks=blocks))
            print("\n".join(line.rstrip() for line in capture.get().splitlines()), end="\n\n")
    print("\n".join(method_notes(report.cases, report.seed, tells_exact=True)))


def _columns_that_fit(console: Console, name: str, columns: list[Column], bands: list[Band], step: int) -> int:
    roomy = console.options.update_width(sys.maxsize)
    fitting = step
    while fitting < len(columns):
        trial = fitting + step
        tables = (_table(name, columns[at : at + trial], bands, blocks=False) for at in range(0, len(columns), trial))
        if any(console.measure(table, options=roomy).maximum > console.width for table in tables):
            break
        fitting = trial
    return fitting


def _table(name: str, columns: list[Column], bands: list[Band], *, blocks: bool) -> Table:
    table = Table(box=None, pad_edge=False, padding=(0, 2), collapse_padding=True)
    table.add_column(_text(name, "bold"), justify="right", overflow="fold")
    cells = []
    for column in columns:
        table.add_column(_text("\n".join(column.titles)), overflow="fold")
        chances = [chance_of(column.odds, name, band) for band in bands]
        cells.append((column, chances, _figures(column, name, bands, chances)))
    tallest = max(chance for _, chances, _ in cells for chance in chances) or Fraction(1)
    width = _BAR_WIDTH if len(columns) == 1 else _NARROW_BAR_WIDTH
    for row, band in enumerate(bands):
        if not any(chances[row] for _, chances, _ in cells):
            continue
        bars = (_bar(chances[row] / tallest * width, blocks=blocks) for _, chances, _ in cells)
        table.add_row(
            _text(band.label or '""'), *(figures[row] + bar for (*_, figures), bar in zip(cells, bars, strict=True))
        )
    cases = [column.odds for column in columns]
    for title, texts in footer(name, cases, bands):
        table.add_row(_text(title, "dim"), *map(_text, texts))
    return table


def _figures(column: Column, name: str, bands: list[Band], chances: list[Fraction]) -> list[Text]:
    """For each row: the percentage, then its fraction or its margin, then its change."""
    details = [detail(chance, column.odds.runs) for chance in chances]
    width = max(map(len, details))
    figures = []
    for band, chance, note in zip(bands, chances, details, strict=True):
        figure = Text(f"{percent(chance):>7} ").append(f"{note:<{width}} ", "dim")
        if column.baseline:
            change = float(chance - chance_of(column.baseline, name, band)) * 100
            figure.append(f"{f'{change:+.2f}' if change else '':>7} ", "green" if change > 0 else "red")
        figures.append(figure)
    return figures


def _bar(cells: Fraction, *, blocks: bool) -> Text:
    if not blocks:
        return Text("#" * round(cells))
    whole, eighths = divmod(round(cells * 8), 8)
    return Text(("\u2588" * whole + _EIGHTHS[eighths]).rstrip(), "cyan")


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)
