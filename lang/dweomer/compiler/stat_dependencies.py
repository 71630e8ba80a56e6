"""The cells that each modified stat can depend on, so that its total can be kept until one of them changes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import Program, Sort
from dweomer.ir.types import INT, TEXT
from dweomer.runtime.machine import GAME_OPERATIONS
from dweomer.runtime.world import TURN, StatInputs

_MOST_INPUTS = 500
_FIXED_BUILTINS = ("kinds", "max_roll", "mean", "min_roll")


class _Input(NamedTuple):
    sort: str
    key: str = ""


_UNWATCHABLE = _Input("unwatchable")
"""Something that can change without the journal's knowledge, such as a host's object."""


def stat_inputs(program: Program) -> StatInputs:
    """Cells go by key alone, whoever owns them: so this may name too many, but never too few."""
    behind: dict[_Input, set[Function | _Input]] = defaultdict(set)
    for kind in (*program.kinds, program.placeholder):
        for key, field in kind.fields.items():
            if field.sort is Sort.COMPUTED:
                behind[_Input("cell", key)].update(field.chain)
        for key in kind.externs:
            behind[_Input("cell", key)].add(_UNWATCHABLE)
        for (_, _, key), modifiers in kind.modifiers.items():
            behind[_Input("cell", key)].update(modifier.function for modifier in modifiers)
        for key, chain in kind.methods.items():
            behind[_Input("method", key)].update(chain)

    @cache
    def inputs_of(reader: Function | _Input) -> set[Function | _Input]:
        return behind[reader] if isinstance(reader, _Input) else set(_read_by(reader))

    kept, readers = [], defaultdict[str, list[str]](list)
    for stat in sorted(program.modified):
        found: set[Function | _Input] = {_Input("cell", stat)}
        pending = list(found)
        while pending and len(found) <= _MOST_INPUTS:
            pending += (new := inputs_of(pending.pop()) - found)
            found |= new
        if not pending and _UNWATCHABLE not in found:
            kept.append(stat)
            for each in found:
                if isinstance(each, _Input) and each.sort == "cell":
                    readers[each.key].append(stat)
    return StatInputs(frozenset(kept), dict(readers))


def _read_by(function: Function) -> Iterator[Function | _Input]:
    for node in core.walk(*function.body):
        match node:
            case core.Get(key=key) | core.Builtin(name="base", arguments=(_, core.Literal(value=str(key)))):
                yield _Input("cell", key)
            case core.Global(variable=variable):
                yield _Input("cell", variable.key)
            case core.Call(routine=routine):
                yield from routine.chain
            case core.Invoke(key=key):
                yield _Input("method", key)
            case core.Template(parts=parts) if any(part.type not in (INT, TEXT) for part in parts):
                yield _Input("cell", "name")
            case core.Builtin(name="turn"):
                yield _Input("cell", TURN)
            case core.Builtin(name=name) if name in GAME_OPERATIONS and name not in _FIXED_BUILTINS:
                yield _UNWATCHABLE
            case core.Send() | core.New():
                yield _UNWATCHABLE
