"""Finding the comprehensions that an index can serve (see runtime/indexes.py).

They have the form `[... for x in held(holder, T) if x.field == local ...]`, or `in local` for a map, where the field
is a small record. The index only leaves out items that would fail that first test, which takes no steps.
"""

from typing import NamedTuple

from dweomer.compiler.facts import Facts
from dweomer.ir import core
from dweomer.ir.builtins import FOLDABLE
from dweomer.ir.program import Program, Sort
from dweomer.ir.types import BOOL, INT, EntityType, EnumType, MapOf, RecordType, Type
from dweomer.runtime.limits import ITEMS_TO_A_STEP

_CANNOT_WRITE = (core.Clause, core.Conditional, core.Constant, core.Get, core.Literal, core.Local)


class Search(NamedTuple):
    field: core.Get
    wanted: core.Expr
    is_map: bool
    """Whether `wanted` is a map, whose keys are the values to find."""


def indexed_fields(program: Program) -> frozenset[str]:
    nodes = (node for function in program.functions for node in core.walk(*function.body))
    searches = (_search_in(node) for node in nodes if type(node) is core.Comprehension)
    return frozenset(search.field.key for search in searches if search)


def indexed_search(node: core.Comprehension, facts: Facts) -> Search | None:
    search = _search_in(node)
    if search is None or search.field.key not in facts.indexed or not isinstance(search.field.owner.type, EntityType):
        return None
    field = facts.field(search.field.owner.type.category.family, search.field.key)
    return search if field.sorts == {Sort.VAR} and field.is_always_present else None  # so no host owns it


def _search_in(node: core.Comprehension) -> Search | None:
    match node.clauses:
        case (core.Clause(slot=slot, source=core.Builtin(name="held")), core.Clause(slot=None, source=test), *_):
            while isinstance(test, core.Conditional) and _is_false(test.otherwise):  # the left side of `and`
                test = test.condition
        case _:
            return None
    match test:
        case core.Builtin(name="equal" | "is_in", arguments=(core.Get(owner=core.Local() as item) as field, wanted)):
            is_map = test.name == "is_in"
            is_searchable = _is_small_record(field.type) and (not is_map or isinstance(wanted.type, MapOf))
            if item.slot == slot and is_searchable and _is_other_local(wanted, slot) and _cannot_write(node):
                return Search(field, wanted, is_map)
    return None


def _is_false(node: core.Expr) -> bool:
    return isinstance(node, core.Literal) and node.value is False


def _is_small_record(type_: Type | None) -> bool:
    """Comparing two takes no steps, and equal ones have one hash."""
    if not isinstance(type_, RecordType) or len(type_.fields) >= ITEMS_TO_A_STEP:
        return False
    return all(part in (INT, BOOL) or isinstance(part, EnumType) for part in type_.fields.values())


def _is_other_local(node: core.Expr, slot: int | None) -> bool:
    if isinstance(node, core.Builtin) and node.name == "frozen":
        node = node.arguments[0]
    return isinstance(node, core.Local) and node.slot != slot


def _cannot_write(node: core.Comprehension) -> bool:
    """Or one item could change the field of a later one."""
    return all(
        each.name in FOLDABLE if isinstance(each, core.Builtin) else type(each) in _CANNOT_WRITE
        for each in core.walk(node.element, *node.clauses[1:])
    )
