"""What a save held that today's rules cannot use. It is written out again, for when they can."""

from collections.abc import Iterator, Mapping, Sequence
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
    inner: Mapping[int, "Gaps"] = {}
    """The gaps inside the kept entries, by their positions."""

    def left_out(self) -> Iterator[Json]:
        """At any depth."""
        yield from (data for _, data in self.entries)
        for gaps in self.inner.values():
            yield from gaps.left_out()

    def filled(self, value: Value, encoded: Json) -> Json:
        """Puts the entries back into the encoded value, which play may have changed, beside their old neighbours."""
        if value is None:
            return None
        if isinstance(value, dict):
            return {"map": self._filled_map(value, encoded["map"])}
        places = _alignment(self.kept, value)
        items = list(encoded)
        for position, gaps in self.inner.items():
            place = places[position]
            if place < places[position + 1]:  # or else play has removed it
                items[place] = gaps.filled(value[place], items[place])
        return _merged(items, self.entries, places)

    def _filled_map(self, value: dict[Value, Value], encoded: list[Json]) -> list[Json]:
        pairs = dict(zip(value, encoded, strict=True))
        for position, gaps in self.inner.items():
            if (key := self.kept[position]) in value:
                encoded_key, entry = pairs[key]
                pairs[key] = [encoded_key, gaps.filled(value[key], entry)]
        # If play has since given a key a value, that replaces the one that was left out.
        present = {repr(key) for key, _ in encoded}
        entries = [(position, entry) for position, entry in self.entries if repr(entry[0]) not in present]
        return _merged(list(pairs.values()), entries, _alignment(self.kept, list(value)))


def _merged(encoded: list[Json], entries: list[tuple[int, Json]], places: list[int]) -> list[Json]:
    merged: list[Json] = []
    done = 0
    for position, data in entries:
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

    def is_like(self, other: "Aside") -> bool:
        """Whether two entities that are otherwise equal would still be, once what was set aside returns."""
        return (self.unknown, self.displaced, self.gaps) == (other.unknown, other.displaced, other.gaps)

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
