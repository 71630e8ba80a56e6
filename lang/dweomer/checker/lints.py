"""Code that is well typed, yet cannot do what its author meant."""

import re
from collections.abc import Iterable, Iterator

from dweomer.checker.loader import File
from dweomer.checker.symbols import Member, Problems, Shape, Symbols, ValueSymbol
from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.types import UNKNOWN, Category, EntityType, required
from dweomer.syntax import ast
from dweomer.syntax.source import Source, Span

_TEXT_OR_COMMENT = re.compile(r'"""[\s\S]*?"""|"(?:[^"\\\n]|\\.)*+"|#.*')
_CODE_OR_HOLE = re.compile(r"```[\s\S]*?```|`[^`]*`|(?P<hole>\{[^\W\d][\w.()]*\})")


def report_lost_writes(function: Function, problems: Problems) -> None:
    """A parameter or a loop's variable is a copy, so a change to one that is never read again does nothing."""
    given = range(function.read_back, function.arguments)
    regions: list[tuple[Iterable[int], core.Block, str]] = [
        (given, function.body, "`return` it, and assign the result")
    ]
    loops = (node for node in core.walk(*function.body) if isinstance(node, core.For))
    regions += (((loop.slot,), loop.body, "loop over the positions, and assign `list[position]`") for loop in loops)
    for slots, block, hint in regions:
        for write in (each for slot in slots for each in _lost_writes(slot, block)):
            message = f"`{write.place.span.text}` is a copy, and nothing reads this change to it"
            problems.report("no-effect", message, write.span, hint=hint)


def _lost_writes(slot: int, block: core.Block) -> Iterator[core.Assign]:
    nodes = list(core.walk(*block))
    writes = [node for node in nodes if isinstance(node, core.Assign) and _is_slot(node.place, slot)]
    places = {write.place for write in writes}
    last_read = max((node.span.start for node in nodes if _is_slot(node, slot) and node not in places), default=-1)
    for write in writes:
        around = (node.span.start for node in nodes if isinstance(node, core.Loop) and node.span.contains(write.span))
        if last_read < min(around, default=write.span.end):
            yield write


def _is_slot(node: core.Node, slot: int) -> bool:
    return isinstance(node, core.Local) and node.slot == slot


def report_state_in_constant(constant: Function, name: str, owner: Category, symbols: Symbols) -> None:
    """In a constant, `self` is the kind, so reading a stored field there would always give its default."""
    for node in core.walk(*constant.body):
        if isinstance(node, core.Get) and _is_slot(node.owner, 0):
            member = symbols.member(owner, node.key)
            if member and member.words(owner) & {"var", "stat", "timer"}:
                message = f"`{name}` is a constant, so it cannot follow each entity's `{member.name}`"
                hint = f"compute it: write `def {name} -> ...:` above a `return`"
                symbols.problems.report("effect", message, node.span, hint=hint)


def warn_of_holes_in_docstrings(source: Source, warnings: Problems) -> None:
    """A docstring is shown as it is typed. Braces between backticks are taken to be an example of code."""
    docstrings = (each for each in _TEXT_OR_COMMENT.finditer(source.text) if each[0].startswith('"""'))
    for docstring in docstrings:
        for found in _CODE_OR_HOLE.finditer(source.text, *docstring.span()):
            if found["hole"]:
                message = "a docstring has no holes, so this is shown as it is typed"
                hint = "name the field in backticks; to show its value, put the text in a `const` or a `def`"
                warnings.report("docstring-hole", message, Span(source, *found.span()), hint=hint)


def warn_of_hidden_name(symbols: Symbols, file: File, reaction: ast.Reaction, event: Member) -> None:
    """`after any goblin.die` seems to be only for goblins, but `goblin` there is a new name for any receiver."""
    name = reaction.subject.text
    for symbol in symbols.visible(name, file)[-1:]:
        if isinstance(symbol, Shape) and symbol.category.family.is_related_to(event.family):
            test = "is"
        elif isinstance(symbol, ValueSymbol) and _may_hold(symbol, event):
            test = "=="
        else:
            continue
        symbols.warnings.report(
            "hidden-name",
            f"this reacts whoever receives `{event.name}`, and not only for `{name}`",
            reaction.subject.span,
            label="this is a new name for the receiver",
            hint=f"write `{reaction.phase} any other.{event.name} if other {test} {name}`, or choose another name",
        )


def _may_hold(symbol: ValueSymbol, event: Member) -> bool:
    type_ = required(symbol.inferred.type or UNKNOWN)
    return isinstance(type_, EntityType) and type_.category.family.is_related_to(event.family)
