"""Name resolution in expressions: bare names and attributes."""

import re

from dweomer.checker.builtins import BUILTIN_NAMES
from dweomer.checker.coercion import guard, maybe_none
from dweomer.checker.effects import Effect
from dweomer.checker.scope import Scope, Typed, declared_here, unknown
from dweomer.checker.signatures import PLAIN_TYPES
from dweomer.checker.symbols import (
    EnumMemberSymbol,
    EnumSymbol,
    FunctionSymbol,
    Member,
    RecordSymbol,
    Shape,
    Symbol,
    ValueSymbol,
    member_key,
)
from dweomer.checker.use_hints import where_declared
from dweomer.ir import core
from dweomer.ir.callables import Variable
from dweomer.ir.program import Kind
from dweomer.ir.types import (
    INT,
    NEVER,
    UNKNOWN,
    DiceOf,
    EntityType,
    EnumType,
    KindOf,
    Optional,
    RecordType,
    Type,
    TypeName,
    required,
)
from dweomer.support.dice_notation import NotationError, is_notation, read_notation
from dweomer.support.wording import did_you_mean, listing
from dweomer.syntax import ast
from dweomer.syntax.source import Span

_FOREIGN = {
    "True": "true",
    "False": "false",
    "None": "none",
    "null": "none",
    "nil": "none",
    "this": "self",
    "super": "inherited",
    "len": "count",
    "random": "roll",
    "randint": "roll",
    "choice": "pick",
    "int": "round_down",
    "pow": "power",
    "sqrt": "square_root",
    "floor": "round_down",
    "ceil": "round_up",
}
_ADVICE = {
    "range": "a range is written `1..10`, and includes both ends",
    "shuffle": "take items in a random order with `pick(xs)` and `xs -= [x]`",
    "str": 'put the value in a text: `"{x}"`',
    "self": "`self` exists only inside a type or kind",
    "holder": "`holder` exists only inside a type or kind",
    "dF": "for a Fate die, write `1d3 - 2`",
    "print": 'write `say "..."`',
    "end": "a block ends where its indentation does, so remove this",
    "_": "the last arm of a `match` is `else:`",
    **{
        word: f"`{word}` is a statement: write `{word} ...`, with a space"
        for word in ("say", "refuse", "expect", "answer", "fail", "given")
    },
}
_METHOD_ADVICE = {
    **dict.fromkeys(["append", "add", "push"], "add to a list with `xs += [x]`"),
    **dict.fromkeys(["remove", "pop"], "take from a list with `xs -= [x]`"),
    **dict.fromkeys(["length", "len", "size"], "write `count(xs)`"),
    "contains": "write `x in xs`",
    "get": "write `lookup(map, key)`",
}


def infer_name(scope: Scope, node: ast.Name, expected: Type | None) -> Typed:
    if local := scope.local(node.text):
        scope.symbols.note(node.span, local)
        return Typed(core.Local(node.span, local.slot), scope.narrowings.get((local,), local.type))
    if node.text == "holder" and scope.local("self"):
        return infer_attribute(scope, own_field(node))
    wanted = _wanted_enum(expected)
    if wanted and node.text in wanted.members:
        return _enum_member(scope, node, wanted)
    lookup = scope.symbols.lookup
    problems = scope.findings.problems
    symbol = lookup(node, scope.file, problems) if expected else None
    if symbol := symbol or lookup(node, scope.file, problems, enum_members=True):
        return _narrowed(scope, node, symbol_value(scope, symbol, node.span))
    if node.text == "turn":
        scope.record_use(Effect.READS, node.span)
        return Typed(core.Builtin(node.span, "turn", ()), INT)
    if node.text in PLAIN_TYPES:
        return _type_name(node.span, PLAIN_TYPES[node.text])
    if node.text in BUILTIN_NAMES:
        return _uncalled(scope, node.span)
    if is_notation(node.text):  # `d20` is dice only where nothing has that name
        return written_dice(scope, node.span, node.text)
    report_unknown(scope, node, wanted)
    return unknown(node.span)


def written_dice(scope: Scope, span: Span, text: str) -> Typed:
    try:
        notation = read_notation(text)
    except NotationError as error:
        scope.report("syntax", error.message, span, hint=error.hint)
        return unknown(span)
    if re.fullmatch("[0-9]+d[0-9]+", text):
        figures = (core.Literal(span, notation.count_of_dice), core.Literal(span, notation.sides))
        return Typed(core.Builtin(span, "dice", figures), DiceOf(INT))
    return Typed(core.Builtin(span, "dice_notation", (core.Literal(span, text),)), DiceOf(INT))


def _enum_member(scope: Scope, name: ast.Name, enum: EnumType, span: Span | None = None) -> Typed:
    member = enum.members[name.text]
    for symbol in scope.symbols.by_name[name.text]:
        if isinstance(symbol, EnumMemberSymbol) and symbol.member is member:
            scope.symbols.note(name.span, symbol)
    return Typed(core.Literal(span or name.span, member), enum)


def is_known(scope: Scope, name: str) -> bool:
    is_builtin = name in BUILTIN_NAMES or name in PLAIN_TYPES or name in ("turn", "inherited")
    return bool(is_builtin or scope.local(name) or scope.symbols.visible(name, scope.file))


def own_field(name: ast.Name) -> ast.Attribute:
    return ast.Attribute(name.span, ast.Name(name.span, "self"), name)


def symbol_value(scope: Scope, symbol: Symbol, span: Span) -> Typed:
    match symbol:
        case ValueSymbol(variable=None):
            return Typed(core.Constant(span, symbol.routine), scope.type_of(symbol))
        case ValueSymbol(variable=Variable() as variable):
            scope.record_use(Effect.READS, span)
            return Typed(core.Global(span, variable), scope.type_of(symbol))
        case EnumMemberSymbol(member=member):
            return Typed(core.Literal(span, member), member.enum)
        case Shape(category=Kind() as kind):
            return Typed(core.Literal(span, kind), KindOf(EntityType(kind)))
        case Shape(category=category):
            return _type_name(span, EntityType(category))
        case EnumSymbol(type=type_) | RecordSymbol(type=type_):
            return _type_name(span, type_)
    return _uncalled(scope, span)


def report_unknown(scope: Scope, node: ast.Name, wanted: EnumType | None = None, *, is_assigned: bool = False) -> None:
    name = node.text
    symbols = scope.symbols
    known = [local for block in scope.blocks for local in block]
    known += [*symbols.names(scope.file, Symbol), *BUILTIN_NAMES, "turn"]
    label = (wanted and did_you_mean(name, wanted.members)) or did_you_mean(name, known)
    hint = f"{wanted} has {listing(wanted.members)}" if wanted else ""
    owner = scope.local("self")
    own = owner and (owner.type.of if isinstance(owner.type, KindOf) else owner.type)
    if isinstance(own, EntityType) and name in symbols.member_names(own.category):
        label = f"did you mean `self.{name}`?"
    elif name in _FOREIGN:
        label = f"did you mean `{_FOREIGN[name]}`?"
    elif name in _ADVICE:
        label = ""
        hint = _ADVICE[name]
    elif name.startswith("_") and name in symbols.by_name:
        hint = "a name that starts with `_` is private to its file"
    elif name in symbols.by_name:
        hint = f"`{symbols.by_name[name][0].package.name}` has it, but is not used from here"
    elif any(isinstance(n, ast.Let | ast.Vary) and n.name == node for n in ast.walk(scope.file.parsed.module)):
        hint = "a `let` is seen only below it, in its own block; for state that functions share, use a top-level `var`"
    elif advice := where_declared(name, scope.file.package):
        label = ""
        hint = advice
    elif is_assigned:
        hint = f"to declare it, write `let {name} = ...`"
    scope.report("unknown-name", f"nothing is called `{name}` here", node.span, label=label, hint=hint)


def qualified(scope: Scope, node: ast.Attribute) -> Symbol | None:
    """What `library.name` means, when the first word is a used library and nothing nearer."""
    owner = node.owner
    if not isinstance(owner, ast.Name) or scope.local(owner.text):
        return None
    if any(not isinstance(s, FunctionSymbol) for s in scope.symbols.visible(owner.text, scope.file)):
        return None
    found = scope.symbols.visible(node.name.text, scope.file)
    meant = next((symbol for symbol in found if symbol.package.name == owner.text), None)
    scope.symbols.note(node.name.span, meant)
    scope.symbols.note(owner.span, meant and meant.package)
    return meant


def infer_attribute(scope: Scope, node: ast.Attribute) -> Typed:
    if symbol := qualified(scope, node):
        return symbol_value(scope, symbol, node.span)
    return read_attribute(scope, node, infer_owner(scope, node.owner))


def infer_owner(scope: Scope, node: ast.Expr) -> Typed:
    """Check the expression before a dot or a bracket, which must not be optional."""
    owner = scope.infer(node)
    if isinstance(owner.type, Optional):
        scope.findings.problems.append(maybe_none(node.span, owner.type))
        return unknown(node.span)
    return owner


def read_attribute(scope: Scope, node: ast.Attribute, owner: Typed) -> Typed:
    name = node.name
    span = node.span
    match owner.type:
        case EntityType(category) if name.text == "kind":
            return Typed(core.Builtin(span, "kind_of", (owner.node,)), KindOf(EntityType(category.family)))
        case EntityType(category) | KindOf(EntityType(category)):
            member = scope.member(category, name)
            if member is None or not _is_readable(scope, member, owner.type, name):
                return unknown(span)
            key = member_key(name.text, scope.file)
            return _narrowed(scope, node, Typed(core.Get(span, owner.node, key), scope.type_of(member)))
        case RecordType(fields=fields) as record if name.text in fields:
            scope.symbols.note_field(name, record)
            position = core.Literal(name.span, list(fields).index(name.text))
            return _narrowed(scope, node, Typed(core.Builtin(span, "part", (owner.node, position)), fields[name.text]))
        case TypeName(EnumType() as enum) if name.text in enum.members:
            return _enum_member(scope, name, enum, span)
        case TypeName(EnumType() as enum):
            label = did_you_mean(name.text, enum.members)
            hint = "" if label else f"it has {listing(enum.members)}"
            scope.report("unknown-name", f"{enum} has no member `{name.text}`", name.span, label=label, hint=hint)
        case other if other is NEVER:
            hint = "give it one, as in `let xs: List[Int] = []`"
            scope.report("missing-type", "this comes from an empty list that has no type", node.owner.span, hint=hint)
        case other if other is not UNKNOWN:
            label = did_you_mean(name.text, other.fields if isinstance(other, RecordType) else ())
            hint = f"it is a function: write `{name.text}(...)`" if name.text in BUILTIN_NAMES else ""
            hint = _METHOD_ADVICE.get(name.text, hint)
            scope.report("unknown-field", f"{other} has no field `{name.text}`", name.span, label=label, hint=hint)
    return unknown(span)


def _is_readable(scope: Scope, member: Member, owner: Type, name: ast.Name) -> bool:
    if member.role != "field":
        message = f"`{name.text}` is not a field, and must be called"
        hint = f"write `{name.text}(...)`"
    elif isinstance(owner, KindOf) and isinstance(owner.of, EntityType) and member.words(owner.of.category) == {"def"}:
        message = f"`{name.text}` is computed for each entity, and this is a kind"
        hint = "read it from an entity"
    else:
        return True
    scope.report("wrong-member", message, name.span, hint=hint, see=declared_here(member))
    return False


def _narrowed(scope: Scope, node: ast.Expr, typed: Typed) -> Typed:
    # Any call since the test may have changed a field, so the runtime checks it again.
    proved = scope.narrowings.get(scope.path(node) or ())
    return Typed(guard(typed.node, proved), proved) if proved else typed


def _wanted_enum(expected: Type | None) -> EnumType | None:
    wanted = expected and required(expected)
    wanted = required(wanted.of) if isinstance(wanted, DiceOf) else wanted
    return wanted if isinstance(wanted, EnumType) else None


def _type_name(span: Span, type_: Type) -> Typed:
    return Typed(core.Literal(span, type_), TypeName(type_))


def _uncalled(scope: Scope, span: Span) -> Typed:
    scope.report("no-value", f"`{span.text}` is a function, not a value", span, hint=f"call it: `{span.text}(...)`")
    return unknown(span)
