"""Odds as captioned tables with bars, for the site's pages and for the playground."""

from collections.abc import Sequence

from dweomer.odds.results import Odds
from dweomer.reports.pages import tables_and_notes
from dweomer.reports.report import Report, Version
from dweomer.site import markup


def charts_of(cases: Sequence[Odds]) -> str:
    """As one line of HTML, in which Markdown finds nothing to read."""
    report = Report([Version("", cases)])
    tables, notes = tables_and_notes(report, tells_exact=False)
    figures = (
        f'<div class="odds"><figure><figcaption>{markup.text(_caption(report, name))}</figcaption>'
        f'<div class="scrolls">{table}</div></figure></div>'
        for name, table in tables
    )
    html = "".join([*figures, *(f'<p class="note">{markup.text(note)}</p>' for note in notes)])
    return html.replace("\n", " ").replace("`", "&#96;")


def _caption(report: Report, name: str) -> str:
    methods = " or ".join(dict.fromkeys(odds.method for odds in report.cases))
    subject = f"odds of \u201c{name}\u201d" if name else "figures"
    cases = f", for each {' and '.join(report.varied)}" if report.varied else ""
    return f"{methods.capitalize()} {subject}{cases}".replace("_", " ")
