"""Running a snippet, which is code that a host gives as text. It can name the host's values, and earlier `let`s."""

from collections.abc import Mapping
from typing import Any

from dweomer.api.game_state import GameState
from dweomer.api.results import Result
from dweomer.api.scripts import Prepared, parse_code
from dweomer.ir.types import Type
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Value


def prepare(
    game: GameState, code: str, values: Mapping[str, Any], *, compiled: bool
) -> tuple[Prepared, dict[str, Type]]:
    """The checked code, and the type of each variable that it is given. Raises CheckError."""
    names = parse_code(code).names
    given = {name: type_ for name, (type_, _) in game.variables.items() if name in names}
    given |= {name: game.bridge.type_of(value) for name, value in values.items()}
    return game.scripts.prepare(code, tuple(given.items()), compiled), given


def first_slots(game: GameState, given: Mapping[str, Type], values: Mapping[str, Any]) -> list[Value]:
    """The value of each variable that a snippet is given: the host's, or else that of an earlier `let`."""
    return [
        game.bridge.to_script(values[name], type_) if name in values else game.variables[name][1]
        for name, type_ in given.items()
    ]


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
