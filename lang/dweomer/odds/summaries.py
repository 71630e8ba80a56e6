"""Where each step leads from each state.

A step is run, for every outcome of its dice, once for each combination of the values that it *reads*. The result is
its summary, and serves every state that agrees on those values. What a step only adds to is not among them.
"""

from collections.abc import Hashable
from typing import Generic, NamedTuple, TypeVar

from dweomer.ir.callables import Chain
from dweomer.odds.abstraction import is_huge
from dweomer.odds.budget import TooMany
from dweomer.odds.distribution import Distribution, Weight
from dweomer.odds.failures import Failure
from dweomer.odds.recording import Recorder, StepLocals, can_add
from dweomer.odds.states import Footprint, Register, States
from dweomer.odds.steps import HALTED, End, Graph, Reach, Step, Way
from dweomer.odds.tails import Unfollowed
from dweomer.runtime.faults import Fault, Halt
from dweomer.runtime.interpreter import Exit, Frame
from dweomer.runtime.values import Value
from dweomer.runtime.world import ABSENT, ENTITIES_MADE

T = TypeVar("T")

_UNBOUNDED = {
    "too-deep": "use a loop instead, or give the calls a limit",
    "overflow": "give the number a limit",
}
"""Faults that a process with no bound always meets in the end, however unlikely that is. Those runs are left out."""
_TOO_SLOW = ("too-long", "limit")
"""Faults that take seconds to meet, so that we cannot afford to look for more."""


class Memo(Generic[T]):
    """Results that are filed under the part of the state that they depend on."""

    __slots__ = ("_tables",)

    def __init__(self) -> None:
        self._tables: dict[Footprint, dict[int, T]] = {}

    def find(self, state: int) -> T | None:
        for footprint, table in self._tables.items():
            if (found := table.get(state & footprint.mask)) is not None:
                return found
        return None

    def add(self, footprint: Footprint, state: int, result: T) -> None:
        self._tables.setdefault(footprint, {})[state & footprint.mask] = result


class Context(NamedTuple):
    """All that a call depends on, besides the state."""

    chain: Chain
    level: int
    """How many of its callers have their locals in the same state."""
    depth: int
    in_action: bool
    in_loop: bool


class Site:
    """A step in one context. A failure is a site too, with no way out."""

    __slots__ = ("activation", "failure", "keep", "memo", "next", "step")

    def __init__(self, step: Step, activation: "Activation", keep: int, failure: Failure | None = None) -> None:
        self.step = step
        self.activation = activation
        self.keep = keep
        """A mask that clears the locals that are dead here."""
        self.failure = failure
        self.next: dict[Way, Site] = {}
        self.memo: Memo[Summary] = Memo()


class Activation:
    """A function's graph in one context."""

    def __init__(self, graph: Graph, context: Context, states: States) -> None:
        self.graph = graph
        self.context = context
        slots = sorted({slot for step in graph.steps for slot in step.live})
        self.registers = {slot: states.local(context.level, slot) for slot in slots}
        self.locals_mask = sum(register.mask for register in self.registers.values())
        self.sites = [
            Site(step, self, ~(self.locals_mask - sum(self.registers[slot].mask for slot in step.live)))
            for step in graph.steps
        ]
        for site in self.sites:
            site.next = {way: self.sites[step.index] for way, step in site.step.next.items()}
        self.ends = {site.step.way: site for site in self.sites if isinstance(site.step, End)}
        self._failures: dict[Failure, Site] = {}

    def failing(self, failure: Failure) -> Site:
        if failure not in self._failures:
            self._failures[failure] = Site(Step(self.graph.function.span), self, 0, failure)
        return self._failures[failure]


class Row(NamedTuple):
    """The next state is `(state ^ flip) & site.keep`. The weights come to less than the total if runs were left out."""

    edges: list[tuple[Site, int, Weight]]
    total: int
    footprint: Footprint
    is_certain: bool


class _Move(NamedTuple):
    site: Site
    flip: int
    additions: tuple[tuple[Register, int, Hashable], ...]
    """Each has the code of the amount, and the variable's name in `Tracked.lists`."""


class Summary:
    __slots__ = ("added_mask", "footprint", "moves", "rows")

    def __init__(self, moves: Distribution, footprint: Footprint) -> None:
        self.moves = moves
        self.footprint = footprint
        self.added_mask = sum([register.mask for register in footprint.added])
        self.rows: dict[int, Row] = {}
        """By what the registers that it adds to hold."""


class Summaries:
    def __init__(self, machine: Recorder, states: States) -> None:
        self.machine = machine
        self.states = states
        self._activations: dict[Context, Activation] = {}

    def activation(self, context: Context) -> Activation:
        if context not in self._activations:
            graph = self.machine.search.graph_of(context.chain[0])
            self._activations[context] = Activation(graph, context, self.states)
        return self._activations[context]

    def with_local(self, state: int, activation: Activation, slot: int, value: Value) -> int:
        """For a local that is given its value from outside any step."""
        self._check_total(activation, slot, value)
        register = activation.registers.get(slot)
        return self.states.put(state, register, value) if register else state

    def _check_total(self, activation: Activation, slot: int, value: Value) -> None:
        if slot in activation.graph.totals and is_huge(value):
            self.machine.tracked.keep_totals(activation.graph.function)

    def row(self, site: Site, state: int) -> Row:
        summary = site.memo.find(state)
        if summary is None:
            summary = self._summarise(site, state, records_additions=True)
            site.memo.add(summary.footprint, state, summary)
        key = state & summary.added_mask
        row = summary.rows.get(key)
        if row is None:
            row = summary.rows[key] = self._with_sums(summary, state) or self._with_reads(site, summary, state)
        return row

    def _with_sums(self, summary: Summary, state: int) -> Row | None:
        """None if some sum needs the interpreter."""
        machine = self.machine
        states = self.states
        weights: dict[tuple[Site, int], Weight] = {}
        for (site, flip, additions), weight in summary.moves.weights.items():
            for register, code, variable in additions:
                old = states.get(state, register)
                amount = states.values[code]
                if not (type(old) is type(amount) is int or can_add(old, amount)):
                    return None
                try:
                    flip ^= (state & register.mask) ^ states.bits(register, machine.added(old, amount, variable))
                except Fault:
                    return None
            weights[site, flip] = weights.get((site, flip), 0) + weight
        if summary.added_mask:
            machine.budget.edges(3 * len(summary.moves.weights))
        total = summary.moves.total
        edges = [(site, flip, weight) for (site, flip), weight in weights.items()]
        is_certain = len(edges) == 1 and edges[0][2] == total  # never so for a Trail, which has lines to add
        return Row(edges, total, summary.footprint, is_certain)

    def _with_reads(self, site: Site, summary: Summary, state: int) -> Row:
        plain = self._summarise(site, state, records_additions=False)
        cells = {*plain.footprint.cells, *(register.cell for register in summary.footprint.added)}
        plain.footprint = self.states.footprint(cells, plain.footprint.added)
        row = self._with_sums(plain, state)
        assert row is not None
        return row

    def _summarise(self, site: Site, state: int, *, records_additions: bool) -> Summary:
        machine = self.machine
        context = site.activation.context
        if isinstance(site.step, Reach):
            machine.reach(site.step.statement, site.step.way)
        machine.budget.cells(self.states.distance_to(state))
        self.states.move_to(state)
        if context.depth == 1:
            machine.renew_limits()
        outer = machine.reads, machine.additions, machine.records_additions, machine.depth, machine.in_action
        reads = machine.reads = set()
        machine.additions = {}
        machine.records_additions = records_additions
        machine.depth = context.depth
        machine.in_action = context.in_action
        try:
            moves = machine.explore(lambda: self._run(site, state))
        except TooMany as excess:
            excess.spans.append(site.step.span)
            raise
        finally:
            machine.reads, machine.additions, machine.records_additions, machine.depth, machine.in_action = outer
        moves.weights.pop(None, None)
        machine.budget.edges(8)
        machine.budget.cells(16 + len(reads))
        added = [register for move in moves.weights for register, _, _ in move.additions]
        return Summary(moves.reduced(), self.states.footprint(reads, added))

    def _run(self, site: Site, state: int) -> _Move | None:
        """One outcome of a step. None if it cannot be followed."""
        machine = self.machine
        step = site.step
        activation = site.activation
        slots: Value = StepLocals(machine, state, activation.registers, step.live)
        frame = Frame(activation.context.chain, slots)
        made = machine.cells[ENTITIES_MADE]
        try:
            way = step.run(machine, frame)
        except Halt:
            way = HALTED
        except Unfollowed:
            return None
        except Fault as fault:
            return self._failure(site, fault)
        if way is Exit.RETURN:
            slots[activation.graph.result_slot] = frame.result
        if step.in_loop or activation.context.in_loop:
            machine.blur_since(self.states.mark, made)
        target = site.next[way]
        local_flip, local_additions = self._local_changes(activation, target.step, state, slots)
        world_flip, world_additions = self._world_changes()
        return _Move(target, local_flip ^ world_flip, (*local_additions, *world_additions))

    def _failure(self, site: Site, fault: Fault) -> _Move | None:
        machine = self.machine
        if fault.code in _TOO_SLOW:
            raise TooMany(f"on some outcomes {fault.message}", fault.hint)
        if fault.code in _UNBOUNDED:
            machine.precision.cut(TooMany(f"on some outcomes {fault.message}", _UNBOUNDED[fault.code], site.step.span))
            return None
        failure = Failure.of(fault)
        machine.search.note_failure(failure.leaving(site.activation.graph.function))
        return _Move(site.activation.failing(failure), 0, ())

    def _local_changes(
        self, activation: Activation, target: Step, state: int, slots: StepLocals
    ) -> tuple[int, list[tuple[Register, int, Hashable]]]:
        states = self.states
        if slots.has_skipped_huge:
            self.machine.tracked.keep_totals(activation.graph.function)
        flip = 0
        for slot, value in slots.items():
            if value is not slots.fetched.get(slot, ABSENT):
                self._check_total(activation, slot, value)
                if slot in target.live:
                    register = activation.registers[slot]
                    self.machine.reads.add(register.cell)
                    flip ^= (state & register.mask) ^ states.bits(register, value)
        additions = []
        for slot, (amount, variable, _) in slots.additions.items():
            self._check_total(activation, slot, amount)
            if slot in target.live and slot not in slots:
                additions.append((activation.registers[slot], states.code(amount), variable))
        return flip, additions

    def _world_changes(self) -> tuple[int, list[tuple[Register, int, Hashable]]]:
        machine = self.machine
        states = self.states
        after, written = states.snapshot()
        flip = after ^ states.current
        additions = []
        for register in written:
            addition = machine.additions.get(register.cell)
            assert register.cells is not None
            is_only_added = addition and addition.result is register.cells.get(register.key)
            if addition and is_only_added and register.cell not in machine.reads and not self._is_new(register):
                flip ^= flip & register.mask
                additions.append((register, states.code(addition.amount), addition.variable))
            else:
                machine.reads.add(register.cell)
        return flip, additions

    def _is_new(self, register: Register) -> bool:
        return bool(register.owner > self.states.get(self.states.current, self.states.made))
