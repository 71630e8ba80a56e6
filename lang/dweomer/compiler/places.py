"""Lowering reads and assignments of fields and variables.

Where `Facts` shows that a field is a plain cell, the access is inline. Anything else is the slow path: a call of the
machine's method, which the interpreter also uses.
"""

from dweomer.compiler.builtins import INT_OPERATORS, operation, overflow_checked
from dweomer.compiler.emitter import Emitter
from dweomer.compiler.facts import FieldFacts
from dweomer.compiler.nodes import Expr
from dweomer.ir import core
from dweomer.ir.builtins import BULK
from dweomer.ir.program import STORED, Kind, Sort
from dweomer.ir.types import INT, EntityType, KindOf, may_be_draft
from dweomer.runtime.values import HOLDER


def read_field(e: Emitter, node: core.Get) -> Expr:
    key = node.key
    owner = e.value(node.owner)
    if isinstance(kind := e.constant_value(owner), Kind) and key in kind.constants:
        return e.constant(kind.constants[key])
    facts = _facts(e, node)
    if facts is None or facts.sorts == {Sort.CONST}:
        return _read_constant(e, node, owner, facts)
    if facts.sorts <= set(STORED) and not facts.is_modified:
        if facts.is_always_present:
            return _load(e, e.dot(owner, "cells"), key, node)
        owner = e.to_temporary(owner)
        cells, cells_again = e.reusable(e.dot(owner, "cells"))
        slow_path = e.call_machine("read", owner, e.literal(key), e.literal(node.borrowed))
        return e.if_expr(e.compare(e.literal(key), "in", cells), _load(e, cells_again, key, node), slow_path)
    if facts.is_always_present and len(facts.chains) == 1:
        return e.call_chain(next(iter(facts.chains)), owner)
    if facts.is_always_present and facts.sorts == {Sort.STAT} and (stat := _fused_reader(e, node)):
        return e.call_compiled(e.name(stat), owner)
    first, later = e.reusable(owner)
    return e.call_compiled(e.index(e.link("readers", key), e.kind_of(first)), later)


def read_variable(e: Emitter, node: core.Global) -> Expr:
    key = node.variable.key
    cells = e.machine("cells")
    slow_path = e.call_machine("read_global", e.constant(node.variable), e.literal(node.borrowed))
    return e.if_expr(e.compare(e.literal(key), "in", cells), _load(e, cells, key, node), slow_path)


def _facts(e: Emitter, node: core.Get) -> FieldFacts | None:
    """None when the owner is a kind, or is not known to be an entity."""
    type_ = node.owner.type
    if e.self_kinds and isinstance(node.owner, core.Local) and node.owner.slot == 0:
        return e.facts.field_among(e.self_kinds, node.key)
    return e.facts.field(type_.category.family, node.key) if isinstance(type_, EntityType) else None


def _fused_reader(e: Emitter, node: core.Get) -> str | None:
    type_ = node.owner.type
    return e.module.fused.get((type_.category.family, node.key)) if isinstance(type_, EntityType) else None


def _read_constant(e: Emitter, node: core.Get, owner: Expr, facts: FieldFacts | None) -> Expr:
    key = node.key
    if facts and facts.is_always_present:
        return e.index(e.dot(e.kind_of(owner), "constants"), key)
    owner = e.to_temporary(owner)
    slow_path = e.call_machine("read", owner, e.literal(key), e.literal(node.borrowed))
    if facts is None and not isinstance(node.owner.type, KindOf):
        return slow_path
    constants, again = e.reusable(e.dot(e.kind_of(owner) if facts else owner, "constants"))
    return e.if_expr(e.compare(e.literal(key), "in", constants), e.index(again, key), slow_path)


def _load(e: Emitter, cells: Expr, key: str, node: core.Get | core.Global) -> Expr:
    stored = e.index(cells, key)
    return stored if node.borrowed or not may_be_draft(node.type) else e.frozen(stored)


def assign(e: Emitter, node: core.Assign) -> None:
    if isinstance(node.place, core.Local):
        _assign_local(e, node, node.place)
    elif isinstance(node.place, core.Global):
        _assign_variable(e, node, node.place)
    else:
        _assign_field(e, node, node.place)


def _assign_variable(e: Emitter, node: core.Assign, place: core.Global) -> None:
    *path, value = e.atoms([*node.path, node.value])
    variable = e.constant(place.variable)
    slow_path = e.expr_stmt(e.call_machine("write_global", variable, e.tuple_of(path), e.literal(node.operator), value))
    if not _can_store_inline(node):
        e.out.append(slow_path)
        return
    key = place.variable.key
    cells = e.to_temporary(e.machine("cells"))
    fast_path, _ = e.capture(lambda: _store(e, cells, key, node.operator, value))
    e.out.append(e.if_(e.compare(e.literal(key), "in", cells), fast_path, [slow_path]))


def _assign_field(e: Emitter, node: core.Assign, place: core.Get) -> None:
    owner, *path, value = e.atoms([place.owner, *node.path, node.value])
    key = e.literal(place.key)
    slow_path = e.expr_stmt(e.call_machine("write", owner, key, e.tuple_of(path), e.literal(node.operator), value))
    facts = _facts(e, place)
    if not _can_store_inline(node) or facts is None or place.key == HOLDER:
        e.out.append(slow_path)
        return
    cells = e.to_temporary(e.dot(owner, "cells"))
    fast_path, (old, new) = e.capture(lambda: _store(e, cells, place.key, node.operator, value))
    if Sort.TIMER in facts.sorts:
        was_running = e.compare(old, ">", e.literal(0))
        is_running = e.compare(new, ">", e.literal(0))
        note = e.expr_stmt(e.call(e.machine("note_timers"), owner))
        fast_path.append(e.if_(e.compare(was_running, "is not", is_running), [note]))
    if facts.is_always_present and facts.sorts <= set(STORED):
        e.out += fast_path
    else:
        e.out.append(e.if_(e.compare(key, "in", cells), fast_path, [slow_path]))


def _can_store_inline(node: core.Assign) -> bool:
    return not node.path and (node.operator is None or _is_int_arithmetic(node))


def _is_int_arithmetic(node: core.Assign) -> bool:
    return node.operator in INT_OPERATORS and node.place.type is INT and node.value.type is INT


def _store(e: Emitter, cells: Expr, key: str, operator: str | None, value: Expr) -> tuple[Expr, Expr]:
    """Returns the old value and the new."""
    old = e.to_temporary(e.index(cells, key))
    new = value
    if operator:
        new = e.to_temporary(overflow_checked(e, e.arithmetic(old, INT_OPERATORS[operator], value)))
    e.write(cells, key, old, new)
    return old, new


def _assign_local(e: Emitter, node: core.Assign, place: core.Local) -> None:
    local = f"v{place.slot}"
    operator = node.operator
    *path, value = e.values([*node.path, node.value])
    if operator and _is_int_arithmetic(node):
        value = operation(e, operator, [e.name(local), value], [INT, INT])
    elif operator or path:
        *path, value = (e.to_temporary(each) for each in (*path, value))
        arguments = e.name(local), e.tuple_of(path), e.literal(operator), value
        if path or operator in BULK:
            value = e.call(e.machine("assign_local"), *arguments, e.constant(place.type))
        else:
            value = e.call("changed", *arguments)
    e.out.append(e.assign(local, value))
