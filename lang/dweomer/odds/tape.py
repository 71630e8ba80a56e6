"""Walking every outcome of some code by running it again and again, with the draws read from a tape."""

from collections.abc import Sequence
from typing import NamedTuple

from dweomer.odds.distribution import Trail, Weight
from dweomer.runtime.values import Value


class TooWide(Exception):
    """A trial run has branched more than it was allowed to."""


class Fork(NamedTuple):
    options: Sequence[tuple[Value, Weight]]
    total: int
    call: int | None
    """For a call that was solved as one big die: which call of the run it is."""


class Tape:
    """Counts through the outcomes like an odometer: the last fork turns fastest."""

    def __init__(self, width_limit: int | None = None) -> None:
        self.width_limit = width_limit
        """Set for a trial: the most that the sizes of one run's forks may multiply to."""
        self._forks: list[Fork] = []
        self._choices: list[int] = []
        self._start_run()

    def _start_run(self) -> None:
        self._position = 0
        self._width = 1
        self.calls = 0
        self.weight: Weight = 1
        self.total = 1
        self.trail = Trail()

    def upcoming(self) -> Fork | None:
        """The next fork, if an earlier run has already come this far."""
        return self._forks[self._position] if self._position < len(self._forks) else None

    def make_room(self, options: int) -> None:
        if self.width_limit is not None and self._width * options > self.width_limit:
            raise TooWide

    def take(self, fork: Fork) -> Value:
        self.make_room(len(fork.options))
        if self._position == len(self._forks):
            self._forks.append(fork)
            self._choices.append(0)
        outcome, weight = fork.options[self._choices[self._position]]
        self._position += 1
        self._width *= len(fork.options)
        if isinstance(weight, Trail):
            self.trail *= weight
        else:
            self.weight *= weight
            self.total *= fork.total
        return outcome

    def next_run(self) -> bool:
        """False when every outcome has been visited."""
        while self._forks and self._choices[-1] + 1 == len(self._forks[-1].options):
            self._forks.pop()
            self._choices.pop()
        if self._choices:
            self._choices[-1] += 1
        self._start_run()
        return bool(self._forks)

    def progress(self) -> float:
        """The share of all runs that are done, if each option of a fork leads to equally many."""
        done = 0.0
        for fork, choice in zip(reversed(self._forks), reversed(self._choices), strict=True):
            done = (choice + done) / len(fork.options)
        return done
