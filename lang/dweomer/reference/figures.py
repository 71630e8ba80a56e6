"""A docstring can name a figure, as in `self.damage`, so that what it says stays true when the figure is tuned."""

import re
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from dweomer.checker.symbols import Shape, Symbol, ValueSymbol
from dweomer.ir.program import Kind
from dweomer.reference.definitions import Catalogue, Piece
from dweomer.runtime.values import Record, Value, describe
from dweomer.support.wording import percentage
from dweomer.syntax import ast


class Figure(NamedTuple):
    value: Value
    code: str
    """As a script would spell it. A Ratio keeps its author's style, so `25%` does not turn into `1/4`."""

    @classmethod
    def of(cls, piece: Piece) -> "Figure":
        """Of a piece whose value is known."""
        assert piece.known
        value = piece.known.value
        node = piece.layers[0].node
        written = node.value if isinstance(node, ast.Setting) else node.initial if isinstance(node, ast.Value) else None
        is_plain = isinstance(written, ast.Literal | ast.MapLiteral) or isinstance(value, Fraction)
        return cls(value, _spelt(value, in_percent=bool(is_plain and written and "%" in written.span.text)))

    @property
    def words(self) -> str:
        """Fit for a sentence, with no quotes or outer brackets. Names are as they are in the code."""
        if isinstance(self.value, str):
            return self.value
        if type(self.value) is int and not self.code.endswith("%"):
            return f"{self.value:,}"
        if isinstance(self.value, Record):
            parts = ((name, self.part(name)) for name in self.value.type.fields)
            return ", ".join(f"{name}: {part.words}" for name, part in parts if part)
        bare = self.code[1:-1] if self.code.startswith(("[", "{")) and self.code.endswith(("]", "}")) else self.code
        return re.sub(r"(?<=\d)\.\.(?=-?\d)", " to ", bare) or "none"

    def part(self, name: str) -> "Figure | None":
        """A field of a record, or an entry of a map."""
        value = self.value
        if isinstance(value, Record):
            parts = dict(zip(value.type.fields, value, strict=True))
        else:
            parts = {describe(key): entry for key, entry in value.items()} if isinstance(value, dict) else {}
        in_percent = isinstance(value, dict) and "%" in self.code
        return Figure(parts[name], _spelt(parts[name], in_percent=in_percent)) if name in parts else None


class Figures:
    def __init__(self, catalogue: Catalogue) -> None:
        self._symbols = catalogue.symbols
        self._define = cache(catalogue.define)

    def named(self, path: str, about: Symbol | None) -> Figure | None:
        """The path starts `self.field`, `kind.field` or `ruleset.constant`. `self` is the shape that it is `about`."""
        if path.count(".") == 0:
            return None
        owner, name, *parts = path.split(".")
        shapes = (each for each in reversed(self._symbols.by_name.get(owner, ())) if isinstance(each, Shape))
        shape = about if owner == "self" else next(shapes, None)
        figure = self._field(shape, name) if isinstance(shape, Shape) else self._constant(owner, name)
        for part in parts:
            figure = figure and figure.part(part)
        return figure

    def filled_in(self, doc: str, about: Symbol | None) -> str:
        """As plain text."""

        def words(code: re.Match[str]) -> str:
            figure = self.named(code[1], about)
            if figure is None:
                return code[0]
            return figure.words if isinstance(figure.value, str) else figure.words.replace("_", " ")

        return re.sub(r"`([\w.]+)`", words, doc)

    def _field(self, shape: Shape, name: str) -> Figure | None:
        """A type has a figure only if all of its kinds agree on it."""
        kinds = (self._symbols.shapes[each] for each in shape.category.descendants if isinstance(each, Kind))
        pieces = (piece for kind in kinds for piece in self._define(kind).pieces if piece.name == name and piece.known)
        figures = {figure.code: figure for figure in map(Figure.of, pieces)}
        return next(iter(figures.values())) if len(figures) == 1 else None

    def _constant(self, ruleset: str, name: str) -> Figure | None:
        for symbol in self._symbols.by_name.get(name, ()):
            if isinstance(symbol, ValueSymbol) and symbol.package.name == ruleset:
                piece = self._define(symbol).pieces[0]
                return Figure.of(piece) if piece.known else None
        return None


def _spelt(value: Value, *, in_percent: bool) -> str:
    if in_percent and type(value) in (Fraction, int):
        return percentage(value)
    if in_percent and isinstance(value, dict):
        entries = (f"{describe(key)}: {_spelt(entry, in_percent=True)}" for key, entry in value.items())
        return f"{{{', '.join(entries)}}}"
    return describe(value)
