"""Signatures, top-level values and functions. Signatures come first, since any body may call anything."""

from collections.abc import Sequence

from dweomer.checker import effects
from dweomer.checker.bodies import Bodies
from dweomer.checker.scope import Inheritance
from dweomer.checker.signatures import resolve_signature
from dweomer.checker.statements import Purpose
from dweomer.checker.symbols import FunctionSymbol, Inferred, Layer, Member, RecordSymbol, Shape, Symbol, ValueSymbol
from dweomer.ir.callables import Event, Routine, Signature
from dweomer.ir.types import NOTHING, UNKNOWN, Type
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark


def resolve_signatures(bodies: Bodies, declared: Sequence[Symbol], members: Sequence[Member]) -> None:
    for symbol in declared:
        if isinstance(symbol, FunctionSymbol):
            symbol.signature = _common_signature(bodies, symbol.layers, allow_like=True)
            symbol.routine.default = _default_result(bodies, symbol.layers[0], symbol.signature)
        elif isinstance(symbol, RecordSymbol):
            symbol.signature = _signature(bodies, symbol.layers[0])
            symbol.type.fields.update({field.name: field.type for field in symbol.signature.parameters})
    for member in members:
        layers = [layer for _, layer in member.declarations]
        if member.role != "field":
            member.signature = _common_signature(bodies, layers)
        if member.role == "event":
            default = _default_result(bodies, layers[0], member.signature)
            member.event = Event(member.name, member.declarations[0][0].category, default)


def check_definitions(bodies: Bodies, declared: Sequence[Symbol], members: Sequence[Member]) -> None:
    for symbol in declared:
        if isinstance(symbol, ValueSymbol):
            _check_value(bodies, symbol)
        elif isinstance(symbol, FunctionSymbol):
            _check_defaults(bodies, symbol.layers[0], symbol.signature, symbol.routine.default)
            _check_function(bodies, symbol)
        elif isinstance(symbol, RecordSymbol):
            _check_defaults(bodies, symbol.layers[0], symbol.signature, None)
    for member in members:
        if member.role != "field":
            _, first = member.declarations[0]
            _check_defaults(bodies, first, member.signature, member.event.default if member.role == "event" else None)
            continue
        owner, first = member.original
        scope = bodies.scope(first.file)
        for shape, layer in member.declarations:
            if layer is not first and not _takes_type_from_target(layer):
                type_ = scope.declared_type(layer, shape, Inferred())
                hint = "" if owner in shape.order else _why_unrelated_clash(member, shape, owner)
                _require_same(bodies, layer, type_, first, scope.type_of(member), hint)


def _why_unrelated_clash(member: Member, shape: Shape, owner: Shape) -> str:
    why = f"{shape.name} and {owner.name} are both of the {member.family} family, in which a name has one type"
    if member.name.startswith("_"):
        return f"{why}; rename one"
    return f"{why}; rename it, or call it `_{member.name}` to keep it private to this file"


def _takes_type_from_target(layer: Layer) -> bool:
    return layer.is_patch and isinstance(layer.node, ast.Value) and layer.node.annotation is None


def _written_parameters(layer: Layer) -> tuple[ast.Parameter, ...]:
    assert isinstance(layer.node, ast.Function | ast.Event | ast.Record)
    return layer.node.fields if isinstance(layer.node, ast.Record) else layer.node.parameters or ()


def _signature(bodies: Bodies, layer: Layer, *, allow_like: bool = False) -> Signature:
    node = layer.node
    if isinstance(node, ast.Function) and node.parameters is None:
        hint = f"write `def {node.name.text}():`"
        bodies.symbols.problems.report("syntax", "a function needs brackets, even if empty", layer.span, hint=hint)
    result = node.result if isinstance(node, ast.Function | ast.Event) else None
    return resolve_signature(bodies.symbols, layer.file, _written_parameters(layer), result, allow_like=allow_like)


def _common_signature(bodies: Bodies, layers: list[Layer], *, allow_like: bool = False) -> Signature:
    first, *others = (_signature(bodies, layer, allow_like=allow_like) for layer in layers)
    for layer, other in zip(layers[1:], others, strict=True):
        shapes = [[(p.name, p.type) for p in each.parameters] + [("", each.result)] for each in (first, other)]
        if shapes[0] != shapes[1] and not any(type_ is UNKNOWN for shape in shapes for _, type_ in shape):
            name = layer.node.name.text
            message = f"this `{name}` does not match the original"
            hint = f"write `def {name}{first}:`"
            bodies.symbols.problems.report("signature", message, layer.span, hint=hint, see=_original(layers[0]))
        for original, repeated in zip(_written_parameters(layers[0]), _written_parameters(layer), strict=False):
            if repeated.default and repeated.default != original.default:
                message = "only the original can set a parameter's default"
                hint = "leave the default out"
                bodies.symbols.problems.report("signature", message, repeated.default.span, hint=hint)
    return first


def _original(layer: Layer) -> Remark:
    return Remark(layer.span, "first declared here")


def _require_same(bodies: Bodies, layer: Layer, type_: Type, first: Layer, original: Type, hint: str = "") -> None:
    if type_ != original and UNKNOWN not in (type_, original):
        message = f"`{layer.node.name.text}` is {type_} here, but was first declared as {original}"
        hint = hint or f"declare both as {original}, or rename one"
        bodies.symbols.problems.report("signature", message, layer.span, hint=hint, see=_original(first))


def _default_result(bodies: Bodies, layer: Layer, signature: Signature) -> Routine | None:
    """Actions and events can end early, so one with a result says what it gives then."""
    node = layer.node
    report = bodies.symbols.problems.report
    assert isinstance(node, ast.Function | ast.Event)
    needed = signature.result is not NOTHING and (isinstance(node, ast.Event) or node.is_action)
    if needed and node.default is None:
        when = "nothing handles it, or it is prevented" if isinstance(node, ast.Event) else "it is halted"
        message = f"`{node.name.text}` must say what it gives when {when}"
        report("missing-default", message, layer.span, hint=f"write `-> {signature.result} = ...`")
    elif node.default and not needed:
        report("misplaced", "only an action or event with a result has a default", node.default.span, hint="remove it")
    return Routine(node.name.text) if needed else None


def _check_defaults(bodies: Bodies, layer: Layer, signature: Signature, result: Routine | None) -> None:
    for written, parameter in zip(_written_parameters(layer), signature.parameters, strict=True):
        if (routine := parameter.default) and written.default:
            arguments = (layer.file, parameter.name, written.default, parameter.type, effects.DEFAULT)
            routine.chain = (bodies.value(*arguments, effects_key=routine),)
    if result and isinstance(layer.node, ast.Function | ast.Event) and layer.node.default:
        result.chain = (bodies.value(layer.file, result.name, layer.node.default, signature.result),)


def _check_value(bodies: Bodies, symbol: ValueSymbol) -> None:
    scope = bodies.scope(symbol.layers[0].file)
    type_ = scope.type_of(symbol)
    restriction = effects.INITIAL if symbol.variable else effects.CONSTANT
    if symbol.variable:
        symbol.variable.type = type_
    for layer in symbol.layers:
        assert isinstance(layer.node, ast.Value)
        if layer.is_patch and layer.node.annotation:
            _require_same(bodies, layer, scope.declared_type(layer, None, Inferred()), symbol.layers[0], type_)
        if layer.node.initial is None:
            hint = f"write `{layer.node.word} {symbol.name} = ...`"
            bodies.symbols.problems.report("missing-value", f"`{symbol.name}` needs a value", layer.span, hint=hint)
            continue
        function = bodies.value(
            layer.file, symbol.name, layer.node.initial, type_, restriction, inherits=layer.is_patch
        )
        symbol.routine.chain = (function, *symbol.routine.chain)


def _check_function(bodies: Bodies, symbol: FunctionSymbol) -> None:
    routine = symbol.routine
    signature = symbol.signature
    original = symbol.layers[0].node
    assert isinstance(original, ast.Function)
    for layer in symbol.layers:
        node = layer.node
        assert isinstance(node, ast.Function)
        if node.is_action > original.is_action or node.default not in (None, original.default):
            message = "a patch cannot make an action, or change its default"
            hint = "write just `patch def`"
            bodies.symbols.problems.report("signature", message, layer.span, hint=hint)
        arguments = [
            (parameter.name, parameter.type) for parameter in _signature(bodies, layer, allow_like=True).parameters
        ]
        inheritance = Inheritance(signature, routine, has_self=False) if layer.is_patch else None
        purpose = Purpose(signature.result, routine.default)
        if node.is_extern:
            function = bodies.extern(layer, node, signature, routine)
        else:
            function = bodies.block(layer, symbol.name, node.body, arguments, purpose, routine, inheritance)
        routine.chain = (function, *routine.chain)
