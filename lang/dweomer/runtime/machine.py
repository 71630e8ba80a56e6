"""What both back ends share above the rules of entities: limits, top-level variables, dice, messages and prompts."""

from collections import Counter
from collections.abc import Callable, Sequence

from dweomer.ir.callables import Routine, Variable
from dweomer.ir.program import Program, plain_name
from dweomer.ir.types import Type
from dweomer.runtime.arithmetic import Number
from dweomer.runtime.dice import Dice, Uniform, arms, coin
from dweomer.runtime.entities import EntityRules
from dweomer.runtime.faults import Fault, Halt
from dweomer.runtime.limits import (
    DEFAULT_LIMITS,
    IN_FORCE,
    ITEMS_TO_A_STEP,
    LONG_VALUE,
    MAX_OUTCOMES,
    Limits,
    Meter,
    check_length,
    out_of_memory,
    out_of_steps,
    out_of_time,
    too_many,
)
from dweomer.runtime.nesting import total_size
from dweomer.runtime.operations import OPERATIONS, is_a, item, joined
from dweomer.runtime.prompts import Prompt
from dweomer.runtime.stream import Stream
from dweomer.runtime.values import Entity, Value, describe, frozen, length
from dweomer.runtime.world import ANSWERS, EMITTED, ENTITIES_MADE, MESSAGE_COUNT, TURN, TaggedText, changes_in
from dweomer.support.wording import closest_match

FEW_DRAWS = 6
"""A roll of more dice than this takes steps."""
_STEPS_BETWEEN_CHECKS = 256
_RECENT_CHANGES = 100
_LETTER_PAIRS_TO_A_STEP = 16
_SIZED = (tuple, list, str, dict, range)


class Machine(EntityRules):
    listener: Callable[[str], None] | None = None
    """Receives each line of the trace, if the machine is a tracer."""
    time_factor = 1
    """Multiplies the limit on seconds, so that a slower back end can finish the same scripts."""

    def __init__(self, program: Program, seed: int | str = 0, limits: Limits | None = None) -> None:
        super().__init__(program)
        self.limits = limits or DEFAULT_LIMITS
        self.started = False
        self.met_expect = False
        """Whether a plain `expect` has run. One that holds changes nothing else."""
        self.choose_case: Callable[[str, Sequence[Value]], Value] = lambda _, values: values[0]
        """Gives a `vary` its value for this run."""
        self.reseed(seed)
        self.renew_limits()

    def reseed(self, seed: int | str) -> None:
        self.seed = seed
        self.dice = Stream(str(seed))

    def join(self, other: "Machine") -> None:
        """Share another machine's world and dice, as a tracer does."""
        self.world = other.world
        self.cells = other.cells
        self.journal = other.journal
        self.environment = other.environment
        self.swept = other.swept
        self.seed = other.seed
        self.dice = other.dice
        self.started = True

    def start(self) -> None:
        """Give each top-level `var` its value, and run `new_game`."""
        for variable in self.program.variables:
            self.read_global(variable)
        self.started = True
        self.call_routine(self.program.new_game, [])

    # Limits

    def renew_limits(self) -> None:
        """Begin counting afresh, for a new action."""
        limits = self.limits
        cells = self.cells
        self.steps_left = steps = limits.steps
        self.next_check = steps - _STEPS_BETWEEN_CHECKS if steps > _STEPS_BETWEEN_CHECKS else 0
        self._journal_at_start = len(self.journal)
        self._entities_at_start = cells[ENTITIES_MADE]
        self._messages_at_start = cells[MESSAGE_COUNT]
        self._meter: Meter | None = None
        if IN_FORCE.get() is not limits:
            IN_FORCE.set(limits)

    def step(self, steps: int = 1) -> None:
        self.steps_left -= steps
        if self.steps_left < self.next_check:
            self.check_limits()

    def check_limits(self) -> None:
        if self.steps_left < 0:
            raise out_of_steps(self.limits.steps)
        self.next_check = max(self.steps_left - _STEPS_BETWEEN_CHECKS, 0)
        if self.discards_journal and not self.in_action:
            self.journal.clear()
        if len(self.journal) - self._journal_at_start > 3 * self.limits.changes:
            raise too_many("changes in one action", self.limits.changes)
        self.check_meter()

    def check_meter(self, copied: int = 0) -> None:
        self._meter = self._meter or Meter()
        exceeded = self._meter.exceeded(self.limits.seconds * self.time_factor, self.limits.megabytes)
        if exceeded == "seconds":
            raise out_of_time(self.limits.seconds * self.time_factor, copied)
        if exceeded == "megabytes":
            raise out_of_memory(self.limits.megabytes, self._repeatedly_replaced())

    def _repeatedly_replaced(self) -> str | None:
        """The name of a long variable of which the journal has lately kept one old value after another."""
        recent = changes_in(self.journal[-3 * _RECENT_CHANGES :])
        long = Counter(key for _, key, old in recent if isinstance(old, tuple | dict | str) and len(old) >= LONG_VALUE)
        key = next((key for key, times in long.most_common(1) if times > 2), None)
        names = {variable.key: variable.name for variable in self.program.variables}
        return names.get(key, plain_name(key)) if isinstance(key, str) and not key.startswith("#") else None

    def bounded(self, value: Value) -> Value:
        total_size(value)  # raises Fault if it is too large
        self.check_meter()
        return value

    def too_deep(self) -> Fault:
        hint = "make one link of the cycle stop, with a condition"
        return Fault("too-deep", f"calls and reactions are nested more than {self.limits.depth} deep", hint)

    def charge_for(self, value: Value) -> None:
        if isinstance(value, _SIZED) and length(value) >= ITEMS_TO_A_STEP:
            steps = min(length(value), self.limits.length) // ITEMS_TO_A_STEP
            if steps > self.steps_left and length(value) >= LONG_VALUE:
                raise out_of_steps(self.limits.steps, length(value))
            self.step(steps)

    def new_entity(self) -> Entity:
        if self.cells[ENTITIES_MADE] - self._entities_at_start >= self.limits.entities:
            raise too_many("entities", self.limits.entities)
        return super().new_entity()

    # Calls and variables

    def forget_calls(self) -> None:
        """No call is running. Ctrl-C can skip the `finally` that would have recorded the end of one."""
        self.in_action = False

    def halt(self) -> None:
        self._require_action("halt")
        raise Halt

    def _require_action(self, word: str) -> None:
        if not self.in_action:
            message = f"there is no action here for `{word}` to end"
            raise Fault("no-action", message, "declare the verb with `action def`")

    def call_routine(self, routine: Routine, arguments: list[Value]) -> Value:
        if routine.is_action:
            return self.act(lambda: self.call(routine.chain, arguments), routine.default)
        return self.call(routine.chain, arguments)

    def call_for_host(self, routine: Routine, arguments: list[Value]) -> Value:
        """As `call_routine`, from outside any call, for a caller that itself rolls back after an error."""
        return self.call_routine(routine, arguments)

    def read_for_host(self, entity: Entity, key: str) -> Value:
        return self.read(entity, key)

    def read_global(self, variable: Variable, borrowed: bool = False) -> Value:
        # Files have no order, so each starting value is worked out when it is first needed.
        if not self.started and variable.key not in self.world.cells:
            self.world.put(self.world.cells, variable.key, self.call(variable.initial.chain, []))
        return self.load(self.world.cells, variable.key, borrowed)

    def write_global(self, variable: Variable, path: Sequence[Value], operation: str | None, value: Value) -> None:
        if not self.started:
            self.read_global(variable)
        self.assign_cell(self.cells, variable.key, path, operation, value, variable.type)

    # Dice

    def draw(self, dice: Dice) -> Value:
        """Every roll, pick, chance and `choose` comes through here."""
        if dice.draws > FEW_DRAWS:
            self.step(dice.draws // 2)
        return dice.roll(self.dice.below)

    def choose(self, chances: list[Number], has_else: bool) -> int:
        """Which arm of a `choose`, counted from 1."""
        return int(self.draw(arms(chances, has_else)))

    def secret_roll(self, name: str, dice: Dice) -> Value:
        self.step(dice.draws // 2)
        return dice.roll(Stream(f"{self.seed}/secret/{name}").below)

    def secret_place(self, name: str, items: Sequence[Value], position: int) -> Value:
        """The item at a position in a shuffle that depends only on the seed and the name."""
        item(items, position)  # raises Fault if there is no such position
        self.step(position % len(items))
        stream = Stream(f"{self.seed}/shuffle/{name}")
        left = list(items)
        return [left.pop(stream.below(len(left))) for _ in range(position % len(items) + 1)][-1]

    # Messages and prompts

    def closest_match(self, text: str, candidates: Sequence[str]) -> str | None:
        """It needs the machine only to be charged in advance: its work is the product of two lengths."""
        self.step(len(text) * sum(map(len, candidates)) // _LETTER_PAIRS_TO_A_STEP + len(candidates))
        return closest_match(text, candidates)

    def say(self, message: str) -> None:
        if self.cells[MESSAGE_COUNT] - self._messages_at_start >= self.limits.messages:
            raise too_many("messages", self.limits.messages)
        self.charge_for(message)
        self.world.say(message)
        self.environment.hear(message)

    def say_as(self, text: str, tag: Value, refuses: bool) -> None:
        """`say ... as tag`, or `refuse`."""
        if refuses:
            self._require_action("refuse")
        message = TaggedText(text)
        message.tag = tag
        message.is_refusal = refuses
        self.say(message)
        if refuses:
            self.halt()

    def said(self, text: str) -> bool:
        self.charge_for(self.world.messages)
        self.check_meter()
        return any(text in message for message in self.world.messages)

    def emit(self, name: str, arguments: tuple[Value, ...]) -> None:
        """With no host to take an effect, it is noted, for `emitted`."""
        if self.environment.takes_effects:
            self.environment.emit(name, arguments)
        else:
            self.note_effect(name, ())
            self.note_effect(name, tuple(map(frozen, arguments)))

    def note_effect(self, name: str, arguments: tuple[Value, ...]) -> None:
        if (EMITTED, name, arguments) not in self.cells:
            self.world.put(self.cells, (EMITTED, name, arguments), True)

    def emitted(self, name: str, arguments: tuple[Value, ...]) -> bool:
        """With no arguments, whether it was emitted with any."""
        if self.environment.takes_effects:
            raise Fault("misplaced", "`emitted` is for tests and scenarios", "a host finds them in `result.effects`")
        return self.has_effect(name, tuple(map(frozen, arguments)))

    def has_effect(self, name: str, arguments: tuple[Value, ...]) -> bool:
        return (EMITTED, name, arguments) in self.cells

    def queue_answers(self, *answers: Value) -> None:
        # Each is kept with its type so that queues holding `1` and `true` are not equal.
        queue = (*self.world.cells[ANSWERS], *((answer, type(answer)) for answer in answers))
        check_length(len(queue), "queue of answers")
        self.charge_for(queue)
        self.world.put(self.world.cells, ANSWERS, queue)

    def ask(self, prompt: Prompt) -> Value:
        if not prompt.may_cancel and prompt.options is not None and not prompt.options:
            raise Fault("no-answer", f"{describe(prompt.question)} has no options, and cannot be cancelled")
        queue = self.world.cells[ANSWERS]
        if not queue:
            return self.environment.answer(prompt)
        self.world.put(self.world.cells, ANSWERS, queue[1:])
        return prompt.accept(queue[0][0])

    def label(self, option: Value) -> str:
        """What a menu shows the player for one of a prompt's options."""
        if isinstance(option, Entity):
            return str(self.call(self.program.option_label.chain, [option]))
        return joined([self.label(each) for each in option], ", ") if type(option) is tuple else self.show(option)

    def handle(self, entity: Entity) -> str:
        return repr(entity)

    # Scenarios

    def vary(self, name: str, values: Sequence[Value]) -> Value:
        if not values:
            raise Fault(
                "no-entry", f"`{name}` has no values to take", "give it some; a range counts upward, as in `1..9`"
            )
        return self.choose_case(name, values)

    def observe(self, name: str, value: Value) -> None:
        self.world.put(self.world.reports, name, (value, type(value) is bool))  # keeps `true` apart from 1

    def measure(self, line: object, *reading: Value) -> None:
        self.charge_for(self.world.reports.get(line))
        self.world.put(self.world.reports, line, (*self.world.reports.get(line, ()), reading))


def unmet_expectation(*operands: tuple[str, Value]) -> Fault:
    values = (f"{text} is {describe(value)}" for text, value in operands)
    return Fault("expectation", "this does not hold", label=", and ".join(values))


def _dice_summary(measure: str) -> Callable[..., Value]:
    def summarise(machine: Machine, dice: Dice) -> Value:
        machine.step(min(dice.summary_work(), MAX_OUTCOMES) // ITEMS_TO_A_STEP)
        return OPERATIONS[measure](dice)

    return summarise


def _prompter(*, may_cancel: bool) -> Callable[..., Value]:
    def ask(machine: Machine, question: str, allowed: Sequence[Value] | Type, style: str, *extras: Value) -> Value:
        """`extras` has a name and then a value for each further argument."""
        named = dict(zip(extras[::2], extras[1::2], strict=True))
        keys = named.pop("keys", {})
        suggest = named.pop("suggest", ())
        return machine.ask(Prompt(question, allowed, style, may_cancel, keys, suggest, hints=named))

    return ask


GAME_OPERATIONS: dict[str, Callable[..., Value]] = {
    "roll": lambda machine, dice: machine.draw(dice),
    "pick": lambda machine, items: machine.draw(Uniform(items)),
    "chance": lambda machine, probability: machine.draw(coin(probability)),
    "secret_roll": lambda machine, name, dice: machine.secret_roll(name, dice),
    "secret_place": lambda machine, name, items, position: machine.secret_place(name, items, position),
    "closest_match": Machine.closest_match,
    "said": lambda machine, text: machine.said(text),
    "answer": Machine.queue_answers,
    "ask": _prompter(may_cancel=True),
    "insist": _prompter(may_cancel=False),
    "turn": lambda machine: machine.load(machine.world.cells, TURN),
    "advance": lambda machine: machine.act(machine.advance, None),
    "kinds": lambda machine, type_: tuple([kind for kind in machine.program.kinds if is_a(kind, type_)]),
    "base": Machine.read_base,
    "extern": lambda machine, name, *arguments: machine.environment.question(name, arguments),
    "emit": lambda machine, name, *arguments: machine.emit(name, arguments),
    "emitted": lambda machine, name, *arguments: machine.emitted(name, arguments),
    "is_bound": lambda machine, name: machine.environment.is_bound(name),
    **{measure: _dice_summary(measure) for measure in ("mean", "min_roll", "max_roll")},
    "handle": lambda machine, entity: machine.handle(entity),
    "copy": lambda machine, entity: machine.copy(entity),
    "alike": lambda machine, one, other, ignoring: machine.alike(one, other, ignoring),
    "is_swept": lambda machine, key: machine.swept.has(key),
    "swept": lambda machine, key: machine.swept.values[key],
    "destroy": lambda machine, entity: machine.destroy(entity),
}
"""The builtins that need the game, which is their first argument. They win over any in OPERATIONS."""
