"""When to stop being exact, and when to give up. Only counts decide, never the clock, so every machine agrees."""

from collections.abc import Callable
from typing import NamedTuple

from dweomer.syntax.source import Span

MAX_WORK = 2_500_000
"""A unit is about 5 microseconds, so this is several seconds."""
EXACT_EFFORT = 10
"""How many times that is allowed when sampling is not."""
MAX_EXACT_WORK = 2 * 10**10
"""Operations on exact fractions, each counted by its length in bits. Past this, chances are rounded down."""

_STEP = 4
"""What one of the interpreter's steps costs, which is a call or a pass of a loop."""
_RUN = 6
"""What it costs to run a step once, besides the script's own work."""
_MOST_FOR_ONE_RUN = 200
"""Long runs are just as slow to sample, so their length is no reason to give up."""
_SUMS_TO_A_UNIT = 24
_EDGES_TO_A_UNIT = 3
_REGISTERS_TO_AN_EDGE = 32
_REGISTERS_TO_DOUBLE = 256
_ENTRIES_TO_A_UNIT = 16
_RUNS_BEFORE_FORECAST = 1024
_STATES_BEFORE_FORECAST = 4
_FORECAST_AFTER = 1 / 40
"""The share of the limit that a piece of work must use before we predict its total cost."""
_GROWTH_THRESHOLD = 5 / 4
"""A loop is growing when its recent passes cost this many times its average."""
_SLOWING = 3 / 4
"""Branching is taken to go on at this share of itself, since like entities merge more as they grow in number."""
_EXPLOSIVE = 4
_PROGRESS_REPORTS = 100

COARSER = "observe something coarser, run fewer turns, or fix one of the rolls"
TOO_MANY = "there are too many outcomes"


class Culprit(NamedTuple):
    """Something that takes many different values."""

    name: str
    hint: str


class TooMany(Exception):
    """Why the odds are not exact. It is raised when they cannot be bounded either."""

    def __init__(self, reason: str = TOO_MANY, hint: str = COARSER, *spans: Span) -> None:
        super().__init__(reason)
        self.reason = reason
        self.hint = hint
        self.spans = list(spans)
        """The statements under way, from the innermost."""
        self.varying: dict[Culprit, int] = {}
        """The fields and locals with the most different values, and how many."""


class Budget:
    def __init__(self, effort: float = 1, on_progress: Callable[[float], None] = lambda _: None) -> None:
        """`on_progress` is told now and then what share of the budget has been spent."""
        self.effort = effort
        self.limit = MAX_WORK * effort
        self.spent = 0.0
        self.registers = 0
        """How wide a state can be. One that keeps gaining entities must run out of budget before memory runs out."""
        self._on_progress = on_progress
        self._next_report = MAX_WORK / _PROGRESS_REPORTS

    def for_a_trail(self) -> "Budget":
        """The way to a failure is worth a few times what finding the failure cost, and no more."""
        budget = Budget()
        budget.limit = min(self.limit, int(MAX_WORK / 8 + 4 * self.spent))
        return budget

    def _spend(self, units: float) -> None:
        self.spent += units
        if self.spent > self._next_report:
            if self.spent > self.limit:
                raise TooMany
            self._next_report = min(self.spent + MAX_WORK / _PROGRESS_REPORTS, self.limit)
            self._on_progress(self.spent / self.limit)

    def run(self, steps: int) -> None:
        self._spend(_RUN + _STEP * min(steps, _MOST_FOR_ONE_RUN))

    def entries(self, count: int) -> None:
        """Of values that are kept. A value that keeps growing must run out of budget before memory runs out."""
        self._spend(count / _ENTRIES_TO_A_UNIT)

    def edges(self, count: int) -> None:
        """Working out where a state leads, from a summary. A wide state is paid for by the memory that it takes."""
        self._spend(count * max(1, self.registers / _REGISTERS_TO_AN_EDGE) / _EDGES_TO_A_UNIT)

    def cells(self, count: int) -> None:
        """Reading or writing the registers of one state."""
        self._spend(count * (1 + self.registers / _REGISTERS_TO_DOUBLE) / _EDGES_TO_A_UNIT)

    def sums(self, count: float) -> None:
        """Moving probability along edges that are already known."""
        self._spend(count * (1 + self.registers / _REGISTERS_TO_DOUBLE) / _SUMS_TO_A_UNIT)

    def foresee(self, runs: float) -> None:
        """Give up now if this many more runs could not be paid for."""
        if self.spent + runs * _RUN > self.limit:
            raise TooMany

    def forecast_runs(self, runs_done: int, spent_before: float, progress: float) -> None:
        """Give up early when the runs so far show that the rest cannot be paid for, even twice over."""
        if runs_done >= _RUNS_BEFORE_FORECAST and (self.spent - spent_before) > 2 * self.limit * progress:
            raise TooMany

    def forecast_passes(self, spent_at: list[float], left: int) -> None:
        """Give up early on a loop whose passes grow dearer. `spent_at` has what had been spent before each so far."""
        cost = self.spent - spent_at[0]
        if cost > self.limit * _FORECAST_AFTER:
            recent = len(spent_at) // 4 + 1
            lately = (self.spent - spent_at[-recent]) / recent
            if lately > _GROWTH_THRESHOLD * cost / len(spent_at) and self.spent + lately * left > self.limit:
                raise TooMany

    def forecast_branching(self, cost: float, branching: float, left: int) -> None:
        """Give up early on a loop whose latest pass, at this cost, made new entities and multiplied its states."""
        growth = branching * _SLOWING
        to_come = sum(cost * growth**ahead for ahead in range(1, min(left, 3) + 1))
        if cost > self.limit * _FORECAST_AFTER and growth > _EXPLOSIVE and self.spent + to_come > 2 * self.limit:
            raise TooMany

    def forecast_states(self, costs: list[float], left: Callable[[], int]) -> None:
        """Give up early on a step that must be taken from many states. `costs` has an entry for each so far.

        The first are often dear because they fill the caches, so the later half decides.
        """
        done = len(costs)
        if done >= _STATES_BEFORE_FORECAST and done.bit_count() == 1 and sum(costs) > self.limit * _FORECAST_AFTER:
            lately = sum(costs[done // 2 :]) / (done // 2)
            if self.spent + lately * left() > 2 * self.limit:
                raise TooMany


class Precision:
    """Whether one search is still exact, and if not, why."""

    def __init__(self, finer: int = 1) -> None:
        self.finer = finer
        """Divides each chance that is small enough to leave out. Among the runs that meet a rare `given`, it is not."""
        self.is_rounding = False
        self.is_cut = False
        """Whether some outcomes were not followed to their end."""
        self.reason = TooMany("the fractions grow too long to keep", "")
        self._work = 0

    def spend(self, operations: int, bits: int) -> None:
        self._work += operations * bits
        if self._work > MAX_EXACT_WORK:
            self.is_rounding = True

    def cut(self, reason: TooMany) -> None:
        """The result can now only be bounded, so long fractions are of no more use."""
        if not self.is_cut:
            self.reason = reason
        self.is_cut = True
        self.is_rounding = True
