"""Changing the host's objects so that they match their entities. Nothing else writes to them.

Each edit logs its own inverse before it starts. Applying a log from its end takes the edits back, from any point.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, MutableSequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from operator import itemgetter
from typing import Any, NamedTuple

from dweomer.api import values as public
from dweomer.api.host_objects import HostObjects, Link, listed_by, place_in
from dweomer.api.hosts import Attribute, Bindings, HostError
from dweomer.api.values import BORN, from_numpy
from dweomer.ir.program import Sort
from dweomer.runtime.values import EXISTS, HELD, HOLDER, HOST, KIND, SELF, Cells, Entity, Value, frozen
from dweomer.runtime.world import ABSENT, Journal, changes_in

WriteLog = list["Edit"]


class SetAttribute(NamedTuple):
    attribute: Attribute
    host: object
    value: object
    is_inverse: bool = False

    def apply(self, log: WriteLog) -> None:
        old = self.attribute.get(self.host)
        # What this takes back may not have happened, and a setter should not be run for nothing.
        if self.attribute.set and not (self.is_inverse and _is_same(old, self.value)):
            log.append(self._replace(value=old, is_inverse=True))
            is_float = not self.is_inverse and _has_floats(old)
            self.attribute.set(self.host, _as_floats(self.value) if is_float else self.value)


class SetListed(NamedTuple):
    """Puts an object in a holder's list, or takes it out, unless that is so already."""

    bindings: Bindings
    holder: Link
    host: object
    is_listed: bool
    place: int | None = None

    def apply(self, log: WriteLog) -> None:
        holds = self.holder.holds
        assert holds
        objects = listed_by(holds, self.holder.host)
        place = place_in(objects, self.bindings.identity(self.host), self.bindings)
        if (place >= 0) == self.is_listed:
            return
        if self.is_listed:
            objects.insert(len(objects) if self.place is None else self.place, self.host)
            log.append(self._replace(is_listed=False))
        else:
            log.append(self._replace(host=objects.pop(place), is_listed=True, place=place))
        _replace_list(holds, self.holder.host, objects)


Edit = SetAttribute | SetListed
Timed = tuple[int, Edit]
"""With the place in the action's journal of the last change that it stands for."""


class HostWrites:
    def __init__(self, objects: HostObjects, to_python: Callable[[Value], Any], *, write_through: bool) -> None:
        self._objects = objects
        self._machine = objects.machine
        self._to_python = to_python
        self.write_through = write_through
        self.is_estimating = objects.is_eager
        """Whether the game is working out odds, in which case the world jumps from one outcome to another."""
        self.log: WriteLog = []
        """What has been written through, in an action that has not been kept yet."""
        self.due: deque[tuple[int, Edit, WriteLog]] = deque()
        """The edits of a kept action that are still to be made, each with its place in the journal and its log."""

    def apply_due(self, up_to: float = math.inf) -> None:
        while self.due and self.due[0][0] <= up_to:
            _, edit, log = self.due.popleft()
            edit.apply(log)

    # Writing through

    @contextmanager
    def estimating(self) -> Iterator[None]:
        """For working out odds, during which a write lasts only for one question."""
        was_estimating = self.is_estimating
        try:
            self.is_estimating = True
            yield
        finally:
            self.is_estimating = was_estimating

    def ask(self, question: Callable[[], Value]) -> Value:
        """Runs one of the host's functions, with its objects as the script has left them so far."""
        objects = self._objects
        journal = self._machine.journal
        if objects.is_eager:
            edits = list(self._differences())
        else:
            edits = [
                edit for _, edit in in_order(self.field_edits(self.changed_fields(), journal), self.moves(journal))
            ]
        for edit in edits:
            edit.apply(self.log)
        if not self.is_estimating:
            objects.fetched[:] = [(cells, key, frozen(cells[key])) for cells, key, _ in objects.fetched]
            return question()
        try:
            return question()
        finally:
            revert(self.log)

    def _differences(self) -> Iterator[Edit]:
        """For the solver, whose journal does not go back to the start."""
        objects = self._objects
        for entity in objects.entities():
            link = entity.cells[HOST]
            for key, attribute in link.attributes.items():
                old = ABSENT
                with suppress(Exception):  # the object lacks it, so no script has read it
                    old = objects.converted(entity.cells, key, attribute.get(link.host))
                if old is not ABSENT and (new := self._machine.load(entity.cells, key)) != old:
                    yield SetAttribute(attribute, link.host, self._to_python(new))
            if link.holds:
                for host in listed_by(link.holds, link.host):
                    if (listed := objects.find(host)) and listed.cells[HOLDER] is not entity:
                        yield SetListed(objects.bindings, link, host, is_listed=False)
                for held in (each for each in entity.cells[HELD] if HOST in each.cells):
                    yield SetListed(objects.bindings, link, held.cells[HOST].host, is_listed=True)

    # What an action has changed

    def changed_fields(self) -> list[tuple[Cells, str, Value]]:
        """Each with its new value. A setter may have effects of its own, so it runs once."""
        latest = {(id(cells), key): (cells, key, old) for cells, key, old in self._objects.fetched}
        changed = [(cells, key, new) for cells, key, old in latest.values() if (new := frozen(cells[key])) != old]
        return [(cells, key, new) for cells, key, new in changed if cells[KIND].externs[key]]

    def field_edits(self, changed: list[tuple[Cells, str, Value]], journal: Journal) -> list[Timed]:
        places = {(id(journal[place]), journal[place + 1]): place for place in range(0, len(journal), 3) if changed}
        return [
            (places.get((id(cells), key), 0), SetAttribute(link.attributes[key], link.host, self._to_python(new)))
            for cells, key, new in changed
            if (link := cells[HOST])
        ]

    def moves(self, journal: Journal) -> list[Timed]:
        bindings = self._objects.bindings
        edits: list[Timed] = []
        for place, cells, previous in self._holder_changes(journal):
            holder = cells[HOLDER]
            host = cells[HOST].host
            if previous is not holder and (link := _with_list(previous)):
                edits.append((place, SetListed(bindings, link, host, is_listed=False)))
            if link := _with_list(holder):
                edits.append((place, SetListed(bindings, link, host, is_listed=True)))
        return edits

    def _holder_changes(self, journal: Journal) -> Iterator[tuple[int, Cells, Entity | None]]:
        """Those of the host's objects: the place in the journal, the entity's cells, and the holder before."""
        for place in range(0, len(journal), 3) if self._objects.bindings.has_lists else ():
            if journal[place + 1] == HOLDER and HOST in journal[place]:
                yield place, journal[place], journal[place + 2]

    def without_fetched(self, journal: Journal) -> Journal:
        """The changes to the game's own state. Those to fetched fields are undone by writing to the host."""
        fetched = {(id(cells), key) for cells, key, _ in self._objects.fetched}
        return [item for change in changes_in(journal) if (id(change[0]), change[1]) not in fetched for item in change]

    # Objects that come and go. The action is kept by now, so these add their changes to its `undo` journal.

    def make_objects(self, journal: Journal, undo: Journal, handle: Callable[[Entity], public.Entity]) -> bool:
        """Has the host make one for each new entity that needs it. False if there were none."""
        objects = self._objects
        makers = objects.bindings.makers
        born = [cells[SELF] for cells, key, _ in changes_in(journal) if key == BORN and HOST not in cells]
        wanted = [entity for entity in born if entity.kind in makers and entity.cells[EXISTS]]
        made = []
        for entity in wanted:
            host = makers[entity.kind](handle(entity))
            if host is None:
                continue
            binding = objects.bindings.of(host)
            if binding is None or objects.find(host):
                raise HostError(f"`make` must give a new object of a bound class for {entity}, and not {host!r}")
            link = Link(host, binding, entity.kind, was_made=True)
            # Stats go first, since a setter may keep a value such as `hp` below one of them.
            keys = sorted(link.attributes, key=lambda key: entity.kind.fields[key].sort is not Sort.STAT)
            made += [(entity, key, frozen(entity.cells[key])) for key in keys if key in entity.cells]
            objects.holders = None
            _put(undo, entity.cells, HOST, link)
            _put(undo, self._machine.cells, (HOST, link.identity), entity)
        for entity, key, value in made:
            link = entity.cells[HOST]
            _put(undo, entity.cells, key, ABSENT)
            if entity.kind.externs[key]:
                attribute = link.attributes[key]
                if not _is_same(attribute.get(link.host), new := self._to_python(value)):
                    SetAttribute(attribute, link.host, new).apply([])
        return bool(wanted)

    def forget_used_up(self, journal: Journal, undo: Journal) -> None:
        """What a script has destroyed out of one of the host's lists needs no `release`."""
        world = self._machine.cells
        for _, cells, previous in self._holder_changes(journal):
            key = HOST, cells[HOST].identity
            if not cells[EXISTS] and _with_list(previous) and world.get(key) is cells[SELF]:
                self._objects.holders = None
                _put(undo, world, key, ABSENT)


def in_order(*edits: list[Timed]) -> list[Timed]:
    return sorted([each for some in edits for each in some], key=itemgetter(0))


def revert(log: WriteLog) -> None:
    """Takes back all that is in the log, and empties it. If a setter raises, the others still run."""
    errors = []
    while log:
        try:
            log[-1].apply([])
        except Exception as error:
            errors.append(error)
        log.pop()
    if errors:
        raise errors[0]


def _put(undo: Journal, cells: Cells, key: Value, value: Value) -> None:
    undo += cells, key, cells.get(key, ABSENT)
    if value is ABSENT:
        del cells[key]
    else:
        cells[key] = value


def _with_list(entity: Entity | None) -> Link | None:
    link: Link | None = entity.cells.get(HOST) if entity else None
    return link if link and link.holds else None


def _replace_list(holds: Attribute, host: object, objects: list[object]) -> None:
    """In place where that can be done, since the host may have other references to its list."""
    own = holds.get(host)
    is_own = isinstance(own, MutableSequence) and own is holds.get(host)
    if holds.set and not (is_own and holds.is_named):
        holds.set(host, tuple(objects) if type(own) is tuple else objects)
    elif type(own) is list and is_own:
        own[:] = objects
    elif is_own:
        own.clear()
        own.extend(objects)
    else:
        raise HostError(f"{holds.title} does not give the object's own list, so scripts cannot change it; add a setter")


def _is_same(first: object, second: object) -> bool:
    """`==` on a host's values may give something other than a bool, as it does for NumPy's arrays."""
    return first is second or (first == second) is True


def _has_floats(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_has_floats, value.values() if isinstance(value, dict) else value))
    return isinstance(from_numpy(value), float)


def _as_floats(value: Any) -> Any:
    """For an attribute that held floats. A whole number may be an Int in a record, so there it is left as it is."""
    match value:
        case public.Record():
            items = (each if type(each) is int else _as_floats(each) for each in value)
            return public.Record._of(value._type, value._fields, items)
        case list():
            return [_as_floats(each) for each in value]
        case dict():
            return {key: _as_floats(each) for key, each in value.items()}
    return float(value) if type(value) in (int, Fraction) else value
