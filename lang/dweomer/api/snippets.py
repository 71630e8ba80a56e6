"""Running a snippet, which is code that a host gives as text. It can name the host's values, and earlier `let`s."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dweomer.api.bridge import common_type
from dweomer.api.game_state import GameState
from dweomer.api.results import Result
from dweomer.api.scripts import Prepared, parse_code
from dweomer.ir.program import Kind
from dweomer.ir.types import EntityType, KindOf, ListOf, Type, required
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Entity, Value


class Argument(NamedTuple):
    """A value for a snippet that has been converted already, for a parameter of a known type."""

    type: Type
    value: Value

    @classmethod
    def of(cls, value: Value, declared: Type) -> "Argument":
        return cls(_own_type(value, declared), value)


def _own_type(value: Value, declared: Type) -> Type:
    """An entity has the type of its family, so that a snippet can read more of it than the parameter promises."""
    declared = declared if value is None else required(declared)
    if isinstance(value, Entity):
        return EntityType(value.kind.family)
    if isinstance(value, Kind):
        return KindOf(EntityType(value.family))
    if isinstance(declared, ListOf) and value:
        return ListOf(common_type(_own_type(each, declared.of) for each in value) or declared.of)
    return declared


def prepare(
    game: GameState, code: str, values: Mapping[str, Any], *, compiled: bool
) -> tuple[Prepared, dict[str, Type]]:
    """The checked code, and the type of each variable that it is given. Raises CheckError."""
    names = parse_code(code).names
    given = {name: type_ for name, (type_, _) in game.variables.items() if name in names}
    for name, value in values.items():
        given[name] = value.type if type(value) is Argument else game.bridge.type_of(value)
    return game.scripts.prepare(code, tuple(given.items()), compiled), given


def first_slots(game: GameState, given: Mapping[str, Type], values: Mapping[str, Any]) -> list[Value]:
    """The value of each variable that a snippet is given: the host's, or else that of an earlier `let`."""
    slots = []
    for name, type_ in given.items():
        if name not in values:
            slots.append(game.variables[name][1])
        elif type(values[name]) is Argument:
            slots.append(values[name].value)
        else:
            slots.append(game.bridge.to_script(values[name], type_))
    return slots


def run_code(game: GameState, machine: Machine, code: str, values: Mapping[str, Any], result: Result) -> Value:
    prepared, given = prepare(game, code, values, compiled=isinstance(machine, Compiled))
    slots = first_slots(game, given, values)
    prepared.run(machine, slots)
    for name, local in prepared.snippet.variables.items():
        is_unchanged = name in game.variables and game.variables[name][1] is slots[local.slot]
        if name not in values and not is_unchanged:
            machine.world.put(game.variables, name, (local.type, slots[local.slot]))
    result.has_value = prepared.snippet.result is not None
    return None if prepared.snippet.result is None else slots[prepared.snippet.result]
