"""A `while` loop as a Markov chain: finding its nodes, and which of its variables are only counters.

A node is a state at a step that rolls, or at the head of a loop. Loops inside this one are part of the same chain.
"""

from collections import deque

from dweomer.odds.budget import Precision, TooMany
from dweomer.odds.counters import CountedChain, Reward, Totals
from dweomer.odds.culprits import most_varied
from dweomer.odds.distribution import ROUNDED_BITS, Distribution, Ledger, Pool, Weight
from dweomer.odds.failures import Failure
from dweomer.odds.markov import Absorber, Rows, components, is_closed, shortest_trails
from dweomer.odds.renumbering import Renumbering
from dweomer.odds.search import NeedsSlicing
from dweomer.odds.states import Cell, Footprint, Register
from dweomer.odds.summaries import Row, Site, Summaries
from dweomer.odds.tails import NUMBERS, CounterRead, Offset, number_in
from dweomer.runtime.limits import MAX_INT, MIN_INT
from dweomer.syntax.source import Span

STATES_BEFORE_CUT = 20_000
"""A loop with no more states than this at its head is always explored in full."""
_NEGLIGIBLE = 10**11
"""Past that, exploring stops once the chance of reaching an unexplored state is less than one in this."""
_SOONER_FOR_TRAILS = 32
"""The way to a failure is short, and has no counters to keep its chain small, so that search is cut sooner."""
_CLOSING = 0.9
"""If the unexplored states have dwindled to this share of what they were, the end is near, and exploring goes on."""
_UNEXPLORED = Distribution({}, 1)


class _CountersChanged(Exception):
    """The chain has to be built again. The summaries are kept, so that costs little."""


class LoopSolver:
    def __init__(self, summaries: Summaries, renumbering: Renumbering, ledger: Ledger, head: Site) -> None:
        self._summaries = summaries
        self._machine = summaries.machine
        self._states = summaries.states
        self._outer_renumbering = renumbering
        self._ledger = ledger
        self._head = head
        self._loop = head.activation.graph.while_loops[head.step]
        self._counters: list[Register] = []
        self._used: set[Cell] = set()
        """What the loop is known to read or assign."""
        self.footprints: set[Footprint] = set()

    def solve(self, start: Pool) -> Pool:
        """The weight of each pair of a site outside the loop, and a state. The pool is the caller's to close."""
        self._start = start
        while True:
            try:
                return self._attempt()
            except _CountersChanged:
                pass
            except CounterRead as read:
                if read.cell not in {register.cell for register in self._counters}:
                    raise  # it is a counter of some loop further out
                self._used.add(read.cell)
                self._counters = [register for register in self._counters if register.cell != read.cell]
            except TooMany as excess:
                excess.spans.append(self._loop.span)
                varying = most_varied(self._states, self._head.activation, self._numbers[self._head])
                excess.varying = varying or excess.varying
                raise

    def _attempt(self) -> Pool:
        self._clear()
        nodes = {state: self._node(self._head, state & ~self._counter_mask | self._zeros) for state in self._start}
        self._explore(nodes)
        parts = self._components(list(nodes.values()))
        if self._counters:
            return self._solve_with_counters(nodes, parts)
        pool = self._ledger.open()
        pool.update((nodes[state], weight) for state, weight in self._start.items())
        if self._machine.follows_trails:
            shortest_trails(self._rows, pool)
        else:
            Absorber(self._rows, parts, self._machine.precision, self._machine.budget).sweep(pool, self._ledger)
        ends = self._ledger.open()
        ends.update((self._nodes[node], weight) for node, weight in pool.items())
        self._ledger.close(pool)
        return ends

    # Finding the nodes

    def _clear(self) -> None:
        sites = self._head.activation.sites
        self._nodes: list[tuple[Site, int]] = []
        self._rows: Rows = []
        self._numbers: dict[Site, dict[int, int]] = {sites[index]: {} for index in self._loop.members}
        """For each site in the loop, the node that each state there comes to."""
        self._exits: dict[tuple[Site, int], int] = {}
        self._rewards: dict[int, Reward] = {}
        self._pending: deque[int] = deque()
        self._counter_mask = sum(register.mask for register in self._counters)
        self._zeros = sum(self._states.bits(register, Offset(0)) for register in self._counters)
        # A counter is known by its register, so its entity must keep its number.
        outer = self._outer_renumbering
        highest = max([register.owner for register in self._counters], default=0)
        floor = max(outer.floor, highest)
        self._renumbering = Renumbering(self._machine, self._states, floor, None) if highest > 0 else outer

    def _explore(self, starts: dict[int, int]) -> None:
        standard = self._renumbering.standard
        numbers = self._numbers
        budget = self._machine.budget
        checkpoint = STATES_BEFORE_CUT // (_SOONER_FOR_TRAILS if self._machine.follows_trails else 1)
        heads = 0
        frontier = 0
        while self._pending:
            node = self._pending.popleft()
            site, state = self._nodes[node]
            row = self._row(site, state)
            weights: dict[int, Weight] = {}
            for target, flip, weight in row.edges:
                next_state = standard((state ^ flip) & target.keep)
                known = numbers.get(target)
                reached = known.get(next_state) if known else None
                if reached is None:
                    reached = self._arrive(target, next_state)
                weights[reached] = weights[reached] + weight if reached in weights else weight
            self._rows[node] = Distribution(weights, row.total)
            budget.edges(4 + len(weights))
            heads += site.step.is_head
            if heads > checkpoint:
                checkpoint *= 2
                is_closing = len(self._pending) < frontier * _CLOSING
                frontier = len(self._pending)
                if frontier and not is_closing and self._is_explored_enough(starts):
                    hint = "give a limit to what it reads, or only add to it inside the loop"
                    self._machine.precision.cut(TooMany("this loop has too many states", hint, self._loop.span))
                    return

    def _row(self, site: Site, state: int) -> Row:
        row = self._summaries.row(site, state)
        if row.footprint not in self.footprints:
            self.footprints.add(row.footprint)
            self._revise_counters(row.footprint)
        return row

    def _arrive(self, first_site: Site, first_state: int) -> int:
        """The node that a state comes to, by steps that have a single outcome."""
        numbers = self._numbers
        site = first_site
        state = first_state
        while site in numbers and not site.step.is_head and state not in numbers[site]:
            row = self._row(site, state)
            if not row.is_certain:
                break
            site, flip, _ = row.edges[0]
            state = self._renumbering.standard((state ^ flip) & site.keep)
        node = self._node(site, state)
        if first_site in numbers:
            numbers[first_site][first_state] = node
        return node

    def _node(self, site: Site, state: int) -> int:
        known = self._numbers.get(site)
        node = self._exits.get((site, state)) if known is None else known.get(state)
        if node is not None:
            return node
        row = None if known is None else _UNEXPLORED
        reward = self._reward(site, state) if state & self._counter_mask != self._zeros else None
        node = len(self._nodes)
        if reward:
            self._rewards[node] = reward
            row = Distribution({reward.target: 1}, 1)
        elif known is not None:
            self._pending.append(node)
        self._nodes.append((site, state))
        self._rows.append(row)
        if known is None:
            self._exits[site, state] = node
        else:
            known[state] = node
        return node

    def _reward(self, site: Site, state: int) -> Reward | None:
        """What has been added to the counters is taken out of the state, and put on an edge."""
        amounts = []
        for register in self._counters:
            value = self._states.get(state, register)
            is_there = type(value) is Offset and not site.failure  # on the way out, it may be dead
            amounts.append(value.amount if is_there else 0)
            if is_there:
                state = self._states.put(state, register, Offset(0))
        if all(type(amount) is int and amount == 0 for amount in amounts):
            return None
        return Reward(self._node(site, state), tuple(amounts))

    def _is_explored_enough(self, starts: dict[int, int]) -> bool:
        if self._machine.follows_trails:
            is_large = len(self._numbers[self._head]) > STATES_BEFORE_CUT
            return any((site.failure and not site.failure.is_dropped) or is_large for site, _ in self._exits)
        if not self._exits:
            return False
        rows: Rows = [None if row is _UNEXPLORED else row for row in self._rows]
        parts = components(rows, starts.values())
        for part in parts:
            for node in part if is_closed(rows, part) else ():
                rows[node] = Distribution({}, 1)
        rough = Precision()
        rough.is_rounding = True
        ledger = Ledger(rough)
        ledger.start_rounding()
        pool = ledger.open()
        for state, weight in self._start.items():
            pool[starts[state]] = pool.get(starts[state], 0) + (weight << ROUNDED_BITS) // self._ledger.denominator
        Absorber(rows, parts, rough, self._machine.budget).sweep(pool, ledger)
        unexplored = sum(weight for node, weight in pool.items() if self._rows[node] is _UNEXPLORED)
        return bool(unexplored * _NEGLIGIBLE * self._machine.precision.finer < ledger.denominator)

    def _components(self, roots: list[int]) -> list[list[int]]:
        """First, a component with no way out is made to lead to a failure."""
        parts = components(self._rows, roots)
        closed = [part for part in parts if is_closed(self._rows, part)]
        if not closed:
            return parts
        for part in closed:
            failure = Failure.endless(self._innermost_condition(part))
            self._machine.search.note_failure(failure.leaving(self._head.activation.graph.function))
            end = self._node(self._head.activation.failing(failure), 0)
            for node in part:
                self._rows[node] = Distribution({end: 1}, 1)
                self._rewards.pop(node, None)
        return components(self._rows, roots)

    def _innermost_condition(self, part: list[int]) -> Span:
        indexes = {self._nodes[node][0].step.index for node in part}
        around = [loop for loop in self._head.activation.graph.while_loops.values() if indexes <= loop.members]
        return min(around, key=lambda loop: len(loop.members)).condition

    # Counters

    def _revise_counters(self, footprint: Footprint) -> None:
        """A variable is taken for a counter from the first addition to it, until anything else is done with it."""
        self._used |= footprint.cells
        counters = [register for register in self._counters if register.cell not in self._used]
        for register in sorted(footprint.added, key=lambda register: register.shift):
            if register.cell not in self._used and register not in counters and self._can_count(register):
                counters.append(register)
        if counters != self._counters:
            self._counters = counters
            raise _CountersChanged

    def _can_count(self, register: Register) -> bool:
        kinds = {type(self._states.get(state, register)) for state in self._start}
        return not self._machine.follows_trails and (kinds <= set(NUMBERS) or kinds == {Offset})

    def _solve_with_counters(self, nodes: dict[int, int], parts: list[list[int]]) -> Pool:
        states = self._states
        machine = self._machine
        chain = CountedChain(self._rows, parts, self._rewards, len(self._counters))
        if (balanced := chain.balanced_counter()) is not None:
            self._used.add(self._counters.pop(balanced).cell)
            raise _CountersChanged
        if len(self._counters) > 1 and chain.is_open() and machine.search.can_slice:
            raise NeedsSlicing
        # A counter of this loop may be one of a loop further out too. It then comes and goes as an Offset.
        first = next(iter(self._start))
        are_offsets = [type(states.get(first, register)) is Offset for register in self._counters]
        start = self._ledger.open()
        for state, weight in self._start.items():
            values = (states.get(state, register) for register in self._counters)
            key = nodes[state], tuple(map(number_in, values))
            start[key] = start.get(key, 0) + weight
        hint = "ask about the total with a limit, such as `min(total, 1000)`"
        why = TooMany("a total in this loop has no limit", hint, self._loop.span)
        ended = chain.solve(start, self._ledger, machine.precision, machine.budget, why)
        ends = self._ledger.open()
        machine.budget.edges(2 * len(ended))
        for (node, totals), weight in ended.items():
            site, state = self._nodes[node]
            if not site.failure and any(type(each) is int and not MIN_INT <= each <= MAX_INT for each in totals):
                overflow = TooMany(
                    "on some outcomes a total does not fit in 64 bits", "give it a limit", self._loop.span
                )
                machine.precision.cut(overflow)
                continue
            end = site, state if site.failure else self._with_totals(state, totals, are_offsets)
            ends[end] = ends.get(end, 0) + weight
        self._ledger.close(start)
        self._ledger.close(ended)
        return ends

    def _with_totals(self, state: int, totals: Totals, are_offsets: list[bool]) -> int:
        for register, total, is_offset in zip(self._counters, totals, are_offsets, strict=True):
            if type(self._states.get(state, register)) is Offset:
                state = self._states.put(state, register, Offset(total) if is_offset else total)
        return state
