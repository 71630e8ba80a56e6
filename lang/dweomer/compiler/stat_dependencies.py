"""The cells that each modified stat can depend on, so that its total can be cached until one of them changes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from dweomer.ir import core
from dweomer.ir.builtins import TRAITS, State
from dweomer.ir.callables import Function
from dweomer.ir.program import Program, Sort, Subject
from dweomer.ir.types import INT, TEXT
from dweomer.runtime.world import TURN, StatInputs

_MAX_INPUTS = 500
"""A stat that depends on more than this is not cached, which bounds the time that the search takes."""


class _Input(NamedTuple):
    """A cell or a method, by its key."""

    sort: str
    key: str = ""


_Dependency = Function | _Input
_UNTRACKABLE = _Input("untrackable")
"""Something that can change without the journal's knowledge, such as a host's object."""


class _Use(NamedTuple):
    what: _Dependency
    is_inside: bool
    """Whether the entity that it belongs to is sure to be the stat's owner, or something that the owner holds."""


def stat_inputs(program: Program) -> StatInputs:
    """This may find too many dependencies, but never too few."""
    declared = _declared_dependencies(program)
    subjects: dict[_Dependency, Subject] = {
        modifier.function: subject
        for kind in (*program.kinds, program.placeholder)
        for (subject, _, _), modifiers in kind.modifiers.items()
        for modifier in modifiers
    }

    @cache
    def uses_of(user: _Use) -> set[_Use]:
        what, is_inside = user
        if isinstance(what, _Input):
            return {_Use(each, is_inside and subjects.get(each) is not Subject.ANY) for each in declared[what]}
        # A member's first argument is `self`, and a modifier's second is the stat's owner.
        inside = range(2 if what in subjects else 1) if is_inside else ()
        nodes = core.walk(*what.body)
        return {_Use(each, _slot_of_owner(node) in inside) for node in nodes for each in READ_BY[type(node)](node)}

    cached = []
    readers = defaultdict[str, dict[str, bool]](dict)
    for stat in sorted(program.modified):
        found = {_Use(_Input("cell", stat), is_inside=True)}
        pending = list(found)
        while pending and len(found) <= _MAX_INPUTS:
            new = uses_of(pending.pop()) - found
            pending += new
            found |= new
        if not pending and all(what != _UNTRACKABLE for what, _ in found):
            cached.append(stat)
            for what, _ in found:
                if isinstance(what, _Input) and what.sort == "cell":
                    readers[what.key][stat] = _Use(what, is_inside=False) not in found
    return StatInputs(frozenset(cached), {key: tuple(stats.items()) for key, stats in readers.items()})


def _slot_of_owner(node: core.Node) -> int | None:
    """The local whose field or method this reads, if it is one."""
    match node:
        case core.Get(owner=core.Local(slot=slot)) | core.Invoke(arguments=(core.Local(slot=slot), *_)):
            return slot
        case core.Builtin(name="base", arguments=(core.Local(slot=slot), _)):
            return slot
    return None


def _declared_dependencies(program: Program) -> dict[_Input, set[_Dependency]]:
    """The code that can run when each field is read or each method is called."""
    declared: dict[_Input, set[_Dependency]] = defaultdict(set)
    for kind in (*program.kinds, program.placeholder):
        for key, field in kind.fields.items():
            if field.sort is Sort.COMPUTED:
                declared[_Input("cell", key)].update(field.chain)
        for key in kind.externs:
            declared[_Input("cell", key)].add(_UNTRACKABLE)
        for (_, _, key), modifiers in kind.modifiers.items():
            declared[_Input("cell", key)].update(modifier.function for modifier in modifiers)
        for key, chain in kind.methods.items():
            declared[_Input("method", key)].update(chain)
    return declared


def _read_by_builtin(node: core.Builtin) -> Iterable[_Dependency]:
    match node:
        case core.Builtin(name="base", arguments=(_, core.Literal(value=str(key)))):
            return [_Input("cell", key)]
        case core.Builtin(name="turn"):
            return [_Input("cell", TURN)]
    return [_UNTRACKABLE] if TRAITS[node.name].state is State.ANY else []


def _read_by_template(node: core.Template) -> Iterable[_Dependency]:
    may_show_an_entity = any(part.type not in (INT, TEXT) for part in node.parts)
    return [_Input("cell", "name")] if may_show_an_entity else []


def _nothing(node: core.Node) -> Iterable[_Dependency]:
    return []


READ_BY: dict[type[core.Node], Callable[[Any], Iterable[_Dependency]]] = {
    core.Assign: _nothing,
    core.Become: _nothing,
    core.Bind: _nothing,
    core.Branch: _nothing,
    core.Builtin: _read_by_builtin,
    core.Call: lambda node: node.routine.chain,
    core.Choose: _nothing,
    core.Clause: _nothing,
    core.Comprehension: _nothing,
    core.Conditional: _nothing,
    core.Constant: _nothing,
    core.Evaluate: _nothing,
    core.Expect: _nothing,
    core.For: _nothing,
    core.Get: lambda node: [_Input("cell", node.key)],
    core.Global: lambda node: [_Input("cell", node.variable.key)],
    core.If: _nothing,
    core.Inherited: _nothing,  # whatever led to this function led to the rest of its chain too
    core.Invoke: lambda node: [_Input("method", node.key)],
    core.Jump: _nothing,
    core.Literal: _nothing,
    core.Local: _nothing,
    core.Measure: _nothing,
    core.New: lambda node: [_UNTRACKABLE],
    core.Observe: _nothing,
    core.Return: _nothing,
    core.Say: _nothing,
    core.Send: lambda node: [_UNTRACKABLE],
    core.Template: _read_by_template,
    core.Vary: _nothing,
    core.While: _nothing,
}
"""What a node reads, apart from its children. The checker has made sure that a modifier neither writes nor rolls.

Every node is listed, so that a new one cannot leave a total stale by mistake.
"""
