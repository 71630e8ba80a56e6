"""Docstrings and values as a reader sees them: plain text, with links for names and figures for fields."""

import re
from collections.abc import Iterator
from fractions import Fraction

from dweomer.checker.symbols import EnumMemberSymbol, Layer, RecordSymbol, Shape, Symbol
from dweomer.reference.builtins import BUILTIN_DOCS
from dweomer.reference.definitions import Definition, Piece
from dweomer.runtime.values import describe
from dweomer.site import markup
from dweomer.site.links import Links, first_paragraph, title_of
from dweomer.site.names import builtin
from dweomer.site.sections import Section
from dweomer.syntax import ast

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
        if figure := self.figure(code, about):
            return figure
        symbol = self._symbol(code)
        if isinstance(symbol, Shape) and (definition := self._definitions[symbol]).word == "kind":
            return self._link(markup.text(title_of(definition)), symbol)
        return self.name(code) or markup.code(code)

    def name(self, name: str) -> str:
        """As code that links to its definition. Empty if it has none."""
        if symbol := self._symbol(name):
            return self._link(markup.code(name), symbol)
        return self._links.to_meaning(markup.code(name), name, builtin(name)) if name in BUILTIN_DOCS else ""

    def figure(self, path: str, about: Definition | None) -> str:
        """The value of `self.field`, `kind.field` or `ruleset.constant`. Empty if it is no such thing."""
        owner, _, name = path.partition(".")
        symbol = self._symbol(owner)
        definition = about if owner == "self" else self._definitions[symbol] if isinstance(symbol, Shape) else None
        constants = [each for each in self._symbols.by_name.get(name, ()) if each.package.name == owner]
        if constants and not definition:
            definition = self._definitions.get(constants[0])
        for piece in definition.pieces if definition else ():
            if piece.name == name and piece.known:
                return f'<span class="figure" data-tip="{markup.verbatim(path)}">{self.value(piece, bare=True)}</span>'
        return ""

    def value(self, piece: Piece, *, bare: bool = False) -> str:
        """A bare value is fit for a sentence: it has no quotes or brackets, and its kinds go by their titles."""
        written = shown_value(piece)
        shortened = written if len(written) <= _LONGEST_VALUE else f"{written[:_LONGEST_VALUE]}..."
        if bare and piece.known and isinstance(piece.known.value, str):
            return markup.text(piece.known.value)
        if bare and piece.known and isinstance(piece.known.value, range):
            return markup.text(written.replace("..", " to "))
        if bare and piece.known and type(piece.known.value) is int:
            return f"{piece.known.value:,}"
        return "".join(self._with_links(shortened.strip("[]{}") if bare else shortened, bare))

    def code_with_links(self, value: str) -> str:
        return "".join(self._with_links(value, bare=False))

    def _with_links(self, value: str, bare: bool) -> Iterator[str]:
        for part in _TEXT_OR_NAME.split(value):
            symbol = self._symbol(part, Shape, RecordSymbol)
            if symbol is None:
                is_member = bare and self._symbol(part, EnumMemberSymbol)
                yield markup.inner_text(part.replace("_", " ") if is_member else part)
            else:
                yield self._link(markup.text(title_of(self._definitions[symbol]) if bare else part), symbol)

    def _symbol(self, name: str, *sorts: type[Symbol]) -> Symbol | None:
        """The last to be declared, since a ruleset's own names shadow a library's."""
        found = reversed(self._symbols.by_name.get(name, ()))
        if sorts:
            return next((each for each in found if isinstance(each, sorts)), None)
        return next((each for each in found if not isinstance(each, EnumMemberSymbol)), None)

    def _link(self, label: str, symbol: Symbol) -> str:
        return self._links.to_meaning(label, symbol.name, self._section.names.meaning_of(symbol))


def shown_value(piece: Piece) -> str:
    """Of a piece whose value is known. A Ratio keeps its author's spelling, so `25%` does not turn into `1/4`."""
    assert piece.known
    node = piece.layers[0].node
    written = node.value if isinstance(node, ast.Setting) else node.initial if isinstance(node, ast.Value) else None
    if isinstance(piece.known.value, Fraction) and isinstance(written, ast.Literal):
        return written.span.text
    return describe(piece.known.value)
