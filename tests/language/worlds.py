"""Acting on a running game one action at a time, and looking at all of its state."""

from typing import NamedTuple

from dweomer.ir import core
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.scenarios import observations, play, start_case
from dweomer.runtime.values import Entity, describe
from dweomer.syntax.diagnostics import Diagnostic


def started(program, seed=1, limits=None):
    game = Interpreter(program, seed, limits)
    game.start()
    return game


class Ending(NamedTuple):
    output: list[str]
    fault: Diagnostic | None
    steps: int
    state: dict


def ending_of(game, scenario, case):
    fault = None
    try:
        start_case(game, case)
        play(game, scenario)
    except Fault as raised:
        fault = raised.diagnostic(scenario.function.span)
    observed = [] if fault else [f"{name} = {describe(value)}" for name, value in observations(game).items()]
    state = {str(owner): cells for owner, cells in state_of(game).items()}
    return Ending(game.world.messages + observed, fault, game.limits.steps - game.steps_left, state)


def play_on_both(build, scenario, case, seed, limits=None):
    """The rolls, changes, messages, errors and steps must all be the same."""
    compiled = ending_of(build.machine(seed, limits), scenario, case)
    assert ending_of(build.machine(seed, limits, interpret=True), scenario, case) == compiled
    return compiled


def act(game, name, *arguments):
    """Calls a function that the scenario calls, without playing the scenario."""
    calls = (node for node in core.walk(*game.program.scenario.function.body) if isinstance(node, core.Call))
    return game.call_routine(next(call.routine for call in calls if call.routine.name == name), list(arguments))


def state_of(game):
    """A copy, as text, of every cell that can be reached. It does not rely on the journal."""
    world = game.world
    state = {
        "dice": game.dice.tell(),
        "messages": list(world.messages),
        "ticking": sorted(each.number for each in world.ticking),
    }
    pending = [("world", world.cells), ("reports", world.reports), *((each, each.cells) for each in world.ticking)]
    for owner, cells in pending:
        if owner not in state:
            state[owner] = {key if type(key) is str else str(key): describe(value) for key, value in cells.items()}
            pending += ((entity, entity.cells) for entity in _entities_in(list(cells.values())))
    return state


def _entities_in(value):
    if isinstance(value, Entity):
        yield value
    elif isinstance(value, tuple | list | dict):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _entities_in(part)
