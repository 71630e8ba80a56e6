"""The two ways in which a host's object is changed, and how to take them back. Nothing else writes to one.

Each edit logs its own inverse before it starts. Applying a log from its end takes the edits back, from any point.
A setter is the host's own code, which may clamp its value, change another attribute or move things between lists.
So an edit looks at what the host has now, and does not assume that it is what the game last saw.
"""

from collections.abc import Callable, Hashable, Iterable, MutableMapping, MutableSequence, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from dweomer.api.host_objects import Link, listed_by, place_in
from dweomer.api.host_types import shaped_like
from dweomer.api.hosts import Bindings, HostError

WriteLog = list["Edit"]


class SetAttribute(NamedTuple):
    bindings: Bindings
    link: Link
    key: str
    value: object
    is_inverse: bool = False
    """Whether the value is one that the host had, and not one from a script."""
    is_side_effect: bool = False
    """Whether it takes back what another attribute's setter did. This one may be computed, and have no setter."""

    def is_done(self) -> bool:
        now = self._read(self.key)
        if self.is_inverse and isinstance(self.value, MutableSequence | MutableMapping):
            return now is self.value  # the host may have other references to its container
        return self.bindings.same(now, self._in_place_of(now))

    def apply(self, log: WriteLog) -> bool:
        """Gives whether anything changed."""
        if self.link.attributes[self.key].set is None:
            return False
        old = self._read(self.key)
        # The setter may change these too, as one for `max_hp` does if it lowers `hp`.
        others = self._values_of_others()
        start = len(log)
        for key, value in others.items():
            log.append(SetAttribute(self.bindings, self.link, key, value, is_inverse=True, is_side_effect=True))
        log.append(SetAttribute(self.bindings, self.link, self.key, old, is_inverse=True))
        self._write(self._in_place_of(old))
        end = start + len(others)
        changed = [each for each, key in zip(log[start:end], others, strict=False) if self._differs(key, others[key])]
        log[start:end] = changed
        return bool(changed) or self._differs(self.key, old)

    def _read(self, key: str) -> object:
        return self.link.attributes[key].get(self.link.host)

    def _write(self, value: object) -> None:
        attribute = self.link.attributes[self.key]
        assert attribute.set
        try:
            attribute.set(self.link.host, value)
        except (AttributeError, LookupError, TypeError):
            if self.is_side_effect:
                return
            # A property may do its own converting, as `Mood[value.upper()]` does, and so need the plain value.
            is_plain = type(value) is type(self.value) and self.bindings.same(value, self.value)
            if is_plain or isinstance(value, float) or not attribute.is_named:
                raise
            attribute.set(self.link.host, self.value)

    def _in_place_of(self, old: object) -> object:
        if type(old) is int:  # the usual case, in which there is nothing to convert
            return self.value
        is_as_given = self.is_inverse or (self.bindings.of(self.value) and type(self.value) not in (int, str))
        return self.value if is_as_given else shaped_like(self.value, old)

    def _values_of_others(self) -> dict[str, object]:
        values = {}
        for key in self.link.watched:
            try:
                if key != self.key:
                    values[key] = self._read(key)
            except Exception:  # the object lacks it
                continue
        return values

    def _differs(self, key: str, old: object) -> bool:
        try:
            return not self.bindings.same(self._read(key), old)
        except Exception:  # a setter may have taken the object apart
            return False


@dataclass
class Move:
    """Takes an object out of whichever list has it, and puts it in the target's. None stands for no list."""

    bindings: Bindings
    host: object
    source: Link | None
    """Where it is expected to be."""
    target: Link | None
    elsewhere: Callable[[], Iterable[Link]]
    """Where else to look, in case the host has moved it."""
    place: int | None = None
    may_be_half_done: bool = False
    """For an inverse. If Ctrl-C has cut the move short, the object is in neither list."""
    has_run: bool = False

    def is_done(self) -> bool:
        return self.has_run

    def apply(self, log: WriteLog) -> bool:
        """Gives whether anything changed."""
        owner, place = self._find()
        # If the host has put it in a list that the game has never seen, it must not get into a second one.
        is_out_of_sight = owner is None and self.source is not None and not self.may_be_half_done
        is_needed = owner != self.target and not is_out_of_sight
        if is_needed:
            log.append(Move(self.bindings, self.host, self.target, owner, self.elsewhere, place, may_be_half_done=True))
            host = self.host
            if owner and place is not None:
                objects = _list_of(owner)
                host = objects.pop(place)
                _replace_list(owner, objects)
            if self.target:
                objects = _list_of(self.target)
                objects.insert(len(objects) if self.place is None else self.place, host)
                _replace_list(self.target, objects)
        self.has_run = True
        return is_needed

    def _find(self) -> tuple[Link | None, int | None]:
        identity = self.bindings.identity(self.host)
        for link in filter(None, (self.source, self.target)):
            if (place := place_in(_list_of(link), identity, self.bindings)) >= 0:
                return link, place
        for link in self.elsewhere():
            with suppress(Exception):  # the host may have deleted it
                if (place := place_in(_list_of(link), identity, self.bindings)) >= 0:
                    return link, place
        return None, None


Edit = SetAttribute | Move


def apply_together(edits: Sequence[Edit], log: WriteLog, earlier: Sequence[Edit] = ()) -> None:
    """Applies them so that their order does not matter. The `earlier` ones have been applied once already.

    A setter may clamp or refuse a value because of an edit that is still to come, as `hp` waits for `max_hp`. So an
    edit that has not taken is tried again whenever another has changed something. If one raises, the others still run.
    """
    every = [*edits, *earlier]
    changes = 0
    tried_at = dict.fromkeys(range(len(edits), len(every)), changes)
    errors: dict[int, Exception] = {}
    for _ in every:  # enough rounds for any chain of them, and an end for two setters that undo each other
        changes_before = changes
        for number, edit in enumerate(every):
            if tried_at.get(number) != changes:
                try:
                    if not edit.is_done():
                        changes += edit.apply(log)
                        errors.pop(number, None)
                except Exception as error:
                    errors[number] = error
                tried_at[number] = changes
        if changes == changes_before:
            break
    if errors:
        raise errors[min(errors)]


def revert(log: WriteLog) -> None:
    """Takes back all that is in the log, and empties it. After Ctrl-C, calling it again finishes the job."""
    if log:
        try:
            apply_together(_way_back(log), [])
        except Exception:
            log.clear()
            raise
        log.clear()


def take_back(written: WriteLog, log: WriteLog) -> None:
    """For `undo`. `written` is left as it is, in case the undo fails and is tried again."""
    edits = _way_back(written)
    fresh = [replace(each, may_be_half_done=False, has_run=False) if isinstance(each, Move) else each for each in edits]
    apply_together(fresh, log)


def restore_clamped(written: WriteLog) -> None:
    """For when the world has been rolled back too. A setter may have clamped a value to one of the game's stats."""
    with suppress(Exception):  # each has had its turn to refuse, and it is too late to stop now
        apply_together([each for each in _way_back(written) if isinstance(each, SetAttribute)], [])


def _way_back(log: WriteLog) -> list[Edit]:
    """The log from its end, with only the oldest value of each attribute."""
    edits: dict[Hashable, Edit] = {}
    for number, edit in enumerate(log):
        edits.setdefault((edit.link, edit.key) if isinstance(edit, SetAttribute) else number, edit)
    return list(reversed(edits.values()))


def _list_of(link: Link) -> list[object]:
    assert link.holds
    return listed_by(link.holds, link.host)


def _replace_list(link: Link, objects: list[object]) -> None:
    """In place where that can be done, since the host may have other references to its list."""
    holds = link.holds
    assert holds
    own = holds.get(link.host)
    is_own = isinstance(own, MutableSequence) and own is holds.get(link.host)
    if holds.set and not (is_own and holds.is_named):
        holds.set(link.host, tuple(objects) if type(own) is tuple else objects)
    elif type(own) is list and is_own:
        own[:] = objects
    elif is_own:
        own.clear()
        own.extend(objects)
    else:
        raise HostError(f"{holds.title} does not give the object's own list, so scripts cannot change it; add a setter")
