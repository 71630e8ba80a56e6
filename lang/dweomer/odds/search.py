"""What one search for exact odds knows. It starts again whenever something that it set aside turns out to matter."""

from collections.abc import Hashable
from typing import Any

from attrs import define, field

from dweomer.ir.callables import Function
from dweomer.ir.program import Program
from dweomer.odds.budget import Budget, Precision
from dweomer.odds.coverage import Coverage
from dweomer.odds.failures import Failure
from dweomer.odds.lowering import Graphs, Options
from dweomer.odds.steps import Graph
from dweomer.runtime.values import EXISTS, HELD, HOLDER, KIND, SELF
from dweomer.runtime.world import ANSWERS, ENTITIES_MADE

HEARD = "#heard"
"""The cell that holds which of the tracked phrases have been said."""


class NeedsTracking(Exception):
    """Something that was being forgotten has turned out to matter. It has been added to `Tracked`."""


class NeedsSlicing(Exception):
    """A loop has several counters with no limit. Their joint odds are dear, and no one report may need them."""


@define
class Tracked:
    """What is known to matter. It outlives each attempt."""

    fields: set[Hashable] = field(factory=lambda: {KIND, HOLDER, HELD, EXISTS, SELF, ANSWERS, ENTITIES_MADE, HEARD})
    phrases: set[str] = field(factory=set)
    """What `said` is asked. Of the messages, only which of these they contained is kept."""
    rolled: set[str] = field(factory=set)
    """The fields whose dice had to be rolled in the end."""
    lists: dict[Hashable, Any] = field(factory=dict)
    """For each place where a list is built, its `bags.Needs`."""
    totals: set[Function] = field(factory=set)
    """The functions whose unread totals could overflow, and so must be added up all the same."""

    def overlooked(self, key: Hashable) -> NeedsTracking:
        self.fields.add(key)
        return NeedsTracking()

    def keep_totals(self, function: Function) -> None:
        if function not in self.totals:
            self.totals.add(function)
            raise NeedsTracking


@define
class Search:
    program: Program
    graphs: Graphs
    budget: Budget
    tracked: Tracked
    coverage: Coverage | None = None
    can_slice: bool = False
    """Whether the scenario could be solved for one report at a time instead."""
    precision: Precision = field(factory=Precision)
    """Of the present attempt."""
    finer: int = 1
    """See `Precision.finer`."""
    most_repeats: int = 8
    """A call is left out when this many that are exactly like it are under way."""
    has_cut_recursion: bool = False
    follows_uncertain_tails: bool = True
    """Whether to go on calculating with a tail whose mean has an error. That can keep a mean sure, but adds states."""
    first_failure: Failure | None = None
    """Worth reporting even if the search has to give up."""

    def options(self, function: Function) -> Options:
        return Options(self.coverage is not None, function not in self.tracked.totals)

    def graph_of(self, function: Function) -> Graph:
        return self.graphs.of(function, self.options(function))

    def note_failure(self, failure: Failure) -> None:
        if not failure.is_dropped:
            self.first_failure = self.first_failure or failure
