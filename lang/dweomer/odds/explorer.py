"""An interpreter that takes its draws from a tape, and so can walk every outcome of some code."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress

from dweomer.ir import core
from dweomer.ir.callables import Chain
from dweomer.ir.program import Kind
from dweomer.odds.budget import TooMany
from dweomer.odds.distribution import Distribution, Trail, gather
from dweomer.odds.search import HEARD, NeedsTracking, Search
from dweomer.odds.tape import Fork, Tape, TooWide
from dweomer.runtime.dice import Compound, Dice, Uniform
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Frame, Interpreter
from dweomer.runtime.limits import MAX_OUTCOMES
from dweomer.runtime.operations import item
from dweomer.runtime.values import Cells, Entity, Value, describe
from dweomer.runtime.world import EMITTED

TICKING = -1
REPORTS = -2
"""The numbers of two of the world's tables. That of its cells is 0, and an entity's is its own."""
_FORECAST_EVERY = 256
_MOST_VERSIONS = 64
"""Of one message, to try in case a secret makes it fail."""


class Explorer(Interpreter):
    time_factor = 12
    edits_in_place = False  # states are hashed, so their values must be immutable
    knows_secrets = False
    """Whether they are those of its seed, as in a game that is under way."""
    may_renumber = False
    """Whether an entity's number may now differ from the one that it would have in a game."""
    follows_trails = False
    """Whether weights are Trails, and not chances."""

    def __init__(self, search: Search) -> None:
        super().__init__(search.program)
        self.search = search
        self.facts = search.graphs.facts
        self.tracked = search.tracked
        self.budget = search.budget
        self.precision = search.precision
        self.tape = Tape()
        self._in_message = False
        self._wanted_secret = False
        self._harmless: set[tuple[core.Template, str]] = set()
        self._secret_forms: dict[Hashable, Value] = {}
        # One Entity object stands for each number in every run, so that states from different runs can be compared.
        self.entities: dict[int, Entity] = {}
        self.tables: dict[int, Cells] = {0: self.cells, TICKING: self.world.ticking, REPORTS: self.world.reports}
        self.owners = {id(cells): number for number, cells in self.tables.items()}

    # Walking outcomes

    @contextmanager
    def taping(self, tape: Tape) -> Iterator[Tape]:
        outer = self.tape
        self.tape = tape
        try:
            yield tape
        finally:
            self.tape = outer

    def explore(self, run: Callable[[], Hashable], width_limit: int | None = None) -> Distribution:
        """The weight of each result that `run` can give from the world as it is. Leaves the world as it is."""
        journal = self.journal
        budget = self.budget
        mark = len(journal)
        steps_left = self.steps_left
        spent_before = budget.spent
        shares = []
        outer = self.tape
        tape = self.tape = Tape(width_limit)
        try:
            while True:
                try:
                    result = run()
                finally:
                    if len(journal) > mark:
                        self.world.roll_back(mark)
                    steps = steps_left - self.steps_left
                    self.steps_left = steps_left
                budget.run(steps)
                shares.append((result, tape.trail, 1) if self.follows_trails else (result, tape.weight, tape.total))
                if not tape.next_run():
                    return gather(shares)
                if len(shares) % _FORECAST_EVERY == 0:
                    budget.forecast_runs(len(shares), spent_before, tape.progress())
        finally:
            self.tape = outer

    def draw(self, dice: Dice) -> Value:
        if isinstance(dice, Compound) and can_fail(dice):  # then only some of its outcomes should
            return dice.combine([self.draw(operand) for operand in dice.operands])
        fork = self.tape.upcoming()
        work = dice.work()
        if work == 1:
            return next(iter(dice.weights()))
        if work > MAX_OUTCOMES:
            self.tape.make_room(MAX_OUTCOMES)
            raise TooMany(f"{dice} has too many outcomes", "roll a smaller die, or use `chance`")
        if fork is None:
            weights = dice.weights()
            fork = Fork(list(weights.items()), sum(weights.values()) // dice.listed_chance(), None)
            self.tape.make_room(len(weights))
            self.budget.foresee(len(weights))
            if dice.is_endless:
                self.precision.cut(TooMany(f"`{dice}` can explode without end", ""))
        return self.tape.take(fork)

    def handle(self, entity: Entity) -> str:
        if self.may_renumber:
            raise TooMany("after a roll, exact odds do not keep the numbers that `handle` shows", "use its `.name`")
        return super().handle(entity)

    def work_out(self, chain: Chain, kind: Kind | None) -> Value:
        """It costs no budget, or the method could depend on whether an earlier search had needed the constant."""
        steps_left = self.steps_left
        try:
            return super().work_out(chain, kind)
        finally:
            self.steps_left = steps_left

    def reach(self, statement: core.Statement, way: int = 0) -> None:
        """A statement that has been taken apart into steps is reached. Coverage overrides this."""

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
        return self.entity(super().new_entity().number)

    # Messages

    def run_say(self, node: core.Say, frame: Frame) -> None:
        """A secret that a message shows is not drawn, unless `said` or an error could tell its values apart."""
        text = node.text
        if not isinstance(text, core.Template):  # only the holes of a template are sure to do nothing but read
            return super().run_say(node, frame)
        self._in_message = True
        self._wanted_secret = False
        try:
            message = self.message(text, frame)
        except Fault:
            message = None
        finally:
            self._in_message = False
        if message is None or (self._wanted_secret and self._secrets_matter(text, frame, message)):
            message = self.message(text, frame)
        return self.finish_saying(node, message, frame)

    def _secrets_matter(self, text: core.Template, frame: Frame, one_version: str) -> bool:
        def effect() -> frozenset[str] | None:
            try:
                return self._phrases_in(self.message(text, frame))
            except Fault:
                return None

        if self.tracked.phrases:
            return len(self.explore(effect).weights) > 1
        if (text, one_version) not in self._harmless:
            with suppress(TooWide):
                if None in self.explore(effect, _MOST_VERSIONS).weights:
                    return True
            self._harmless.add((text, one_version))
        return False

    def message(self, text: core.Template, frame: Frame) -> str:
        return str(self.run(text, frame))

    def _phrases_in(self, message: str) -> frozenset[str]:
        return frozenset(phrase for phrase in self.tracked.phrases if phrase in message)

    def say(self, message: str) -> None:
        heard = self.world.cells.get(HEARD, frozenset())
        if not (found := self._phrases_in(message)) <= heard:
            self.world.put(self.world.cells, HEARD, heard | found)

    def said(self, text: str) -> bool:
        if text not in self.tracked.phrases:
            self.tracked.phrases.add(text)
            raise NeedsTracking
        return text in self.world.cells.get(HEARD, ())

    def note_effect(self, name: str, arguments: tuple[Value, ...]) -> None:
        """Only the effects that `emitted` asks about are kept. They go in a value, where entities can be renumbered."""
        key = EMITTED, name
        if key in self.tracked.fields and arguments not in self.cells.get(key, ()):
            self.world.put(self.cells, key, (*self.cells.get(key, ()), arguments))

    def has_effect(self, name: str, arguments: tuple[Value, ...]) -> bool:
        if (EMITTED, name) not in self.tracked.fields:
            raise self.tracked.overlooked((EMITTED, name))
        return arguments in self.cells.get((EMITTED, name), ())

    # Secrets

    def secret_roll(self, name: str, dice: Dice) -> Value:
        if self.knows_secrets:
            return super().secret_roll(name, dice)
        self._require_one_form("roll", name, dice)
        return self._secret((name,), dice)

    def secret_place(self, name: str, items: Sequence[Value], position: int) -> Value:
        if self.knows_secrets:
            return super().secret_place(name, items, position)
        item(items, position)
        self._require_one_form("shuffle", name, len(items))
        keys = [(name, place) for place in range(len(items))]
        taken = {self.world.cells.get(key) for key in keys if key is not keys[position]}
        return items[self._secret(keys[position], Uniform(tuple(i for i in range(len(items)) if i not in taken)))]

    def _require_one_form(self, sort: str, name: str, form: Value) -> None:
        """Two forms would read the same random numbers, and so be neither equal nor independent."""
        if self._secret_forms.setdefault((sort, name), form) != form:
            hint = "give each its own name"
            raise TooMany(f"the secret {describe(name)} is drawn from two different sets of values", hint)

    def _secret(self, key: tuple[Value, ...], dice: Dice) -> Value:
        """A secret is drawn when it is first needed, and then kept."""
        cells = self.world.cells
        if key not in cells:
            if self._in_message:
                self._wanted_secret = True
                return dice.roll(lambda _: 0)
            self.world.put(cells, key, self.draw(dice))
            if self.follows_trails:
                self.note(f"roll secret {describe(key[0])} -> {describe(cells[key])}")
        return cells[key]


def can_fail(dice: Compound) -> bool:
    """Whether some roll of them overflows or divides by zero."""
    try:
        dice.bounds()
    except Fault:
        return True
    return False
