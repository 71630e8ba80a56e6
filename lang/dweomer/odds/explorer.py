"""An interpreter that takes its draws from a tape, and forgets whatever has not been shown to matter.

Real worlds are never equal: the turn, the messages and a dozen counters keep them apart. So a field that changes in a
loop is *blurred*, by taking it out of its entity, unless something is known to read it. Adding to a blurred field
leaves it blurred. Reading one raises `Overlooked`, and the whole search starts again with that field kept sharp. The
result is therefore exact: nothing that was forgotten was ever looked at.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from attrs import define, field

from dweomer.checker import core
from dweomer.checker.program import Program, Timer
from dweomer.odds.budget import Budget, TooMany
from dweomer.odds.liveness import DEAD
from dweomer.odds.mass import Mass, Trail, gather
from dweomer.odds.tape import Fork, Tape, TooWide
from dweomer.runtime.dice import Dice, Uniform
from dweomer.runtime.entities import STORED
from dweomer.runtime.faults import Fault, Halt
from dweomer.runtime.interpreter import Frame, Interpreter
from dweomer.runtime.limits import MAX_LENGTH
from dweomer.runtime.operations import changed, item
from dweomer.runtime.values import EXISTS, HELD, HOLDER, KIND, Cells, Entity, Value
from dweomer.runtime.world import ANSWERS, ENTITIES_MADE

_HEARD = "#heard"
_FORECAST_EVERY = 256


class Overlooked(Exception):
    """Something that was being forgotten has turned out to matter. It is now in the Focus."""


@define
class Focus:
    """What is known to matter."""

    fields: set[Hashable] = field(factory=lambda: {KIND, HOLDER, HELD, EXISTS, ANSWERS, ENTITIES_MADE, _HEARD})
    phrases: set[str] = field(factory=set)
    """What `said` is asked. Of the messages, only which of these they contained is kept."""

    def overlooked(self, key: Hashable) -> Overlooked:
        self.fields.add(key)
        return Overlooked()


class _Unrolled(NamedTuple):
    """Dice on their way straight into a field that nothing reads, where they need never be rolled."""

    dice: Dice


class Explorer(Interpreter):
    def __init__(self, program: Program, focus: Focus, budget: Budget) -> None:
        super().__init__(program)
        self.focus, self.budget = focus, budget
        self.tape = Tape()
        self.follows_trails = False
        """Whether weights are Trails, and not chances."""
        self.is_guessing = False
        """Whether the code now running may not really run."""
        self._muffled = False
        self._wanted_secret = False
        # One Entity object stands for each number in every run, so that states from different runs can be compared.
        self.entities: dict[int, Entity] = {}
        self.tables: dict[int, Cells] = {0: self.world.cells, -1: self.world.ticking, -2: self.world.reports}
        self.owners = {id(cells): number for number, cells in self.tables.items()}

    # Walking outcomes

    @contextmanager
    def taping(self, tape: Tape) -> Iterator[Tape]:
        outer, self.tape = self.tape, tape
        try:
            yield tape
        finally:
            self.tape = outer

    def explore(self, run: Callable[[], Hashable], width_limit: int | None = None) -> Mass:
        """The weight of each result that `run` can give from the world as it is. Leaves the world as it is."""
        world, budget = self.world, self.budget
        mark, steps_left, spent_before = world.mark(), self.steps_left, budget.spent
        shares = []
        with self.taping(Tape(width_limit)) as tape:
            while True:
                try:
                    result = run()
                finally:
                    world.roll_back(mark)
                    steps, self.steps_left = steps_left - self.steps_left, steps_left
                budget.run(steps)
                shares.append((result, tape.trail, 1) if self.follows_trails else (result, tape.weight, tape.total))
                if not tape.next_run():
                    return gather(shares)
                if len(shares) % _FORECAST_EVERY == 0:
                    budget.forecast(len(shares), spent_before, tape.progress())

    def draw(self, dice: Dice) -> Value:
        if isinstance(dice, Uniform) and dice.work() == 1:
            return dice.items[0]
        if dice.work() > MAX_LENGTH:
            self.tape.make_room(MAX_LENGTH)
            raise TooMany(f"{dice} has too many outcomes")
        if dice.work() == 1:
            return next(iter(dice.weights()))
        fork = self.tape.upcoming()
        if fork is None:
            weights = dice.weights()
            fork = Fork(list(weights.items()), sum(weights.values()), None)
            self.tape.make_room(len(weights))
            self.budget.foresee(len(weights))
        return self.tape.take(fork)

    def note(self, line: str) -> None:
        """Add a roll or an answer to this run's trail."""
        self.tape.trail *= Trail(line.startswith("roll"), line)

    def entity(self, number: int) -> Entity:
        if number not in self.entities:
            entity = self.entities[number] = Entity(number)
            self.tables[number] = entity.cells
            self.owners[id(entity.cells)] = number
        return self.entities[number]

    def new_entity(self) -> Entity:
        entity = self.entity(super().new_entity().number)
        entity.cells.clear()
        return entity

    # Blurring

    def blur_since(self, mark: int, entities_made: int) -> None:
        """Blur what has changed since the mark, but for new entities and what is known to matter."""
        for cells, key in self._changes_since(mark):
            if self.owners[id(cells)] <= entities_made and self._may_blur(cells, key):
                self.world.remove(cells, key)

    def _changes_since(self, mark: int) -> list[tuple[Cells, Hashable]]:
        return [(cells, key) for cells, key, _ in self.world.journal[mark:]]

    def _may_blur(self, cells: Cells, key: Hashable) -> bool:
        return key not in self.focus.fields and type(key) is str and cells is not self.world.reports

    def load(self, cells: Cells, key: str, borrowed: bool = False) -> Value:
        if key in cells:
            return cells[key]
        if key in self.focus.fields:
            return super().load(cells, key)
        raise Overlooked if self._muffled and not self.focus.phrases else self.focus.overlooked(key)

    def store(self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        # Collections are never changed in place here, so that any value can be part of a state's key.
        if not (path or operation):
            self.world.put(cells, key, value)
        elif key in cells or key in self.focus.fields:
            self.world.put(cells, key, changed(self.load(cells, key), path, operation, value))

    def run_assign(self, node: core.Assign, frame: Frame) -> None:
        place = node.place
        if isinstance(place, core.Local) and frame.slots[place.slot] is DEAD and (node.operator or node.path):
            self.each((*node.path, node.value), frame)
        elif isinstance(place, core.Get) and not (node.operator or node.path):
            self.write(self.run(place.owner, frame), place.key, (), None, self._for_field(place.key, node.value, frame))
        else:
            super().run_assign(node, frame)

    def given_fields(self, node: core.New, frame: Frame) -> dict[str, Value]:
        return {key: self._for_field(key, value, frame) for key, value in zip(node.keys, node.values, strict=True)}

    def _for_field(self, key: str, value: core.Expr, frame: Frame) -> Value:
        if isinstance(value, core.Builtin) and value.name == "roll" and key not in self.focus.fields:
            return _Unrolled(self.run(value.arguments[0], frame))
        return self.run(value, frame)

    def write(self, entity: Entity, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        if type(value) is _Unrolled:
            target = entity.kind.fields.get(key)
            if target is None or target.sort not in STORED:
                raise self.focus.overlooked(key)
            self.world.remove(entity.cells, key)
            self.note_timers(entity)
        else:
            super().write(entity, key, path, operation, value)

    def tick(self, entity: Entity, timer: Timer) -> None:
        """A blurred timer may be at any mark. That is harmless so long as its rules change only what can be blurred."""
        if timer.key in entity.cells:
            super().tick(entity, timer)
        elif all(self.call((condition,), [entity]) for condition in timer.conditions):
            for rule in timer.rules:
                changes = self._guess(rule.function, entity)
                if changes is None or not all(self._may_blur(*change) for change in changes):
                    raise self.focus.overlooked(timer.key)
                for change in changes:
                    self.world.remove(*change)

    def _guess(self, rule: core.Function, entity: Entity) -> list[tuple[Cells, Hashable]] | None:
        """What a timer's rule would change if it ran now. None if that is not certain."""
        mark, was_guessing = self.world.mark(), self.is_guessing
        self.is_guessing = True
        try:
            with self.taping(Tape(width_limit=1)):
                self.call((rule,), [entity])
            return self._changes_since(mark)
        except (TooWide, Fault, Halt):
            return None
        finally:
            self.is_guessing = was_guessing
            self.world.roll_back(mark)

    # Messages and secrets

    def run_say(self, node: core.Say, frame: Frame) -> None:
        """A message is worked out in case that fails, but it makes nothing matter unless `said` could tell."""
        self._muffled, self._wanted_secret = True, False
        try:
            message = self.run(node.text, frame)
        except Overlooked:
            if self.focus.phrases:
                raise
            return
        finally:
            self._muffled = False
        if self._wanted_secret and self.focus.phrases:
            versions = self.explore(lambda: self._phrases_in(self.run(node.text, frame)))
            if len(versions.weights) > 1:
                message = self.run(node.text, frame)
        self.say(message)

    def _phrases_in(self, message: str) -> frozenset[str]:
        return frozenset(phrase for phrase in self.focus.phrases if phrase in message)

    def say(self, message: str) -> None:
        heard = self.world.cells.get(_HEARD, frozenset())
        if not (found := self._phrases_in(message)) <= heard:
            self.world.put(self.world.cells, _HEARD, heard | found)

    def said(self, text: str) -> bool:
        if text not in self.focus.phrases:
            self.focus.phrases.add(text)
            raise Overlooked
        return text in self.world.cells.get(_HEARD, ())

    def secret_roll(self, name: str, dice: Dice) -> Value:
        return self._secret((name, dice), dice)

    def secret_place(self, name: str, items: Sequence[Value], position: int) -> Value:
        item(items, position)
        keys = [(name, len(items), place) for place in range(len(items))]
        taken = {self.world.cells.get(key) for key in keys if key is not keys[position]}
        return items[self._secret(keys[position], Uniform(tuple(i for i in range(len(items)) if i not in taken)))]

    def _secret(self, key: tuple[Value, ...], dice: Dice) -> Value:
        """A secret is drawn when it is first needed, and then kept."""
        cells = self.world.cells
        if key not in cells:
            if self._muffled:
                self._wanted_secret = True
                return dice.roll(lambda _: 0)
            self.world.put(cells, key, self.draw(dice))
            if self.follows_trails:
                self.note(f'roll secret "{key[0]}" -> {cells[key]}')
        return cells[key]
