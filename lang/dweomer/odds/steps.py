"""The control-flow graph that the solver follows. Equal states merge between one step and the next."""

from collections.abc import Hashable, Iterator
from enum import Enum, auto
from typing import Any

from attrs import define, field

from dweomer.ir import core
from dweomer.ir.builtins import ACCUMULATING
from dweomer.ir.callables import Function
from dweomer.odds.tails import Tail
from dweomer.runtime.interpreter import Exit, Frame, Interpreter
from dweomer.syntax.source import Span

Slots = frozenset[int]


class Halted(Enum):
    HALTED = auto()


HALTED = Halted.HALTED

Way = Exit | Halted | int | None
"""How a step ended: None in the ordinary way, or else by an exit, by `halt`, or with what a test decided."""


@define(eq=False)
class Step:
    """This base does nothing, and goes on to the next step."""

    span: Span
    next: dict[Way, "Step"] = field(factory=dict, init=False, repr=False)
    index: int = field(default=0, init=False)
    """Every edge leads to a higher index, but for those that go back to the head of a loop."""
    live: Slots = field(default=frozenset(), init=False)
    """The locals that may still be read as it begins. States that differ only in the others are the same state."""
    in_loop: bool = field(default=False, init=False)
    is_head: bool = field(default=False, init=False)
    """Whether a loop comes back to it."""

    def run(self, machine: Interpreter, frame: Frame) -> Way:
        return None

    def code(self) -> tuple[core.Node, ...]:
        """What it evaluates."""
        return ()


@define(eq=False)
class Run(Step):
    statement: core.Statement

    def run(self, machine: Interpreter, frame: Frame) -> Way:
        exit_: Exit | None = machine.run(self.statement, frame)
        return exit_

    def code(self) -> tuple[core.Node, ...]:
        return (self.statement,)


@define(eq=False)
class LoopingCall(Run):
    """`slot = call(...)`, of a function with a loop that rolls. Each argument is a local or a literal."""

    call: core.Call
    slot: int


@define(eq=False)
class Measure(Step):
    """The statement is the key of its report, so it cannot be replaced by a copy with another value."""

    statement: core.Measure
    value: core.Expr

    def run(self, machine: Interpreter, frame: Frame) -> Way:
        machine.measure(self.statement, *machine.run_all(self.code(), frame))
        return None

    def code(self) -> tuple[core.Expr, ...]:
        return self.value, self.statement.target, self.statement.tolerance


@define(eq=False)
class Test(Step):
    condition: core.Expr

    def run(self, machine: Interpreter, frame: Frame) -> Way:
        return bool(machine.run(self.condition, frame))

    def code(self) -> tuple[core.Node, ...]:
        return (self.condition,)


@define(eq=False)
class Choose(Step):
    choice: core.Choose

    def run(self, machine: Interpreter, frame: Frame) -> Way:
        way = machine.select_branch(self.choice, frame)
        machine.enter_branch(self.choice, way)
        return way

    def code(self) -> tuple[core.Node, ...]:
        return tuple(branch.test for branch in self.choice.branches)


@define(eq=False)
class NextItem(Step):
    """The head of a `for`. It takes the first of the remaining items, if there is one."""

    remaining: int
    item: int
    end: int = field(default=0, init=False)
    """The index just past the loop's body."""

    def run(self, machine: Interpreter, frame: Frame) -> Way:
        items = frame.slots[self.remaining]
        if not items:
            return False
        frame.slots[self.item] = items[0]
        frame.slots[self.remaining] = items[1:]
        return True


@define(eq=False)
class Unpack(Step):
    """Before a comprehension that only reads and rolls. If its source is a bag, that becomes a list of its items."""

    source: core.Local
    variable: Hashable = field(default=None, init=False)
    """Names the result in `Tracked.lists`."""

    def run(self, machine: Any, frame: Frame) -> Way:
        frame.slots[self.source.slot] = machine.items_for(frame.slots[self.source.slot], self.variable)
        return None

    def code(self) -> tuple[core.Node, ...]:
        return (self.source,)


@define(eq=False)
class CheckDepth(Step):
    """A function that calls itself last is followed as a loop. Before it ends, this applies the limit on depth."""

    calls: core.Local

    def run(self, machine: Interpreter, frame: Frame) -> Way:
        # A tail of counts is let through: it is too rare to matter, and leaving it out would spoil every mean.
        calls = frame.slots[self.calls.slot]
        if machine.depth + (calls.low if isinstance(calls, Tail) else calls) > machine.limits.depth:
            raise machine.too_deep()
        return None

    def code(self) -> tuple[core.Node, ...]:
        return (self.calls,)


@define(eq=False)
class Start(Step):
    """Starts the game, when that rolls dice."""

    def run(self, machine: Interpreter, frame: Frame) -> Way:
        machine.started = False
        machine.start()
        return None


@define(eq=False)
class Reach(Step):
    """Tells coverage that a statement, or one of its branches, has been reached."""

    statement: core.Statement
    way: int


@define(eq=False)
class Report(Step):
    """Here a scenario's finished observations are tallied and dropped, so that independent ones do not multiply."""

    still_open: frozenset[Hashable]
    """The keys of the reports that may yet change."""


@define(eq=False)
class End(Step):
    way: Way


@define(eq=False)
class WhileLoop:
    condition: Span
    span: Span
    members: frozenset[int]
    """The steps from which it can come round again. A branch that leads only to `return` is not among them."""


@define(eq=False)
class Graph:
    function: Function
    steps: list[Step]
    """The first is the entry."""
    while_loops: dict[Step, WhileLoop]
    """By their heads."""
    result_slot: int
    """Holds what `return` gave."""
    totals: Slots = frozenset()
    """The locals that are added to."""


def mark_live_locals(graph: Graph, *, skips_unread_totals: bool) -> None:
    """Sets `live` on each step, by the usual backward data-flow analysis."""
    read_back = frozenset(range(graph.function.read_back))
    uses: dict[Step, Slots] = {}
    kills: dict[Step, Slots] = {}
    for step in graph.steps:
        assigned: set[int] = set()
        uses[step] = frozenset(slot for node in step.code() for slot in _exposed_reads(node, assigned))
        totals = frozenset(_totals_in(step))
        graph.totals |= totals
        if not skips_unread_totals:
            uses[step] |= totals
        if isinstance(step, NextItem):
            uses[step] = frozenset({step.remaining})
            assigned = {step.item}
        elif isinstance(step, End):
            uses[step] = read_back | {graph.result_slot} if step.way is Exit.RETURN else read_back
        if isinstance(step, Run):
            assigned.add(graph.result_slot)
        kills[step] = frozenset(assigned)

    has_changed = True
    while has_changed:
        has_changed = False
        for step in reversed(graph.steps):
            live = uses[step].union(*[each.live - kills[step] for each in step.next.values()])
            has_changed |= live != step.live
            step.live = live


def _is_total(node: core.Node) -> bool:
    """Whether it only adds to a local. That does not count as a read: if nothing else reads it, it is dead."""
    match node:
        case core.Assign(place=core.Local(), path=()):
            return node.operator in ACCUMULATING
    return False


def _totals_in(step: Step) -> Iterator[int]:
    for node in core.walk(*step.code()):
        if isinstance(node, core.Assign) and isinstance(node.place, core.Local) and _is_total(node):
            yield node.place.slot


def _exposed_reads(node: core.Node, assigned: set[int]) -> Iterator[int]:
    """The locals that it may read before it assigns them. Adds to `assigned` those that it is sure to assign."""
    match node:
        case core.Local(slot=slot) if slot not in assigned:
            yield slot
        case core.Assign(place=core.Local(slot=slot), path=(), operator=None) | core.Bind(slot=slot):
            yield from _exposed_reads(node.value, assigned)
            assigned.add(slot)
        case core.Assign() if _is_total(node):
            yield from _exposed_reads(node.value, assigned)
        case core.Vary():
            yield from _exposed_reads(node.values, assigned)
            assigned.add(node.slot)
        case core.Comprehension():
            for part in (*node.clauses, node.element):
                yield from _exposed_reads(part, assigned)
        case core.For() | core.Clause():
            yield from _exposed_reads(node.source, assigned)
            assigned.update(() if node.slot is None else (node.slot,))
            yield from _exposed_in_block(node.body if isinstance(node, core.For) else (), assigned)
        case core.While():
            yield from _exposed_reads(node.condition, assigned)
            yield from _exposed_in_block(node.body, assigned)
        case core.If() | core.Choose():
            for branch in node.branches:
                yield from _exposed_reads(branch.test, assigned)
                yield from _exposed_in_block(branch.body, assigned)
            yield from _exposed_in_block(node.otherwise or (), assigned)
        case _:
            for child in core.children(node):
                yield from _exposed_reads(child, assigned)


def _exposed_in_block(block: core.Block, assigned: set[int]) -> Iterator[int]:
    """A block may not run, so what it assigns is not sure to be assigned after it."""
    inside = set(assigned)
    for statement in block:
        yield from _exposed_reads(statement, inside)
