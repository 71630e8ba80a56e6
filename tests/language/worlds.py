"""Acting on a running game one action at a time, and looking at all of its state."""

from dweomer.checker import core
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.values import Entity, describe


def started(program, seed=1, limits=None):
    game = Interpreter(program, seed, limits)
    game.start()
    return game


def act(game, name, *arguments):
    """Calls a function that the scenario calls, without playing the scenario."""
    calls = (node for node in core.walk(*game.program.scenario.function.body) if isinstance(node, core.Call))
    return game.call_routine(next(call.routine for call in calls if call.routine.name == name), list(arguments))


def state_of(game):
    """A copy, as text, of every cell that can be reached. It does not rely on the journal."""
    world = game.world
    state = {"messages": list(world.messages), "ticking": sorted(each.number for each in world.ticking)}
    pending = [("world", world.cells), ("reports", world.reports), *((each, each.cells) for each in world.ticking)]
    for owner, cells in pending:
        if owner not in state:
            state[owner] = {key: describe(value) for key, value in cells.items()}
            pending += ((entity, entity.cells) for entity in _entities_in(list(cells.values())))
    return state


def _entities_in(value):
    if isinstance(value, Entity):
        yield value
    elif isinstance(value, tuple | list | dict):
        for part in value.items() if isinstance(value, dict) else value:
            yield from _entities_in(part)
