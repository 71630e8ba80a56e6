"""What a name means in a ruleset, piece by piece, with where each piece came from."""

from collections.abc import Iterator, Sequence
from textwrap import dedent

from attrs import frozen

from dweomer.checker.check import Checked
from dweomer.checker.overlays import replaces, wraps
from dweomer.checker.symbols import EnumMemberSymbol, EnumSymbol, Layer, Part, Shape, Symbol, ValueSymbol
from dweomer.ir.program import Kind, Sort
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.values import Value
from dweomer.syntax import ast
from dweomer.syntax.modifiers import is_implied
from dweomer.syntax.outline import lines_of

_ADDING_UP = ("before", "after", "modifier", "timer")


@frozen
class Known:
    """A value that could be worked out without a game."""

    value: Value


@frozen
class Piece:
    """One member of a type or kind, or the whole of any other definition."""

    name: str
    label: str
    """Tells it from other pieces of that name: `on apply`, `before holder.damage`."""
    layers: tuple[Layer, ...]
    """Those that still have an effect, from the one that wins."""
    known: Known | None = None
    owner: Shape | None = None
    """The type or kind in which the winning layer stands."""


@frozen
class Definition:
    name: str
    word: str
    """How it is declared: `kind`, `def`, `table`..."""
    layers: tuple[Layer, ...]
    pieces: tuple[Piece, ...]
    symbol: Symbol | None = None

    @property
    def doc(self) -> str:
        return self.layers[0].node.doc


def origin(layer: Layer) -> str:
    span = layer.node.value.span if isinstance(layer.node, ast.Setting) else layer.span  # a cell, not its heading
    return f"{layer.file.name_of(span.source)}:{span.line}"


def source_of(layer: Layer) -> str:
    """Its lines as they were written, without their indent."""
    node = layer.node
    if isinstance(node, ast.Modifier):
        return _modifier_source(node)
    if isinstance(node, ast.Setting):
        return f"{node.name.text}: {node.value.span.text}"
    if isinstance(node, ast.Value) and node.span.start == node.name.span.start:  # one field of an `extern` line
        return f"extern {node.span.text}" if node.word == "var" else f"extern {node.word} {node.span.text}"
    return dedent(lines_of(node))


def _modifier_source(node: ast.Modifier) -> str:
    """The one line, under the lines that govern it."""
    lines: list[str] = []
    depth = 0
    for clause in node.clauses:
        if isinstance(clause, ast.Let):
            heading = clause.span.text
        elif clause.name:
            heading = f"for {clause.name.text} in {clause.source.span.text}:"
        elif is_implied(clause.source):
            heading = f"if not ({clause.source.span.text}):"
        else:
            heading = f"{'if' if lines else 'while'} {clause.source.span.text}:"
        lines.append("    " * depth + heading)
        depth += isinstance(clause, ast.Clause)
    return "\n".join([*lines, "    " * depth + node.span.text])


class Catalogue:
    def __init__(self, checked: Checked) -> None:
        self.program = checked.program
        self.symbols = checked.bodies.symbols
        self._machine = Interpreter(self.program)

    def definitions(self, name: str | None = None) -> Iterator[Definition]:
        """All of them, or all of one name: a function and an event may share one."""
        for symbol in self.symbols.declared if name is None else self.symbols.by_name.get(name, []):
            if not isinstance(symbol, EnumMemberSymbol):
                yield self.define(symbol)
        for member in (each for members in self.symbols.members.values() for each in members):
            if member.role == "event" and name in (None, member.name):
                layers = (member.declarations[0][1],)
                yield Definition(member.name, "event", layers, (Piece(member.name, "", layers),))

    def define(self, symbol: Symbol) -> Definition:
        layers = tuple(symbol.layers)
        node = symbol.layers[0].node
        if isinstance(symbol, Shape):
            word = "kind" if isinstance(symbol.category, Kind) else "type"
            return Definition(symbol.name, word, layers, tuple(self._members(symbol)), symbol)
        standing = layers[::-1] if isinstance(symbol, EnumSymbol) else _in_effect(layers)
        word = {ast.Function: "def", ast.Enum: "enum", ast.Record: "record"}.get(type(node), "")
        known = None
        if isinstance(symbol, ValueSymbol):
            word = "table" if symbol.table else "var" if symbol.variable else "const"
            known = None if symbol.variable else self._work_out(symbol, None)
        return Definition(symbol.name, word, layers, (Piece(symbol.name, "", standing, known),), symbol)

    def _members(self, shape: Shape) -> Iterator[Piece]:
        owners = {layer: each for each in shape.order for layers in each.parts.values() for layer in layers}
        for part, layers in shape.inherited_parts().items():
            if part.role in _ADDING_UP:
                kept = [lower for lower in layers if not any(_overrules(upper, lower, owners) for upper in layers)]
                standing = tuple(reversed(kept))
            else:
                standing = _in_effect(layers)
            known = self._work_out(part, shape.category) if part.role == "value" else None
            yield Piece(part.member.name, _label(part), standing, known, owners[standing[0]])

    def _work_out(self, what: ValueSymbol | Part, kind: object) -> Known | None:
        try:
            if isinstance(what, ValueSymbol):
                return Known(self._machine.constant(what.routine.chain))
            if isinstance(kind, Kind) and (field := kind.fields[what.member.key]).sort is not Sort.COMPUTED:
                return Known(self._machine.data(kind, what.member.key)) if field.chain else None
        except Fault:
            pass  # its source is shown instead
        return None


def _in_effect(layers: Sequence[Layer]) -> tuple[Layer, ...]:
    standing = []
    for layer in reversed(layers):
        standing.append(layer)
        if layer is layers[0] or not wraps(layer):
            break
    return tuple(standing)


def _overrules(upper: Layer, lower: Layer, owners: dict[Layer, Shape]) -> bool:
    return owners[upper] is owners[lower] and replaces(upper, lower)


def _label(part: Part) -> str:
    name = part.member.name
    spellings = {"handler": f"on {name}", "setter": f"set {name}", "timer": f"timer {name}"}
    if part.role in ("before", "after"):
        return f"{part.role} {part.subject}.{name}"
    return f"modifier of {part.subject}.{name}" if part.role == "modifier" else spellings.get(part.role, name)
