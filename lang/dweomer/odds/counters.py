"""Totals that a `while` loop adds to and never reads: rewards on the chain's edges, and no part of its state.

Their distribution comes from sweeping the chain once for each value that they take, from the least. If they can grow
without end, that stops when little is left. What is left becomes a Tail, whose mean is solved for, however far it runs.
"""

import math
from fractions import Fraction
from heapq import heappop, heappush
from operator import mul
from typing import NamedTuple

from dweomer.odds import tails
from dweomer.odds.budget import Budget, Precision, TooMany
from dweomer.odds.distribution import ROUNDED_BITS, Distribution, Ledger, Pool
from dweomer.odds.markov import Absorber, Rows, components
from dweomer.odds.tails import Bound, Tail
from dweomer.runtime.arithmetic import Number

Totals = tuple[Number | Tail, ...]
"""One for each counter."""

_ONE = 1 << ROUNDED_BITS
_NEGLIGIBLE = _ONE >> 62
"""A single weight below this goes to the tail."""
_ENOUGH = _ONE // 10**13
"""All that is left goes to the tail once it is this little."""
_MANY_SWEEPS = 20_000
_ENOUGH_AFTER_MANY = _ONE * 4 // 10**10
"""Each sweep is an outcome to list, so after many we settle for little more than bounded odds promise."""
SWEEPS_BEFORE_FORECAST = 100_000
_MOST_SWEEPS = 500_000
"""If more would be needed, we stop with a heavy tail. Its bounds can still answer a question such as `n <= 100`."""


class Reward(NamedTuple):
    """A node that stands for an edge with a reward."""

    target: int
    amounts: Totals


class CountedChain:
    def __init__(self, rows: Rows, parts: list[list[int]], rewards: dict[int, Reward], count: int) -> None:
        """`parts` are the components of the rows, in which each reward node leads on to its target."""
        self._rows = rows
        self._parts = parts
        self._rewards = rewards
        self._count = count
        self._part_of = {node: index for index, part in enumerate(parts) for node in part}
        self._repeating = [
            reward
            for node, reward in rewards.items()
            if self._part_of.get(node, -1) == self._part_of.get(reward.target)
        ]
        """The rewards that lie on a cycle."""

    def is_open(self) -> bool:
        """Whether some counter can grow without end."""
        return bool(self._repeating)

    def balanced_counter(self) -> int | None:
        """One whose gains and losses cancel on every cycle. It has few values, so it belongs in the state."""
        for counter in range(self._count):
            amounts = [reward.amounts[counter] for reward in self._repeating]
            if (
                Tail not in map(type, amounts)
                and any(amounts)
                and all(self._is_balanced(p, counter) for p in self._parts)
            ):
                return counter
        return None

    def _is_balanced(self, part: list[int], counter: int) -> bool:
        heights: dict[int, Number | Tail] = {part[0]: 0}
        pending = [part[0]]
        for node in pending:
            reward = self._rewards.get(node)
            height = tails.add(heights[node], reward.amounts[counter]) if reward else heights[node]
            for target in self._row(node).weights:
                if self._part_of.get(target) == self._part_of[node]:
                    if target not in heights:
                        pending.append(target)
                    if heights.setdefault(target, height) != height:
                        return False
        return True

    def _row(self, node: int) -> Distribution:
        row = self._rows[node]
        assert row is not None
        return row

    def solve(self, start: Pool, ledger: Ledger, precision: Precision, budget: Budget, why: TooMany) -> Pool:
        """From the weight of each pair of a node and totals, the same for the nodes that absorb."""
        has_tails = any(Tail in map(type, totals) for _, totals in (*start, *self._rewards.values()))
        is_open = self.is_open() or has_tails
        if is_open:
            precision.cut(why)
            ledger.start_rounding()
        ends = ledger.open()
        rest = self._sweep_levels(start, ends, ledger, precision, budget, is_open=is_open)
        if rest.weights:
            self._finish(rest, ends, ledger, precision, budget)
        return ends

    def _sweep_levels(
        self, start: Pool, ends: Pool, ledger: Ledger, precision: Precision, budget: Budget, *, is_open: bool
    ) -> "_Rest":
        rewards = self._rewards
        rows: Rows = [None if node in rewards else row for node, row in enumerate(self._rows)]
        roots = [*(node for node, _ in start), *(reward.target for reward in rewards.values())]
        absorber = Absorber(rows, components(rows, roots), precision, budget)
        falls = [all(Tail.of(each.amounts[k]).high <= 0 for each in rewards.values()) for k in range(self._count)]
        levels = _Levels(ledger, falls, _NEGLIGIBLE // precision.finer if is_open else 0)
        for (node, totals), weight in start.items():
            levels.add(totals, node, weight)
        start.clear()
        sweeps = 0
        while levels.pools:
            sweeps += 1
            if is_open and _should_stop(sweeps, levels.waiting * precision.finer, budget.effort):
                levels.give_up()
                break
            totals, pool = levels.pop()
            absorber.sweep(pool, ledger)
            budget.sums(24 + 3 * len(pool))
            sums: dict[Totals, Totals] = {}
            for node, weight in pool.items():
                if (reward := rewards.get(node)) is None:
                    ends[node, totals] = ends.get((node, totals), 0) + weight
                else:
                    if reward.amounts not in sums:
                        sums[reward.amounts] = tuple(map(tails.add, totals, reward.amounts))
                    levels.add(sums[reward.amounts], reward.target, weight)
            ledger.close(pool)
        return levels.rest

    def _finish(self, rest: "_Rest", ends: Pool, ledger: Ledger, precision: Precision, budget: Budget) -> None:
        """Each counter gets a copy of the chain, through which flows its weight times its value. Rewards feed that.

        If some tails have an error in their means, each counter gets a second copy, for that.
        """
        size = len(self._rows)
        count = self._count
        amounts = {node: [Tail.of(each) for each in reward.amounts] for node, reward in self._rewards.items()}
        starts = list(rest.moments)
        fed = {node: [each.mean for each in known] for node, known in amounts.items()}
        if any(rest.errors) or any(each.error for known in amounts.values() for each in known):
            starts += rest.errors
            for node, known in amounts.items():
                fed[node] += [each.error for each in known]
        shifts = [size * (copy + 1) for copy in range(len(starts))]
        rows = list(self._rows)
        pool = ledger.open()
        pool.update(rest.weights)
        for shift, start in zip(shifts, starts, strict=True):
            rows += [row and _shifted(row, shift) for row in self._rows]
            pool.update({node + shift: math.floor(moment) for node, moment in start.items()})
        for node, (target, _) in self._rewards.items():
            total = math.lcm(*(figure.denominator for figure in fed[node]))
            shares = {target + shift: int(figure * total) for shift, figure in zip(shifts, fed[node], strict=True)}
            rows[node] = Distribution({target: total, **shares}, total)
        Absorber(rows, components(rows, list(pool)), precision, budget).sweep(pool, ledger)
        lows = [-self._most(counter, -1, rest) for counter in range(count)]
        highs = [self._most(counter, 1, rest) for counter in range(count)]
        for node, weight in pool.items():
            if node < size:
                figures = [Fraction(pool.get(node + size * (copy + 1), 0), weight or 1) for copy in range(2 * count)]
                totals = tuple(
                    low if low == high else Tail(mean, low, high, error)
                    for mean, error, low, high in zip(figures[:count], figures[count:], lows, highs, strict=True)
                )
                ends[node, totals] = ends.get((node, totals), 0) + weight
        ledger.close(pool)

    def _most(self, counter: int, sign: int, rest: "_Rest") -> Bound:
        """The most that the counter, times the sign, can come to from what is left."""

        def gain(amount: Number | Tail) -> Bound:
            return Tail.of(tails.times(amount, sign)).high

        ahead: list[Bound] = []
        """For each component, the most that can be gained after entering it."""
        for index, part in enumerate(self._parts):
            best: Bound = -math.inf
            for node in part:
                own = gain(self._rewards[node].amounts[counter]) if node in self._rewards else 0
                for target in self._row(node).weights:
                    onward = self._part_of.get(target)
                    if onward != index:
                        best = max(best, own + (0 if onward is None else ahead[onward]))
                    elif own > 0:
                        best = math.inf
            ahead.append(0 if best == -math.inf else best)  # it leads only to runs that are left out
        extremes = rest.highs[counter] if sign > 0 else {node: -low for node, low in rest.lows[counter].items()}
        return max(value + (ahead[self._part_of[n]] if n in self._part_of else 0) for n, value in extremes.items())


def _should_stop(sweeps: int, waiting: int, effort: float) -> bool:
    if waiting <= (_ENOUGH if sweeps < _MANY_SWEEPS else _ENOUGH_AFTER_MANY):
        return True
    if sweeps < SWEEPS_BEFORE_FORECAST * effort:
        return False
    # What is waiting tends to fall by the same factor with each sweep.
    return bool(min(waiting / _ONE, 1) ** (_MOST_SWEEPS * effort / sweeps) > _ENOUGH_AFTER_MANY / _ONE)


def _shifted(row: Distribution, shift: int) -> Distribution:
    return Distribution({node + shift: weight for node, weight in row.weights.items()}, row.total)


class _Rest:
    """The weight that is not followed value by value. All but `weights` have an entry for each counter."""

    def __init__(self, count: int) -> None:
        self.weights: dict[int, int] = {}
        self.moments: list[dict[int, Number]] = [{} for _ in range(count)]
        self.errors: list[dict[int, Number]] = [{} for _ in range(count)]
        """The most that each moment can be off."""
        self.lows: list[dict[int, Bound]] = [{} for _ in range(count)]
        self.highs: list[dict[int, Bound]] = [{} for _ in range(count)]

    def add(self, totals: Totals, node: int, weight: int) -> None:
        self.weights[node] = self.weights.get(node, 0) + weight
        for total, moments, errors, lows, highs in zip(
            totals, self.moments, self.errors, self.lows, self.highs, strict=True
        ):
            mean, low, high = (total.mean, total.low, total.high) if isinstance(total, Tail) else (total, total, total)
            moments[node] = moments.get(node, 0) + mean * weight
            if isinstance(total, Tail) and total.error:
                errors[node] = errors.get(node, 0) + total.error * weight
            if low < lows.get(node, math.inf):
                lows[node] = low
            if high > highs.get(node, -math.inf):
                highs[node] = high


class _Levels:
    """Pools of weight by the counters' values, in an order in which each is usually swept only once."""

    def __init__(self, ledger: Ledger, falls: list[bool], negligible: int) -> None:
        self._ledger = ledger
        self._signs = [-1 if each else 1 for each in falls]
        self._negligible = negligible
        self._queue: list[tuple[int, Number, Totals]] = []
        self._round = 0
        self._height: Bound = -math.inf
        self.pools: dict[Totals, Pool] = {}
        self.waiting = 0
        """The sum of the pools. It is right only once the ledger is rounding, and so has a fixed denominator."""
        self.rest = _Rest(len(falls))

    def add(self, totals: Totals, node: int, weight: int) -> None:
        pool = self.pools.get(totals)
        if weight < self._negligible or (pool is None and Tail in map(type, totals)):
            self.rest.add(totals, node, weight)
            return
        if pool is None:
            pool = self.pools[totals] = self._ledger.open()
            height = sum(map(mul, totals, self._signs))
            # A counter that goes both ways comes back to values that have been swept. They wait for the next round.
            heappush(self._queue, (self._round + (height <= self._height), height, totals))
        pool[node] = pool.get(node, 0) + weight
        self.waiting += weight

    def pop(self) -> tuple[Totals, Pool]:
        self._round, self._height, totals = heappop(self._queue)
        pool = self.pools.pop(totals)
        self.waiting -= sum(pool.values())
        return totals, pool

    def give_up(self) -> None:
        for totals, pool in self.pools.items():
            for node, weight in pool.items():
                self.rest.add(totals, node, weight)
            self._ledger.close(pool)
        self.pools.clear()
