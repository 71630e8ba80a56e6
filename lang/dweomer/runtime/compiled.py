"""The machine that runs compiled code. It must agree with the interpreter.

A compiled function takes the machine, sort many calls may still be nested, and its arguments. Anything unusual, and
every error, goes through the same code in entities.py and machine.py that the interpreter uses.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import groupby
from operator import attrgetter
from typing import Any, Self

from dweomer.ir.callables import Chain, Event, Routine
from dweomer.ir.program import Kind, Program, Sort
from dweomer.ir.types import Category
from dweomer.runtime.entities import PREVENTED
from dweomer.runtime.faults import Halt, out_of_stack
from dweomer.runtime.limits import ITEMS_TO_A_STEP, Limits
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Entity, Value
from dweomer.runtime.world import TURN, StatInputs
from dweomer.support.stack import borrowed_stack, is_stack_low

Code = Callable[..., Any]
_CALLS_BETWEEN_STACK_CHECKS = 32
"""Nested calls. A compiled one takes only a few of Python's frames."""


class Image:
    """A program's code, linked and ready to run. Games share it."""

    def __init__(self, program: Program, stat_inputs: StatInputs, ready_to_interpret: Callable[[], object]) -> None:
        self.program = program
        self.stat_inputs = stat_inputs
        self.ready_to_interpret = ready_to_interpret
        self.entries: dict[Chain, Code] = {}
        self.indexed: frozenset[str] = frozenset()
        """See `World.indexed`."""
        self.deliveries: dict[Event, Code] = {}
        """The function that sends each event, once it has been needed."""
        self.fused: dict[tuple[Category, str], Code] = {}
        """See `Module.fused`."""
        self.stat_totals: dict[tuple[Kind, str], Code] = {}
        """The fused function for each stat of a kind, once a host has read it."""
        self.ticks: dict[Kind, list[tuple[str, Code]]] = {}
        """For each timer of a kind: its key, and the function that ticks it for a list of entities."""


class Compiled(Machine):
    def __init__(self, image: Image, seed: int | str = 0, limits: Limits | None = None) -> None:
        super().__init__(image.program, seed, limits)
        self.image = image
        self.depth_left = self.limits.depth
        self.deep = max(self.limits.depth - _CALLS_BETWEEN_STACK_CHECKS, 0)
        """A call with less depth left than this goes through `check_call`."""
        self._borrowed: ExitStack | None = None
        self.world.stat_readers = image.stat_inputs.readers
        self.world.indexed = image.indexed

    def at(self, depth_left: int) -> Self:
        """Compiled functions pass the depth as an argument, and store it here before they call the machine."""
        self.depth_left = depth_left
        return self

    def forget_calls(self) -> None:
        super().forget_calls()
        self.depth_left = self.limits.depth

    def call(self, chain: Chain, arguments: list[Value]) -> Value:
        depth_left = self.depth_left
        try:
            result = self.image.entries[chain](self, depth_left, *arguments)
        finally:
            self.come_back(depth_left)
        if not chain[0].read_back or result is PREVENTED:
            return result
        arguments[: len(result)] = result
        return None

    def call_for_host(self, routine: Routine, arguments: list[Value]) -> Value:
        self.in_action = routine.is_action
        depth = self.depth_left
        try:
            return self.image.entries[routine.chain](self, depth, *arguments)
        except Halt:
            return self.at(depth).default(routine.default)
        finally:
            self.in_action = False
            self.depth_left = depth
            if self._borrowed:
                self.come_back(depth)

    def read_for_host(self, entity: Entity, key: str) -> Value:
        total = self.image.stat_totals.get((entity.kind, key)) or self._find_stat_total(entity.kind, key)
        if total is None:
            return self.read(entity, key)
        depth = self.depth_left
        try:
            return total(self, depth, entity)
        finally:
            self.depth_left = depth
            if self._borrowed:
                self.come_back(depth)

    def _find_stat_total(self, kind: Kind, key: str) -> Code | None:
        field = kind.fields[key]
        total = self.image.fused.get((field.family, key)) if field.sort is Sort.STAT else None
        if total:
            self.image.stat_totals[kind, key] = total
        return total

    def come_back(self, depth_left: int) -> None:
        """After compiled code has returned. Any stack that it borrowed is given back once the calls are shallow."""
        self.depth_left = depth_left
        if self._borrowed and depth_left >= self.deep:
            self._borrowed.close()
            self._borrowed = None

    def check_call(self, depth_left: int) -> None:
        if self.steps_left < self.next_check:
            self.check_limits()
        if depth_left < 0:
            raise self.too_deep()
        if depth_left < self.deep and depth_left % _CALLS_BETWEEN_STACK_CHECKS == 0 and is_stack_low():
            self._borrowed = self._borrowed or ExitStack()
            try:
                self._borrowed.enter_context(borrowed_stack())
            except RecursionError:
                raise out_of_stack() from None

    def work_out(self, chain: Chain, kind: Kind | None) -> Value:
        """Interpret a constant that has no compiled code: it is swept, or failed or took too long at compile time."""
        from dweomer.runtime.interpreter import Interpreter

        self.image.ready_to_interpret()
        self.world.totals.clear()  # or a total that is being computed would be cached with these one-off steps
        helper = Interpreter(self.program, limits=self.limits)
        helper.swept = self.swept
        helper.steps_left = self.steps_left
        helper.next_check = 0
        helper.depth = self.limits.depth - self.depth_left
        try:
            return helper.work_out(chain, kind)
        finally:
            self.steps_left = helper.steps_left

    def deliver(self, receiver: Entity, event: Event, arguments: list[Value]) -> Value:
        depth_left = self.depth_left
        delivery = self.image.deliveries.get(event)
        try:
            return (
                delivery(self, depth_left, receiver, *arguments)
                if delivery
                else super().deliver(receiver, event, arguments)
            )
        finally:
            self.come_back(depth_left)

    def advance(self) -> None:
        """As in `EntityRules`, but consecutive entities of one kind are ticked in one call."""
        world = self.world
        depth_left = self.depth_left
        ticks_of = self.image.ticks
        world.put(self.cells, TURN, self.cells[TURN] + 1)
        entities = sorted(world.ticking, key=_number)
        if len(entities) >= ITEMS_TO_A_STEP:
            self.step(len(entities) // ITEMS_TO_A_STEP)
        due: list[tuple[Code, Sequence[Entity]]] = []
        for kind, alike in groupby(entities, _kind):
            ticks = ticks_of.get(kind) or self._find_ticks(kind)
            if len(ticks) == 1:  # these entities are ticking, so their only timer is running
                due.append((ticks[0][1], [*alike]))
                continue
            for entity in alike:
                for key, tick in ticks:
                    if entity.cells[key] > 0:
                        due.append((tick, (entity,)))
        try:
            for tick, some in due:
                tick(self, depth_left, some)
        finally:
            self.depth_left = depth_left

    def _find_ticks(self, kind: Kind) -> list[tuple[str, Code]]:
        keys = [timer.key for timer in kind.timers]
        fused = self.image.fused
        self.image.ticks[kind] = [(key, fused.get((kind, f"timer {key}")) or _slow_tick(key)) for key in keys]
        return self.image.ticks[kind]


def _slow_tick(key: str) -> Code:
    def tick(machine: Compiled, depth_left: int, entities: Sequence[Entity]) -> None:
        for entity in entities:
            machine.at(depth_left).tick_if_set(entity, key)

    return tick


_number = attrgetter("number")
_kind = attrgetter("kind")
