"""An explorer that forgets whatever has not been shown to matter.

Real worlds are never equal: the turn and a dozen counters keep them apart. So a field that changes in a loop is
*blurred*, by taking it out of its entity, unless something is known to read it. Adding to a blurred field leaves it
blurred. Reading one raises `NeedsTracking`, and the whole search starts again with that field kept sharp. The result is
therefore exact: nothing that was forgotten was ever looked at.
"""

from collections.abc import Hashable, Sequence

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import STORED, Program, Timer
from dweomer.odds.budget import Budget
from dweomer.odds.explorer import Explorer, Tracked
from dweomer.odds.liveness import DEAD, only_accumulates
from dweomer.odds.tape import Tape, TooWide
from dweomer.runtime.faults import Fault, Halt
from dweomer.runtime.interpreter import Frame
from dweomer.runtime.operations import changed
from dweomer.runtime.values import Cells, Entity, Map, Value
from dweomer.runtime.world import ABSENT, TURN, changes_in

_Change = tuple[Cells, Hashable, Value]
"""A cell, and what is left of it if it is blurred."""


class AbstractingExplorer(Explorer):
    def __init__(self, program: Program, tracked: Tracked, budget: Budget) -> None:
        super().__init__(program, tracked, budget)
        self.is_guessing = False
        """Whether the code now running may not really run."""
        self._maybe_due: set[tuple[Entity, str]] = set()
        """The timers that were blurred when this turn began."""

    def blur_since(self, mark: int, entities_made: int) -> None:
        """Blur what has changed since the mark, but for new entities and what is known to matter."""
        for cells, key, remains in self._changes_since(mark):
            if self._may_blur(cells, key) and self.owners[id(cells)] <= entities_made:
                self._blur(cells, key, remains)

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
        return key not in self.tracked.fields and type(key) is str and cells is not self.world.reports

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
        if key in self.tracked.fields:
            return super().load(cells, key)
        raise self.tracked.overlooked(key)

    def store(self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        # Collections are never changed in place here, so that any value can be part of a state's key.
        if path or operation:
            old = cells.get(key, ABSENT)
            if _is_blurred(old) and key not in self.tracked.fields and _cannot_fail(old, path, operation):
                return
            value = changed(self.load(cells, key), path, operation, value)
        self.world.put(cells, key, value)

    def run_assign(self, node: core.Assign, frame: Frame) -> None:
        if node.operator and isinstance(node.place, core.Local) and frame.slots[node.place.slot] is DEAD:
            self.run(node.value, frame)
        else:
            super().run_assign(node, frame)

    def message(self, text: core.Template, frame: Frame) -> str:
        """While nothing listens, a message is worked out only in case that fails. Just showing a field cannot."""
        if self.tracked.phrases:
            return super().message(text, frame)
        known = (part for part in text.parts if not self._is_unknown_field(part, frame))
        return "".join(self.show(self.run(part, frame)) for part in known)

    def _is_unknown_field(self, part: core.Expr, frame: Frame) -> bool:
        match part:
            case core.Builtin(name="turn"):
                return TURN not in self.world.cells
            case core.Global(variable=variable) if self.started:
                return self.is_unknown(self.world.cells.get(variable.key, ABSENT))
            case core.Get(key=key) if isinstance(owner := self.run(part.owner, frame), Entity):
                field = owner.kind.fields.get(key)
                return field is not None and field.sort in STORED and self.is_unknown(owner.cells.get(key, ABSENT))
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
            self.tick_sharp(entity, timer)
            return
        self.world.remove(entity.cells, timer.key)  # if it was set earlier in this turn, its tick is still in doubt
        for rule in timer.rules:
            changes = self._guess(timer, rule.function, entity)
            if changes is None or not all(self._may_blur(cells, key) for cells, key, _ in changes):
                raise self.tracked.overlooked(timer.key)
            for change in changes:
                self._blur(*change)

    def tick_sharp(self, entity: Entity, timer: Timer) -> None:
        super().tick(entity, timer)

    def is_running(self, entity: Entity, timer: Timer) -> bool:
        return all(self.call((condition,), [entity]) for condition in timer.conditions)

    def _guess(self, timer: Timer, rule: Function, entity: Entity) -> list[_Change] | None:
        """What a timer's rule would change if it were due now. None if that is not certain."""
        mark, was_guessing = self.world.mark(), self.is_guessing
        self.is_guessing = True
        try:
            with self.taping(Tape(width_limit=1)):
                if self.is_running(entity, timer):
                    self.call((rule,), [entity])
            return self._changes_since(mark)
        except (TooWide, Fault, Halt):
            return None
        finally:
            self.is_guessing = was_guessing
            self.world.roll_back(mark)


def _outline(old: Map, new: Value) -> Value:
    """A blurred map keeps the keys that it is sure to have, so that `tally[key] += 1` is known not to fail."""
    return Map(dict.fromkeys([DEAD, *(key for key in old if key in new)], DEAD)) if type(new) is Map else ABSENT


def _is_blurred(value: Value) -> bool:
    return value is ABSENT or (type(value) is Map and DEAD in value)


def _cannot_fail(blurred: Value, path: Sequence[Value], operation: str | None) -> bool:
    if not path:
        return only_accumulates(operation)
    if blurred is ABSENT or len(path) > 1:
        return False
    return operation is None or (only_accumulates(operation) and path[0] in blurred)
