"""The exact odds of one case of a scenario, or the shortest way in which it fails."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import Program, Scenario
from dweomer.odds.budget import Budget, TooMany
from dweomer.odds.coverage import Coverage, Covering
from dweomer.odds.distribution import Distribution, Trail
from dweomer.odds.explorer import NeedsTracking, Tracked
from dweomer.odds.flow import Ending, Failure, Flow, Within, leaving
from dweomer.odds.liveness import mask
from dweomer.odds.plans import Plans
from dweomer.odds.results import Tally
from dweomer.odds.solver import Solver
from dweomer.odds.tape import Tape, TooWide
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Frame
from dweomer.runtime.scenarios import Case, positions_of, select_case
from dweomer.runtime.trace import RollTracer
from dweomer.runtime.values import Value
from dweomer.support.wording import percentage
from dweomer.syntax.diagnostics import Diagnostic, ScriptError

_SHOWN_ROLLS = 30
_MOST_ATTEMPTS = 200


class _CoveringSolver(Covering, Solver):
    pass


class _TrailingSolver(RollTracer, Solver):
    pass


Opening = Callable[[Solver], Sequence[Value]]
"""Sets up a game in place of `start`, without dice, and gives the scenario's arguments."""


def solve(
    program: Program,
    plans: Plans,
    scenario: Scenario,
    case: Case,
    coverage: Coverage | None = None,
    opening: Opening | None = None,
) -> Tally:
    """Raises TooMany, or ScriptError if any outcome fails."""
    search = _Search(program, plans, scenario, case, opening)
    try:
        ends = search.run(_CoveringSolver if coverage else Solver, coverage)
    except TooMany:
        if search.early_failure is None:
            raise
        raise ScriptError([search.diagnostic(search.early_failure, "= this happens on some outcomes")]) from None
    failed = sum(ends.where(lambda end: end.way is not None).weights.values())
    if not failed:
        return search.tally
    first = next(end.way for end in ends.weights if end.way is not None)
    if first.code == "too-long":  # it came before any dice, and looking for a way there would be as slow again
        raise ScriptError([search.diagnostic(first)])
    share = Fraction(failed, ends.total)
    often = "it fails on every outcome" if share == 1 else f"it fails with chance {approximately(share)}"
    try:
        trails = search.run(_TrailingSolver).where(lambda end: end.way is not None).weights
    except TooMany:
        raise ScriptError([search.diagnostic(first, f"= {often}; there are too many ways there to show one")]) from None
    end = min(trails, key=lambda each: trails[each].rolls)
    notes = trail_notes(often, "the shortest way there", trails[end].lines())
    raise ScriptError([search.diagnostic(end.way, *notes)])


def approximately(chance: Fraction) -> str:
    """As a percentage, with the fraction too when that is short and the percentage is not exact."""
    rounded = f"{float(chance) * 100:.4g}%"
    if chance.denominator >= 10**9:
        return f"about {rounded}"
    return percentage(chance) if percentage(chance).endswith("%") else f"{chance} ({rounded})"


def trail_notes(how_often: str, heading: str, lines: Iterable[str]) -> list[str]:
    steps = [f"  {line}" for line in lines]
    if len(steps) > _SHOWN_ROLLS:
        steps[_SHOWN_ROLLS // 2 : -_SHOWN_ROLLS // 2] = [f"  ... {len(steps) - _SHOWN_ROLLS} more ..."]
    return [f"= {how_often}; {heading}:" if steps else f"= {how_often}", *steps]


class _Search:
    def __init__(self, program: Program, plans: Plans, scenario: Scenario, case: Case, opening: Opening | None) -> None:
        self._program, self._scenario, self._case, self._opening = program, scenario, case, opening
        self._function = scenario.function
        self._tracked, self._plans = Tracked(phrases=set(_phrases_in(self._function))), plans
        self.tally = Tally()
        self.early_failure: Failure | None = None
        """A failure that was met before the search had to give up."""

    def diagnostic(self, failure: Failure, *notes: str) -> Diagnostic:
        return leaving(failure, self._function, "").fault().diagnostic(self._function.span, *notes)

    def run(self, solver: type[Solver], coverage: Coverage | None = None) -> Distribution:
        budget = Budget()
        for _ in range(_MOST_ATTEMPTS):
            machine = solver(self._program, self._tracked, budget, self._plans)
            if isinstance(machine, Covering) and coverage:
                machine.coverage = coverage
            if isinstance(machine, RollTracer):
                machine.follows_trails, machine.listener = True, machine.note
            select_case(machine, positions_of(self._case))
            try:
                return self._attempt(machine)
            except NeedsTracking:
                budget.spent /= 2  # a fresh start is not free, but nor should a late one doom the search
            except Fault as fault:  # before any dice
                return Distribution(
                    {Ending(Failure.of(fault), -1): machine.tape.trail if machine.follows_trails else 1}, 1
                )
        raise TooMany("too many different fields and messages matter")

    def _attempt(self, machine: Solver) -> Distribution:
        function, live = self._function, self._plans.liveness(self._function)
        frame = Frame((function,), [*[None] * function.slots, function])
        rest = self._run_certain_part(machine, frame)
        self._expect_reads(rest or ())
        self.tally = Tally()
        flow, within = machine.flow(), Within((function,), live)
        done = function.body[: len(function.body) - len(rest)] if rest is not None else ()
        start = flow.states.capture((mask(frame.slots, live.after[done[-1]] if done else live.at_start),))
        mass = Distribution({Ending(None, start): machine.tape.trail if machine.follows_trails else 1}, 1)
        try:
            if rest is None:
                mass, rest = flow.step(mass, lambda _: _start(machine), live.at_start, within), function.body
            for piece in self._plans.pieces(rest):
                rest = rest[len(piece) :]
                mass = flow.block(piece, mass, within)
                if rest:
                    mass = self._harvest(flow, mass, self._reports_in(rest))
        finally:
            self.early_failure = self.early_failure or flow.first_failure
        return self._harvest(flow, mass, set())

    def _run_certain_part(self, machine: Solver, frame: Frame) -> core.Block | None:
        """Run all that comes before the first draw, for good. Gives what is left, or None if the game's start draws."""
        machine.tape = tape = Tape(width_limit=1)
        body = self._function.body
        for position in range(-1, len(body)):
            mark, slots, trail = machine.world.mark(), list(frame.slots), tape.trail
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
                frame.slots, tape.trail, machine.steps_left = slots, trail, machine.limits.steps
                return body[position:] if position >= 0 else None
        return ()

    def _expect_reads(self, statements: core.Block) -> None:
        """What the scenario itself goes on to read will matter, and saying so now saves starting again for each."""
        nodes = list(core.walk(*statements))
        targets = {node.place for node in nodes if isinstance(node, core.Assign)}
        self._tracked.fields.update(node.key for node in nodes if isinstance(node, core.Get) and node not in targets)

    def _reports_in(self, statements: core.Block) -> set[Hashable]:
        """The reports that these statements, or any function, may yet make."""
        nodes = (*core.walk(*statements), *self._program.reporters)
        return {
            n.name if isinstance(n, core.Observe) else n for n in nodes if isinstance(n, core.Observe | core.Measure)
        }

    def _harvest(self, flow: Flow, mass: Distribution, still_open: set[Hashable]) -> Distribution:
        """Tally the reports that are final and drop them, so that independent observations do not multiply."""
        machine = flow.machine
        tally = Tally(met_expect=machine.met_expect)
        reports = machine.world.reports

        def without_reports(outcome: Ending) -> Ending:
            if outcome.way is not None:
                return outcome
            flow.states.restore(outcome.state)
            final = {key: report for key, report in reports.items() if key not in still_open}
            if not isinstance(weight := mass.weights[outcome], Trail):
                tally.add(final, weight)
            for key in final:
                machine.world.remove(reports, key)
            return Ending(None, flow.states.capture(flow.states.frames(outcome.state))) if final else outcome

        harvested = mass.renamed(without_reports)
        self.tally.merge(tally, Fraction(1, mass.total))
        return harvested


def _phrases_in(function: Function) -> Iterator[str]:
    """What it plainly asks of `said`. Knowing that from the start saves starting again for each."""
    for node in core.walk(*function.body):
        match node:
            case core.Builtin(name="said", arguments=(core.Literal(value=str(phrase)),)):
                yield phrase


def _start(machine: Solver) -> None:
    machine.started = False
    machine.start()
