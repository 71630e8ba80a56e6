"""Docstrings and values as a reader sees them: plain text, with links for names and figures for fields."""

import re
from collections.abc import Iterator

from dweomer.checker.symbols import EnumMemberSymbol, Layer, RecordSymbol, Shape, Symbol
from dweomer.reference.builtins import BUILTIN_DOCS
from dweomer.reference.definitions import Definition
from dweomer.reference.figures import Figure
from dweomer.site import markup
from dweomer.site.links import Links, first_paragraph, title_of
from dweomer.site.names import builtin
from dweomer.site.sections import Section
from dweomer.syntax import ast
from dweomer.syntax.source import Span

_LONGEST_VALUE = 300
_TEXT_OR_NAME = re.compile(r'("(?:\\.|[^"\\])*"?|\b[^\W\d]\w*)')


class Prose:
    """It looks names up in one section."""

    def __init__(self, section: Section, links: Links) -> None:
        self._section = section
        self._links = links
        self._symbols = section.catalogue.symbols
        self._definitions = {each.symbol: each for each in section.everything if each.symbol}

    def definition_of(self, symbol: Symbol) -> Definition:
        return self._definitions[symbol]

    def sentences(self, words: str, about: Definition | None = None, layer: Layer | None = None) -> str:
        """Backticks mark code, and nothing else is markup. `self` is the definition that it is `about`.

        The words may be the docstring of a `layer`, whose parameters are then not taken for anything else.
        """
        parameters = {each.name.text for each in ast.walk(layer and layer.node) if isinstance(each, ast.Parameter)}
        parts = enumerate(re.split(r"`([^`]+)`", words.strip()))
        return "".join(
            (markup.code(part) if part in parameters else self._code(part, about))
            if at % 2
            else markup.inner_text(part)
            for at, part in parts
        )

    def summary(self, doc: str, about: Definition | None = None, layer: Layer | None = None) -> str:
        return self.sentences(first_paragraph(doc), about, layer)

    def _code(self, code: str, about: Definition | None) -> str:
        if figure := self._section.names.figures.named(code, about.symbol if about else None):
            return f'<span class="figure" data-tip="{markup.verbatim(code)}">{self.figure(figure)}</span>'
        symbol = self._symbol(code)
        if isinstance(symbol, Shape) and (definition := self._definitions[symbol]).word == "kind":
            return self._link(markup.text(title_of(definition)), symbol)
        return self.name(code) or markup.code(code)

    def name(self, name: str) -> str:
        """As code that links to its definition. Empty if it has none."""
        if symbol := self._symbol(name):
            return self._link(markup.code(name), symbol)
        return self._links.to_meaning(markup.code(name), name, builtin(name)) if name in BUILTIN_DOCS else ""

    def words_for(self, name: Span) -> str:
        """A name in a script, without its underscores, as a link to what it means there."""
        words = markup.text(name.text.replace("_", " "))
        meaning = self._section.names.meaning(name)
        return self._links.to_meaning(words, name.text, meaning) if meaning else words

    def kind(self, name: Span) -> str:
        """A name in a script, by the title of the kind that it means there. Empty if it means something else."""
        symbol = self._section.names.at(name)
        return self._link(markup.text(title_of(self._definitions[symbol])), symbol) if isinstance(symbol, Shape) else ""

    def figure(self, figure: Figure) -> str:
        """In words, with a link for each kind in it."""
        words = figure.words
        shortened = words if len(words) <= _LONGEST_VALUE else f"{words[:_LONGEST_VALUE]}..."
        return markup.text(shortened) if isinstance(figure.value, str) else self.value(shortened)

    def value(self, code: str) -> str:
        """Of a value as a script spells it. Kinds go by their titles."""
        return "".join(self._with_links(code))

    def _with_links(self, code: str) -> Iterator[str]:
        for part in _TEXT_OR_NAME.split(code):
            if symbol := self._symbol(part, Shape, RecordSymbol):
                yield self._link(markup.text(title_of(self._definitions[symbol])), symbol)
            else:
                yield markup.inner_text(part if part.startswith('"') else part.replace("_", " "))

    def _symbol(self, name: str, *sorts: type[Symbol]) -> Symbol | None:
        """The last to be declared, since a ruleset's own names shadow a library's."""
        found = reversed(self._symbols.by_name.get(name, ()))
        if sorts:
            return next((each for each in found if isinstance(each, sorts)), None)
        return next((each for each in found if not isinstance(each, EnumMemberSymbol)), None)

    def _link(self, label: str, symbol: Symbol) -> str:
        return self._links.to_meaning(label, symbol.name, self._section.names.meaning_of(symbol))
