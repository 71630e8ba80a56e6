"""From an action's journal to the changes that a host is told of."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dweomer.api.bridge import Bridge
from dweomer.api.values import BORN
from dweomer.ir.program import plain_name
from dweomer.runtime.edited import EditedCell, values_with_drafts
from dweomer.runtime.values import EXISTS, HOST, KIND, SELF, Value
from dweomer.runtime.world import ABSENT, TURN, Journal, changes_in

_INTERNAL = {KIND: "kind", EXISTS: "exists", BORN: "exists", TURN: "turn"}


class Change(NamedTuple):
    """The net change to one field. `kind`, `holder` and `exists` count as fields."""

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


def net_changes(bridge: Bridge, journal: Journal, now: Sequence[Value]) -> list[Change]:
    """A new entity has one change, that it exists, and another if something holds it."""
    world = bridge.machine.cells
    variables = {variable.key: variable.name for variable in bridge.machine.program.variables}
    newborn = {id(cells) for cells, key, _ in changes_in(journal) if key == BORN and HOST not in cells}
    found: dict[tuple[int, Value, Value], Change] = {}
    for (cells, key, old), new in zip(changes_in(journal), now, strict=False):
        if cells is not world and (SELF not in cells or (id(cells) in newborn and key not in (BORN, EXISTS, "holder"))):
            continue
        if key == BORN and HOST in cells:  # the host's object existed before the game met it
            continue
        field = _INTERNAL.get(key) or (variables.get(key) if cells is world else plain_name(key))
        if field and field[0] not in "#_":
            entry = None
            if type(new) is EditedCell:
                entry, old, new = new.change(old)
            old = (False if key == BORN else None) if old is ABSENT else old
            first = found.get((id(cells), field, entry))
            found[id(cells), field, entry] = Change(cells.get(SELF), field, first.old if first else old, new, entry)
    changes = (Change(*map(bridge.to_python, change)) for change in found.values())
    return [change for change in changes if change.old != change.new]
