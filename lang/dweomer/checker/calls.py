"""Calls: of functions, builtins, kinds, records, a member's `def`, events, and `inherited`."""

from collections.abc import Collection, Sequence

from dweomer.checker.builtins import BUILTINS, Bindings, Form, as_hint, bind, substitute
from dweomer.checker.chances import Chances
from dweomer.checker.coercion import convert, guard, maybe_none
from dweomer.checker.effects import Effect
from dweomer.checker.names import infer_owner, qualified, read_attribute, report_unknown
from dweomer.checker.operators import element_type
from dweomer.checker.prompts import PROMPTS, split_extras, with_extras
from dweomer.checker.scope import Scope, Typed, declared_here, unknown
from dweomer.checker.symbols import FunctionSymbol, Member, RecordSymbol, Symbol, ValueSymbol, member_key
from dweomer.ir import core
from dweomer.ir.callables import Signature
from dweomer.ir.program import Kind
from dweomer.ir.types import (
    BOOL,
    INT,
    NOTHING,
    RATIO,
    UNKNOWN,
    Category,
    DiceOf,
    EntityType,
    KindOf,
    ListOf,
    Optional,
    Type,
    TypeName,
    fits,
    widen,
)
from dweomer.support.wording import did_you_mean, listing
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark
from dweomer.syntax.source import Span


def infer_call(scope: Scope, node: ast.Call, expected: Type | None) -> Typed:
    callee = node.callee
    if isinstance(callee, ast.Name):
        return _call_name(scope, node, callee, expected)
    if not isinstance(callee, ast.Attribute):
        return _construct(scope, node, scope.infer(callee))
    if symbol := qualified(scope, callee):
        return _call_symbol(scope, node, symbol)
    owner = infer_owner(scope, callee.owner)
    if isinstance(owner.type, EntityType) and callee.name.text != "kind":
        member = scope.member(owner.type.category, callee.name)
        if member is None:
            return _recover(scope, node)
        if member.role != "field":
            scope.record_use(member, node.span)
            arguments = (owner.node, *_arguments(scope, node, member.signature, member.span)[0])
            if member.role == "method":
                return Typed(core.Invoke(node.span, member.key, arguments), member.signature.result)
            scope.record_use(Effect.WRITES, node.span)
            return Typed(core.Send(node.span, member.event, arguments), member.signature.result)
    return _construct(scope, node, read_attribute(scope, callee, owner))


def infer_inherited(scope: Scope, span: Span, call: ast.Call | None) -> Typed:
    """Without arguments, `inherited` passes on the body's own."""
    inheritance = scope.inheritance
    if inheritance is None:
        hint = "it works in a patch, and in a handler, `def` or setting that overrides a parent's"
        scope.report("misplaced", "there is nothing here for `inherited` to call", span, hint=hint)
        return unknown(span)
    if inheritance.effects:  # a constant or computed field has restrictions of its own
        scope.record_use(inheritance.effects, span)
    own = inheritance.has_self + len(inheritance.signature.parameters)
    arguments: list[core.Expr] = [core.Local(span, slot) for slot in range(own)]
    if call and call.arguments:
        arguments[inheritance.has_self :] = _arguments(scope, call, inheritance.signature, None)[0]
    return Typed(core.Inherited(span, tuple(arguments)), inheritance.signature.result)


def is_assignable(scope: Scope, member: Member, category: Category, name: ast.Name, *, is_new: bool = False) -> bool:
    """Also reports an error if it is not. A test stands in for the host, and so may set what only a host could."""
    words = member.words(category)
    if "const" in words and (is_new or scope.in_test) and _is_extern(scope, member, category):
        return True
    if member.has_setter or words & {"var", "stat", "timer"}:
        scope.record_use(member, name.span)
        if member.key == "holder":
            _moves(scope, name.span)
        return True
    hint = f"give it a setter: `set {name.text}(value):`" if "def" in words else "declare it with `var` to change it"
    if "def" not in words and member.declarations[0][1].file.package is not scope.file.package:
        hint = f"keep what changes in a `var` of your own, and compute this from it: `def {name.text} -> ...:`"
    what = "computed" if "def" in words else "a constant"
    message = f"`{name.text}` is {what}, so it cannot be assigned"
    scope.report("read-only", message, name.span, hint=hint, see=declared_here(member))
    return False


def _is_extern(scope: Scope, member: Member, category: Category) -> bool:
    """Whether it is, in some kind of this category."""
    owners = (shape.category for shape in scope.symbols.shapes.values() if member in shape.externs)
    return any(not owner.descendants.isdisjoint(category.descendants) for owner in owners)


def _moves(scope: Scope, span: Span) -> None:
    scope.record_use(scope.symbols.members["moved"][0], span)


def _call_name(scope: Scope, node: ast.Call, name: ast.Name, expected: Type | None) -> Typed:
    # A value can be called only if it is a kind, so `let count = 3` does not hide `count(xs)`.
    local = scope.local(name.text)
    if local and isinstance(scope.narrowings.get((local,), local.type), KindOf):
        return _construct(scope, node, scope.infer(name))
    if name.text == "inherited":
        return infer_inherited(scope, node.span, node)
    symbol = scope.symbols.lookup(name, scope.file, scope.findings.problems)
    if isinstance(symbol, FunctionSymbol) and name.text in BUILTINS and symbol.package.is_standard:
        return _call_standard(scope, node, symbol, expected)
    if symbol and not (isinstance(symbol, ValueSymbol) and _suits_builtin(node, name.text)):
        return _call_symbol(scope, node, symbol)
    if name.text == "base":
        return _base(scope, node)
    if name.text == "_can_bypass":
        return _can_bypass(scope, node)
    if name.text == "emitted":
        return _emitted(scope, node)
    if name.text in PROMPTS:
        plain, extras = split_extras(node)
        return with_extras(scope, _call_builtin(scope, plain, name.text, expected), extras)
    if name.text in BUILTINS:
        return _call_builtin(scope, node, name.text, expected)
    if local:
        return _construct(scope, node, scope.infer(name))
    report_unknown(scope, name)
    return _recover(scope, node)


def _can_bypass(scope: Scope, node: ast.Call) -> Typed:
    """Whether the standard library can take a short cut past these functions, because no overlay has changed them.

    An `if` that starts with this test promises the same result as the code after it. So auras.py may skip it.
    """
    names = [each.value for each in node.arguments if isinstance(each.value, ast.Name)]
    symbols = [scope.symbols.lookup(name, scope.file, scope.findings.problems) for name in names]
    are_original = core.Literal(node.span, all(symbol and len(symbol.layers) == 1 for symbol in symbols))
    return Typed(core.Builtin(node.span, "short_cut", (are_original,)), BOOL)


def _suits_builtin(node: ast.Call, name: str) -> bool:
    """False where the call can only be that of a value which holds a kind, as `lowest()` or `lowest(hp=3)` is."""
    if name not in BUILTINS:
        return name == "base"
    parameters = {parameter for form in BUILTINS[name] for parameter in form.parameters}
    return not parameters or any(not each.name or each.name.text in parameters for each in node.arguments)


def _call_standard(scope: Scope, node: ast.Call, symbol: FunctionSymbol, expected: Type | None) -> Typed:
    """The standard library has its own `clamp` and `power` for Ints, which a script may patch.

    They take the calls that they fit, and the builtin of the same name takes the rest.
    """
    typed = _call_builtin(scope, node, symbol.name, expected)
    if typed.type != symbol.signature.result or not isinstance(typed.node, core.Builtin):
        return typed
    scope.record_use(symbol.routine, node.span)
    names = [parameter.name for parameter in symbol.signature.parameters]
    order = [names.index(each.name.text) if each.name else position for position, each in enumerate(node.arguments)]
    values = _in_written_order(scope, node.span, list(typed.node.arguments), order)
    return Typed(core.Call(node.span, symbol.routine, values), typed.type)


def _call_symbol(scope: Scope, node: ast.Call, symbol: Symbol) -> Typed:
    if isinstance(symbol, RecordSymbol):
        values, _ = _arguments(scope, node, symbol.signature, symbol.span)
        return Typed(core.record(node.span, symbol.type, values), symbol.type)
    if not isinstance(symbol, FunctionSymbol):
        return _construct(scope, node, scope.infer(node.callee, UNKNOWN))
    scope.record_use(symbol.routine, node.span)
    signature = symbol.signature
    values, types = _arguments(scope, node, signature, symbol.span)
    call = core.Call(node.span, symbol.routine, values)
    result = signature.result
    if signature.like is None:
        return Typed(call, result)
    model = widen(types[signature.like])
    return Typed(guard(call, model), model) if fits(model, result) and model != result else Typed(call, result)


def _recover(scope: Scope, node: ast.Call) -> Typed:
    """The callee is already reported, but its arguments may have errors of their own."""
    for argument in node.arguments:
        if not isinstance(argument.value, ast.Name):
            scope.infer(argument.value)
    return unknown(node.span)


def _match_arguments(
    scope: Scope, node: ast.Call, names: Sequence[str], optional: Collection[str], see: Remark | None
) -> dict[str, ast.Expr] | None:
    """The argument for each parameter that has one, or None after reporting why they do not match."""
    title = f"`{node.callee.name.text if isinstance(node.callee, ast.Attribute) else node.callee.span.text}`"
    takes = f"it takes {listing(names)}" if names else "it takes no arguments"
    given: dict[str, ast.Expr] = {}
    for position, argument in enumerate(node.arguments):
        name = argument.name.text if argument.name else names[position] if position < len(names) else None
        if argument.name and name not in names:
            label = did_you_mean(argument.name.text, names)
            message = f"{title} has no parameter `{name}`"
            scope.report("unknown-argument", message, argument.name.span, label=label, hint=takes)
        elif name is None:
            scope.report("arguments", f"{title} is given too many arguments", argument.span, hint=takes, see=see)
        elif name in given:
            scope.report("arguments", f"{title} is given `{name}` twice", argument.span, hint=takes)
        else:
            given[name] = argument.value
    if len(given) < len(node.arguments):
        return None
    if missing := [name for name in names if name not in given and name not in optional]:
        scope.report("arguments", f"{title} is not given {listing(missing)}", node.span, hint=takes, see=see)
        return None
    return given


def _arguments(
    scope: Scope, node: ast.Call, signature: Signature, declared: Span | None
) -> tuple[tuple[core.Expr, ...], list[Type]]:
    """An expression for each parameter in order, and the types that were given."""
    parameters = signature.parameters
    needed = {parameter.name for parameter in parameters if not parameter.default}  # a name may be there twice
    optional = [parameter.name for parameter in parameters if parameter.name not in needed]
    see = Remark(declared, "declared here") if declared else None
    given = _match_arguments(scope, node, [parameter.name for parameter in parameters], optional, see)
    if given is None:
        _recover(scope, node)
        return (), [UNKNOWN] * len(parameters)
    for argument in node.arguments:
        scope.symbols.note_parameter(argument.name, signature)
    values = []
    types = []
    for parameter in parameters:
        if parameter.name in given:
            typed = scope.value(given[parameter.name], parameter.type)
        else:
            assert parameter.default
            scope.record_use(parameter.default, node.span)
            typed = Typed(core.Call(node.span, parameter.default, ()), parameter.type)
        values.append(scope.coerce(typed, parameter.type, f"`{parameter.name}`"))
        types.append(typed.type)
    names = [parameter.name for parameter in parameters]
    return _in_written_order(scope, node.span, values, [names.index(name) for name in given]), types


def _in_written_order(scope: Scope, span: Span, values: list[core.Expr], order: list[int]) -> tuple[core.Expr, ...]:
    """Arguments are evaluated in the order written, even if they are named in another order than the parameters.

    In that case the first to be passed evaluates them all into temporaries, and the others read those.
    """
    order = [position for position in order if not isinstance(values[position], core.Literal | core.Local)]
    if order == sorted(order):
        return tuple(values)
    kept = {position: core.Bind(span, scope.new_slot(), values[position]) for position in order}
    ordered = [core.Local(span, kept[at].slot) if at in kept else value for at, value in enumerate(values)]
    everything = core.Builtin(span, "make_list", tuple(kept.values()))
    ordered[min(order)] = core.Builtin(span, "part", (everything, core.Literal(span, order.index(min(order)))))
    return tuple(ordered)


def _construct(scope: Scope, node: ast.Call, callee: Typed) -> Typed:
    if not (isinstance(callee.type, KindOf) and isinstance(callee.type.of, EntityType)):
        if isinstance(callee.type, TypeName) and isinstance(callee.type.of, EntityType):
            kinds = sorted(each.name for each in callee.type.of.category.descendants if isinstance(each, Kind))
            hint = f"make one of its kinds: {listing(kinds, 'or', 5)}" if kinds else "declare it with `kind`"
            scope.report("not-callable", f"{callee.type.of} is a type, and only a kind can exist", node.span, hint=hint)
        elif callee.type is not UNKNOWN:
            label = f"this is {callee.type}"
            hint = "remove the brackets"
            scope.report("not-callable", "this cannot be called", node.callee.span, label=label, hint=hint)
        return _recover(scope, node)
    category = callee.type.of.category
    given: dict[str, core.Expr] = {}
    for argument in node.arguments:
        if argument.name is None:
            hint = f"write `{node.callee.span.text}(field=value)`"
            scope.report("arguments", "a new entity takes its fields by name", argument.span, hint=hint)
            continue
        member = scope.member(category, argument.name, "field")
        key = member_key(argument.name.text, scope.file)
        if key in given:
            scope.report("arguments", f"`{argument.name.text}` is given twice", argument.span)
        elif member and is_assignable(scope, member, category, argument.name, is_new=True):
            given[key] = scope.check(argument.value, scope.type_of(member), f"`{argument.name.text}`")
    if isinstance(category, Kind) and len(given) == len(node.arguments) and node is not scope.becoming:
        unset = scope.symbols.shapes[category].unset("var", "stat")
        missing = [each.name for each in unset if each.key not in given and not _is_extern(scope, each, category)]
        if missing:
            hint = f"write `{category}({missing[0]}=...)`"
            scope.report("arguments", f"a new {category} must be given {listing(missing)}", node.span, hint=hint)
    scope.record_use(Effect.WRITES, node.span)
    return Typed(core.New(node.span, callee.node, tuple(given), tuple(given.values())), callee.type.of)


def _base(scope: Scope, node: ast.Call) -> Typed:
    stat = scope.value(node.arguments[0].value) if len(node.arguments) == 1 else None
    if stat and isinstance(stat.node, core.Get):
        arguments = (stat.node.owner, core.Literal(node.span, stat.node.key))
        return Typed(core.Builtin(node.span, "base", arguments), stat.type)
    if stat is None or stat.type is not UNKNOWN:
        scope.report("arguments", "`base` takes one stat", node.span, hint="write `base(entity.some_stat)`")
    return unknown(node.span)


def _emitted(scope: Scope, node: ast.Call) -> Typed:
    """`emitted(play)` or `emitted(play("zap"))`. The inner call is not made."""
    written = node.arguments[0].value if len(node.arguments) == 1 else None
    name = written.callee if isinstance(written, ast.Call) else written
    symbol = scope.symbols.lookup(name, scope.file, scope.findings.problems) if isinstance(name, ast.Name) else None
    if not (isinstance(symbol, FunctionSymbol) and symbol.is_extern and symbol.signature.result is NOTHING):
        hint = 'write `emitted(play)` or `emitted(play("zap"))`, where `play` is an `extern def` with no result'
        scope.report("arguments", "`emitted` takes one effect", node.span, hint=hint)
        return unknown(node.span)
    values: list[core.Expr] = [core.Literal(node.span, symbol.name)]
    if isinstance(written, ast.Call):
        values += _arguments(scope, written, symbol.signature, symbol.span)[0]
    scope.record_use(Effect.READS, node.span)
    return Typed(core.Builtin(node.span, "emitted", tuple(values)), BOOL)


def _call_builtin(scope: Scope, node: ast.Call, name: str, expected: Type | None) -> Typed:
    if name in ("min", "max") and len(node.arguments) > 2:
        packed = ast.ListLiteral(node.span, tuple(argument.value for argument in node.arguments))
        node = ast.Call(node.span, node.callee, (ast.Argument(node.span, None, packed),))
    if name in ("highest", "lowest") and len(node.arguments) > 2 and not any(each.name for each in node.arguments):
        dice = tuple(scope.check(each.value, DiceOf(INT), f"each argument of `{name}`") for each in node.arguments)
        return Typed(core.Builtin(node.span, name, dice), DiceOf(INT))
    forms = [form for form in BUILTINS[name] if len(form.parameters) == len(node.arguments)] or BUILTINS[name]
    given = _match_arguments(scope, node, list(forms[0].parameters), ["style"], None)
    if given is None:
        return _recover(scope, node)

    hints: Bindings = {}
    bind(forms[-1].result, expected or UNKNOWN, hints)
    arguments: list[Typed] = []
    for parameter, pattern in forms[0].parameters.items():
        written = given.get(parameter, ast.Text(node.span, ()))
        arguments.append(scope.infer(written, as_hint(pattern, hints)))
        bind(pattern, arguments[-1].type, hints)
    if any(argument.type is UNKNOWN for argument in arguments):
        return unknown(node.span)
    for form in forms:
        if (bindings := _match_form(form, arguments)) is not None:
            return _apply_form(scope, node.span, form, arguments, bindings)
    _report_no_form(scope, node, name, forms, arguments)
    return unknown(node.span)


def _match_form(form: Form, arguments: list[Typed]) -> Bindings | None:
    bindings: Bindings = {}
    for pattern, argument in zip(form.parameters.values(), arguments, strict=True):
        bind(pattern, argument.type, bindings)
    for pattern, argument in zip(form.parameters.values(), arguments, strict=True):
        wanted = substitute(pattern, bindings)
        if argument.type is NOTHING or not convert(argument.node, argument.type, wanted, Chances()):
            return None
    return bindings


def _apply_form(scope: Scope, span: Span, form: Form, arguments: list[Typed], bindings: Bindings) -> Typed:
    values = [
        scope.coerce(argument, substitute(pattern, bindings), f"`{name}`")
        for (name, pattern), argument in zip(form.parameters.items(), arguments, strict=True)
    ]
    for effect in form.effects:
        scope.record_use(effect, span)
    match form.operation:
        case "chance":
            scope.findings.chances.singles.append(values[0])
        case "destroy":
            _moves(scope, span)
    return Typed(core.Builtin(span, form.operation, tuple(values)), substitute(form.result, bindings))


def _report_no_form(scope: Scope, node: ast.Call, name: str, forms: list[Form], arguments: list[Typed]) -> None:
    for argument in arguments:
        if isinstance(argument.type, Optional):
            scope.findings.problems.append(maybe_none(argument.node.span, argument.type))
            return
    hint = "it takes " + listing((", ".join(map(str, form.parameters.values())) for form in forms), "or")
    if name == "roll" and isinstance(arguments[0].type, ListOf):
        hint = "use `pick` for one item of a list"
    elif name == "chance" and isinstance(arguments[0].type, DiceOf):
        hint = "give it a probability, such as `1/6` or `25%`"
    elif name in ("min", "max") and any(DiceOf(INT) in (each.type, element_type(each.type)) for each in arguments):
        word = "lowest" if name == "min" else "highest"
        hint = f"write `{word}(a, b)` for dice that give the {word} of their rolls, or `roll` each of them first"
    elif name in ("highest", "lowest"):
        hint = "it takes two or more dice or Ints; for a list or a Ratio, use `min` or `max`"
    elif name != "roll" and any(isinstance(argument.type, DiceOf) for argument in arguments):
        hint = "dice are values until they are rolled: use `roll`"
    elif name == "power" and arguments[1].type is RATIO:
        hint = "an exponent is an Int; for a root, use `square_root(number, places)`"
    shown = ", ".join(str(argument.type) for argument in arguments)
    scope.report("wrong-type", f"`{name}` cannot take {shown}", node.span, hint=hint)
