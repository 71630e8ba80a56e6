"""The host's own objects, and the entities that stand for them.

An object gets an entity when the game first meets it. An extern field is fetched into the entity's cells when an action
first needs it, and scripts work on that copy. `host_writes.py` writes the copies back. They are then dropped, since the
host may change its objects between actions. For the same reason, the host's lists are looked at before each action.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from operator import indexOf
from typing import Any

from dweomer.api.hosts import Attribute, Binding, Bindings, HostError, Mismatch, attribute_name
from dweomer.ir.program import Kind
from dweomer.ir.types import Type
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import EXISTS, HELD, HOLDER, HOST, KIND, Cells, Entity, Value, frozen
from dweomer.runtime.world import ABSENT

MOVED_BY_HOST = "#moved by host"
"""A key in the journal that is never in any cells. The change after it is a move that the host made."""
_RECENT_OWNERS = 256


class Link:
    """The value of an entity's HOST cell. The world's cell `(HOST, identity)` leads back to the entity."""

    __slots__ = ("attributes", "holds", "host", "identity", "last_seen", "was_made", "watched")

    def __init__(self, host: object, binding: Binding, kind: Kind, *, was_made: bool = False) -> None:
        self.host = host
        self.identity = binding.identity(host)
        self.attributes = binding.attributes(kind)
        self.watched = binding.watched(kind)
        self.holds = binding.holds
        self.was_made = was_made
        """Whether a script made the entity before the host made the object."""
        self.last_seen: tuple[list[int], Value, Sequence[object]] = [], None, ()
        """When its list and its HELD cell last agreed: the list's `id`s, the cell, and the objects, to keep the ids."""

    # The solver meets an object afresh on each of its paths, and must see that the states are the same.
    def __eq__(self, other: object) -> bool:
        return type(other) is Link and other.identity == self.identity

    def __hash__(self) -> int:
        return hash(self.identity)


class HostObjects:
    """With `is_eager`, all fields are fetched at once and never dropped. The solver needs that, to copy states."""

    def __init__(
        self, machine: Machine, bindings: Bindings, to_script: Callable[[Any, Type], Value], *, is_eager: bool = False
    ) -> None:
        self.machine = machine
        self.bindings = bindings
        self.is_eager = is_eager
        self._to_script = to_script
        self.fetched: list[tuple[Cells, str, Value]] = []
        """The fields that the current action has fetched, each with the value that the host has."""
        self.holders: list[Entity] | None = None
        """A cache of the entities whose objects have a list. Set it to None when that may have changed."""
        self.recent_owners: dict[Hashable, Link] = {}
        """The last objects with a list to be met, by identity. Unlike their entities, these outlast a roll-back."""
        self._unread: dict[Link, dict[str, object]] = {}
        """For each object that the action has written through to, what its attributes had before that."""

    # Meeting and releasing

    def find(self, host: object) -> Entity | None:
        """The entity of an object that the game has already met."""
        identity = self.bindings.identity(host) if self.bindings.has_keys else id(host)
        return self.machine.cells.get((HOST, identity))

    def entities(self) -> list[Entity]:
        return [entity for key, entity in self.machine.cells.items() if type(key) is tuple and key[0] == HOST]

    def meet(self, host: object) -> Entity | None:
        """The object's entity, which is made if it has none. None if it has no kind."""
        binding = self.bindings.of(host)
        if binding is None:
            return None
        machine = self.machine
        entity: Entity | None = machine.cells.get((HOST, binding.identity(host)))
        if entity or not (kind := binding.kind_of(host)):
            return entity
        link = Link(host, binding, kind)
        entity = machine.create(kind, {}, unset=kind.externs)
        entity.cells[HOST] = link
        machine.world.put(machine.cells, (HOST, link.identity), entity)
        if self.is_eager:
            self.fetch_all(entity)
        if link.holds:
            self.holders = None
            self._note_owner(link)
            self._follow_list(entity)
        return entity

    def _note_owner(self, link: Link) -> None:
        recent = self.recent_owners
        recent.pop(link.identity, None)
        recent[link.identity] = link
        while len(recent) > _RECENT_OWNERS:
            del recent[next(iter(recent))]

    def rebind(self, entity: Entity, host: object, name: str) -> None:
        """Makes a restored entity stand for an object. `name` is what the save calls the object."""
        binding = self.bindings.of(host)
        kind = binding and binding.category
        if binding is None or not (
            binding.bind.kind or (isinstance(kind, Kind) and kind.externs == entity.kind.externs)
        ):
            message = f"the host's object {name!r} was saved as {entity.kind}, but its class is not bound to that"
            raise HostError(message)
        for key in entity.kind.externs:
            entity.cells.pop(key, None)
        link = entity.cells[HOST] = Link(host, binding, entity.kind)
        self.machine.cells[HOST, link.identity] = entity

    def release(self, entities: Iterable[Entity]) -> None:
        """Parts each from its object. It keeps the last values of the extern fields."""
        self.holders = None
        for entity in entities:
            self.fetch_all(entity)
            last_values = {key: entity.cells[key] for key in entity.kind.externs if key in entity.cells}
            self.drop_fetched()
            entity.cells.update(last_values)
            self.recent_owners.pop(entity.cells[HOST].identity, None)
            del self.machine.cells[HOST, entity.cells.pop(HOST).identity]

    def with_listed(self, entity: Entity) -> list[Entity]:
        """The entity, and those that are in its object's list, at any depth."""
        listed = [each for each in entity.cells[HELD] if HOST in each.cells] if entity.cells[HOST].holds else []
        return [entity, *(inner for each in listed for inner in self.with_listed(each))]

    # Fields

    def fetch(self, cells: Cells, key: str) -> None:
        link = cells[HOST]
        if attribute := link.attributes.get(key):
            if self._unread and key in self._unread.get(link, ()):
                given = self._unread[link][key]
            else:
                given = attribute.get(link.host)
            value = self.converted(cells, key, given)
            if not self.is_eager:
                self.fetched.append((cells, key, value))
            cells[key] = value

    def converted(self, cells: Cells, key: str, given: object) -> Value:
        """The script's value for what the host has in a field."""
        kind = cells[KIND]
        try:
            return self._to_script(given, kind.fields[key].type)
        except Mismatch as error:
            title = cells[HOST].attributes[key].title
            raise HostError(f"{title} does not suit {kind}.{attribute_name(key)}: {error}") from None

    def fetch_all(self, entity: Entity) -> None:
        """A field that the object lacks is left out. The error comes if a script reads it."""
        for key in entity.kind.externs:
            if key not in entity.cells:
                with suppress(Exception):
                    self.fetch(entity.cells, key)

    def keep_unread_values(self, link: Link) -> None:
        """Call this before writing through to an object. What it or its holders compute may be about to change.

        A script must get the same value from a field, such as `dead`, whether it first reads it before a question or
        after one.
        """
        entity = self.machine.cells.get((HOST, link.identity))
        while entity:
            cells = entity.cells
            if HOST in cells and cells[HOST] not in self._unread:
                values = self._unread[cells[HOST]] = {}
                for key, attribute in cells[HOST].attributes.items():
                    if key not in cells:
                        with suppress(Exception):  # the error comes if a script reads it
                            values[key] = attribute.get(cells[HOST].host)
            entity = cells[HOLDER]

    def drop_fetched(self) -> None:
        if self.fetched or self._unread:
            for cells, key, _ in self.fetched:
                cells.pop(key, None)
            self.fetched.clear()
            self._unread.clear()

    # Lists

    def owners(self) -> list[Link]:
        """Each object whose list the game knows of. The likelier ones come first."""
        met = [entity.cells[HOST] for entity in self._with_lists()]
        return list(dict.fromkeys([*met, *reversed(self.recent_owners.values())]))

    def _with_lists(self) -> list[Entity]:
        if self.holders is None or self.is_eager:  # the solver changes worlds without clearing the cache
            self.holders = [entity for entity in self.entities() if entity.cells[HOST].holds]
        return self.holders

    def follow_lists(self) -> None:
        """Makes each entity hold what its object's list has now. The host did the moving, so no event is sent."""
        for holder in self._with_lists():
            cells = holder.cells
            link = cells[HOST]
            ids, held, _ = link.last_seen
            if cells[EXISTS] and (held is not cells[HELD] or ids != [*map(id, link.holds.get(link.host) or ())]):
                self._follow_list(holder)

    def _follow_list(self, holder: Entity) -> None:
        cells = holder.cells
        link = cells[HOST]
        world = self.machine.world
        objects = listed_by(link.holds, link.host)
        listed = [entity for each in objects if (entity := self._listed_entity(each, holder))]
        if len(set(listed)) < len(listed):
            raise HostError(f"{link.holds.title} has one object twice; each thing needs an object of its own")
        before = tuple(frozen(cells[HELD]))
        if listed != [each for each in before if HOST in each.cells]:
            staying = set(listed)
            for each in before:
                if HOST in each.cells and each not in staying:
                    self._note_move(each, None)
            world.put(cells, HELD, (*(each for each in before if HOST not in each.cells), *listed))
        elif type(cells[HELD]) is not tuple:  # a draft is changed in place, which `last_seen` would miss
            world.put(cells, HELD, before)
        link.last_seen = [*map(id, objects)], cells[HELD], objects

    def _listed_entity(self, host: object, holder: Entity) -> Entity | None:
        """The entity of an object in the holder's list. It is taken from wherever it was."""
        world = self.machine.world
        entity = self.find(host)
        if entity and not entity.cells[EXISTS]:  # the host has put it back, so it is a new thing
            world.remove(world.cells, (HOST, entity.cells[HOST].identity))
            entity = None
        if entity is None:
            if entity := self.meet(host):
                self._require_free(entity, holder)
                entity.cells[HOLDER] = holder  # it is new, so this is no change for `result.changes` to list
        elif (previous := entity.cells[HOLDER]) is not holder:
            self._require_free(entity, holder)
            if previous:
                self.machine.toggle_held(previous, entity)
            self._note_move(entity, holder)
        return entity

    def _note_move(self, entity: Entity, holder: Entity | None) -> None:
        """Records a move that the host has made. The mark keeps it out of the action's `changes`."""
        if not self.is_eager:
            self.machine.journal.extend((entity.cells, MOVED_BY_HOST, ABSENT))
        self.machine.world.put(entity.cells, HOLDER, holder)

    def _require_free(self, entity: Entity, holder: Entity) -> None:
        link = entity.cells[HOST]
        previous = entity.cells[HOLDER]
        other = previous and previous.cells.get(HOST)
        if other and other.holds and place_in(listed_by(other.holds, other.host), link.identity, self.bindings) >= 0:
            raise HostError(f"{link.host!r} is held by both {other.host!r} and {holder.cells[HOST].host!r}")
        above = holder
        while outer := above.cells[HOLDER]:
            if outer is entity:
                self._let_go(above)
                return
            above = outer
        if holder is entity:
            raise HostError(f"{link.host!r} holds itself")

    def _let_go(self, inner: Entity) -> None:
        """Its holder is about to go inside it. That is right only if the holder's list no longer has it."""
        outer = inner.cells[HOLDER]
        link = outer.cells[HOST]
        is_listed = HOST in inner.cells and link.holds
        if is_listed and place_in(listed_by(link.holds, link.host), inner.cells[HOST].identity, self.bindings) >= 0:
            raise HostError(f"{link.host!r} is inside itself")
        self.machine.toggle_held(outer, inner)
        self._note_move(inner, None)


def listed_by(holds: Attribute, host: object) -> list[object]:
    """A copy of an object's list. None stands for an empty one."""
    given = holds.get(host)
    if isinstance(given, set | frozenset):
        raise HostError(f"{holds.title} is a set, which has no order that a replay could rely on; give a list")
    if given is not None and (isinstance(given, Mapping | str) or not isinstance(given, Iterable)):
        raise HostError(f"{holds.title} must be a list of what is held, and not {given!r}")
    return [] if given is None else list(given)


def place_in(objects: Sequence[object], identity: Hashable, bindings: Bindings) -> int:
    """-1 if it is not there. `==` would not do, since two of its objects may be equal."""
    if type(identity) is not int:
        return next((place for place, each in enumerate(objects) if bindings.identity(each) == identity), -1)
    try:
        return indexOf(map(id, objects), identity)  # much quicker, for an object that has no key
    except ValueError:
        return -1
