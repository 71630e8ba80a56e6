"""`vary const`: finding the constant that a line names, and patching it.

The patch gives the value that the present case has for the constant, or else `inherited`. It stands in the constant's
chain just where an overlay's would, so it reaches all that an overlay would reach, and one program serves every case.
"""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from dweomer.checker.effects import Restriction
from dweomer.checker.names import qualified
from dweomer.checker.operators import element_type
from dweomer.checker.scope import Scope, Typed, declared_here
from dweomer.checker.symbols import Member, Part, Shape, Symbol, ValueSymbol
from dweomer.checker.use_hints import where_declared
from dweomer.ir import core
from dweomer.ir.callables import Chain, Function, Sweep
from dweomer.ir.program import Kind
from dweomer.ir.types import UNKNOWN, ListOf, MapOf, Type
from dweomer.support.wording import did_you_mean, listing
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark
from dweomer.syntax.source import Span

_VALUES = Restriction("`vary const`", frozenset(), "its values are worked out before the game starts; use constants")

Write = Callable[[Scope], core.Block]


class _Target(NamedTuple):
    key: str
    type: Type


def check_sweeps(scope: Scope, statements: ast.Block, build: Callable[[Span, Write], Function]) -> Iterator[Sweep]:
    """For the lines at the top level of a scenario or test. `build` checks a function that takes no arguments."""
    _warn_of_missing_const(scope, statements)
    lines: dict[str, ast.VaryConstant] = {}
    locals_ = {each.name.text for each in statements if isinstance(each, ast.Let | ast.Vary)}
    for line in (each for each in statements if isinstance(each, ast.VaryConstant)):
        name = ".".join(part.text for part in line.path)
        target = _patched_target(scope, line.path, locals_)
        if target is None or _uses_a_local(scope, line.values, locals_):
            continue
        first = lines.setdefault(target.key, line)
        twin = next((each for each in statements if isinstance(each, ast.Vary) and each.name.text == name), None)
        if first is not line or twin:
            see = Remark((twin or first).span, "also here")
            scope.report("duplicate", f"`{name}` is varied twice", line.span, hint="remove one line", see=see)
        yield Sweep(name, target.key, build(line.values.span, _values(line.values, name, target.type)), line.span)


def _warn_of_missing_const(scope: Scope, statements: ast.Block) -> None:
    """A plain `vary` makes a local. If nothing reads that, the constant of the same name was surely meant."""
    for line in (each for each in statements if isinstance(each, ast.Vary)):
        name = line.name.text
        constants = (each for each in scope.symbols.visible(name, scope.file) if isinstance(each, ValueSymbol))
        constant = next((each for each in constants if not each.variable), None)
        later = ast.walk(*(each for each in statements if each.span.start > line.span.start))
        if constant and not any(isinstance(node, ast.Name) and node.text == name for node in later):
            message = f"this makes a local that nothing reads, and does not change the constant `{name}`"
            hint = f"to sweep the constant, write `vary const {name} in ...`"
            see = Remark(constant.span, "the constant")
            scope.symbols.warnings.report("no-effect", message, line.span, hint=hint, see=see)


def _uses_a_local(scope: Scope, values: ast.Expr, locals_: set[str]) -> bool:
    nodes = list(ast.walk(values))
    labels = {id(each.name) for each in nodes if isinstance(each, ast.Attribute | ast.Argument)}
    unseen = locals_ - {each.name.text for each in nodes if isinstance(each, ast.Clause) and each.name}
    for name in (each for each in nodes if isinstance(each, ast.Name) and id(each) not in labels):
        if name.text in unseen and not scope.symbols.visible(name.text, scope.file):
            message = f"these values are worked out before the game starts, when there is no `{name.text}` yet"
            scope.report("misplaced", message, name.span, hint=f"make `{name.text}` a `const`")
            return True
    return False


def _values(node: ast.Expr, name: str, wanted: Type) -> Write:
    def write(scope: Scope) -> core.Block:
        with scope.restricted(_VALUES):
            source = scope.value(node, ListOf(wanted))
        item = element_type(source.type)
        if item is None or isinstance(source.type, MapOf):
            hint = f"write `[{node.span.text}]`"
            scope.report("wrong-type", "the values must be a list or a range", node.span, hint=hint)
        each = core.Local(node.span, scope.new_slot())
        converted = scope.coerce(Typed(each, item or UNKNOWN), wanted, f"a value of `{name}`")
        if converted is each:  # so a long range stays a range
            return (core.Return(node.span, source.node),)
        clause = core.Clause(node.span, each.slot, source.node)
        return (core.Return(node.span, core.Comprehension(node.span, converted, (clause,))),)

    return write


def _patched_target(scope: Scope, path: tuple[ast.Name, ...], locals_: set[str]) -> _Target | None:
    """Reports when the path names no constant."""
    first, *rest = path
    symbol = qualified(scope, ast.Attribute(first.span.to(rest[0].span), first, rest[0])) if rest else None
    if symbol:
        scope.symbols.note(rest.pop(0).span, symbol)
    else:
        symbol = scope.symbols.lookup(first, scope.file, scope.findings.problems)
    whole = first.span.to(path[-1].span)
    if symbol is None:
        _report_unknown(scope, first, has_field=bool(rest), is_local=first.text in locals_)
    elif isinstance(symbol, ValueSymbol) and not symbol.variable and not rest:
        return _patch_constant(scope, symbol)
    elif isinstance(symbol, Shape) and len(rest) == 1:
        member = scope.member(symbol.category, rest[0], "field")
        return _patch_field(scope, symbol, member, whole) if member else None
    else:
        hint = _instead(symbol, whole.text)
        scope.report("wrong-member", f"`{whole.text}` is not a constant that can be varied", whole, hint=hint)
    return None


def _instead(symbol: Symbol, written: str) -> str:
    if isinstance(symbol, ValueSymbol) and symbol.variable:
        return f"`{symbol.name}` is a `var`: write `vary x in ...`, and then `{written} = x`"
    if isinstance(symbol, ValueSymbol):
        return f"give that part of `{symbol.name}` a `const` of its own, and vary that"
    return f"name a `const`, or a field of a kind, as in `{symbol.name if isinstance(symbol, Shape) else 'kind'}.field`"


def _report_unknown(scope: Scope, name: ast.Name, *, has_field: bool, is_local: bool) -> None:
    symbols = scope.symbols
    label = did_you_mean(name.text, symbols.names(scope.file, Shape if has_field else ValueSymbol))
    owners = [shape.name for member in symbols.members.get(name.text, ()) for shape, _ in member.declarations]
    if is_local:
        hint = f"`{name.text}` is a local; name {'its kind' if has_field else 'a `const`'}, or use a plain `vary`"
    elif owners and not has_field:
        hint = f"for the field, write {listing((f'{owner}.{name.text}' for owner in owners), 'or', most=4)}"
    else:
        usual = "" if has_field else f"declare it with `const {name.text} = ...`, or write `vary {name.text} in ...`"
        hint = where_declared(name.text, scope.file.package) or usual
    message = f"there is no {'kind or type' if has_field else 'constant'} called `{name.text}`"
    scope.report("unknown-name", message, name.span, label=label, hint=hint)


def _patch_constant(scope: Scope, symbol: ValueSymbol) -> _Target:
    key = f"{symbol.name} at {symbol.span}"
    chain = symbol.routine.chain
    if chain and not chain[0].is_sweep_patch:
        symbol.routine.chain = (_patch(key, symbol.span, is_member=False), *chain)
    return _Target(key, scope.type_of(symbol))


def _patch_field(scope: Scope, owner: Shape, member: Member, written: Span) -> _Target | None:
    """A type's field is patched in each of its kinds, below whatever those set for themselves."""
    key = _field_key(owner, member)
    is_reached = False
    is_computed = False
    for shape in scope.symbols.shapes.values():
        kind = shape.category
        if not isinstance(kind, Kind) or owner not in shape.order or member.key not in kind.fields:
            continue
        field = kind.fields[member.key]
        nearer = shape.order[: shape.order.index(owner)]
        above, below = _split(field.chain, nearer, member)
        if not below or not below[0].is_value:
            is_computed |= bool(below)
            continue
        is_reached |= all(map(_inherits, above))
        if not any(each.is_sweep_patch and each.title == key for each in field.chain):
            patch = _patch(key, member.span, is_member=True)
            kind.fields[member.key] = field._replace(chain=(*above, patch, *below))
    if is_reached:
        return _Target(key, scope.type_of(member))
    if is_computed:
        message = f"`{written.text}` is computed"
        hint = "vary a constant that it is computed from"
    else:
        message = f"no kind takes its `{member.name}` from {owner.name}"
        hint = f"vary it on a kind that sets it, as in `vary const some_kind.{member.name} in ...`"
    scope.report("wrong-member", message, written, hint=hint, see=declared_here(member))
    return None


def _field_key(owner: Shape, member: Member) -> str:
    return f"{owner.category.key}.{member.key}"


def _split(chain: Chain, nearer: list[Shape], member: Member) -> tuple[Chain, Chain]:
    """The functions that these types and kinds supply, and then the others."""
    lines = [layer.node.span for shape in nearer for layer in shape.parts.get(Part("value", member), ())]
    keys = {_field_key(shape, member) for shape in nearer}

    def is_theirs(function: Function) -> bool:
        return function.title in keys if function.is_sweep_patch else any(at.contains(function.span) for at in lines)

    above = tuple(takewhile(is_theirs, chain))
    return above, chain[len(above) :]


def _inherits(function: Function) -> bool:
    return any(isinstance(node, core.Inherited) for node in core.walk(*function.body))


def _patch(key: str, span: Span, *, is_member: bool) -> Function:
    """`swept(key) if is_swept(key) else inherited`"""
    named = (core.Literal(span, key),)
    inherited = core.Inherited(span, (core.Local(span, 0),) if is_member else ())
    value = core.Conditional(span, core.Builtin(span, "is_swept", named), core.Builtin(span, "swept", named), inherited)
    patch = Function(key, span, (core.Return(span, value),), slots=int(is_member))
    patch.arguments = patch.slots
    patch.is_member = is_member
    patch.is_value = True
    patch.is_sweep_patch = True
    return patch
