"""Lowering calls of builtins: constant folding, then an intrinsic if there is one, or else a call of the operation.

An intrinsic emits the operation inline. It returns None where the static types do not allow that.
"""

import ast
from collections.abc import Callable

from dweomer.compiler.emitter import NOT_CONSTANT, Emitter, is_long
from dweomer.compiler.nodes import Expr
from dweomer.ir import core
from dweomer.ir.builtins import BUILDING, BULK, FOLDABLE
from dweomer.ir.program import Kind
from dweomer.ir.types import (
    BOOL,
    INT,
    NONE,
    RANGE,
    RATIO,
    TEXT,
    EntityType,
    EnumType,
    KindOf,
    ListOf,
    MapOf,
    Optional,
    Type,
    fits,
    required,
)
from dweomer.runtime.dice import DiceSum, Uniform, coin
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import FEW_DRAWS, GAME_OPERATIONS
from dweomer.runtime.nesting import searches_nested_value, total_size
from dweomer.runtime.operations import OPERATIONS, is_a
from dweomer.runtime.stream import SMALL_BOUND
from dweomer.runtime.values import EXISTS, HELD, Value, length
from dweomer.runtime.world import TURN

SMALL_INT = 2**30 - 1
"""CPython compares ints of one digit fastest, so overflow checks test against this before the 64-bit limits."""
INT_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*"}
_ORDERINGS = {"less": "<", "at_most": "<=", "greater": ">", "at_least": ">="}


def lower_builtin(e: Emitter, node: core.Builtin) -> Expr:
    name = node.name
    given = e.values(node.arguments)
    known = [e.constant_value(each) for each in given]
    is_charged = (name in BULK or name == "is_in") and any(map(is_long, known))  # folding would skip its steps
    if name in FOLDABLE and all(each is not NOT_CONSTANT for each in known) and not is_charged:
        try:
            folded = OPERATIONS[name](*known)
            if name in BUILDING:
                total_size(folded)  # raises Fault if it is too large
            return e.constant(folded)
        except Fault:
            pass  # it is an error only if it is reached
    types = [argument.type for argument in node.arguments]
    if searches_nested_value(name, types):
        given = [e.to_temporary(each) for each in given]
        e.out.append(e.expr_stmt(e.call(e.machine("check_meter"))))
    lowered = _INTRINSICS[name](e, node, given) if name in _INTRINSICS else None
    if name in GAME_OPERATIONS:
        return lowered or e.call(e.link("game", name), e.machine_at_depth(), *given)
    lowered = lowered or operation(e, name, given, types)
    return e.bounded(lowered, node.type) if name in BUILDING else lowered


def operation(e: Emitter, name: str, given: list[Expr], types: list[Type | None]) -> Expr:
    if name in BULK:
        given = _charged(e, given, types)
    if name in INT_OPERATORS and types == [INT, INT]:
        return overflow_checked(e, e.arithmetic(given[0], INT_OPERATORS[name], given[1]))
    return e.call(e.link("operation", name), *given)


def overflow_checked(e: Emitter, number: Expr) -> Expr:
    first, later = e.reusable(number)
    match number:
        # Adding or subtracting a constant can overflow in only one direction.
        case ast.BinOp(op=ast.Add(), right=ast.Constant(value=int(step))) if step >= 0:
            is_small = e.compare(first, "<", e.literal(SMALL_INT))
        case ast.BinOp(op=ast.Sub(), right=ast.Constant(value=int(step))) if step >= 0:
            is_small = e.compare(first, ">", e.literal(-SMALL_INT))
        case _:
            is_small = e.and_(e.compare(first, "<", e.literal(SMALL_INT)), e.compare(later, ">", e.literal(-SMALL_INT)))
    return e.if_expr(is_small, later, e.call("checked", later))


def _charged(e: Emitter, given: list[Expr], types: list[Type | None]) -> list[Expr]:
    """The same arguments, after taking the steps for going through each."""
    if all(map(_is_scalar, types)):
        return given
    atoms = [e.to_temporary(each) for each in given]
    for atom, type_ in zip(atoms, types, strict=True):
        if not _is_scalar(type_):
            e.charge_for(atom, is_sized=_is_sized(type_))
    return atoms


def _compares_by_identity(type_: Type | None) -> bool:
    """Whether equal values are one object."""
    return type_ is not None and (
        required(type_) in (BOOL, NONE) or isinstance(required(type_), EntityType | KindOf | EnumType)
    )


def _is_scalar(type_: Type | None) -> bool:
    return type_ is not None and (_compares_by_identity(type_) or required(type_) in (INT, RATIO))


def _is_sized(type_: Type | None) -> bool:
    return type_ is TEXT or isinstance(type_, ListOf | MapOf)


def _equal(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr:
    types = [argument.type for argument in node.arguments]
    left, right = _charged(e, given, types)
    is_none = any(e.constant_value(side) is None for side in given)
    # Python warns of `is` with a literal.
    has_literal = any(isinstance(side, ast.Constant) and side.value is not None for side in given)
    by_identity = (is_none or all(map(_compares_by_identity, types))) and not has_literal
    return e.compare(left, "is" if by_identity else "==", right)


def _is_in(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr:
    type_ = node.arguments[1].type
    collection = e.constant_value(given[1])
    is_short_constant = collection is not NOT_CONSTANT and not is_long(collection)
    if not (type_ is RANGE or isinstance(type_, MapOf) or is_short_constant):
        given = [e.to_temporary(each) for each in given]
        e.charge_for(given[1], is_sized=_is_sized(type_))
    return e.compare(given[0], "in", given[1])


def _quotient(sign: str) -> Callable[[Emitter, core.Builtin, list[Expr]], Expr | None]:
    def lower(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr | None:
        divisor = e.constant_value(given[1])
        is_safe = node.arguments[0].type is INT and type(divisor) is int and divisor > 0
        return e.arithmetic(given[0], sign, given[1]) if is_safe else None

    return lower


def _extreme(comparison: str) -> Callable[[Emitter, core.Builtin, list[Expr]], Expr]:
    def lower(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr:
        (first, first_again), (second, second_again) = map(e.reusable, given)
        return e.if_expr(e.compare(first, comparison, second), first_again, second_again)

    return lower


def _abs(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr | None:
    if node.arguments[0].type is not INT:
        return None
    first, later = e.reusable(given[0])
    negated = overflow_checked(e, e.arithmetic(e.literal(0), "-", later))
    return e.if_expr(e.compare(first, ">=", e.literal(0)), later, negated)


def _sum(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr | None:
    if node.arguments[0].type != ListOf(INT):
        return None
    return overflow_checked(e, e.call("sum", *_charged(e, [e.without_tuple_copy(given[0])], [ListOf(INT)])))


def _kinds_matching(e: Emitter, pattern: Expr) -> Expr | None:
    known = e.constant_value(pattern)
    if known is NOT_CONSTANT:
        return None
    return e.constant((known if isinstance(known, Kind) else known.category).descendants)


def _is_a(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr | None:
    type_ = node.arguments[0].type
    kinds = _kinds_matching(e, given[1])
    if kinds is None or type_ is None or not isinstance(required(type_), EntityType | KindOf):
        return None
    if isinstance(required(type_), KindOf):
        return e.compare(given[0], "in", kinds)
    if not isinstance(type_, Optional):
        return e.compare(e.kind_of(given[0]), "in", kinds)
    first, later = e.reusable(given[0])
    return e.and_(e.compare(first, "is not", e.literal(None)), e.compare(e.kind_of(later), "in", kinds))


def _require(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr | None:
    have = node.arguments[0].type
    want = e.constant_value(given[1])
    if have is None:
        return None
    if fits(have, want):
        return given[0]
    first, later = e.reusable(given[0])
    is_valid = e.compare(first, "is not", e.literal(None))
    if not fits(required(have), want):
        wanted = required(want)
        if not (isinstance(wanted, EntityType) and isinstance(required(have), EntityType)):
            return None
        is_valid = e.and_(is_valid, e.compare(e.kind_of(later), "in", e.constant(wanted.category.descendants)))
    return e.if_expr(is_valid, later, e.call(e.link("operation", "require"), later, given[1]))


def _held(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr:
    holder, pattern = (e.to_temporary(each) for each in given)
    e.charge_for(e.index(e.dot(holder, "cells"), HELD), is_sized=True)
    category = pattern if isinstance(node.arguments[1].type, KindOf) else e.dot(pattern, "category")
    if (known := e.constant_value(pattern)) is not NOT_CONSTANT:
        category = e.constant(known if isinstance(known, Kind) else known.category)
    return e.held_of_kinds(holder, category, e.dot(category, "descendants"))


def _item(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr | None:
    if not isinstance(node.arguments[0].type, MapOf):
        return None
    entries, key = (e.to_temporary(each) for each in given)
    slow_path = e.call(e.link("operation", "item"), entries, key)
    return e.if_expr(e.compare(key, "in", entries), e.index(entries, key), slow_path)


def _random_below(e: Emitter, bound: int) -> Expr:
    """`Stream.below`, inline while the stream has numbers ready."""
    slow_path = e.call(e.dot(e.machine("dice"), "below"), e.literal(bound))
    if bound >= SMALL_BOUND:
        return slow_path
    ready = e.hoisted("dice", "ready")
    return e.if_expr(ready, e.arithmetic(e.call(e.dot(ready, "pop")), "%", e.literal(bound)), slow_path)


def _roll(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr:
    dice = e.constant_value(given[0])
    if type(dice) is DiceSum and dice.count <= FEW_DRAWS:
        total = e.literal(dice.count)
        for _ in range(dice.count):
            total = e.arithmetic(total, "+", _random_below(e, dice.sides))
        return total
    if type(dice) is Uniform and type(dice.items) is range and length(dice.items) > 1:
        return e.arithmetic(_random_below(e, length(dice.items)), "+", e.literal(dice.items.start))
    return e.call(e.machine("draw"), given[0])


def _chance(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr | None:
    chance = e.constant_value(given[0])
    if chance is NOT_CONSTANT or not 0 < chance < 1:
        return None
    heads, tails = coin(chance).shares
    return e.compare(_random_below(e, heads + tails), "<", e.literal(heads))


def _kinds(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr:
    wanted: Value = e.constant_value(given[0])
    return e.constant(tuple([kind for kind in e.facts.program.kinds if is_a(kind, wanted)]))


def _ordering(e: Emitter, node: core.Builtin, given: list[Expr]) -> Expr:
    return e.compare(given[0], _ORDERINGS[node.name], given[1])


_INTRINSICS: dict[str, Callable[[Emitter, core.Builtin, list[Expr]], Expr | None]] = {
    **dict.fromkeys(_ORDERINGS, _ordering),
    "not": lambda e, _, given: e.not_(given[0]),
    "equal": _equal,
    "is_in": _is_in,
    "floor_divide": _quotient("//"),
    "modulo": _quotient("%"),
    "min": _extreme("<="),
    "max": _extreme(">="),
    "abs": _abs,
    "sum": _sum,
    "make_list": lambda e, _, given: e.tuple_of(given),
    "range": lambda e, _, given: e.call("range", given[0], e.arithmetic(given[1], "+", e.literal(1))),
    "part": lambda e, _, given: e.index(given[0], given[1]),
    "item": _item,
    "frozen": lambda e, _, given: e.frozen(given[0]),
    "count": lambda e, node, given: e.call("len", given[0]) if _is_sized(node.arguments[0].type) else None,
    "lookup": lambda e, _, given: e.call(e.dot(given[0], "get"), given[1]),
    "kind_of": lambda e, _, given: e.kind_of(given[0]),
    "exists": lambda e, _, given: e.index(e.dot(given[0], "cells"), EXISTS),
    "is_a": _is_a,
    "require": _require,
    "held": _held,
    "kinds": _kinds,
    "turn": lambda e, _, given: e.index(e.machine("cells"), TURN),
    "roll": _roll,
    "chance": _chance,
}
