"""The old and new values of a variable that an action edited in place, worked out from the journal for a host."""

from functools import cached_property

from dweomer.runtime.drafts import Edit, MapDraft, Version, draft_of, undo, unpack_edit
from dweomer.runtime.values import HELD, Draft, Value, frozen
from dweomer.runtime.world import ABSENT, Journal, changes_in

Entry = tuple[Value, ...]
"""One key of the variable's value, or () for the whole."""
_MANY_CHANGES = 256
"""If a cell has more, then once its whole value has changed, later changes to its entries are not listed apart."""


def _entry_of(old: Value) -> Entry:
    """What an item of the journal changed."""
    return old.entry if type(old) is Edit else ()


class EditedCell:
    """Must be made before the variable changes again. It copies as little as it can, and leaves the rest for later."""

    def __init__(self, current: Value, journalled: list[Value]) -> None:
        """`journalled` has the journal's item for each change of the cell, oldest first."""
        self._journalled = [unpack_edit(old) or frozen(old) for old in journalled]
        entries = set(map(_entry_of, self._journalled))
        # A negative index is another name for some entry, so the entries cannot be followed one by one.
        self._is_partial = () not in entries and not (isinstance(current, list) and min(entries) < (0,))
        if self._is_partial:
            self._now: Value = {key: frozen(current[key]) for (key,) in entries}
        else:
            self._now = Version(current) if isinstance(current, Draft) else current

    def change(self, journalled: Value) -> tuple[Value, Value, Value]:
        """For one item of the journal: the key that it changed, or None, with the old and the new value there."""
        entry = _entry_of(unpack_edit(journalled))
        if entry not in self._values:
            entry = ()
        return entry[0] if entry else None, *self._values[entry]

    @cached_property
    def _values(self) -> dict[Entry, tuple[Value, Value]]:
        """For each entry that changed, its value before its first change, and its value now."""
        first_change: dict[Entry, int] = {}
        for position, old in enumerate(self._journalled):
            first_change.setdefault(_entry_of(old), position)
            if () in first_change and len(self._journalled) > _MANY_CHANGES:
                break

        values = {}
        now = self._now.read() if isinstance(self._now, Version) else self._now
        state: Value = MapDraft(now) if self._is_partial else now
        for position, old in reversed(list(enumerate(self._journalled))):
            if type(old) is not Edit:
                state = old
            elif self._is_partial and not old.path:
                state[old.entry[0]] = old.replaced[0][1] if old.replaced else None
            else:
                state = state if isinstance(state, Draft) else draft_of(state)
                undo(state, old)
            entry = _entry_of(old)
            if first_change.get(entry) == position:
                values[entry] = _at(state, entry), _at(now, entry)
        return values


def values_with_drafts(journal: Journal) -> list[Value]:
    """For each change, the cell's value now. For a cell with a draft, it is an `EditedCell`."""
    edited = {
        (id(cells), key): cells
        for cells, key, old in changes_in(journal)
        if key != HELD and (unpack_edit(old) or isinstance(old, Draft) or isinstance(cells.get(key), Draft))
    }
    journalled: dict[tuple[int, Value], list[Value]] = {cell: [] for cell in edited}
    for cells, key, old in changes_in(journal) if edited else ():
        if (id(cells), key) in edited:
            journalled[id(cells), key].append(old)
    now = {cell: EditedCell(cells.get(cell[1]), journalled[cell]) for cell, cells in edited.items()}
    return [now.get((id(cells), key)) or cells.get(key) for cells, key, _ in changes_in(journal)]


def _at(value: Value, entry: Entry) -> Value:
    if value is ABSENT or value is None:
        return None
    try:
        return frozen(value[entry[0]] if entry else value)
    except LookupError:
        return None
