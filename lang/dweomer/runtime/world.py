"""All that can change in a game, and the journal that can take any of it back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dweomer.runtime.drafts import PackedEdit, undo, unpack_edit
from dweomer.runtime.values import EXISTS, HELD, KIND, SELF, Cells, Entity, Value

ABSENT = object()
"""Stands for a cell or entry that is not there."""

# The world's own cells are the script's top-level variables, and these.
TURN, ENTITIES_MADE, MESSAGE_COUNT, ANSWERS = "#turn", "#entities", "#messages", "#answers"
_SHAPE = frozenset({KIND, HELD})
_OUTDATE_ALL = _SHAPE | {EXISTS, ENTITIES_MADE}
"""The last is here so that totals do not pile up for entities that are long gone."""

Journal = list[Value]
"""Three items for each change: the cells, the key, and what was there or a `PackedEdit`.

The list is flat so that a change allocates no tuple.
"""


class StatInputs(NamedTuple):
    kept: frozenset[str] = frozenset()
    """The stats whose totals may be kept from one read to the next."""
    readers: Mapping[str, Sequence[str]] = {}
    """For a cell's key, those of them that can depend on it."""


class World:
    def __init__(self) -> None:
        self.cells: Cells = {TURN: 0, ENTITIES_MADE: 0, MESSAGE_COUNT: 0, ANSWERS: ()}
        self.ticking: dict[Entity, bool] = {}
        """The entities with a timer above 0, so that a turn need not visit the rest."""
        self.reports: Cells = {}
        """What a scenario has observed and measured."""
        self.messages: list[str] = []
        self.messages_forgotten = 0
        self.has_drafts = False
        """Whether any cell has ever held a draft (see drafts.py)."""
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

    def record_edit(self, cells: Cells, key: Value, edit: PackedEdit) -> None:
        """The draft in this cell is about to be edited in place."""
        self.journal.extend((cells, key, edit))
        if key in _SHAPE:
            cells[SELF].reshaped()
        if self.totals:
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
            if type(old) is tuple and (edit := unpack_edit(old)):
                undo(cells[key], edit)
            elif old is ABSENT:
                cells.pop(key, None)
            else:
                cells[key] = old
            if key in _SHAPE:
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
            if not unpack_edit(old):
                replaced.add((id(cells), key))
    return kept
