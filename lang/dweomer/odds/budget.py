"""When to give up on exact odds. Only counts decide, never the clock, so the decision is the same everywhere."""

from collections.abc import Hashable, Iterable

from dweomer.syntax.source import Span

MAX_WORK = 600_000
"""A unit is about one call or loop pass of the interpreter. This is several seconds, or a few times a sampling."""
MAX_LOOP_STATES = 20_000

_RUN = 4
_MOST_FOR_ONE_RUN = 200
"""Long runs are just as slow to sample, so their length is no reason to give up."""
_SUMS_TO_A_UNIT, _FRACTIONS_TO_A_UNIT, _BITS_TO_DOUBLE = 32, 3, 2048
_ENTRIES_TO_A_UNIT = 16
_RUNS_BEFORE_FORECAST = 1024
_ROWS_BEFORE_FORECAST, _SHARE_BEFORE_PACE = 16, 1 / 40
_SHARE_BEFORE_FORECAST, _DEARER = 1 / 6, 5 / 4


class TooMany(Exception):
    """Exact odds are out of reach."""

    def __init__(self, reason: str = "there are too many outcomes") -> None:
        super().__init__(reason)
        self.reason = reason
        self.spans: list[Span] = []
        """The statements under way, from the innermost."""
        self.varying: dict[str, int] = {}
        """The fields and locals with the most different values, and how many."""


class Budget:
    def __init__(self) -> None:
        self.spent = 0.0

    def _spend(self, units: float) -> None:
        self.spent += units
        if self.spent > MAX_WORK:
            raise TooMany

    def run(self, steps: int) -> None:
        self._spend(_RUN + min(steps, _MOST_FOR_ONE_RUN))

    def state(self, entities: int, entries: int) -> None:
        """A state that keeps growing must run out of budget before it runs out of memory."""
        self._spend(entities + entries / _ENTRIES_TO_A_UNIT)

    def sums(self, count: int, bits: int) -> None:
        self._spend(1 + count * (1 + bits / _BITS_TO_DOUBLE) / _SUMS_TO_A_UNIT)

    def fractions(self, count: int, bits: int) -> None:
        self._spend(count * (1 + bits / _BITS_TO_DOUBLE) ** 2 / _FRACTIONS_TO_A_UNIT)

    def foresee(self, runs: float) -> None:
        """Give up now if this many more runs could not be paid for."""
        if self.spent + runs * _RUN > MAX_WORK:
            raise TooMany

    def forecast_runs(self, runs_done: int, spent_before: float, progress: float) -> None:
        """Give up early when the runs so far show that the rest cannot be paid for, even twice over."""
        if runs_done >= _RUNS_BEFORE_FORECAST and (self.spent - spent_before) > 2 * MAX_WORK * progress:
            raise TooMany

    def forecast_passes(self, spent_at: list[float], passes_left: int) -> None:
        """Give up early on a costly loop whose passes are growing dearer. `spent_at` has an entry for each so far."""
        cost, recent = self.spent - spent_at[0], len(spent_at) // 4 + 1
        if cost > MAX_WORK * _SHARE_BEFORE_FORECAST:
            lately = (self.spent - spent_at[-recent]) / recent
            if lately > _DEARER * cost / len(spent_at) and self.spent + lately * passes_left > MAX_WORK:
                raise TooMany


class Pace:
    """Gives up early on one pass over many states, when its latest rows show that it cannot be paid for twice over."""

    def __init__(self, budget: Budget, *, again: bool) -> None:
        self._budget, self._again = budget, again
        self._targets: set[Hashable] = set()
        self._marks = [(0, budget.spent, 0)]

    def note(self, targets: Iterable[Hashable], done: int, left: int) -> None:
        """After each row that had to be worked out."""
        self._targets.update(targets if self._again else ())
        spent, found = self._budget.spent, len(self._targets)
        self._marks.append((done, spent, found))
        if len(self._marks) > _ROWS_BEFORE_FORECAST and spent - self._marks[0][1] > MAX_WORK * _SHARE_BEFORE_PACE:
            done_then, spent_then, found_then = self._marks[len(self._marks) // 2]
            rows_to_come = left + found + left * (found - found_then) / (done - done_then)
            if rows_to_come * (spent - spent_then) / (done - done_then) > 2 * MAX_WORK:
                raise TooMany
