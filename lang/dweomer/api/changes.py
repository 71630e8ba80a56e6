"""From an action's journal to the changes that a host is told of."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

from dweomer.api.bridge import Bridge
from dweomer.api.host_objects import MOVED_BY_HOST
from dweomer.api.hosts import attribute_name
from dweomer.api.values import BORN
from dweomer.ir.program import plain_name
from dweomer.runtime.edited import EditedCell, values_with_drafts
from dweomer.runtime.values import EXISTS, HOST, KIND, SELF, Cells, Value, frozen
from dweomer.runtime.world import ABSENT, TURN, Journal, changes_in

_INTERNAL = {KIND: "kind", EXISTS: "exists", BORN: "exists", TURN: "turn"}
_Subject = tuple[int, str, Value]
"""What changed: the `id` of some cells, a field, and the key of an entry."""


class Change(NamedTuple):
    """A change to one field. `kind`, `holder` and `exists` count as fields."""

    entity: Any
    """None for a top-level variable, and for `turn`."""
    field: str
    old: Any
    new: Any
    key: Any = None
    """Set if only this entry of a list or map changed."""


def values_now(bridge: Bridge, journal: Journal) -> list[Value]:
    """The new value for each change in the journal. Where a draft is involved, an `EditedCell` stands for it."""
    if not bridge.machine.world.has_drafts:
        return [*map(dict.get, journal[::3], journal[1::3])]
    return values_with_drafts(journal)


def net_changes(bridge: Bridge, journal: Journal, now: Sequence[Value], *, private_too: bool = False) -> list[Change]:
    """A new entity has one change, that it exists, and another if something holds it."""
    found: dict[_Subject, Change] = {}
    for _, subject, change in _field_changes(bridge, journal, now, private_too=private_too):
        found[subject] = change._replace(old=found[subject].old) if subject in found else change
    return [Change(*map(bridge.to_python, change)) for change in found.values() if _is_real(change)]


def each_change(bridge: Bridge, journal: Journal, now: Sequence[Value]) -> list[tuple[int, Change]]:
    """One for each assignment, with its place in the journal. What is edited in place has one, at its last edit."""
    later: dict[_Subject, Change] = {}
    found = []
    for place, subject, change in reversed(list(_field_changes(bridge, journal, now))):
        if subject not in later:
            found.append((place, change))
        elif type(now[place // 3]) is not EditedCell:
            found.append((place, change._replace(new=later[subject].old)))
        later[subject] = change
    return [(place, Change(*map(bridge.to_python, change))) for place, change in reversed(found) if _is_real(change)]


def _is_real(change: Change) -> bool:
    """It compares the script's values, since two of the host's objects may be equal."""
    return bool(frozen(change.old) != frozen(change.new))


def _field_changes(
    bridge: Bridge, journal: Journal, now: Sequence[Value], *, private_too: bool = False
) -> Iterator[tuple[int, _Subject, Change]]:
    """Each with its place in the journal. Its `new` is the value at the end of the action."""
    world = bridge.machine.cells
    hidden = "#" if private_too else "#_"
    variables = {variable.key: variable.name for variable in bridge.machine.program.variables}
    newborn = {id(cells) for cells, key, _ in changes_in(journal) if key == BORN and not _is_met(cells)}
    for place, (cells, key, old), new in zip(count(0, 3), changes_in(journal), now, strict=False):
        if cells is not world and (SELF not in cells or (id(cells) in newborn and key not in (BORN, EXISTS, "holder"))):
            continue
        if (key == BORN and _is_met(cells)) or (place and journal[place - 2] == MOVED_BY_HOST):
            continue
        field = _INTERNAL.get(key) or (variables.get(key) if cells is world else _field_name(cells, key))
        if field and field[0] not in hidden:
            entry = None
            if type(new) is EditedCell:
                entry, old, new = new.change(old)
            old = (False if key == BORN else None) if old is ABSENT else old
            yield place, (id(cells), field, entry), Change(cells.get(SELF), field, old, new, entry)


def _is_met(cells: Cells) -> bool:
    """Whether it stands for an object that the host had before the game met it."""
    return HOST in cells and not cells[HOST].was_made


def _field_name(cells: Cells, key: str) -> str:
    return attribute_name(key) if HOST in cells and key in cells[HOST].attributes else plain_name(key)
