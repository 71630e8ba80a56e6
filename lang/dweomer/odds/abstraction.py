"""An explorer that forgets whatever has not been shown to matter.

Real worlds are never equal: the turn and a dozen counters keep them apart. So a field that changes in a loop is
*blurred*, by taking it out of its entity, unless something is known to read it. Adding to a blurred field leaves it
blurred. Reading one raises `NeedsTracking`, and the whole search starts again with that field tracked. The result is
therefore exact: nothing that was forgotten was ever looked at.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from dweomer.ir import core, types
from dweomer.ir.builtins import ACCUMULATING
from dweomer.ir.callables import Function
from dweomer.ir.program import REACHING, STORED, Timer
from dweomer.odds.explorer import Explorer
from dweomer.odds.search import Search
from dweomer.odds.tails import Unfollowed
from dweomer.odds.tape import Tape, TooWide
from dweomer.runtime.faults import Fault, Halt
from dweomer.runtime.interpreter import Frame
from dweomer.runtime.operations import changed
from dweomer.runtime.values import EXISTS, KIND, Cells, Entity, Map, Value
from dweomer.runtime.world import ABSENT, changes_in

_Change = tuple[Cells, Hashable, Value]
"""A cell, and what is left of it if it is blurred."""
_BLURRED = object()
"""A key that marks a map as blurred, and stands for each of its values."""
_HUGE = 2**36
"""Within the limit on steps, smaller numbers cannot add up to an overflow. So a sum of them need not be worked out."""
_ALWAYS_SHOWN = (types.INT, types.RATIO, types.BOOL, types.TEXT)
"""The types that a message can show without running any code."""


class AbstractingExplorer(Explorer):
    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self.is_guessing = False
        """Whether the code now running may not really run."""
        self._maybe_due: set[tuple[Entity, str]] = set()
        """The timers that were blurred when this turn began."""

    def blur_since(self, mark: int, entities_made: int) -> None:
        """Blur what has changed since the mark, but for new entities and what is known to matter."""
        changes = self._changes_since(mark)
        destroyed = [cells for cells, key, _ in changes if key == EXISTS]
        changes += [(cells, key, ABSENT) for cells in destroyed for key in self.varying_numbers(cells)]
        for cells, key, remains in changes:
            if self._may_blur(cells, key) and self.owners[id(cells)] <= entities_made:
                self._blur(cells, key, remains)

    def varying_numbers(self, cells: Cells) -> list[str]:
        """The fields of an entity that hold an Int, and have not always held the same. The recorder knows which."""
        return []

    def _changes_since(self, mark: int) -> list[_Change]:
        earliest = {(id(entry[0]), entry[1]): entry for entry in reversed([*changes_in(self.journal[mark:])])}
        return [
            (
                cells,
                key,
                _outline(old, cells.get(key)) if type(old) is Map and key not in self.tracked.fields else ABSENT,
            )
            for cells, key, old in earliest.values()
        ]

    def _may_blur(self, cells: Cells, key: Hashable) -> bool:
        if type(key) is not str or cells is self.world.reports or is_huge(cells.get(key)):
            return False
        if key.startswith(REACHING):
            return False
        return key not in self.tracked.fields or (type(cells.get(key)) is int and self._is_left_behind(cells, key))

    def _is_left_behind(self, cells: Cells, key: str) -> bool:
        """A field that mattered seldom does once its entity is destroyed, so that is tracked apart, by kind."""
        if cells.get(EXISTS) is not False or key in self.facts.timers:
            return False
        return self.tracked.fields.isdisjoint([(cells[KIND], key), (None, key)])

    def _blur(self, cells: Cells, key: Hashable, remains: Value) -> None:
        if remains is ABSENT:
            self.world.remove(cells, key)
        else:
            self.world.put(cells, key, remains)

    def is_unknown(self, value: Value) -> bool:
        """Whether a cell with this in it would cost something to read."""
        return _is_blurred(value)

    # Reading and writing

    def load(self, cells: Cells, key: str, borrowed: bool = False) -> Value:
        value = cells.get(key, ABSENT)
        if not _is_blurred(value):
            return value
        if key not in self.tracked.fields:
            raise self.tracked.overlooked(key)
        if self._is_left_behind(cells, key):
            raise self.tracked.overlooked((cells[KIND], key))
        if cells.get(EXISTS) is False and (None, key) not in self.tracked.fields:  # it was blurred as another kind
            raise self.tracked.overlooked((None, key))
        return super().load(cells, key)

    def store(self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        # Collections are never changed in place here, so that any value can be part of a state's key.
        if path or operation:
            old = cells.get(key, ABSENT)
            if _is_blurred(old) and key not in self.tracked.fields and _cannot_fail(old, path, operation):
                if operation and is_huge(value):
                    raise self.tracked.overlooked(key)
                return
            value = self.updated(self.load(cells, key), path, operation, value)
        self.world.put(cells, key, value)

    def updated(self, old: Value, path: Sequence[Value], operation: str | None, value: Value) -> Value:
        return changed(old, path, operation, value)

    def message(self, text: core.Template, frame: Frame) -> str:
        """While nothing listens, a message is worked out only in case that fails. Just showing a variable cannot."""
        if self.tracked.phrases:
            return super().message(text, frame)
        values = [(part, self.run(part, frame)) for part in text.parts if not self._needs_no_reading(part, frame)]
        return "".join(repr(value) if _is_always_shown(part.type) else self.show(value) for part, value in values)

    def _needs_no_reading(self, part: core.Expr, frame: Frame) -> bool:
        is_plain = _is_always_shown(part.type)
        match part:
            case core.Builtin(name="turn"):
                return True
            case core.Local():
                return is_plain
            case core.Global(variable=variable) if self.started:
                return is_plain or self.is_unknown(self.world.cells.get(variable.key, ABSENT))
            case core.Get(key=key) if isinstance(owner := self.run(part.owner, frame), Entity):
                field = owner.kind.fields.get(key)
                if field is not None and field.sort in STORED:
                    has_no_modifiers = key not in self.program.modified
                    return (is_plain and has_no_modifiers) or self.is_unknown(owner.cells.get(key, ABSENT))
        return False

    # Timers

    def advance(self) -> None:
        outer = self._maybe_due
        timers = ((entity, timer.key) for entity in self.world.ticking for timer in entity.kind.timers)
        self._maybe_due = {(entity, key) for entity, key in timers if key not in entity.cells}
        try:
            super().advance()
        finally:
            self._maybe_due = outer

    def tick(self, entity: Entity, timer: Timer) -> None:
        """A blurred timer may be at any mark. That is harmless so long as its rules change only what can be blurred."""
        if timer.key in entity.cells and (entity, timer.key) not in self._maybe_due:
            self.tick_tracked(entity, timer)
            return
        self.world.remove(entity.cells, timer.key)  # if it was set earlier in this turn, its tick is still in doubt
        for rule in timer.rules:
            changes = self._guess(timer, rule.function, entity)
            if changes is None or not all(self._may_blur(cells, key) for cells, key, _ in changes):
                raise self.tracked.overlooked(timer.key)
            for change in changes:
                self._blur(*change)

    def tick_tracked(self, entity: Entity, timer: Timer) -> None:
        super().tick(entity, timer)

    def is_running(self, entity: Entity, timer: Timer) -> bool:
        return all(self.call((condition,), [entity]) for condition in timer.conditions)

    def _guess(self, timer: Timer, rule: Function, entity: Entity) -> list[_Change] | None:
        """What a timer's rule would change if it were due now. None if that is not certain."""
        mark = self.world.mark()
        was_guessing = self.is_guessing
        self.is_guessing = True
        try:
            with self.taping(Tape(width_limit=1)):
                if self.is_running(entity, timer):
                    self.call((rule,), [entity])
            return self._changes_since(mark)
        except (TooWide, Fault, Halt, Unfollowed):
            return None
        finally:
            self.is_guessing = was_guessing
            self.world.roll_back(mark)


def _is_always_shown(type_: types.Type | None) -> bool:
    return _is_always_shown(type_.of) if isinstance(type_, types.ListOf) else type_ in _ALWAYS_SHOWN


def _outline(old: Map, new: Value) -> Value:
    """A blurred map keeps the keys that it is sure to have, so that `tally[key] += 1` is known not to fail."""
    return Map(dict.fromkeys([_BLURRED, *(key for key in old if key in new)], _BLURRED)) if type(new) is Map else ABSENT


def is_huge(value: Value) -> bool:
    if type(value) is Map:
        return any(map(is_huge, value.values()))
    return type(value) in (int, Fraction) and max(abs(value), value.denominator) >= _HUGE


def _is_blurred(value: Value) -> bool:
    return value is ABSENT or (type(value) is Map and _BLURRED in value)


def _cannot_fail(blurred: Value, path: Sequence[Value], operation: str | None) -> bool:
    if not path:
        return operation in ACCUMULATING
    if blurred is ABSENT or len(path) > 1:
        return False
    return operation is None or (operation in ACCUMULATING and path[0] in blurred)
