"""From the states that reach a Report step to the tally of what they observed and measured."""

from collections import Counter
from collections.abc import Hashable
from fractions import Fraction

from dweomer.ir import core
from dweomer.odds.distribution import Pool
from dweomer.odds.explorer import REPORTS
from dweomer.odds.facts import Reliance
from dweomer.odds.partial import UNKNOWN
from dweomer.odds.recording import Recorder
from dweomer.odds.results import Claim, Observed, Tally, claims_in
from dweomer.odds.steps import Report, Run
from dweomer.odds.summaries import Site
from dweomer.odds.tails import Tail
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Frame
from dweomer.runtime.values import Value
from dweomer.runtime.world import ABSENT


class Reporter:
    def __init__(self, machine: Recorder) -> None:
        self._machine = machine
        self._states = machine.states
        self._finished: set[Hashable] = set()
        self.tally = Tally()
        for key, report in machine.world.reports.items():  # those that were made before any dice
            self._states.in_world(machine.world.reports, key, report)

    def observe_directly(self, site: Site, pool: Pool, denominator: int) -> bool:
        """Tallies a step's observation, if that is final and follows from locals. This saves a summary for each value.

        False if the step has to be taken in the ordinary way.
        """
        machine = self._machine
        states = self._states
        step = site.step
        if not isinstance(step, Run) or not isinstance(line := step.statement, core.Observe) or machine.follows_trails:
            return False
        following = step.next[None]
        is_final = isinstance(following, Report) and line.name not in following.still_open
        is_first = (id(machine.world.reports), line.name) not in states.by_cell
        if not (is_final and is_first and machine.facts.reliance(line.value) is Reliance.NONE):
            return False
        slots = {node.slot for node in core.walk(line.value) if isinstance(node, core.Local)} & step.live
        registers = [(slot, site.activation.registers[slot]) for slot in slots]
        weights = _grouped(pool, sum(register.mask for _, register in registers))
        entries = []
        for bits, weight in weights.items():
            values: Value = {slot: states.get(bits, register) for slot, register in registers}
            steps_left = machine.steps_left
            try:
                entries.append((machine.observed(line, Frame((), values)), weight))
            except Fault:
                return False
            machine.budget.edges(4 + 3 * (steps_left - machine.steps_left))
            machine.steps_left = steps_left
        self._add_values(line.name, entries, denominator, 1 - Fraction(sum(weights.values()), denominator))
        return True

    def report(self, step: Report, pool: Pool, denominator: int) -> int:
        """Tallies the reports that are final, and gives a mask that drops them."""
        keep = -1
        for register in self._states.by_owner.get(REPORTS, ()):
            if register.key in step.still_open or register.key in self._finished:
                continue
            self._finished.add(register.key)
            keep &= ~register.mask
            if not self._machine.follows_trails:
                weights = _grouped(pool, register.mask)
                reports = [(self._states.get(bits, register), weight) for bits, weight in weights.items()]
                self._add(register.key, reports, denominator)
        return keep

    def _add(self, key: Hashable, reports: list[tuple[Value, int]], denominator: int) -> None:
        missing = 1 - Fraction(sum([weight for _, weight in reports]), denominator)
        values: dict[str | Claim, list[tuple[Value, int]]] = {}
        for report, weight in reports:
            if report is ABSENT:
                continue
            if isinstance(key, core.Measure):
                for claim, value in claims_in(key, report):
                    values.setdefault(claim, []).append((value, weight))
            else:
                values.setdefault(str(key), []).append((report[0], weight))
        for name, entries in values.items():
            self._add_values(name, entries, denominator, missing)

    def _add_values(
        self, name: str | Claim, entries: list[tuple[Value, int]], denominator: int, unknown: Fraction
    ) -> None:
        tally = self.tally
        weights: Counter[Value] = Counter()
        convert = Fraction if isinstance(name, Claim) else Observed.of
        for value, weight in entries:
            if value is UNKNOWN:
                unknown += Fraction(weight, denominator)
            elif type(value) is Tail:
                tally.tails.setdefault(name, []).append((value, Fraction(weight, denominator)))
            else:
                key = convert(value)
                weights[key] = weights.get(key, 0) + weight
        if unknown:
            tally.unknown[name] = unknown
        tally.denominators[name] = denominator
        if isinstance(name, Claim):
            tally.claimed[name] = weights
        else:
            tally.observed[name] = weights


def _grouped(pool: Pool, mask: int) -> dict[int, int]:
    weights: dict[int, int] = {}
    for state, weight in pool.items():
        weights[state & mask] = weights.get(state & mask, 0) + weight
    return weights
