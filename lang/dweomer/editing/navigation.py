"""From a place in a script to what is named there, and to every other place that names it."""

from contextlib import suppress

from dweomer.checker.check import Checked
from dweomer.checker.loader import File
from dweomer.checker.scope import Local
from dweomer.checker.symbols import Member, Shape, Symbol, ValueSymbol
from dweomer.editing.summaries import doc_of, heading_of
from dweomer.ir.program import Kind
from dweomer.ir.types import RANGE, DiceOf
from dweomer.runtime.dice import Combined, Dice, Negated, Uniform
from dweomer.runtime.dice_pools import from_notation
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.limits import Limits
from dweomer.runtime.values import Value, describe
from dweomer.support.dice_notation import NotationError
from dweomer.support.wording import span_of_rolls
from dweomer.syntax import ast
from dweomer.syntax.source import Span

Named = Symbol | Member | Local


class Navigator:
    """For a program that was checked with `note_uses`."""

    def __init__(self, checked: Checked, *, is_sound: bool) -> None:
        self._program = checked.program
        self._is_sound = is_sound
        symbols = checked.bodies.symbols
        self._symbols = symbols
        members = (each for found in symbols.members.values() for each in found)
        self._places: dict[Span, Named] = {
            **{layer.span: symbol for symbol in symbols.declared for layer in symbol.layers},
            **{layer.span: member for member in members for _, layer in member.declarations},
            **{span: named for span, named in (symbols.uses or {}).items() if isinstance(named, Named)},
        }

    def named_at(self, file: File, offset: int) -> tuple[Span, Named] | None:
        source = file.parsed.module.span.source
        found = [
            each for each in self._places.items() if each[0].source is source and each[0].start <= offset <= each[0].end
        ]
        return min(found, key=lambda each: each[0].end - each[0].start, default=None)

    def references(self, named: Named) -> list[Span]:
        spans = [span for span, each in self._places.items() if _identity(each) == _identity(named)]
        return sorted(spans, key=lambda span: (span.source.path, span.start))

    def hover(self, file: File, offset: int) -> tuple[Span, str, list[str]] | None:
        """Where it is, its heading, and paragraphs about it."""
        nodes = [node for node in ast.walk(file.parsed.module) if node.span.start <= offset <= node.span.end]
        found = self.named_at(file, offset)
        if found is None:
            rolled = [(node, dice) for node in nodes if (dice := self._written_dice(node))]
            return next(((node.span, str(dice), [_spread(dice)]) for node, dice in rolled), None)
        span, named = found
        if isinstance(named, Local):
            return span, f"{named.name}: {named.type}", []
        around = next((node for node in nodes if isinstance(node, ast.Entity)), None)
        return span, heading_of(named), [*filter(None, [doc_of(named), self._worth(named, around, file)])]

    def _written_dice(self, node: ast.Node) -> Dice | None:
        with suppress(Fault, NotationError):
            match node:
                case ast.Dice(text=text) | ast.Name(text=text) if node.span not in self._places:
                    return from_notation(text)
                case ast.Unary(operator="-") if dice := self._written_dice(node.operand):
                    return Negated(dice)
                case ast.Binary(operator="..", left=ast.Literal(value=int(low)), right=ast.Literal(value=int(high))):
                    return Uniform(range(low, high + 1))
                case ast.Binary(operator="+" | "-", right=ast.Literal(value=int(number))):
                    if left := self._written_dice(node.left):
                        return Combined("add" if node.operator == "+" else "subtract", left, Uniform((number,)))
        return None

    def _worth(self, named: Symbol | Member, around: ast.Entity | None, file: File) -> str:
        """A constant's value; a field's is that of the kind around it, or else of the first that has it."""
        machine = Interpreter(self._program, limits=Limits(steps=20_000))
        with suppress(Fault):
            if self._is_sound and isinstance(named, ValueSymbol) and not named.variable:
                return _shown(machine.constant(named.routine.chain), named.inferred.type)
            if self._is_sound and isinstance(named, Member) and named.role == "field":
                shapes = self._symbols.visible(around.name.text, file) if around else []
                owner = next((each for each in shapes if isinstance(each, Shape)), named.declarations[0][0]).category
                for kind in (
                    each for each in self._program.kinds if owner in each.ancestors and _has_data(each, named.key)
                ):
                    return f"In `{kind}`: {_shown(machine.data(kind, named.key), named.inferred.type)}"
        return ""


def _has_data(kind: Kind, key: str) -> bool:
    return key in kind.fields and bool(kind.fields[key].chain) and kind.fields[key].chain[0].is_value


def _identity(named: Named) -> object:
    """A body may be checked more than once, which makes its locals anew."""
    return (named.span, named.name) if isinstance(named, Local) else named


def _shown(value: Value, type_: object) -> str:
    dice = Uniform(value) if type_ is RANGE and value else value if isinstance(type_, DiceOf) else None
    text = describe(value)
    spread = _spread(dice) if isinstance(dice, Dice) and all(type(face) is int for face in dice.faces) else ""
    return f"`{text if len(text) < 200 else text[:200] + '...'}`{spread and ': '}{spread}"


def _spread(dice: Dice) -> str:
    with suppress(Fault):
        low, high = (end if isinstance(end, int) else None for end in dice.extent())
        return f"{span_of_rolls(low, high)}, with mean {float(dice.mean()):g}"
    return ""
