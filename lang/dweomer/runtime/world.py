"""The mutable state of a game, and the journal (an undo log) that can roll it back."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dweomer.runtime.drafts import PackedEdit, undo, unpack_edit
from dweomer.runtime.indexes import note_change
from dweomer.runtime.values import EXISTS, HELD, HOLDER, KIND, SELF, Cells, Entity, Value

ABSENT = object()
"""Stands for a cell or entry that is not there."""

# The world's own cells are the script's top-level variables, and these.
TURN = "#turn"
ENTITIES_MADE = "#entities"
MESSAGE_COUNT = "#messages"
ANSWERS = "#answers"
EMITTED = "#emitted"
_SHAPE = frozenset({KIND, HELD})
"""The cells that an `Entity` has caches of."""
_INVALIDATE_ALL = _SHAPE | {EXISTS, ENTITIES_MADE}
"""A change to one of these drops all cached totals. ENTITIES_MADE is here so that those of dead entities are freed."""

Journal = list[Value]
"""Three items for each change: the cells, the key, and what was there or a `PackedEdit`.

The list is flat so that a change allocates no tuple.
"""


class TaggedText(str):
    """A message from `say ... as` or `refuse`. Any other is a plain str."""

    tag: Value
    is_refusal: bool


class StatInputs(NamedTuple):
    cached: frozenset[str] = frozenset()
    """The stats whose totals may be cached."""
    readers: Mapping[str, Sequence[tuple[str, bool]]] = {}
    """For a cell's key, each cached stat that can depend on it, and whether that is only in the entity that has the
    cell and in those that hold it."""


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
        """Compiled code's cache, by stat and entity: the total, and the steps that computing it took."""
        self.stat_readers = StatInputs().readers
        self.indexed: frozenset[str] = frozenset()
        """The keys of the fields by which compiled code may keep an index (see indexes.py)."""

    def put(self, cells: Cells, key: Value, value: Value) -> None:
        self.journal.extend((cells, key, cells.get(key, ABSENT)))
        cells[key] = value
        if key in _SHAPE:
            cells[SELF].refresh_caches()
        elif key in self.indexed:
            note_change(cells, key)
        if self.totals:
            self.invalidate(cells, key)

    def invalidate(self, cells: Cells, key: Value) -> None:
        """Drop the cached totals that can depend on this cell."""
        if key in _INVALIDATE_ALL:
            self.totals.clear()
        elif key in self.stat_readers:
            for stat, is_from_inside in self.stat_readers[key]:
                if not is_from_inside:
                    self.totals.pop(stat, None)
                elif totals := self.totals.get(stat):
                    entity = cells.get(SELF)
                    while entity is not None:
                        totals.pop(entity, None)
                        entity = entity.cells[HOLDER]

    def remove(self, cells: Cells, key: Value) -> None:
        if key in cells:
            self.journal.extend((cells, key, cells[key]))
            del cells[key]

    def record_edit(self, cells: Cells, key: Value, edit: PackedEdit) -> None:
        """The draft in this cell is about to be edited in place."""
        self.journal.extend((cells, key, edit))
        if key in _SHAPE:
            cells[SELF].refresh_caches()
        elif key in self.indexed:
            note_change(cells, key)
        if self.totals:
            self.invalidate(cells, key)

    def say(self, message: str) -> None:
        self.messages.append(message)
        self.put(self.cells, MESSAGE_COUNT, self.messages_forgotten + len(self.messages))

    def mark(self) -> int:
        return len(self.journal)

    def roll_back(self, mark: int) -> None:
        """Undo every change since the mark. The machine owns the dice, and must rewind them itself."""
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
                cells[SELF].refresh_caches()
            elif key in self.indexed:
                note_change(cells, key)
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
    """A shorter journal that rolls back to the same state. Marks taken along the way no longer apply to it."""
    kept: Journal = []
    replaced = set()
    for cells, key, old in changes_in(journal):
        if (id(cells), key) not in replaced:
            kept += cells, key, old
            if not unpack_edit(old):
                replaced.add((id(cells), key))
    return kept
