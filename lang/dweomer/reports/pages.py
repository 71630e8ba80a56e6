"""A report as HTML, for a notebook or a site. It needs no style sheet, and has a plot if Matplotlib is installed."""

import base64
from collections.abc import Iterator, Sequence
from html import escape
from importlib.util import find_spec

from dweomer.odds.figures import bands_of, chance_of, detail, footer, method_notes, percent
from dweomer.reports.report import Report
from dweomer.reports.summaries import Table, goal_warnings, summary_notes, summary_tables
from dweomer.syntax.diagnostics import printable

_MOST_COLUMNS = 8
"""A sweep with more cases than this is shown as a summary."""
_NO_FORMULAS = "tex2jax_ignore mathjax_ignore"
"""These classes keep a notebook from taking a designer's `$` for the start of a formula."""
_BAR = "text-align: left; background: linear-gradient(to right, #3f72a855 {0:.1%}, transparent {0:.1%})"


def as_html(report: Report) -> str:
    if not report.observed:
        return "<p>This scenario observes nothing. Add a line such as <code>observe total = roll(2d6)</code>.</p>"
    tables, notes = tables_and_notes(report)
    parts = [*_plot(report), *(table for _, table in tables), *(f"<p>{_text(note)}</p>" for note in notes)]
    return f'<div class="dweomer {_NO_FORMULAS}">{"".join(parts)}</div>'


def tables_and_notes(report: Report, *, tells_exact: bool = True) -> tuple[list[tuple[str, str]], list[str]]:
    """Each table is HTML, after the name of its observation. A summary has no name. The notes are plain text."""
    is_brief = report.is_summary or report.versions[0].solution or len(report.cases) > _MOST_COLUMNS
    if is_brief and (tables := [("", _summary(table)) for table in summary_tables(report)]):
        return tables, [*(f"Note: {warning}." for warning in goal_warnings(report.versions)), *summary_notes(report)]
    tables = [(name, _outcomes(report, name)) for name in report.observed]
    return tables, method_notes(report.cases, report.seed, tells_exact=tells_exact)


def _plot(report: Report) -> Iterator[str]:
    if find_spec("matplotlib"):
        from dweomer.reports.plots import render

        picture = base64.b64encode(render(report, "svg")[0]).decode()
        yield f'<img alt="A chart of {escape(", ".join(report.observed))}" src="data:image/svg+xml;base64,{picture}">'


def _summary(table: Table) -> str:
    rows = ["".join(f"<td>{_text(cell)}</td>" for cell in row) for row in table.rows]
    return _table(table.title, [_text(heading) for heading in table.headings], rows)


def _outcomes(report: Report, name: str) -> str:
    columns = list(report.columns())
    cases = [column.odds for column in columns]
    bands = bands_of(name, cases, report.view)
    grid = [[chance_of(odds, name, band) for odds in cases] for band in bands]
    tallest = max(map(max, grid))
    rows = []
    for band, chances in zip(bands, grid, strict=True):
        cells = (
            f'<td style="min-width: 9em; {_BAR.format(float(chance / tallest))}">'
            f"{_text(percent(chance))} <small>{detail(chance, odds.runs)}</small></td>"
            for odds, chance in zip(cases, chances, strict=True)
        )
        rows.append(f"<td>{_text(band.label)}</td>{''.join(cells)}")
    for title, figures in footer(name, cases, bands):
        cells = (f'<td style="text-align: left">{_text(figure)}</td>' for figure in figures)
        rows.append(f"<td><em>{title}</em></td>{''.join(cells)}")
    headings = ("<br>".join(map(_text, column.titles)) or "chance" for column in columns)
    return _table("", [_text(name), *headings], rows)


def _table(title: str, headings: Sequence[str], rows: Sequence[str]) -> str:
    caption = f"<p><b>{_text(title)}</b></p>" if title else ""
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"{caption}<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def _text(words: str) -> str:
    # Each `$` has an element to itself, for the notebooks that look for formulas whatever the class.
    return escape(printable(words)).replace("$", "<span>$</span>")
