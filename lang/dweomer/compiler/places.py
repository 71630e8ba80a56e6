"""Reading and assigning fields and variables."""

from dweomer.compiler.builtins import SIGNS, in_range, operation
from dweomer.compiler.emitter import Emitter
from dweomer.compiler.facts import FieldFacts
from dweomer.compiler.nodes import Expr
from dweomer.ir import core
from dweomer.ir.builtins import BULK
from dweomer.ir.program import STORED, Kind, Sort
from dweomer.ir.types import INT, EntityType, KindOf, may_be_draft
from dweomer.runtime.values import HOLDER


def read_field(e: Emitter, node: core.Get) -> Expr:
    key, owner = node.key, e.value(node.owner)
    if isinstance(kind := e.value_of(owner), Kind) and key in kind.constants:
        return e.known(kind.constants[key])
    facts = _facts(e, node)
    if facts is None or facts.sorts == {Sort.CONST}:
        return _read_constant(e, node, owner, facts)
    if facts.sorts <= set(STORED) and not facts.is_modified:
        if facts.is_everywhere:
            return _load(e, e.dot(owner, "cells"), key, node)
        owner = e.to_temporary(owner)
        cells, cells_again = e.reusable(e.dot(owner, "cells"))
        slowly = e.ask_machine("read", owner, e.plain(key), e.plain(node.borrowed))
        return e.choice(e.compare(e.plain(key), "in", cells), _load(e, cells_again, key, node), slowly)
    if facts.is_everywhere and len(facts.chains) == 1:
        return e.call_chain(next(iter(facts.chains)), owner)
    if facts.is_everywhere and facts.sorts == {Sort.STAT} and (stat := _round(e, node)):
        return e.enter(e.name(stat), owner)
    first, later = e.reusable(owner)
    return e.enter(e.index(e.linked("readers", key), e.kind_of(first)), later)


def read_variable(e: Emitter, node: core.Global) -> Expr:
    key, cells = node.variable.key, e.machine("cells")
    slowly = e.ask_machine("read_global", e.known(node.variable), e.plain(node.borrowed))
    return e.choice(e.compare(e.plain(key), "in", cells), _load(e, cells, key, node), slowly)


def _facts(e: Emitter, node: core.Get) -> FieldFacts | None:
    """None when the owner is a kind, or is not known to be an entity."""
    type_ = node.owner.type
    if e.own_kinds and isinstance(node.owner, core.Local) and node.owner.slot == 0:
        return e.facts.field_among(e.own_kinds, node.key)
    return e.facts.field(type_.category.family, node.key) if isinstance(type_, EntityType) else None


def _round(e: Emitter, node: core.Get) -> str | None:
    type_ = node.owner.type
    return e.module.rounds.get((type_.category.family, node.key)) if isinstance(type_, EntityType) else None


def _read_constant(e: Emitter, node: core.Get, owner: Expr, facts: FieldFacts | None) -> Expr:
    key = node.key
    if facts and facts.is_everywhere:
        return e.index(e.dot(e.kind_of(owner), "constants"), key)
    owner = e.to_temporary(owner)
    slowly = e.ask_machine("read", owner, e.plain(key), e.plain(node.borrowed))
    if facts is None and not isinstance(node.owner.type, KindOf):
        return slowly
    constants, again = e.reusable(e.dot(e.kind_of(owner) if facts else owner, "constants"))
    return e.choice(e.compare(e.plain(key), "in", constants), e.index(again, key), slowly)


def _load(e: Emitter, cells: Expr, key: str, node: core.Get | core.Global) -> Expr:
    stored = e.index(cells, key)
    return stored if node.borrowed or not may_be_draft(node.type) else e.frozen(stored)


def assign(e: Emitter, node: core.Assign) -> None:
    place, operator = node.place, node.operator
    if isinstance(place, core.Local):
        _assign_local(e, node, place)
        return
    *leading, value = e.atoms([*([place.owner] if isinstance(place, core.Get) else []), *node.path, node.value])
    rest = e.tuple_of(leading[len(leading) - len(node.path) :]), e.plain(operator), value
    is_simple = not node.path and (operator is None or (operator in SIGNS and place.type is node.value.type is INT))
    if isinstance(place, core.Global):
        key, cells, facts = place.variable.key, e.machine("cells"), None
        slowly = e.do(e.ask_machine("write_global", e.known(place.variable), *rest))
    else:
        key, cells, facts = place.key, e.dot(leading[0], "cells"), _facts(e, place)
        slowly = e.do(e.ask_machine("write", leading[0], e.plain(key), *rest))
        is_simple = is_simple and facts is not None and key != HOLDER
    if not is_simple:
        e.out.append(slowly)
        return
    cells = e.to_temporary(cells)

    def store() -> None:
        old = e.to_temporary(e.index(cells, key))
        new = e.to_temporary(in_range(e, e.arithmetic(old, SIGNS[operator], value))) if operator else value
        e.write(cells, key, old, new)
        if facts and Sort.TIMER in facts.sorts:
            was_set, is_set = (e.compare(count, ">", e.plain(0)) for count in (old, new))
            note = e.do(e.call(e.machine("note_timers"), leading[0]))
            e.out.append(e.when(e.compare(was_set, "is not", is_set), [note]))

    if facts and facts.is_everywhere and facts.sorts <= set(STORED):
        store()
    else:
        e.out.append(e.when(e.compare(e.plain(key), "in", cells), e.capture(store)[0], [slowly]))


def _assign_local(e: Emitter, node: core.Assign, place: core.Local) -> None:
    local, operator = f"v{place.slot}", node.operator
    *path, value = e.values([*node.path, node.value])
    if operator in SIGNS and place.type is node.value.type is INT:
        value = operation(e, operator, [e.name(local), value], [INT, INT])
    elif operator or path:
        *path, value = (e.to_temporary(each) for each in (*path, value))
        arguments = e.name(local), e.tuple_of(path), e.plain(operator), value
        if path or operator in BULK:
            value = e.call(e.machine("assign_local"), *arguments, e.known(place.type))
        else:
            value = e.call("changed", *arguments)
    e.out.append(e.let(local, value))
