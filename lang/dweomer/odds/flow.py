"""Carrying a whole distribution of states through a block, and merging equal states between statements.

A loop's body is explored once from each distinct state, which gives that state's *row*. A `for` pushes weights through
the rows, and a `while` solves them as a Markov chain. Everything else is run by the ordinary interpreter.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from attrs import evolve, frozen

from dweomer.ir import core
from dweomer.ir.callables import Chain, Function
from dweomer.odds.abstraction import AbstractingExplorer
from dweomer.odds.budget import MAX_LOOP_STATES, Pace, TooMany
from dweomer.odds.distribution import Distribution, Trail, push, together
from dweomer.odds.liveness import Liveness, Slots, mask
from dweomer.odds.markov import absorb
from dweomer.odds.plans import Plans
from dweomer.odds.states import States
from dweomer.odds.tape import TooWide
from dweomer.runtime.faults import Call, Fault, Halt
from dweomer.runtime.interpreter import Exit, Frame
from dweomer.runtime.values import Value, length
from dweomer.runtime.world import ENTITIES_MADE
from dweomer.support.stack import came_from_host, stack_for_a_call
from dweomer.syntax.source import Span

HALTED = "halted"

_TRIAL_WIDTH = 8
"""A pass through a loop with no more outcomes than this is simply run, since merging along the way costs more."""
_OUT_OF_REACH = ("too-deep", "too-long", "overflow", "limit")
"""Faults that an unbounded process always meets in the end, however unlikely that is."""


@frozen
class Failure:
    """A Fault, as an outcome."""

    code: str
    message: str
    hint: str
    label: str
    calls: tuple[Call, ...]
    span: Span | None

    @classmethod
    def of(cls, fault: Fault) -> "Failure":
        return cls(fault.code, fault.message, fault.hint, fault.label, tuple(fault.calls), fault.span)

    def fault(self) -> Fault:
        fault = Fault(self.code, self.message, self.hint, label=self.label)
        fault.calls, fault.span = list(self.calls), self.span
        return fault


class Ending(NamedTuple):
    way: Any
    """None to go on. Else an Exit, HALTED, a Failure, or what a test decided."""
    state: int


class Within(NamedTuple):
    """The call whose body is being followed, and the innermost loop in it."""

    chain: Chain
    live: Liveness
    loop: core.Loop | None = None


Step = Callable[[Frame], Any]


class Flow:
    def __init__(self, machine: AbstractingExplorer, plans: Plans, reached: Callable[[core.Statement], None]) -> None:
        self.machine, self.states = machine, States(machine)
        self.first_failure: Failure | None = None
        self._plans, self._reached = plans, reached
        self._rows: dict[tuple[core.Loop, int, bool], Distribution] = {}
        self._tests: dict[tuple[core.Loop, int, bool], Distribution] = {}
        self._looping = 0

    def certain(self, state: int, way: Any = None) -> Distribution:
        return Distribution({Ending(way, state): Trail() if self.machine.follows_trails else 1}, 1)

    def block(self, statements: core.Block, mass: Distribution, within: Within) -> Distribution:
        for piece in self._plans.pieces(statements):
            going = mass.where(lambda outcome: outcome.way is None)
            if not going.weights:
                break
            mass = together(mass.where(lambda outcome: outcome.way is not None), self.piece(piece, going, within))
        return mass

    def piece(self, piece: core.Block, mass: Distribution, within: Within) -> Distribution:
        first = piece[0]
        with self._blaming(first):
            if not self._plans.is_followed(first):
                return self.step(mass, partial(self.machine.block, piece), within.live.after[piece[-1]], within)
            self._reached(first)
            if isinstance(first, core.While):
                return self.solve_while(first, mass, within._replace(loop=first))
            if isinstance(first, core.For):
                return self._for(first, mass, within._replace(loop=first))
            if isinstance(first, core.If | core.Choose):
                return self._branches(first, mass, within)
            assert isinstance(first, core.Evaluate) and isinstance(first.value, core.Call)
            return self._call(first, first.value, mass, within)

    @contextmanager
    def _blaming(self, statement: core.Statement) -> Iterator[None]:
        try:
            yield
        except TooMany as excess:
            excess.spans.append(statement.span)
            raise

    # Running code from each state

    def step(
        self, mass: Distribution, step: Step, live: Slots | Callable[[Any], Slots], within: Within
    ) -> Distribution:
        self.machine.budget.foresee(len(mass.weights))
        return self._push(mass, lambda state: self._explore(state, step, live, within))

    def _push(self, mass: Distribution, row_of: Callable[[int], Distribution], *, again: bool = False) -> Distribution:
        """With `again`, each state that this leads to will need a row in its turn."""
        rows, budget = [], self.machine.budget
        pace, spent = Pace(budget, again=again), budget.spent
        for each in mass.weights:
            rows.append(row_of(each.state) if each.way is None else Distribution({each: 1}, 1))
            if budget.spent != spent:
                pace.note(rows[-1].weights, len(rows), len(mass.weights) - len(rows))
                spent = budget.spent
        budget.sums(sum([len(row.weights) for row in rows]), mass.total.bit_length())
        return push(mass, rows)

    def _explore(
        self, state: int, step: Step, live: Slots | Callable[[Any], Slots], within: Within, width: int | None = None
    ) -> Distribution:
        """Each way that the step can go. `live` gives the locals to keep if it goes on in the ordinary way."""
        machine, world = self.machine, self.machine.world
        *callers, slots = self.states.restore(state)
        mark, made = world.mark(), world.cells[ENTITIES_MADE]

        def run() -> Ending:
            frame = Frame(within.chain, list(slots))
            try:
                way = step(frame)
            except Halt:
                way = HALTED
            except Fault as fault:
                return Ending(self._failure(fault), -1)
            if self._looping:
                machine.blur_since(mark, made)
            kept = _kept(way, within) if way is HALTED or isinstance(way, Exit) else live
            own = mask(frame.slots, kept(way) if callable(kept) else kept)
            extra = [(frame.result,)] if frame.result is not None or way is Exit.RETURN else []
            return Ending(way, self.states.capture((*callers, own, *extra)))

        return machine.explore(run, width)

    def _failure(self, fault: Fault) -> Failure:
        if fault.code in _OUT_OF_REACH:
            raise TooMany(f"on some outcomes {fault.message}")
        failure = Failure.of(fault)
        self.first_failure = self.first_failure or failure
        return failure

    def _keeping(self, state: int, live: Slots) -> int:
        *callers, slots = self.states.frames(state)
        return self.states.with_frames(state, (*callers, mask(slots, live)))

    def _evaluate(self, mass: Distribution, nodes: tuple[core.Expr, ...], live: Slots, within: Within) -> Distribution:
        """Leaves each state with one more frame, which holds the nodes and their values."""

        def step(frame: Frame) -> None:
            frame.result = nodes, tuple(self.machine.run_all(nodes, frame))

        return self.step(mass, step, live, within)

    # Statements that are followed into

    def _branches(self, node: core.If | core.Choose, mass: Distribution, within: Within) -> Distribution:
        def live(way: int) -> Slots:
            return within.live.entering[node.branches[way - 1] if way <= len(node.branches) else node]

        def decide(frame: Frame) -> int:
            way = self.machine.select_branch(node, frame)
            self.machine.enter_branch(node, way)
            return way

        decided = self.step(mass, decide, live, within)
        results = [decided.where(lambda outcome: type(outcome.way) is not int)]
        for way, body in enumerate([*(branch.body for branch in node.branches), node.otherwise or ()], 1):
            entering = Distribution(
                {Ending(None, o.state): w for o, w in decided.weights.items() if o.way == way}, decided.total
            )
            results.append(self.block(body, entering, within))
        return together(*results)

    def _call(self, statement: core.Statement, call: core.Call, mass: Distribution, within: Within) -> Distribution:
        """Followed, not solved for each state apart, so that all of the states share the rows of its loops."""
        machine, routine = self.machine, call.routine
        function = routine.chain[0]
        depth = len(self.states.frames(next(iter(mass.weights)).state))
        called = self._evaluate(mass, call.arguments, within.live.after[statement], within)
        catches_halt = routine.is_action and not machine.in_action

        def enter(outcome: Ending) -> Ending:
            *callers, ((_, arguments),) = self.states.frames(outcome.state)
            slots = self._plans.first_slots(function, arguments)
            return Ending(None, self.states.with_frames(outcome.state, (*callers, slots)))

        def come_back(outcome: Ending) -> Ending:
            if isinstance(outcome.way, Failure):
                return Ending(evolve(leaving(outcome.way, function, ""), span=call.span), -1)
            state = self.states.with_frames(outcome.state, self.states.frames(outcome.state)[:depth])
            return Ending(HALTED if outcome.way is HALTED and not catches_halt else None, state)

        was_in_action, machine.in_action = machine.in_action, machine.in_action or routine.is_action
        try:
            result = self.body(routine.chain, called.where(lambda outcome: outcome.way is None).renamed(enter))
        finally:
            machine.in_action = was_in_action
        return together(called.where(lambda outcome: outcome.way is not None), result.renamed(come_back))

    def body(self, chain: Chain, mass: Distribution) -> Distribution:
        machine = self.machine
        machine.depth += 1
        try:
            if machine.depth > machine.limits.depth:
                raise TooMany("on some outcomes the calls nest without end")
            with stack_for_a_call():
                return self.block(chain[0].body, mass, Within(chain, self._plans.liveness(chain[0])))
        except RecursionError as error:
            if came_from_host(error):
                raise
            raise TooMany("on some outcomes the calls nest too deep") from None
        finally:
            machine.depth -= 1

    # Loops

    def _row(self, loop: core.Loop, state: int, within: Within) -> Distribution:
        """One pass through the body from this state, and then the condition of a `while`."""
        key = loop, state, self.machine.in_action
        row = self._rows.get(key)
        if row is None:
            self._looping += 1
            try:
                row = self._rows[key] = self._one_pass(loop, state, within)
            finally:
                self._looping -= 1
        return row

    def _one_pass(self, loop: core.Loop, state: int, within: Within) -> Distribution:
        is_while = isinstance(loop, core.While)

        def whole(frame: Frame) -> Exit | None:
            exit_ = self.machine.block(loop.body, frame)
            return self._test(loop, frame) if exit_ is None or exit_ is Exit.CONTINUE else exit_

        def at_head(outcome: Ending) -> Ending:
            goes_on = outcome.way is None or outcome.way is Exit.CONTINUE
            return Ending(None, self._keeping(outcome.state, within.live.at_head[loop])) if goes_on else outcome

        try:
            live = within.live.entering[loop] if is_while else within.live.at_head[loop]
            return self._explore(state, whole, live, within, None if self._plans.is_simple(loop.body) else _TRIAL_WIDTH)
        except TooWide:
            passed = self.block(loop.body, self.certain(state), within).renamed(at_head)
            return self._tested(loop, passed, within) if is_while else passed

    def _test(self, loop: core.Loop, frame: Frame) -> Exit | None:
        return Exit.BREAK if isinstance(loop, core.While) and not self.machine.run(loop.condition, frame) else None

    def _tested(self, loop: core.Loop, mass: Distribution, within: Within) -> Distribution:
        def row_of(state: int) -> Distribution:
            key = loop, state, self.machine.in_action
            if key not in self._tests:
                self._tests[key] = self._explore(state, partial(self._test, loop), within.live.entering[loop], within)
            return self._tests[key]

        return self._push(mass, row_of)

    def solve_while(
        self, loop: core.While, mass: Distribution, within: Within, most_states: int = MAX_LOOP_STATES
    ) -> Distribution:
        """The states of the chain lie just past the condition, where a roll that it has rejected is forgotten."""
        start = self._tested(loop, mass, within)
        rows: dict[Hashable, Distribution] = {}
        found = dict.fromkeys(start.weights)
        pending = [outcome for outcome in found if outcome.way is None]
        with self._naming_culprit(lambda: [outcome.state for outcome in pending], within):
            for outcome in pending:
                row = rows[outcome] = self._row(loop, outcome.state, within)
                pending += [target for target in row.weights if target.way is None and target not in found]
                found.update(dict.fromkeys(row.weights))
                if len(pending) > most_states:
                    raise TooMany
            hint = "make sure that its condition can always turn false"
            endless = Ending(Failure("endless", "this loop can never end", hint, "", (), loop.condition.span), -1)
            return absorb(start, rows, endless, self.machine.budget.fractions).renamed(_after_loop)

    def _for(self, loop: core.For, mass: Distribution, within: Within) -> Distribution:
        """Entities born since the base may be renumbered, so a list of them rides along as the outermost frame."""
        states = self.states
        evaluated = self._evaluate(mass, (loop.source,), within.live.at_head[loop], within)
        results = [evaluated.where(lambda outcome: outcome.way is not None)]
        groups: dict[tuple[Sequence[Value], bool], dict[Ending, Any]] = {}
        for outcome, weight in evaluated.weights.items():
            if outcome.way is None:
                *frames, ((_, (source,)),) = states.frames(outcome.state)
                if rides := states.has_newborn(source):
                    frames, source = [(loop, source), *frames], range(len(source))
                start = Ending(None, states.with_frames(outcome.state, tuple(frames)))
                groups.setdefault((source, rides), {})[start] = weight
        # The longest goes first, as the one that is likeliest to be out of reach.
        for (source, rides), weights in sorted(groups.items(), key=lambda group: -length(group[0][0])):
            ended = self._iterate(loop, source, rides, Distribution(weights, evaluated.total), within)
            results.append(ended.renamed(self._without_rider) if rides else ended)
        return together(*results)

    def _without_rider(self, outcome: Ending) -> Ending:
        if isinstance(outcome.way, Failure):
            return outcome
        return Ending(outcome.way, self.states.with_frames(outcome.state, self.states.frames(outcome.state)[1:]))

    def _iterate(
        self, loop: core.For, source: Sequence[Value], rides: bool, mass: Distribution, within: Within
    ) -> Distribution:
        """When the list rides along, `source` holds positions in it."""

        def row_of(item: Value, state: int) -> Distribution:
            if loop.slot in within.live.entering[loop]:
                *callers, slots = self.states.frames(state)
                slots = (*slots[: loop.slot], callers[0][1][item] if rides else item, *slots[loop.slot + 1 :])
                state = self.states.with_frames(state, (*callers, slots))
            return self._row(loop, state, within)

        def going() -> list[int]:
            return [outcome.state for outcome in mass.weights if outcome.way is None]

        budget, spent_at = self.machine.budget, []
        with self._naming_culprit(going, within):
            for item in source:
                if not (states := going()):
                    break
                if len(states) > MAX_LOOP_STATES:
                    raise TooMany
                spent_at.append(budget.spent)
                mass = self._push(mass, partial(row_of, item), again=len(spent_at) < length(source))
                budget.forecast_passes(spent_at, length(source) - len(spent_at))
        return mass.renamed(_after_loop)

    @contextmanager
    def _naming_culprit(self, states: Callable[[], list[int]], within: Within) -> Iterator[None]:
        try:
            yield
        except TooMany as excess:
            names = {n.slot: n.span.text for n in core.walk(*within.chain[0].body) if isinstance(n, core.Local)}
            named = {slot: name for slot, name in names.items() if name.isidentifier()}
            excess.varying = self.states.most_varied(states(), named) or excess.varying
            raise


def leaving(failure: Failure, function: Function, subject: str) -> Failure:
    call = Call(function.title, subject, failure.span or function.span)
    return evolve(failure, calls=(*failure.calls, call), span=None)


def _kept(way: Exit | str, within: Within) -> Slots:
    if within.loop and way is Exit.BREAK:
        return within.live.after[within.loop]
    return within.live.at_head[within.loop] if within.loop and way is Exit.CONTINUE else within.live.at_exit


def _after_loop(outcome: Ending) -> Ending:
    return Ending(None, outcome.state) if outcome.way is Exit.BREAK else outcome
