"""Resolving type annotations and parameter lists to static types."""

from collections.abc import Callable

from dweomer.checker.loader import File
from dweomer.checker.symbols import EnumSymbol, RecordSymbol, Shape, Symbols
from dweomer.checker.use_hints import where_declared
from dweomer.ir.callables import Parameter, Routine, Signature
from dweomer.ir.types import (
    BOOL,
    INT,
    NOTHING,
    RANGE,
    RATIO,
    TEXT,
    UNKNOWN,
    DiceOf,
    EntityType,
    KindOf,
    ListOf,
    MapOf,
    Type,
    has_map,
    optional,
)
from dweomer.support.wording import did_you_mean
from dweomer.syntax import ast

PLAIN_TYPES: dict[str, Type] = {"Int": INT, "Ratio": RATIO, "Bool": BOOL, "Text": TEXT, "Range": RANGE}
_GENERIC: dict[str, tuple[Callable[..., Type], str]] = {
    "List": (ListOf, "List[Int]"),
    "Map": (MapOf, "Map[Text, Int]"),
    "Dice": (DiceOf, "Dice[Text]"),
    "Kind": (KindOf, "Kind[Entity]"),
}
_FOREIGN = {
    **dict.fromkeys(["str", "string"], "did you mean `Text`?"),
    **dict.fromkeys(["float", "double", "number"], "did you mean `Ratio`?"),
    **dict.fromkeys(["none", "void"], "for no result, leave out the `->`"),
    "array": "did you mean `List`?",
    "boolean": "did you mean `Bool`?",
    "dict": "did you mean `Map`?",
    "integer": "did you mean `Int`?",
    "optional": "an optional type ends in `?`, as in `Int?`",
}


def resolve_type(symbols: Symbols, file: File, node: ast.TypeExpr) -> Type:
    if isinstance(node, ast.OptionalType):
        return optional(resolve_type(symbols, file, node.inner))
    if not isinstance(node, ast.NamedType):
        symbols.problems.report("misplaced", "`like` is only for the result of a top-level function", node.span)
        return UNKNOWN
    name = node.name.text
    if not node.arguments:
        match symbols.lookup(node.name, file, symbols.problems):
            case Shape(category=category):
                return EntityType(category)
            case EnumSymbol(type=type_) | RecordSymbol(type=type_):
                return type_
        if name in PLAIN_TYPES or name == "Dice":
            return PLAIN_TYPES.get(name, DiceOf(INT))
    if name in _GENERIC:
        make, example = _GENERIC[name]
        arguments = [resolve_type(symbols, file, argument) for argument in node.arguments]
        if name == "Map" and arguments and has_map(arguments[0]):
            symbols.problems.report("wrong-type", "a map cannot be part of a key", node.span, hint="use a record")
        if UNKNOWN in arguments:
            return UNKNOWN
        if len(arguments) == example.count(",") + 1 and (name != "Kind" or isinstance(arguments[0], EntityType)):
            return make(*arguments)
        symbols.problems.report("wrong-type", f"`{name}` is written like `{example}`", node.span)
        return UNKNOWN
    known = [*PLAIN_TYPES, *_GENERIC, *symbols.names(file, Shape, EnumSymbol, RecordSymbol)]
    if name in known:
        symbols.problems.report("wrong-type", f"`{name}` takes nothing in brackets", node.span)
    else:
        label = _FOREIGN.get(name.lower()) or did_you_mean(name, known)
        message = f"there is no type called `{name}`"
        hint = where_declared(name, file.package)
        symbols.problems.report("unknown-type", message, node.name.span, label=label, hint=hint)
    return UNKNOWN


def resolve_signature(
    symbols: Symbols,
    file: File,
    written: tuple[ast.Parameter, ...],
    result: ast.TypeExpr | None,
    *,
    allow_like: bool = False,
) -> Signature:
    """Each default gets an empty routine, which is filled in when bodies are checked."""
    parameters: list[Parameter] = []
    for node in written:
        name = node.name.text
        if any(name == other.name for other in parameters):
            symbols.problems.report("duplicate", f"`{name}` is in this list twice", node.name.span)
        if node.annotation is None:
            hint = (
                "leave it out: a member has `self` already" if name == "self" else f"write `{name}: Int`, for example"
            )
            symbols.problems.report("missing-type", f"`{name}` needs a type", node.name.span, hint=hint)
        type_ = resolve_type(symbols, file, node.annotation) if node.annotation else UNKNOWN
        parameters.append(Parameter(name, type_, Routine(name) if node.default else None, node.span))
    if not (allow_like and isinstance(result, ast.LikeType)):
        return Signature(tuple(parameters), resolve_type(symbols, file, result) if result else NOTHING)
    names = [parameter.name for parameter in parameters]
    model = result.parameter
    if model.text not in names:
        label = did_you_mean(model.text, names)
        symbols.problems.report("unknown-name", f"`{model.text}` is not a parameter", model.span, label=label)
        return Signature(tuple(parameters), UNKNOWN)
    position = names.index(model.text)
    symbols.note(model.span, parameters[position])
    return Signature(tuple(parameters), parameters[position].type, position)
