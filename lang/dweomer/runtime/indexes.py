"""Compiled code's index of what an entity holds, by the value of one field, such as a place on a map.

An index is only a cache. It lives in the holder's `held_by_kinds`, so it goes when anything arrives or leaves, and
it is never saved. The world tells it of each change to the field.
"""

from collections.abc import Iterable

from dweomer.runtime.values import HOLDER, SELF, Cells, Entity, Value, frozen

FEWEST_INDEXED = 24
"""A shorter list is quicker to search."""
_SEARCHES_BEFORE_INDEXING = 3
"""Building an index costs about as much as this many searches, and it may be dropped straight afterwards."""


class Index:
    def __init__(self, entities: tuple[Entity, ...], key: str) -> None:
        self.entities = entities
        self.searches = 0
        self.changed: set[Entity] = set()
        """Those whose field may no longer have the value under which they are filed."""
        self._key = key
        self._places: dict[Entity, int] = {}
        self._values: list[Value] = []
        self._by_value: dict[Value, set[int]] = {}

    def having(self, values: Iterable[Value]) -> list[Entity]:
        """Those whose field has one of these values, in their order."""
        if not self._places:
            self._build()
        elif self.changed:
            self._refile()
        by_value = self._by_value
        return [self.entities[at] for at in sorted([at for value in values for at in by_value.get(value, ())])]

    def _build(self) -> None:
        self.changed.clear()
        self._values = [frozen(entity.cells[self._key]) for entity in self.entities]
        self._by_value = {}
        for place, value in enumerate(self._values):
            self._by_value.setdefault(value, set()).add(place)
        self._places = {entity: place for place, entity in enumerate(self.entities)}

    def _refile(self) -> None:
        places = self._places
        self._places = {}  # so that it is built again if Ctrl-C stops this half way
        for entity in self.changed:
            if (place := places.get(entity)) is not None:
                old = self._values[place]
                self._by_value[old].remove(place)
                if not self._by_value[old]:
                    del self._by_value[old]
                new = self._values[place] = frozen(entity.cells[self._key])
                self._by_value.setdefault(new, set()).add(place)
        self.changed.clear()
        self._places = places


def narrowed(entities: tuple[Entity, ...], key: str, values: Iterable[Value]) -> Iterable[Entity]:
    """Of a result of `held_of_kinds`, at least those whose field has one of these values."""
    caches: dict[Value, Value] = entities[0].cells[HOLDER].held_by_kinds
    indexes: dict[int, Index] = caches.setdefault((Index, key), {})
    index = indexes.get(id(entities)) or indexes.setdefault(id(entities), Index(entities, key))
    index.searches += 1
    return index.having(values) if index.searches > _SEARCHES_BEFORE_INDEXING else entities


def note_change(cells: Cells, key: str) -> None:
    """This field of an entity has changed, or is about to."""
    if holder := cells.get(HOLDER):
        for index in holder.held_by_kinds.get((Index, key), {}).values():
            index.changed.add(cells[SELF])
