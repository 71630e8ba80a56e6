"""What a save held that today's rules cannot use. It is written out again, for when they can."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from operator import eq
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
        items = list(encoded)
        for position, place in _places_of_rows(self.kept, value).items() if self.inner else ():
            if position in self.inner:
                items[place] = self.inner[position].filled(value[place], items[place])
        return _merged(items, self.entries, _alignment(self.kept, value))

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
        kept = [*self.unknown.values(), *(each.data for each in self.displaced.values())]
        return any(type(data) is int and data > 0 for data in kept)


def _places_of_rows(old: Sequence[Value], new: Sequence[Value]) -> dict[int, int]:
    """Where each of the lists or maps in `old` is in `new`, unless play has removed it.

    Rows are often equal once entries are left out. But one that play has not changed is still the same object, unless
    it is empty. The other rows are matched in order.
    """
    place_of = {id(row): place for place, row in enumerate(new) if row}
    found = {position: place_of[id(row)] for position, row in enumerate(old) if id(row) in place_of}
    found |= {position: position for position in found if position < len(new) and new[position] is old[position]}
    old_left = [position for position in range(len(old)) if position not in found]
    new_left = sorted(set(range(len(new))) - set(found.values()))
    if len(old_left) == len(new_left):
        return found | dict(zip(old_left, new_left, strict=True))
    places = _alignment([old[position] for position in old_left], [new[place] for place in new_left])
    for position, (start, end) in zip(old_left, pairwise(places), strict=True):
        if start < end:
            found[position] = new_left[start]
    return found


def _alignment(old: Sequence[Value], new: Sequence[Value]) -> list[int]:
    """For each position in `old`, and for its end, the position in `new` that corresponds."""
    unmoved = [min(position, len(new)) for position in range(len(old) + 1)]
    equal_in_place = sum(map(eq, old, new))
    if equal_in_place == len(old):
        return unmoved
    from difflib import SequenceMatcher

    # In a long list, the matcher ignores the items that are common. So an equal ending is matched here.
    ending = sum(takewhile(bool, map(eq, reversed(old), reversed(new))))
    matcher = SequenceMatcher(None, old[: len(old) - ending], new[: len(new) - ending])
    if equal_in_place >= ending + sum(block.size for block in matcher.get_matching_blocks()):
        return unmoved  # entries were assigned, which a diff of repeated items would take for a shift
    places = []
    end = 0
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        places += [min(new_start + offset, new_end) for offset in range(old_end - old_start)]
        if old_end > old_start:
            end = new_end
    return [*places, *range(len(new) - ending, len(new) + 1)] if ending else [*places, end]


def entity_numbers(data: Json) -> Iterator[int]:
    """Those that some encoded data mentions."""
    if isinstance(data, dict) and type(data.get("entity")) is int:
        yield data["entity"]
    elif isinstance(data, dict | list):
        for inner in data.values() if isinstance(data, dict) else data:
            yield from entity_numbers(inner)
