"""The exact or bounded odds of one case of a scenario, or the shortest way in which it fails."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import groupby, takewhile

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import Scenario
from dweomer.odds import steps
from dweomer.odds.budget import Budget, Precision, TooMany
from dweomer.odds.conditioning import condition_solved, never_holds
from dweomer.odds.coverage import Coverage, Covering
from dweomer.odds.distribution import Distribution, Trail
from dweomer.odds.failures import Failure
from dweomer.odds.flow import Flow
from dweomer.odds.lowering import Graphs, lower
from dweomer.odds.renumbering import Renumbering, Twins
from dweomer.odds.reporting import Reporter
from dweomer.odds.results import Given, Tally
from dweomer.odds.rewriting import one_report_each
from dweomer.odds.search import NeedsSlicing, NeedsTracking, Search, Tracked
from dweomer.odds.solver import Solver
from dweomer.odds.summaries import Activation, Context
from dweomer.odds.tape import Tape, TooWide
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Frame
from dweomer.runtime.scenarios import Case, positions_of, select_case, swept_in
from dweomer.runtime.trace import RollTracer
from dweomer.runtime.values import Value
from dweomer.runtime.world import TURN
from dweomer.support.system import collector_paused
from dweomer.support.wording import percentage
from dweomer.syntax.diagnostics import ScriptError

MOST_REST = Fraction(999, 10**12)
"""The most that bounded odds may leave out: just under 1e-9, with room to round it to a float."""
_BITS_FOR_CHANCES = 36
_BITS_FOR_MEANS = 96
"""Recursion is followed until what is left out is below 2 to the minus this. A mean could be moved by far less."""
_FINEST = 2**80
"""The most for `Precision.finer`. Beyond it, what is lost in rounding would begin to matter."""
_SHOWN_ROLLS = 30
_SHOWN_REPEATS = 3
_MOST_ATTEMPTS = 200


class _CoveringSolver(Covering, Solver):
    def __init__(self, search: Search) -> None:
        super().__init__(search)
        assert search.coverage
        self.coverage = search.coverage


class _TrailingSolver(RollTracer, Solver):
    follows_trails = True

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self.listener = self.note


Opening = Callable[[Solver], Sequence[Value]]
"""Sets up a game in place of `start`, without dice, and gives the scenario's arguments."""


def solve(
    graphs: Graphs,
    scenario: Scenario,
    case: Case,
    budget: Budget,
    coverage: Coverage | None = None,
    opening: Opening | None = None,
) -> Tally:
    """Raises TooMany, or ScriptError if any outcome fails."""

    def solved(function: Function, *, can_slice: bool) -> Tally:
        tracked = Tracked(phrases=set(_phrases_in(function)))
        search = Search(graphs.program, graphs, budget, tracked, coverage, can_slice)
        return _solve(_Attempts(search, function, case, opening), function)

    slices = list(one_report_each(scenario.function, graphs.facts))
    try:
        return solved(scenario.function, can_slice=len(slices) > 1)
    except NeedsSlicing:
        return Tally.of_parts([solved(each, can_slice=False) for each in slices])


def _solve(attempts: "_Attempts", function: Function) -> Tally:
    search = attempts.search
    coverage = search.coverage
    try:
        failures = attempts.run(_CoveringSolver if coverage else Solver)
        while not failures.weights and (_deepens_recursion(search, attempts) or _cuts_later(search, attempts)):
            failures = attempts.run(_CoveringSolver if coverage else Solver)
    except TooMany:
        if search.first_failure is None:
            raise
        raise _error(search.first_failure, function, "= this happens on some outcomes") from None
    if failures.weights:
        raise _explained(failures, attempts, function)
    tally = attempts.tally
    if attempts.dropped and tally.given and not tally.given.p and attempts.most_kept < Fraction(1, _FINEST):
        raise never_holds(function, attempts.dropped, attempts.most_kept)
    if tally.unfollowed or tally.tails or tally.unknown:
        tally.why_bounded = search.precision.reason
        tally.is_cut = search.precision.is_cut
        if tally.most_rest() > MOST_REST:
            raise tally.why_bounded
    elif tally.given:
        tally.given = Given(tally.given.p)  # it is exact, and so has no interval
    return tally


def _deepens_recursion(search: Search, attempts: "_Attempts") -> bool:
    """Whether to try again with recursion followed further. What is left out tends to fall evenly with depth."""
    tally = attempts.tally
    if not search.has_cut_recursion or search.most_repeats >= attempts.depth_limit:
        return False
    has_numbers = tally.claimed or any(value.is_number for values in tally.observed.values() for value in values)
    wanted = _BITS_FOR_MEANS if has_numbers else _BITS_FOR_CHANCES
    reached = tally.unfollowed.denominator.bit_length() - tally.unfollowed.numerator.bit_length()
    if reached >= wanted or not tally.unfollowed:
        return False
    search.most_repeats = search.most_repeats * (wanted + 4) // max(reached, 1) + 1
    return True


def _cuts_later(search: Search, attempts: "_Attempts") -> bool:
    """Whether to try again and leave less out, because a rare `given` has made what was left out count for more."""
    kept = attempts.most_kept
    rest = attempts.tally.most_rest()
    if not search.precision.is_cut or not rest * kept <= MOST_REST < rest:
        return False
    finer = min(2 ** int(1 / kept).bit_length(), _FINEST)
    if finer <= search.finer:
        return False
    search.finer = finer
    return True


def _explained(failures: Distribution, attempts: "_Attempts", function: Function) -> ScriptError:
    first = next(iter(failures.weights)).leaving(function)
    if first.code == "too-long":  # it came before any dice, and looking for a way there would be as slow again
        return _error(first, function)
    share = Fraction(sum(failures.weights.values()), failures.total)
    is_exact = not attempts.search.precision.is_rounding
    if share > 1 - MOST_REST and (share == 1 or not is_exact):
        often = "it fails on every outcome" if share == 1 else "it fails on all but the rarest outcomes"
    else:
        often = f"it fails with chance {approximately(share)}" if share else "it fails on some very rare outcomes"
    attempts.search.budget = attempts.search.budget.for_a_trail()
    attempts.search.coverage = None
    try:
        trails = attempts.run(_TrailingSolver).weights
    except TooMany:
        trails = {}
    if not trails:
        return _error(first, function, f"= {often}; there are too many ways there to show one")
    nearest = min(trails, key=lambda each: trails[each].rolls)
    notes = trail_notes(often, "the shortest way there", trails[nearest].lines())
    return _error(nearest.leaving(function), function, *notes)


def _error(failure: Failure, function: Function, *notes: str) -> ScriptError:
    return ScriptError([failure.fault().diagnostic(function.span, *notes)])


def approximately(chance: Fraction) -> str:
    """As a percentage, with the fraction too when that is short and the percentage is not exact."""
    rounded = f"{float(chance) * 100:.4g}%"
    if chance.denominator >= 10**9:
        return f"about {rounded}"
    return percentage(chance) if percentage(chance).endswith("%") else f"{chance} ({rounded})"


def trail_notes(how_often: str, heading: str, lines: Iterable[str]) -> list[str]:
    shown: list[str] = []
    for line, repeats in groupby(lines):
        count = len(list(repeats))
        shown += [f"  {line}"] * count if count <= _SHOWN_REPEATS else [f"  {line}", f"  ... {count:,} times in all"]
    if len(shown) > _SHOWN_ROLLS:
        shown[_SHOWN_ROLLS // 2 : -_SHOWN_ROLLS // 2] = [f"  ... {len(shown) - _SHOWN_ROLLS} more ..."]
    return [f"= {how_often}; {heading}:" if shown else f"= {how_often}", *shown]


class _Attempts:
    def __init__(self, search: Search, function: Function, case: Case, opening: Opening | None) -> None:
        self.search = search
        self._function = function
        self._case = case
        self._swept = swept_in(case)
        self._opening = opening
        self._graphs: dict[Hashable, steps.Graph] = {}
        self.tally = Tally()
        self.depth_limit = 0
        self.dropped: dict[int, int] = {}
        """The weight that each `given` line dropped, by the offset of the line."""
        self.most_kept = Fraction(1)
        """The chance of all else."""

    def run(self, solver: type[Solver]) -> Distribution:
        """Fills in the tally, and gives the weight of each Failure that is an error."""
        ends = self._run_until_all_is_tracked(solver)
        errors = {failure: weight for failure, weight in ends.weights.items() if not failure.is_dropped}
        if self._function.givens and not errors and not solver.follows_trails:
            self.dropped = {failure.span.start: weight for failure, weight in ends.weights.items()}
            self.most_kept = 1 - Fraction(sum(ends.weights.values()), ends.total)
            if not self.most_kept:
                raise never_holds(self._function, self.dropped, self.most_kept)
            condition_solved(self.tally, 1 - self.most_kept)
        return Distribution(errors, ends.total)

    def _run_until_all_is_tracked(self, solver: type[Solver]) -> Distribution:
        search = self.search
        for _ in range(_MOST_ATTEMPTS):
            search.precision = Precision(search.finer)
            machine = solver(search)
            select_case(machine, positions_of(self._case), self._swept)
            try:
                with collector_paused():
                    return self._attempt(machine)
            except NeedsTracking:
                search.budget.spent /= 2  # a fresh start is not free, but nor should a late one doom the search
            except TooMany:
                if not machine.uncertain_uses:
                    raise
                search.follows_uncertain_tails = False  # an unsure mean is better than sampled odds
                search.budget.spent /= 2
            except Fault as fault:  # before any dice
                return Distribution({Failure.of(fault): machine.tape.trail if machine.follows_trails else 1}, 1)
        raise TooMany("too many different fields and messages matter")

    def _attempt(self, machine: Solver) -> Distribution:
        function = self._function
        frame = Frame((function,), [None] * function.slots)
        done = self._run_certain_part(machine, frame)
        self.depth_limit = machine.limits.depth
        self._expect_reads(function.body[max(done, 0) :])
        machine.begin()
        states = machine.states
        reporter = Reporter(machine)
        activation = Activation(self._graph(done), Context((function,), 0, 1, False, False), states)
        start = 0
        for slot, value in enumerate(frame.slots):
            start = machine.summaries.with_local(start, activation, slot, value)
        # A trail names entities, and a host that is asked about one may know it from its twin.
        has_host = self._opening is not None and bool(machine.program.names.externs)
        twins = None if machine.follows_trails or has_host else Twins(machine, states)
        flow = Flow(machine.summaries, Renumbering(machine, states, states.made_at_base, twins), reporter)
        ends = flow.run(activation, start & activation.sites[0].keep, machine.tape.trail)
        self.tally = reporter.tally
        self.tally.met_expect = machine.met_expect
        failures: dict[Failure, int | Trail] = {}
        for (end, _), weight in ends.weights.items():
            if isinstance(end, Failure):
                failures[end] = weight
        if not machine.follows_trails:
            self.tally.unfollowed = 1 - Fraction(sum(ends.weights.values()), ends.total)
        return Distribution(failures, ends.total)

    def _run_certain_part(self, machine: Solver, frame: Frame) -> int:
        """Run all that comes before the first draw, for good. Gives how many statements, or -1 if the start draws."""
        machine.tape = tape = Tape(width_limit=1)
        body = self._function.body
        for position in range(-1, len(body)):
            mark = machine.world.mark()
            slots = list(frame.slots)
            trail = tape.trail
            try:
                if position < 0 and self._opening:
                    arguments = self._opening(machine)
                    frame.slots[: len(arguments)] = arguments
                elif position < 0:
                    machine.start()
                else:
                    machine.block(body[position : position + 1], frame)
            except TooWide:
                machine.world.roll_back(mark)
                frame.slots = slots
                tape.trail = trail
                return position
        return len(body)

    def _graph(self, done: int) -> steps.Graph:
        """Of what is left of the scenario, with a report wherever some observation becomes final."""
        function = self._function
        options = self.search.options(function)
        if (done, options) not in self._graphs:
            rest = function.body[max(done, 0) :]
            still_open = [self._reports_in(self.search.program.reporters)]
            for statement in reversed(rest):
                still_open.append(still_open[-1] | self._reports_in([statement]))
            body: list[core.Statement | steps.Step] = [steps.Start(function.span)] if done < 0 else []
            unreported = still_open[-1]
            for statement in rest:
                body.append(statement)
                still_open.pop()
                may_be_dropped = any(given.start >= statement.span.end for given in function.givens)
                if unreported != still_open[-1] and not may_be_dropped:
                    unreported = still_open[-1]
                    body.append(steps.Report(statement.span, unreported))
            body.append(steps.Report(function.span, frozenset()))
            self._graphs[done, options] = lower(function, body, self.search.graphs.facts, options)
        return self._graphs[done, options]

    def _reports_in(self, statements: Sequence[core.Statement]) -> frozenset[Hashable]:
        reporters = (node for node in core.walk(*statements) if isinstance(node, core.Observe | core.Measure))
        return frozenset(node.name if isinstance(node, core.Observe) else node for node in reporters)

    def _expect_reads(self, statements: core.Block) -> None:
        """What the scenario itself goes on to read will matter, and saying so now saves starting again for each."""
        nodes = list(core.walk(*statements))
        targets = {node.place for node in nodes if isinstance(node, core.Assign)}
        fields = self.search.tracked.fields
        fields.update(node.key for node in nodes if isinstance(node, core.Get) and node not in targets)
        # A variable that is read only before the dice may be a total that can be forgotten.
        for node in core.walk(*takewhile(lambda statement: not statement.may_roll, reversed(statements))):
            if isinstance(node, core.Global) and node not in targets:
                fields.add(node.variable.key)
            elif isinstance(node, core.Builtin) and node.name == "turn":
                fields.add(TURN)


def _phrases_in(function: Function) -> Iterator[str]:
    """What it plainly asks of `said`. Knowing that from the start saves starting again for each."""
    for node in core.walk(*function.body):
        match node:
            case core.Builtin(name="said", arguments=(core.Literal(value=str(phrase)),)):
                yield phrase
