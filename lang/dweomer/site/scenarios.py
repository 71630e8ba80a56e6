"""A `dweomer odds` fence in a docstring or page, worked out and shown as a table with bars."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from textwrap import dedent

from dweomer.checker.loader import Loader
from dweomer.driver.libraries import Libraries
from dweomer.odds.analysis import Analysis, Method
from dweomer.odds.figures import bands_of, chance_of, detail, footer, method_notes, percent, settings_of
from dweomer.odds.results import Odds
from dweomer.syntax.diagnostics import CheckError, Diagnostic, printable
from dweomer.syntax.source import Source, Span

FENCE = re.compile(r"^```dweomer odds\n(.*?)\n```$", re.MULTILINE | re.DOTALL)


class Scenarios:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._libraries = Libraries()
        self._charts: dict[tuple[object, ...], str] = {}

    def chart(self, code: str, place: Span, rulesets: Sequence[str] = ()) -> str:
        """`place` is where the text that holds the fence begins. Raises ScriptError."""
        key = code, place.source.path, *rulesets
        if key not in self._charts:
            source = Source(place.source.path, _in_place(code, place))
            analysis = Analysis(self._libraries.build(self._loader.load_rulesets(rulesets, source)))
            cases = [analysis.odds(case, Method()) for case in analysis.cases()]
            if not any(odds.observations for odds in cases):
                span = Span(source, len(source.text), len(source.text))
                hint = "add a line such as `observe hp = x.hp`"
                raise CheckError([Diagnostic("no-observation", "this scenario observes nothing", span, hint=hint)])
            self._charts[key] = "\n\n".join(_tables(cases))
        return self._charts[key]


def _in_place(code: str, place: Span) -> str:
    """On the lines that it has in its file, so that errors point there."""
    lines = r"\s*".join(re.escape(line.strip()) for line in code.splitlines())
    found = re.compile(lines).search(place.source.text, place.start)
    return "\n" * place.source.text.count("\n", 0, found.start() if found else 0) + dedent(code)


def _tables(cases: list[Odds]) -> Iterator[str]:
    for name in dict.fromkeys(name for odds in cases for name in odds.observations):
        head = "".join(f"<th>{'<br>'.join(map(_text, settings_of(odds))) or 'chance'}</th>" for odds in cases)
        rows = "".join(f"<tr>{row}</tr>" for row in _rows(name, cases))
        yield f'<div class="odds"><table><thead><tr><th>{_text(name)}</th>{head}</tr></thead>{rows}</table></div>'
    yield from method_notes(cases)


def _rows(name: str, cases: list[Odds]) -> Iterator[str]:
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
