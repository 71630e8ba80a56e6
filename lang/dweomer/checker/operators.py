"""Operators: which builtin each stands for with these types, and what a condition proves."""

from dweomer.checker.coercion import advice, maybe_none, unguarded
from dweomer.checker.scope import Narrowings, Scope, Typed, unknown
from dweomer.checker.symbols import EnumMemberSymbol
from dweomer.ir import core
from dweomer.ir.types import (
    BOOL,
    INT,
    NEVER,
    NONE,
    RANGE,
    RATIO,
    TEXT,
    UNKNOWN,
    DiceOf,
    EntityType,
    KindOf,
    ListOf,
    MapOf,
    Optional,
    Type,
    TypeName,
    fits,
    join,
    required,
    widen,
)
from dweomer.syntax import ast
from dweomer.syntax.source import Span

_ARITHMETIC = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "//": "floor_divide", "mod": "modulo"}
_ORDERINGS = {"<": "less", "<=": "at_most", ">": "greater", ">=": "at_least"}
_DICE = DiceOf(INT)


def condition(scope: Scope, node: ast.Expr, what: str = "a condition") -> Typed:
    typed = scope.value(node, BOOL)
    return Typed(scope.coerce(typed, BOOL, what), BOOL, typed.if_true, typed.if_false)


def infer_unary(scope: Scope, node: ast.Unary) -> Typed:
    if node.operator == "not":
        return negated(node.span, condition(scope, node.operand, "what follows `not`"))
    operand = scope.value(node.operand)
    is_dice = operand.type in (RANGE, _DICE)
    result = _DICE if is_dice else operand.type if operand.type in (INT, UNKNOWN) else RATIO
    value = scope.coerce(operand, result, f"what follows `{node.operator}`")
    if node.operator == "+":
        return Typed(value, result)
    return Typed(core.Builtin(node.span, "dice_negate" if is_dice else "negate", (value,)), result)


def negated(span: Span, test: Typed) -> Typed:
    return Typed(core.Builtin(span, "not", (test.node,)), BOOL, test.if_false, test.if_true)


def infer_binary(scope: Scope, node: ast.Binary, expected: Type | None) -> Typed:
    if node.operator in ("and", "or"):
        return _logic(scope, node, expected)
    if node.operator == "..":
        ends = [scope.value(end, INT) for end in (node.left, node.right)]
        if any(end.type is TEXT for end in ends):
            hint = 'put values in holes, as in "hp {n}"; `+` joins two texts'
            scope.report("wrong-type", "`..` makes a range of numbers", node.span, hint=hint)
            return unknown(node.span)
        if all(isinstance(end, ast.Literal) and end.span.text.endswith("%") for end in (node.left, node.right)):
            hint = "for steps of 1%, write `[n * 1% for n in 0..100]`, with your own ends"
            scope.report("wrong-type", "the ends of a range must be Int", node.span, hint=hint)
            return unknown(node.span)
        bounds = tuple(scope.coerce(end, INT, "the end of a range") for end in ends)
        return Typed(core.Builtin(node.span, "range", bounds), RANGE)
    if expected and required(expected) == _DICE:
        _warn_of_dashed_range(scope, node)
    left = scope.value(node.left, expected if isinstance(expected, ListOf | MapOf) else None)
    right = scope.value(node.right, left.type)
    for side in (left, right):
        if side.type is NEVER:  # an item of an empty list: working it out can only fail
            return Typed(side.node, NEVER)
    found = arithmetic(scope, node.span, node.operator, left, right)
    if found is None:
        return unknown(node.span)
    operation, operand_type, result = found
    operands = tuple(scope.coerce(side, operand_type, "this") for side in (left, right))
    return Typed(core.Builtin(node.span, operation, operands), result)


def _warn_of_dashed_range(scope: Scope, node: ast.Binary) -> None:
    """Many games print damage as `2-7`. Where dice are wanted, that would be a die that always shows -5."""
    match node:
        case ast.Binary(operator="-", left=ast.Literal(value=int(low)), right=ast.Literal(value=int(high))) if (
            low < high
        ):
            message = f"this is a subtraction, so it always rolls {low - high}"
            scope.findings.warnings.report(
                "dashed-range", message, node.span, hint=f"write `{low}..{high}` for a range"
            )


def arithmetic(scope: Scope, span: Span, operator: str, left: Typed, right: Typed) -> tuple[str, Type, Type] | None:
    """The builtin, the type that it takes on both sides, and the type that it gives. Reports when there is none."""
    types = {left.type, right.type}
    if types & {UNKNOWN, NEVER}:
        return None
    if types <= {INT, RATIO}:
        whole = operator == "//" or (types == {INT} and operator != "/")
        return _ARITHMETIC[operator], RATIO, INT if whole else RATIO
    if types <= {INT, RANGE, _DICE} and operator in ("+", "-", "*", "//"):
        return f"dice_{_ARITHMETIC[operator]}", _DICE, _DICE
    listed = [ListOf(INT) if side.type is RANGE else side.type for side in (left, right)]
    common = None if types == {RANGE} else join(*listed)
    if operator == "+" and (common is TEXT or isinstance(common, ListOf | MapOf)):
        return "merge" if isinstance(common, MapOf) else "concatenate", common, common
    if operator == "-" and isinstance(common, ListOf):
        return "remove", common, listed[0]
    if not _report_optional(scope, left, right):
        other = right if left.type is TEXT or isinstance(left.type, ListOf) else left
        wanted = left.type if other is right else RATIO
        if left.type is RATIO and right.type in (RANGE, _DICE):
            other = right
        hint = 'put values into text with holes: `"hp {x}"`' if TEXT in types else ""
        hint = hint or advice(other.node.span, other.type, wanted)
        scope.report("wrong-type", f"`{operator}` cannot take {left.type} and {right.type}", span, hint=hint)
    return None


def _report_optional(scope: Scope, *operands: Typed) -> bool:
    optionals = [operand for operand in operands if isinstance(operand.type, Optional)]
    scope.findings.problems.extend(maybe_none(operand.node.span, operand.type) for operand in optionals)
    return bool(optionals)


def _logic(scope: Scope, node: ast.Binary, expected: Type | None) -> Typed:
    what = f"each side of `{node.operator}`"
    span = node.span
    left = scope.value(node.left, expected)
    if node.operator == "or" and isinstance(left.type, Optional) and left.type.of is not BOOL:
        return _fallback(scope, node, left)
    if left.type is UNKNOWN:
        scope.infer(node.right, expected)
        return unknown(span)
    test = scope.coerce(left, BOOL, what)
    with scope.assuming(left.if_true if node.operator == "and" else left.if_false):
        right = condition(scope, node.right, what)
    if node.operator == "and":
        both = core.Conditional(span, test, right.node, core.Literal(span, False))
        return Typed(both, BOOL, if_true={**left.if_true, **right.if_true})
    either = core.Conditional(span, test, core.Literal(span, True), right.node)
    return Typed(either, BOOL, if_false={**left.if_false, **right.if_false})


def _fallback(scope: Scope, node: ast.Binary, left: Typed) -> Typed:
    """`x or default`, where x is optional."""
    present = required(left.type)
    span = node.span
    slot = scope.new_slot()
    right = scope.value(node.right, present)
    result = join(present, right.type) or present
    missing = core.Builtin(span, "equal", (core.Bind(span, slot, left.node), core.Literal(span, None)))
    otherwise = scope.coerce(right, result, "the fallback")
    return Typed(core.Conditional(span, missing, otherwise, core.Local(span, slot)), result)


def infer_compare(scope: Scope, node: ast.Compare) -> Typed:
    first, second = node.operands[:2]
    if _is_enum_member(scope, first) and not _is_enum_member(scope, second):
        right = scope.value(second)  # its type settles which enum is meant
        left = scope.value(first, element_type(right.type) if "in" in node.operators[0] else right.type)
    else:
        left = scope.value(first)
        right = scope.value(second, ListOf(left.type) if "in" in node.operators[0] else left.type)
    if len(node.operators) == 1:
        return compare(scope, node.span, node.operators[0], left, right, (first, second))
    operands = [left, right, *(scope.value(operand) for operand in node.operands[2:])]
    tests = []
    for operator, operand in zip(node.operators, operands[1:], strict=True):
        slot = scope.new_slot()
        span = operand.node.span
        tests.append(
            compare(scope, node.span, operator, left, Typed(core.Bind(span, slot, operand.node), operand.type))
        )
        left = Typed(core.Local(span, slot), operand.type)
    chain = tests.pop().node
    for test in reversed(tests):
        chain = core.Conditional(node.span, test.node, chain, core.Literal(node.span, False))
    return Typed(chain, BOOL)


def _is_enum_member(scope: Scope, node: ast.Expr) -> bool:
    if isinstance(node, ast.ListLiteral):
        return all(_is_enum_member(scope, item) for item in node.items)
    named = scope.symbols.visible(node.text, scope.file) if isinstance(node, ast.Name) else []
    return any(isinstance(symbol, EnumMemberSymbol) and not scope.local(symbol.name) for symbol in named)


def compare(
    scope: Scope, span: Span, operator: str, left: Typed, right: Typed, written: tuple[ast.Expr, ...] = ()
) -> Typed:
    if operator in ("!=", "not in"):
        return negated(span, compare(scope, span, "==" if operator == "!=" else "in", left, right, written))
    if operator == "in":
        element = TEXT if right.type is TEXT else element_type(right.type)
        if element is None:
            label = f"this is {right.type}"
            hint = "it looks in a list, range, map or text"
            if not _report_optional(scope, right):
                scope.report("wrong-type", "`in` cannot look in this", right.node.span, label=label, hint=hint)
        elif right.type in (TEXT, RANGE):
            scope.coerce(left, element, f"what is looked for in {right.type}")
        else:
            _require_comparable(scope, span, left.type, element)
        return Typed(core.Builtin(span, "is_in", (left.node, right.node)), BOOL)
    if operator in _ORDERINGS:
        wanted = TEXT if left.type is TEXT else RATIO
        sides = tuple(scope.coerce(side, wanted, f"each side of `{operator}`") for side in (left, right))
        return Typed(core.Builtin(span, _ORDERINGS[operator], sides), BOOL)
    _require_comparable(scope, span, left.type, right.type)
    present: Narrowings = {}
    for node, side, other in zip(written, (left, right), (right, left), strict=False):
        if other.type is NONE and (path := scope.path(node)):
            present = {path: required(side.type)} if isinstance(side.type, Optional) else {}
    return Typed(core.Builtin(span, "equal", (unguarded(left.node), unguarded(right.node))), BOOL, if_false=present)


def element_type(collection: Type) -> Type | None:
    """The type of each item in a loop over the collection."""
    if isinstance(collection, ListOf):
        return collection.of
    if isinstance(collection, MapOf):
        return collection.key
    return INT if collection is RANGE else UNKNOWN if collection in (UNKNOWN, NEVER) else None


def _require_comparable(scope: Scope, span: Span, left: Type, right: Type) -> None:
    left = widen(required(left))
    right = widen(required(right))
    if NONE in (left, right) or fits(left, right) or fits(right, left):
        return
    hint = ""
    if {type(left), type(right)} == {EntityType, KindOf}:
        hint = "to test an entity's kind, write `x is some_kind`, or compare `x.kind`"
    elif {type(side.of) for side in (left, right) if isinstance(side, ListOf)} == {EntityType, KindOf}:
        hint = "for the kinds of a list of entities, write `[each.kind for each in entities]`"
    elif {left, right} in ({INT, RANGE}, {INT, _DICE}):
        hint = "dice are values until they are rolled: use `roll`"
    elif {left, right} == {RANGE, ListOf(INT)}:
        hint = "write `[n for n in 1..3]` for the list of a range"
    scope.report("wrong-type", f"{left} and {right} can never be equal", span, hint=hint)


def infer_is(scope: Scope, node: ast.Is) -> Typed:
    test = kind_test(scope, node.span, scope.value(node.subject), scope.infer(node.pattern, UNKNOWN), node.subject)
    return negated(node.span, test) if node.negated else test


def kind_test(scope: Scope, span: Span, subject: Typed, pattern: Typed, written: ast.Expr) -> Typed:
    if pattern.type is NONE:
        return compare(scope, span, "==", subject, pattern, (written,))
    if UNKNOWN in (subject.type, pattern.type):
        return Typed(core.Literal(span, False), BOOL)
    have = required(subject.type)
    entity = have.of if isinstance(have, KindOf) else have
    wanted = pattern.type.of if isinstance(pattern.type, KindOf | TypeName) else None
    if not isinstance(entity, EntityType) or not isinstance(wanted, EntityType):
        hint = "to compare values, write `==`"
        scope.report("wrong-type", "`is` tests an entity or kind against a kind or type", span, hint=hint)
        return Typed(subject.node, BOOL)
    mine = widen(entity)
    theirs = widen(wanted)
    if not fits(mine, theirs) and not fits(theirs, mine):
        scope.report("wrong-type", f"this is always false: {mine} and {theirs} are different families", span)
    proved = theirs if fits(theirs, mine) else mine
    path = scope.path(written)
    narrowings = {path: KindOf(proved) if isinstance(have, KindOf) else proved} if path else {}
    return Typed(core.Builtin(span, "is_a", (unguarded(subject.node), pattern.node)), BOOL, if_true=narrowings)
