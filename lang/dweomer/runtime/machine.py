"""One game: its entities, and the three things that come from outside, which are dice, answers and limits."""

from collections.abc import Callable, Sequence

from dweomer.checker.core import Routine, Variable
from dweomer.checker.program import Program
from dweomer.checker.types import Type
from dweomer.runtime.dice import Dice, Uniform, coin
from dweomer.runtime.entities import EntityRules
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import Limits, check_length
from dweomer.runtime.operations import is_a, item
from dweomer.runtime.prompts import Prompt
from dweomer.runtime.stream import Stream
from dweomer.runtime.values import Value, describe
from dweomer.runtime.world import ANSWERS, DICE_USED, TURN


class Machine(EntityRules):
    def __init__(self, program: Program, seed: int | str = 0, limits: Limits | None = None) -> None:
        super().__init__(program)
        self.limits = limits or Limits()
        self.steps_left = self.limits.steps
        self.started = False
        self.reseed(seed)

    def reseed(self, seed: int | str) -> None:
        self.seed = seed
        self._stream = Stream(str(seed))

    def start(self) -> None:
        """Give each top-level `var` its value, and run `new_game`."""
        for variable in self.program.variables:
            self.read_global(variable)
        self.started = True
        self.call_routine(self.program.new_game, [])

    def step(self) -> None:
        self.steps_left -= 1
        if self.steps_left < 0:
            message = f"this is still running after {self.limits.steps:,} steps, and may never end"
            raise Fault("too-long", message, "look for a loop whose condition never turns false")

    def call_routine(self, routine: Routine, arguments: list[Value]) -> Value:
        if routine.is_action:
            return self.act(lambda: self.call(routine.chain, arguments), routine.default)
        return self.call(routine.chain, arguments)

    def read_global(self, variable: Variable, borrowed: bool = False) -> Value:
        # Files have no order, so each starting value is worked out when it is first needed.
        if not self.started and variable.key not in self.world.cells:
            self.world.put(self.world.cells, variable.key, self.call(variable.initial.chain, []))
        return self.load(self.world.cells, variable.key, borrowed)

    def write_global(self, variable: Variable, path: Sequence[Value], operation: str | None, value: Value) -> None:
        if not self.started:
            self.read_global(variable)
        self.store(self.world.cells, variable.key, path, operation, value)

    # Dice

    def draw(self, dice: Dice) -> Value:
        """Every roll, pick, chance and `choose` comes through here."""
        world, stream = self.world, self._stream
        stream.cursor = world.cells[DICE_USED]
        outcome = dice.roll(stream.below)
        world.put(world.cells, DICE_USED, stream.cursor)
        return outcome

    def secret_roll(self, name: str, dice: Dice) -> Value:
        return dice.roll(Stream(f"{self.seed}/secret/{name}").below)

    def secret_place(self, name: str, items: Sequence[Value], position: int) -> Value:
        """The item at a position of the one shuffle that this name gives in this game."""
        item(items, position)
        stream, left = Stream(f"{self.seed}/shuffle/{name}"), list(items)
        return [left.pop(stream.below(len(left))) for _ in range(position % len(items) + 1)][-1]

    # Messages and prompts

    def say(self, message: str) -> None:
        self.world.say(message)

    def said(self, text: str) -> bool:
        return any(text in message for message in self.world.messages)

    def queue_answers(self, *answers: Value) -> None:
        # Each is kept with its type so that queues holding `1` and `true` are not equal.
        queue = (*self.world.cells[ANSWERS], *((answer, type(answer)) for answer in answers))
        check_length(len(queue), "queue of answers")
        self.world.put(self.world.cells, ANSWERS, queue)

    def ask(self, prompt: Prompt) -> Value:
        if not prompt.may_cancel and prompt.options is not None and not prompt.options:
            raise Fault("no-answer", f"{describe(prompt.question)} has no options, and cannot be cancelled")
        queue = self.world.cells[ANSWERS]
        if not queue:
            return self.unanswered(prompt)
        self.world.put(self.world.cells, ANSWERS, queue[1:])
        return prompt.accept(queue[0][0])

    def unanswered(self, prompt: Prompt) -> Value:
        """The answer when none is queued. A game with a player overrides this."""
        hint = f"queue one first with `answer`; it allows {prompt.describe_allowed()}"
        raise Fault("no-answer", f"nothing answers {describe(prompt.question)}", hint)


def _prompter(*, may_cancel: bool) -> Callable[..., Value]:
    def ask(machine: Machine, question: str, allowed: Sequence[Value] | Type, style: str) -> Value:
        return machine.ask(Prompt(question, allowed, style, may_cancel))

    return ask


GAME_OPERATIONS: dict[str, Callable[..., Value]] = {
    "roll": lambda machine, dice: machine.draw(dice),
    "pick": lambda machine, items: machine.draw(Uniform(items)),
    "chance": lambda machine, probability: machine.draw(coin(probability)),
    "secret_roll": lambda machine, name, dice: machine.secret_roll(name, dice),
    "secret_place": lambda machine, name, items, position: machine.secret_place(name, items, position),
    "said": lambda machine, text: machine.said(text),
    "answer": Machine.queue_answers,
    "ask": _prompter(may_cancel=True),
    "insist": _prompter(may_cancel=False),
    "turn": lambda machine: machine.load(machine.world.cells, TURN),
    "advance": lambda machine: machine.act(machine.advance, None),
    "kinds": lambda machine, type_: tuple([kind for kind in machine.program.kinds if is_a(kind, type_)]),
    "base": Machine.read_base,
    "copy": lambda machine, entity: machine.copy(entity),
    "destroy": lambda machine, entity: machine.destroy(entity),
}
"""The builtins that need the game, which is their first argument."""
