"""What a save held that today's rules cannot use. It is written out again, for when they can."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dweomer.runtime.values import Entity, Value
from dweomer.saves.files import Json


class Displaced(NamedTuple):
    """A value that does not fit its field. It returns when it fits again, unless play has changed the field."""

    data: Json
    stand_in: Value
    """What the field was given instead. `CHANGED` if play is known to have changed that."""


CHANGED = object()


class Gaps(NamedTuple):
    """The entries that were left out of a list or map."""

    entries: list[tuple[int, Json]]
    """Each with the number of kept entries that came before it."""
    kept: Sequence[Value]
    """The items or keys that the script was given."""

    def filled(self, present: Sequence[Value], encoded: list[Json]) -> list[Json]:
        """Puts the entries back among the present ones, which play may have changed, beside their old neighbours."""
        places = _alignment(self.kept, present)
        merged: list[Json] = []
        done = 0
        for position, data in self.entries:
            merged += encoded[done : places[position]]
            merged.append(data)
            done = places[position]
        return merged + encoded[done:]


class Aside(NamedTuple):
    """For one entity, one record, or the top-level variables."""

    unknown: dict[str, Json]
    """The fields that the rules lack."""
    notes: dict[str, Json]
    """What the save's `kept` said of those fields."""
    displaced: dict[str, Displaced]
    gaps: dict[str, Gaps]
    defaults: dict[str, Value]
    """What new fields were given. One may turn out to be an unknown field's new name, when `renamed` is added."""
    mentions: tuple[Entity, ...] = ()
    """The entities that all this refers to, which must be saved too."""
    kind: str | None = None
    """The key of the entity's kind, if a placeholder stands in for it."""

    def may_hold_a_timer(self) -> bool:
        """A running timer keeps an entity alive. A save does not say which of its numbers are timers."""
        return any(type(data) is int and data > 0 for data in self.unknown.values())


def _alignment(old: Sequence[Value], new: Sequence[Value]) -> list[int]:
    """For each position in `old`, and for its end, the position in `new` that corresponds."""
    if tuple(new[: len(old)]) == tuple(old):
        return list(range(len(old) + 1))
    from difflib import SequenceMatcher

    places = []
    end = 0
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        places += [min(new_start + offset, new_end) for offset in range(old_end - old_start)]
        if old_end > old_start:
            end = new_end
    return [*places, end]


def entity_numbers(data: Json) -> Iterator[int]:
    """Those that some encoded data mentions."""
    if isinstance(data, dict) and type(data.get("entity")) is int:
        yield data["entity"]
    elif isinstance(data, dict | list):
        for inner in data.values() if isinstance(data, dict) else data:
            yield from entity_numbers(inner)
