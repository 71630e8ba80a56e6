"""Absorbing Markov chains, solved one strongly connected component at a time.

Nodes are numbers, and each has a row of weights. One with no row absorbs. Within a component, nodes are eliminated
one by one, which leaves rows that all lead forward; one sweep then carries any starting weight to where it ends.
"""

from collections.abc import Iterable
from heapq import heapify, heappop, heappush

from dweomer.odds.budget import Budget, Precision
from dweomer.odds.distribution import ROUNDED_BITS, Distribution, Ledger, Pool

Rows = list[Distribution | None]

_ROW_BITS = ROUNDED_BITS + 64
"""A row's error is met once for each visit, so it is kept finer than the weights that pass through it."""
_SMALL_COMPONENT = 6
_SUMS_TO_A_REPORT = 10_000


def components(rows: Rows, roots: Iterable[int]) -> list[list[int]]:
    """Those that can be reached, each after all that it leads to. This is Tarjan's algorithm, without recursion."""
    found: list[list[int]] = []
    lowest = [0] * len(rows)
    finished = len(rows) + 1
    open_nodes: list[int] = []
    for root in roots:
        if lowest[root] or (row := rows[root]) is None:
            continue
        open_nodes.append(root)
        lowest[root] = len(open_nodes)
        path = [(root, len(open_nodes), iter(row.weights))]
        while path:
            node, position, targets = path[-1]
            for target in targets:
                if lowest[target]:
                    if lowest[target] < lowest[node]:
                        lowest[node] = lowest[target]
                elif (row := rows[target]) is not None:
                    open_nodes.append(target)
                    lowest[target] = len(open_nodes)
                    path.append((target, len(open_nodes), iter(row.weights)))
                    break
            else:
                path.pop()
                if lowest[node] == position:
                    found.append(open_nodes[position - 1 :])
                    del open_nodes[position - 1 :]
                    for member in found[-1]:
                        lowest[member] = finished
                elif lowest[node] < lowest[path[-1][0]]:
                    lowest[path[-1][0]] = lowest[node]
    return found


def is_closed(rows: Rows, component: list[int]) -> bool:
    """Whether nothing that enters can leave, or be left out."""
    members = set(component)
    for node in reversed(component):
        weights, total = rows[node] or ({}, 0)
        if not weights or not members.issuperset(weights):
            return False
        if type(next(iter(weights.values()))) is int and sum(weights.values()) < total:
            return False
    return True


class Absorber:
    def __init__(self, rows: Rows, parts: list[list[int]], precision: Precision, budget: Budget) -> None:
        """`parts` are the components, none of which may be closed."""
        self._rows = list(rows)
        self._precision = precision
        self._budget = budget
        self._order = [node for component in reversed(parts) for node in self._eliminate(component)]
        self._ranks = [-1] * len(rows)
        for rank, node in enumerate(self._order):
            self._ranks[node] = rank

    def _row(self, node: int) -> Distribution:
        row = self._rows[node]
        assert row is not None
        return row

    def _eliminate(self, component: list[int]) -> list[int]:
        """Gives an order of its nodes, and rewrites their rows to lead only onward in that order, or out of it."""
        if len(component) <= _SMALL_COMPONENT:
            return self._eliminate_in_turn(component)
        sources: dict[int, set[int]] = {node: set() for node in component}
        for node in component:
            for target in self._row(node).weights.keys() & sources.keys():
                sources[target].add(node)

        def fill(node: int) -> int:
            """How many edges its elimination touches. Taking the least first keeps the rows short."""
            return len(sources[node]) * len(self._row(node).weights)

        queue = [(fill(node), node) for node in component]
        heapify(queue)
        order = []
        while queue:
            expected, node = heappop(queue)
            if fill(node) > expected:
                heappush(queue, (fill(node), node))
                continue
            order.append(node)
            row = self._rows[node] = _without_loop(self._row(node), node)
            leading_here = sources.pop(node) - {node}
            for source in leading_here:
                self._rows[source] = self._substituted(self._row(source), node, row)
            for target in row.weights.keys() & sources.keys():
                sources[target].discard(node)
                sources[target] |= leading_here
        return order

    def _eliminate_in_turn(self, component: list[int]) -> list[int]:
        """Most components are tiny, such as a round in which both sides miss. Choosing an order would cost more."""
        for position, node in enumerate(component, 1):
            row = self._rows[node] = _without_loop(self._row(node), node)
            for later in component[position:]:
                if node in (source := self._row(later)).weights:
                    self._rows[later] = self._substituted(source, node, row)
        return component

    def _substituted(self, row: Distribution, node: int, onward: Distribution) -> Distribution:
        """The row, with its edge to the node replaced by where that leads."""
        arriving = row.weights[node]
        scale = onward.total
        weights = {target: weight * scale for target, weight in row.weights.items() if target != node}
        for target, weight in onward.weights.items():
            weights[target] = weights.get(target, 0) + arriving * weight
        total = row.total * scale
        bits = total.bit_length()
        if bits <= 64:
            self._budget.sums(8 + len(weights))
            return Distribution(weights, total)
        self._budget.sums(8 + 3 * len(weights))
        if self._precision.is_rounding and bits > _ROW_BITS:
            excess = bits - _ROW_BITS
            return Distribution({key: weight >> excess for key, weight in weights.items()}, -(-total >> excess))
        self._precision.spend(len(weights) * (1 + bits // 256), bits)
        return Distribution(weights, total).reduced()

    def sweep(self, pool: Pool, ledger: Ledger) -> None:
        """Moves all the weight in the pool to the nodes that absorb it."""
        ranks = self._ranks
        order = self._order
        rows = self._rows
        queue = [ranks[node] for node in pool if ranks[node] >= 0]
        heapify(queue)
        sums = 0
        while queue:
            node = order[heappop(queue)]
            weights, total = rows[node]  # type: ignore[misc]
            weight = pool.pop(node)
            share, remainder = divmod(weight, total)
            if remainder:
                share, remainder = ledger.divide(weight, total)
            for target, part in weights.items():
                amount = share * part + remainder * part // total if remainder else share * part
                if target in pool:
                    pool[target] += amount
                else:
                    pool[target] = amount
                    if ranks[target] >= 0:
                        heappush(queue, ranks[target])
            sums += 3 + len(weights)
            if sums > _SUMS_TO_A_REPORT or not queue:
                self._budget.sums(sums)
                ledger.note_work(sums)
                sums = 0


def _without_loop(row: Distribution, node: int) -> Distribution:
    if node not in row.weights:
        return row
    weights = dict(row.weights)
    return Distribution(weights, row.total - weights.pop(node)).reduced()


def shortest_trails(rows: Rows, pool: Pool) -> None:
    """As a sweep, where weights are Trails. This is Dijkstra's algorithm."""
    queue = [(trail.rolls, node) for node, trail in pool.items()]
    heapify(queue)
    done = set()
    while queue:
        _, node = heappop(queue)
        if node in done or (row := rows[node]) is None:
            continue
        done.add(node)
        trail = pool.pop(node)
        for target, step in row.weights.items():
            if target not in done:
                pool[target] = pool.get(target, 0) + trail * step
                heappush(queue, (pool[target].rolls, target))
