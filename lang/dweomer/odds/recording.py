"""An explorer that records what a step reads, and what it only adds to, so that its outcomes can be reused."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from typing import NamedTuple

from dweomer.ir import core
from dweomer.ir.builtins import ACCUMULATING
from dweomer.odds import tails
from dweomer.odds.abstraction import is_huge
from dweomer.odds.bags import Bag
from dweomer.odds.partial import PartialExplorer
from dweomer.odds.search import Search
from dweomer.odds.states import Cell, Register, States
from dweomer.odds.tails import CounterRead, Offset, Tail
from dweomer.runtime.interpreter import Frame
from dweomer.runtime.nesting import is_nested
from dweomer.runtime.values import KIND, Cells, Value
from dweomer.runtime.world import ABSENT

_SAFE = 2**62
"""Two numbers below this can be added without overflow."""


class Addition(NamedTuple):
    amount: Value
    """A number to add, or items to append."""
    variable: Hashable
    """Names the variable in `Tracked.lists`."""
    result: Value = None
    """For a cell of the world, what it was left holding."""

    def after(self, earlier: "Addition | None") -> "Addition":
        if earlier is None:
            return self
        is_list = type(self.amount) is tuple
        return self._replace(amount=earlier.amount + self.amount if is_list else tails.add(earlier.amount, self.amount))


def amount_of(operation: str | None, value: Value) -> Value:
    """What `x operation= value` adds to x, or None if it does anything else."""
    if operation == "concatenate":
        return value if type(value) is tuple else None
    if operation in ("add", "subtract") and _is_safe_number(value):
        return value if operation == "add" else tails.times(value, -1)
    return None


def can_add(old: Value, amount: Value) -> bool:
    """Whether the sum can be had without running the script: nothing has to be rolled, and nothing overflows."""
    if type(amount) is tuple:
        return type(old) is tuple or type(old) is Bag
    return (type(old) is Offset or _is_safe_number(old)) and _is_safe_number(amount)


def _is_safe_number(value: Value) -> bool:
    if type(value) is int:
        return -_SAFE < value < _SAFE
    return type(value) is Tail or (type(value) is Fraction and abs(value) < _SAFE and value.denominator < _SAFE)


class StepLocals(dict[int, Value]):
    """The slots of a frame during one step. Each is fetched from the state when it is first read."""

    __slots__ = ("_machine", "_registers", "_state", "additions", "fetched", "has_skipped_huge", "live")

    def __init__(self, machine: "Recorder", state: int, registers: dict[int, Register], live: frozenset[int]) -> None:
        self._machine = machine
        self._state = state
        self._registers = registers
        self.live = live
        self.fetched: dict[int, Value] = {}
        self.additions: dict[int, Addition] = {}
        """To slots that have not been fetched."""
        self.has_skipped_huge = False

    def __missing__(self, slot: int) -> Value:
        machine = self._machine
        register = self._registers[slot]
        machine.reads.add(register.cell)
        value = self.fetched[slot] = machine.states.get(self._state, register)
        if type(value) is Offset:
            raise CounterRead(register.cell)
        if addition := self.additions.pop(slot, None):
            value = machine.added(value, addition.amount, addition.variable)
        self[slot] = value
        return value


class Recorder(PartialExplorer):
    states: States

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self.reads: set[Cell] = set()
        """What any run of the present step has read or assigned. What it assigns is part of its summary's key too."""
        self.additions: Cells = {}
        """What this run has added to each cell. It is changed through the journal, and so is rolled back with it."""
        self.records_additions = False

    def load(self, cells: Cells, key: str, borrowed: bool = False) -> Value:
        self.reads.add((id(cells), key))
        value = super().load(cells, key, borrowed)
        if type(value) is Offset:
            raise CounterRead((id(cells), key))
        return value

    def store(self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        cell = id(cells), key
        old = cells.get(key, ABSENT)
        amount = None if path else amount_of(operation, value)
        if amount is not None and can_add(old, amount) and (self._is_total(key) or type(old) is Offset):
            variable = cells.get(KIND), key
            result = self.added(old, amount, variable)
            self.world.put(cells, key, result)
            self.world.put(self.additions, cell, Addition(amount, variable, result).after(self.additions.get(cell)))
            return
        self.reads.add(cell)
        if type(old) is Offset:
            raise CounterRead(cell)
        if operation == "remove" and not path and type(old) is tuple and self._is_total(key):
            self.world.put(cells, key, self.as_pile(old, (cells.get(KIND), key)))
        super().store(cells, key, path, operation, value)

    def varying_numbers(self, cells: Cells) -> list[str]:
        return [key for key, value in cells.items() if type(value) is int and (id(cells), key) in self.states.by_cell]

    def _is_total(self, key: str) -> bool:
        """An untracked field is blurred instead, and the runtime reads timers directly."""
        return self.records_additions and key in self.tracked.fields and key not in self.facts.timers

    def run_assign(self, node: core.Assign, frame: Frame) -> None:
        if not isinstance(node.place, core.Local):
            super().run_assign(node, frame)
            return
        slots: Value = frame.slots
        slot = node.place.slot
        path = self.run_all(node.path, frame)
        value = self.run(node.value, frame)
        if path or node.operator:
            if type(slots) is StepLocals and not path and self._add_to_local(slots, slot, node, value):
                return
            if node.operator == "remove" and not path and self.records_additions:
                slots[slot] = self.as_pile(slots[slot], node)
            self.charge_for(slots[slot])
            self.charge_for(value)
            value = self.updated(slots[slot], path, node.operator, value)
            if is_nested(node.place.type):
                self.bounded(value)
        slots[slot] = value

    def _add_to_local(self, slots: StepLocals, slot: int, node: core.Assign, value: Value) -> bool:
        """Whether `local op= value` could be done without reading the local from the state."""
        if slot not in slots and slot not in slots.live and node.operator in ACCUMULATING:
            slots.has_skipped_huge |= is_huge(value)
            return True
        amount = amount_of(node.operator, value)
        if amount is None or not self.records_additions:
            return False
        if slot in slots:
            if not can_add(slots[slot], amount):
                return False
            slots[slot] = self.added(slots[slot], amount, node)
        else:
            slots.additions[slot] = Addition(amount, node).after(slots.additions.get(slot))
        return True

    def observe(self, name: str, value: Value) -> None:
        self.reads.add((id(self.world.reports), name))
        super().observe(name, value)

    def measure(self, line: object, *reading: Value) -> None:
        self.reads.add((id(self.world.reports), line))
        super().measure(line, *reading)
