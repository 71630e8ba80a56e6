"""The top of the interpreter: for it, a call that rolls is one big die, whose faces are the ways that it can end."""

from collections import Counter
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

from attrs import evolve

from dweomer.ir import core
from dweomer.ir.callables import Chain
from dweomer.odds import tails
from dweomer.odds.budget import TooMany
from dweomer.odds.distribution import Trail, Weight
from dweomer.odds.failures import Failure
from dweomer.odds.flow import Flow
from dweomer.odds.lowering import lower
from dweomer.odds.recording import Recorder
from dweomer.odds.renumbering import Renumbering
from dweomer.odds.search import Search
from dweomer.odds.states import Cell, Footprint, Register, States
from dweomer.odds.steps import HALTED, End, Way
from dweomer.odds.summaries import Activation, Context, Memo, Summaries
from dweomer.odds.tails import Unfollowed
from dweomer.odds.tape import Fork, Tape, TooWide
from dweomer.runtime.faults import Halt
from dweomer.runtime.interpreter import Exit, Frame
from dweomer.runtime.values import Value
from dweomer.support.stack import stack_for_a_call

_FIRST_PROBE = 1024
"""The pass at which a loop that is simply run is first checked for being endless."""
_PROBE_PASSES = 200


class _Ending(NamedTuple):
    """One way for a call to end."""

    way: Way | Failure
    flip: int = 0
    additions: tuple[tuple[Register, Value], ...] = ()
    read_back: tuple[Value, ...] = ()
    result: Value = None


class _CallSummary(NamedTuple):
    endings: list[tuple[_Ending, Weight]]
    total: int
    reads: frozenset[Cell]
    """Of the world."""


class _Origin:
    """States are told from the world as it was at one moment. This is all that holds only for that moment."""

    def __init__(self, machine: Recorder) -> None:
        self.states = States(machine)
        self.summaries = Summaries(machine, self.states)
        self.calls: dict[Activation, Memo[_CallSummary]] = {}
        self.renumbering = cache(partial(Renumbering, machine, self.states, twins=None))


class Solver(Recorder):
    _origin: _Origin

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._under_way: Counter[tuple[Chain, int]] = Counter()

    def begin(self) -> None:
        """States are told from the world as it is now."""
        self.may_renumber = True
        self._use(_Origin(self))

    def _use(self, origin: _Origin) -> None:
        self._origin = origin
        self.states = origin.states  # the layers below read it too

    @property
    def summaries(self) -> Summaries:
        return self._origin.summaries

    # Calls

    def call(self, chain: Chain, arguments: list[Value]) -> Value:
        tape = self.tape
        if tape.width_limit is not None or not self.facts.may_roll(chain[0]):
            return super().call(chain, arguments)
        tape.calls += 1
        fork = tape.upcoming()
        if fork is None or fork.call != tape.calls:
            mark = self.world.mark()
            given = list(arguments)
            trial = Tape(width_limit=1)
            try:  # most such calls turn out not to roll at all
                with self.taping(trial):
                    return super().call(chain, arguments)
            except TooWide:
                trial.trail = Trail()
                self.world.roll_back(mark)
                arguments[:] = given
            finally:
                tape.trail *= trial.trail
            fork = self._fork(chain, given, tape.calls)
        return self._land(chain, arguments, *tape.take(fork))

    def _fork(self, chain: Chain, arguments: list[Value], call: int) -> Fork:
        activation = self.summaries.activation(Context(chain, 0, self.depth + 1, self.in_action, in_loop=False))
        here, _ = self.states.snapshot()
        start = here
        for slot, argument in enumerate(arguments):
            start = self.summaries.with_local(start, activation, slot, argument)
        start &= activation.sites[0].keep
        memo = self._origin.calls.setdefault(activation, Memo())
        summary = memo.find(start)
        if summary is None:
            summary, footprint = self._solve(activation, start)
            memo.add(footprint, start, summary)
        self.reads |= summary.reads
        if not summary.endings:
            raise Unfollowed
        return Fork([((here, ending), weight) for ending, weight in summary.endings], summary.total, call)

    def _solve(self, activation: Activation, start: int) -> tuple[_CallSummary, Footprint]:
        states = self.states
        key = activation.context.chain, start
        if self._under_way[key] >= self.search.most_repeats:
            self.search.has_cut_recursion = True
            function = activation.graph.function
            self.precision.cut(TooMany(f"`{function.title}` can call itself without end", "", function.span))
            raise Unfollowed
        outer = states.current, states.mark
        states.current = start & states.world_mask
        states.mark = self.world.mark()
        self._under_way[key] += 1
        self.budget.run(0)
        try:
            flow = Flow(self.summaries, self._origin.renumbering(states.get(start, states.made)))
            with stack_for_a_call():
                ends = flow.run(activation, start)
        finally:
            self._under_way[key] -= 1
            states.move_to(start)
            states.current, states.mark = outer

        cells = {cell for footprint in flow.footprints for cell in footprint.cells}
        added = {each for footprint in flow.footprints for each in footprint.added if each.cells is not None}
        totals = [each for each in added if each.cell not in cells and _is_plain_total(states.get(start, each))]
        totals.sort(key=lambda register: register.shift)
        cells.update(register.cell for register in added.difference(totals))
        reads = frozenset(cell for cell in cells if cell[0] in self.owners)
        arguments = (register.cell for register in activation.registers.values())
        weights, total = ends.reduced()
        endings = [(self._ending(activation, start, end, state, totals), w) for (end, state), w in weights.items()]
        return _CallSummary(endings, total, reads), states.footprint({*reads, *arguments}, ())

    def _ending(
        self, activation: Activation, start: int, end: End | Failure, state: int, totals: list[Register]
    ) -> _Ending:
        if isinstance(end, Failure):
            return _Ending(end)
        states = self.states
        flip = (state ^ start) & states.world_mask
        additions = []
        for register in totals:
            if flip & register.mask:
                flip ^= flip & register.mask
                before, after = (tails.number_in(states.get(each, register)) for each in (start, state))
                additions.append((register, tails.add(after, -before)))
        graph = activation.graph
        read_back = [states.get(state, activation.registers[slot]) for slot in range(graph.function.read_back)]
        result = states.get(state, activation.registers[graph.result_slot]) if end.way is Exit.RETURN else None
        return _Ending(end.way, flip, tuple(additions), tuple(read_back), result)

    def _land(self, chain: Chain, arguments: list[Value], here: int, ending: _Ending) -> Value:
        function = chain[0]
        if isinstance(ending.way, Failure):
            raise ending.way.leaving(function, str(arguments[0]) if function.is_member else "").fault()
        if ending.flip:
            self.states.change(here, here ^ ending.flip)
        for register, amount in ending.additions:
            assert register.cells is not None and isinstance(register.key, str)
            self.store(register.cells, register.key, (), "add", amount)
        if ending.way is HALTED:
            raise Halt
        arguments[: function.read_back] = ending.read_back
        frame = Frame(chain, arguments)
        frame.result = ending.result
        assert ending.way is None or isinstance(ending.way, Exit)
        return self.result(frame, ending.way)

    # Loops with no dice

    def after_pass(self, node: core.While, frame: Frame, passes: int) -> None:
        """A loop that is simply run is probed now and then, so that one which can never end is caught early."""
        if passes >= _FIRST_PROBE and passes.bit_count() == 1 and frame.chain and self._never_ends(node, frame):
            raise Failure.endless(node.condition.span).fault()

    def _never_ends(self, loop: core.While, frame: Frame) -> bool:
        graph = lower(frame.chain[0], [evolve(loop, may_roll=True)], self.facts, self.search.options(frame.chain[0]))
        values = {slot: frame.slots[slot] for slot in graph.steps[0].live}
        outer = getattr(self, "_origin", None)  # there is none before the first roll
        self.begin()
        try:
            activation = Activation(graph, Context(frame.chain, 0, self.depth + 1, self.in_action, False), self.states)
            start = 0
            for slot, value in values.items():
                start = self.summaries.with_local(start, activation, slot, value)
            flow = Flow(self.summaries, self._origin.renumbering(self.states.made_at_base))
            repeats = flow.repeats(activation.sites[0], start, _PROBE_PASSES)
            self.reads.update(cell for each in flow.footprints for cell in each.cells if cell[0] in self.owners)
            return repeats
        finally:
            self.states.move_to(0)
            self._use(outer or self._origin)


def _is_plain_total(value: Value) -> bool:
    """Whether what a call adds to it can be had by subtraction."""
    return type(tails.number_in(value)) in (int, Fraction)
