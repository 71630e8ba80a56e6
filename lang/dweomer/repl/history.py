"""The inputs so far: which of them `:undo` takes back, and which `:export` writes."""

from typing import NamedTuple

from dweomer import Change, Game
from dweomer.api.changes import net_changes, values_now
from dweomer.repl.export import Entry
from dweomer.runtime.world import ABSENT, MESSAGE_COUNT, changes_in


class _Step(NamedTuple):
    entry: Entry
    is_change: bool


class History:
    def __init__(self, game: Game) -> None:
        self._game = game
        self.entries: list[Entry] = []
        self._steps: list[_Step] = []
        """The last of the entries, one for each action that the game can undo."""

    def add(self, entry: Entry, *, is_undoable: bool) -> None:
        self.entries.append(entry)
        if is_undoable:
            self._steps.append(_Step(entry, changed_the_game(self._game)))

    def forget_steps(self) -> None:
        """The rules have changed, after which a game cannot undo."""
        self._steps.clear()

    def undo(self) -> Entry | None:
        """Takes back the last input that changed the game, and any since that only said something."""
        while any(step.is_change for step in self._steps) and self._game.undo():
            self.entries.pop()
            step = self._steps.pop()
            if step.is_change:
                return step.entry
        return None


def changed_the_game(game: Game) -> bool:
    """Whether the last action did more than say something. `Result.changes` leaves out the dice and private fields."""
    session = game._session
    journal, dice_before, _ = session.history[-1]
    earliest = {(id(cells), key): (cells, key, old) for cells, key, old in reversed([*changes_in(journal)])}
    differs = (key != MESSAGE_COUNT and cells.get(key, ABSENT) != old for cells, key, old in earliest.values())
    return dice_before != session.machine.dice.tell() or any(differs)


def private_changes(game: Game) -> list[Change]:
    """The last action's changes, with those to private fields, which are worth showing if it did nothing else."""
    bridge = game._session.bridge
    journal, _, _ = game._session.history[-1]
    return net_changes(bridge, journal, values_now(bridge, journal), private_too=True)
