"""Which edits make the host's objects match their entities: when an action is kept, or before a question."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from typing import Any

from dweomer.api import values as public
from dweomer.api.host_edits import Edit, Move, SetAttribute, WriteLog, apply_together, revert
from dweomer.api.host_objects import MOVED_BY_HOST, HostObjects, Link, listed_by
from dweomer.api.hosts import HostError
from dweomer.api.values import BORN
from dweomer.ir.program import Sort
from dweomer.runtime.values import EXISTS, HELD, HOLDER, HOST, KIND, SELF, Cells, Entity, Value, frozen
from dweomer.runtime.world import ABSENT, Journal, changes_in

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
        if not self.is_estimating:
            self._write_so_far()
            return question()
        try:
            if self._objects.is_eager:
                apply_together(list(self._differences()), self.log)
            else:
                self._write_so_far()
            return question()
        finally:
            revert(self.log)

    def _write_so_far(self) -> None:
        objects = self._objects
        journal = self._machine.journal
        changed = self.changed_fields()
        edits = [edit for _, edit in in_order(self.field_edits(changed, journal), self.moves(journal))]
        if not edits:
            return
        for edit in edits:
            for link in [edit.link] if isinstance(edit, SetAttribute) else filter(None, (edit.source, edit.target)):
                objects.keep_unread_values(link)
        assigned = {(id(cells), key) for cells, key, _ in changes_in(journal)}
        written = assigned - {(id(cells), key) for cells, key, _ in changed}
        earlier = [self._setting(cells, key, new) for cells, key, new in objects.fetched if (id(cells), key) in written]
        apply_together(edits, self.log, earlier)
        if not self.is_estimating:
            objects.fetched[:] = [(cells, key, frozen(cells[key])) for cells, key, _ in objects.fetched]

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
                    yield self._setting(entity.cells, key, new)
            if link.holds:
                listed = dict.fromkeys(filter(None, map(objects.find, listed_by(link.holds, link.host))))
                for each in listed:
                    if each.cells[HOLDER] is not entity:
                        yield self._moving(each.cells, entity)
                for held in entity.cells[HELD]:
                    if HOST in held.cells and held not in listed:
                        yield self._moving(held.cells, None)

    def _setting(self, cells: Cells, key: str, value: Value) -> SetAttribute:
        return SetAttribute(self._objects.bindings, cells[HOST], key, self._to_python(value))

    def _moving(self, cells: Cells, previous: Entity | None, *, looks_elsewhere: bool = True) -> Move:
        """To the list of the holder that it has now."""
        objects = self._objects
        elsewhere = objects.owners if looks_elsewhere else list
        return Move(objects.bindings, cells[HOST].host, _with_list(previous), _with_list(cells[HOLDER]), elsewhere)

    # What an action has changed

    def changed_fields(self) -> list[tuple[Cells, str, Value]]:
        """Each with its new value. A setter may have effects of its own, so it runs once."""
        latest = {(id(cells), key): (cells, key, old) for cells, key, old in self._objects.fetched}
        changed = [(cells, key, new) for cells, key, old in latest.values() if (new := frozen(cells[key])) != old]
        return [(cells, key, new) for cells, key, new in changed if cells[KIND].externs[key]]

    def field_edits(self, changed: list[tuple[Cells, str, Value]], journal: Journal) -> list[Timed]:
        places = {(id(journal[place]), journal[place + 1]): place for place in range(0, len(journal), 3) if changed}
        return [(places.get((id(cells), key), 0), self._setting(cells, key, new)) for cells, key, new in changed]

    def moves(self, journal: Journal) -> list[Timed]:
        edits: list[Timed] = []
        destroyed = set()
        changes = list(self._whereabouts_changes(journal))
        has_moved = {cells[SELF] for _, cells, key, _ in changes if key == HOLDER}
        for place, cells, key, previous in changes:
            if key == HOLDER:
                # What is destroyed along with its holder is spared if the host has dropped it by then, as loot.
                edits.append((place, self._moving(cells, previous, looks_elsewhere=previous not in destroyed)))
            elif previous is True:
                destroyed.add(cells[SELF])
                if cells[SELF] not in has_moved:  # it had no holder, but the owner of its list may not have been met
                    edits.append((place, self._moving(cells, None)))
        return edits

    def _whereabouts_changes(self, journal: Journal) -> Iterator[tuple[int, Cells, str, Value]]:
        """Each change that a script has made to the holder or the existence of one of the host's objects."""
        for place in range(0, len(journal), 3) if self._objects.bindings.has_lists else ():
            key = journal[place + 1]
            if key in (HOLDER, EXISTS) and HOST in journal[place] and journal[place - 2] != MOVED_BY_HOST:
                yield place, journal[place], key, journal[place + 2]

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
            _put(undo, entity.cells, key, ABSENT)
            if entity.kind.externs[key] and not (edit := self._setting(entity.cells, key, value)).is_done():
                edit.apply([])
        return bool(wanted)

    def forget_used_up(self, journal: Journal, undo: Journal) -> None:
        """What a script has destroyed out of one of the host's lists needs no `release`."""
        world = self._machine.cells
        for _, cells, key, previous in self._whereabouts_changes(journal):
            identity = cells[HOST].identity
            is_used_up = key == HOLDER and not cells[EXISTS] and _with_list(previous)
            if is_used_up and world.get((HOST, identity)) is cells[SELF]:
                self._objects.holders = None
                self._objects.recent_owners.pop(identity, None)
                _put(undo, world, (HOST, identity), ABSENT)


def in_order(*edits: list[Timed]) -> list[Timed]:
    return sorted([each for some in edits for each in some], key=itemgetter(0))


def _put(undo: Journal, cells: Cells, key: Value, value: Value) -> None:
    undo += cells, key, cells.get(key, ABSENT)
    if value is ABSENT:
        del cells[key]
    else:
        cells[key] = value


def _with_list(entity: Entity | None) -> Link | None:
    link: Link | None = entity.cells.get(HOST) if entity else None
    return link if link and link.holds else None
