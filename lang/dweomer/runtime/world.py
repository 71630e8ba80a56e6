"""All that can change in a game, and the journal that can take any of it back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dweomer.runtime.values import EXISTS, HELD, KIND, SELF, Cells, Entity, Map, Value

ABSENT = object()
"""Stands for a cell or entry that is not there."""

# The world's own cells are the script's top-level variables, and these.
TURN, ENTITIES_MADE, MESSAGE_COUNT, ANSWERS = "#turn", "#entities", "#messages", "#answers"
_SHAPE = frozenset({KIND, HELD})
_OUTDATE_ALL = _SHAPE | {EXISTS, ENTITIES_MADE}
"""The last is here so that totals do not pile up for entities that are long gone."""

Journal = list[Value]
"""Three items for each change: the cells, the key, and what was there. It is flat so as to make no garbage."""


class OldEntry(NamedTuple):
    """In the journal: only this entry of the cell's list or map changed."""

    key: Value
    value: Value


class StatInputs(NamedTuple):
    kept: frozenset[str] = frozenset()
    """The stats whose totals may be kept from one read to the next."""
    readers: Mapping[str, Sequence[str]] = {}
    """For a cell's key, those of them that can depend on it."""


class World:
    """Collections are values, yet one entry of a stored list or map changes in place.

    A cell holding a tuple or Map may share it with other values. A cell holding a list or dict owns it alone. The
    first change to an entry takes a private copy, and the next read of the whole freezes it again.
    """

    def __init__(self) -> None:
        self.cells: Cells = {TURN: 0, ENTITIES_MADE: 0, MESSAGE_COUNT: 0, ANSWERS: ()}
        self.ticking: dict[Entity, bool] = {}
        """The entities with a timer above 0, so that a turn need not visit the rest."""
        self.reports: Cells = {}
        """What a scenario has observed and measured."""
        self.messages: list[str] = []
        self.messages_forgotten = 0
        self.owns_some = False
        """Whether any list or map has ever been changed in place."""
        self.journal: Journal = []
        self.totals = defaultdict[str, dict[Entity, tuple[Value, int]]](dict)
        """By stat: each value that compiled code has worked out and that still holds, with the steps that it took."""
        self.stat_readers: Mapping[str, Sequence[str]] = {}

    def put(self, cells: Cells, key: Value, value: Value) -> None:
        self.journal.extend((cells, key, cells.get(key, ABSENT)))
        cells[key] = value
        if key in _SHAPE:
            cells[SELF].reshaped()
        if self.totals:
            self.outdate(key)

    def outdate(self, key: Value) -> None:
        """A cell with this key has changed."""
        if key in _OUTDATE_ALL:
            self.totals.clear()
        elif key in self.stat_readers:
            for stat in self.stat_readers[key]:
                self.totals.pop(stat, None)

    def remove(self, cells: Cells, key: Value) -> None:
        if key in cells:
            self.journal.extend((cells, key, cells[key]))
            del cells[key]

    def put_entry(self, cells: Cells, key: Value, entry: Value, value: Value) -> None:
        collection, self.owns_some = _owned(cells, key), True
        old = collection.get(entry, ABSENT) if type(collection) is dict else collection[entry]
        self.journal.extend((cells, key, OldEntry(entry, old)))
        collection[entry] = value
        self.outdate(key)

    def say(self, message: str) -> None:
        self.messages.append(message)
        self.put(self.cells, MESSAGE_COUNT, self.messages_forgotten + len(self.messages))

    def mark(self) -> int:
        return len(self.journal)

    def roll_back(self, mark: int) -> None:
        """Make everything as it was when the mark was taken, but for the dice, which are the machine's."""
        try:
            self._unwind(mark)
        except KeyboardInterrupt:
            self.roll_back(mark)
            raise

    def _unwind(self, mark: int) -> None:
        journal = self.journal
        if len(journal) > mark:
            self.totals.clear()
        del journal[len(journal) - len(journal) % 3 :]  # Ctrl-C can come between the items of a change
        while len(journal) > mark:
            cells, key, old = journal[-3:]
            is_shape = key in _SHAPE
            if type(old) is OldEntry:
                cells, (key, old) = _owned(cells, key), old
            if old is ABSENT:
                cells.pop(key, None)
            else:
                cells[key] = old
            if is_shape:
                cells[SELF].reshaped()
            del journal[-3:]
        self.messages_forgotten = min(self.messages_forgotten, self.cells[MESSAGE_COUNT])
        del self.messages[self.cells[MESSAGE_COUNT] - self.messages_forgotten :]

    def forget_messages(self, but_for: int) -> None:
        excess = max(len(self.messages) - but_for, 0)
        # One statement, so that Ctrl-C cannot come between the two changes.
        self.messages_forgotten, self.messages[:excess] = self.messages_forgotten + excess, []


def changes_in(journal: Journal) -> Iterator[tuple[Cells, Value, Value]]:
    items = iter(journal)
    return zip(items, items, items, strict=True)


def without_repeats(journal: Journal) -> Journal:
    """It rolls back to the same start, but not to any mark on the way."""
    kept: Journal = []
    replaced = set()
    for cells, key, old in changes_in(journal):
        if (id(cells), key) not in replaced:
            kept += cells, key, old
            if type(old) is not OldEntry:
                replaced.add((id(cells), key))
    return kept


def shared(cells: Cells, key: Value) -> Value:
    """A cell's value, in a form that later changes to the cell cannot touch."""
    value = cells[key]
    if type(value) is list:
        value = cells[key] = tuple(value)
    elif type(value) is dict:
        value = cells[key] = Map(value)
    return value


def _owned(cells: Cells, key: Value) -> Value:
    value = cells[key]
    if type(value) is tuple:
        value = cells[key] = list(value)
    elif type(value) is Map:
        value = cells[key] = dict(value)
    return value
