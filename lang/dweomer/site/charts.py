"""Odds as HTML tables with bars, for the site's pages and for the playground."""

from collections.abc import Iterator, Sequence
from html import escape

from dweomer.odds.figures import bands_of, chance_of, detail, footer, method_notes, percent, settings_of
from dweomer.odds.results import Odds
from dweomer.syntax.diagnostics import printable


def charts_of(cases: Sequence[Odds]) -> str:
    """A captioned table for each observation, with a column for each case."""
    return "".join(_tables(cases))


def _caption(name: str, cases: Sequence[Odds]) -> str:
    methods = " or ".join(dict.fromkeys(odds.method for odds in cases))
    varied = " and ".join(cases[0].vary)
    return f"{methods.capitalize()} odds of \u201c{name}\u201d{varied and f', for each {varied}'}".replace("_", " ")


def _tables(cases: Sequence[Odds]) -> Iterator[str]:
    for name in dict.fromkeys(name for odds in cases for name in odds.observations):
        head = "".join(f"<th>{'<br>'.join(map(_text, settings_of(odds))) or 'chance'}</th>" for odds in cases)
        rows = "".join(f"<tr>{row}</tr>" for row in _rows(name, cases))
        table = f"<table><thead><tr><th>{_text(name)}</th>{head}</tr></thead>{rows}</table>"
        caption = f"<figcaption>{_text(_caption(name, cases))}</figcaption>"
        yield f'<div class="odds"><figure>{caption}<div class="scrolls">{table}</div></figure></div>'
    yield from (f'<p class="note">{_text(note)}</p>' for note in method_notes(cases))


def _rows(name: str, cases: Sequence[Odds]) -> Iterator[str]:
    bands = bands_of(name, cases)
    grid = [[chance_of(odds, name, band) for odds in cases] for band in bands]
    tallest = max(map(max, grid))
    for band, chances in zip(bands, grid, strict=True):
        cells = (
            f'<td style="--share: {float(chance / tallest):.1%}">{_text(percent(chance))} '
            f"<small>{detail(chance, odds.runs)}</small></td>"
            for odds, chance in zip(cases, chances, strict=True)
        )
        yield f"<td>{_text(band.label)}</td>{''.join(cells)}"
    for title, figures in footer(name, cases, bands):
        yield f"<td><em>{title}</em></td>" + "".join(f"<td>{_text(figure)}</td>" for figure in figures)


def _text(words: str) -> str:
    return escape(" ".join(printable(words).split())).replace("`", "&#96;")
