"""Moving probability through a function's graph, step by step, with equal states merged on the way.

A `for` loop is gone through pass by pass. A `while` loop is solved as a Markov chain, in loops.py.
"""

from collections.abc import Callable, Sequence
from typing import Any

from dweomer.ir import core
from dweomer.odds.budget import TooMany
from dweomer.odds.culprits import most_varied
from dweomer.odds.distribution import Distribution, Ledger, Pool, Trail, Weight
from dweomer.odds.loops import LoopSolver
from dweomer.odds.renumbering import Renumbering
from dweomer.odds.reporting import Reporter
from dweomer.odds.states import Footprint, entities_in
from dweomer.odds.steps import HALTED, End, LoopingCall, NextItem, Report
from dweomer.odds.summaries import Activation, Context, Site, Summaries
from dweomer.runtime.interpreter import Exit
from dweomer.runtime.values import Value, length
from dweomer.support.stack import stack_for_a_call

_Edges = tuple[list[tuple[Site | None, int, Weight]], int]
"""Where a state leads, and the total of the weights. An edge has a site and a state, or None and a bundle's number."""

_SMALLEST_BUNDLE = 8
_FEW_PASSES = 8
"""A call in a loop with more passes than this is summarised, since the summaries will be used again."""
_FEW_STATES = 8
_PASSES_BEFORE_CUT = 20_000
_NEGLIGIBLE = 2**44
"""After that many passes, a `for` loop is left once its chance of going on is less than one in this."""


class Flow:
    def __init__(
        self,
        summaries: Summaries,
        renumbering: Renumbering,
        reporter: Reporter | None = None,
    ) -> None:
        """Only the flow of a scenario has a reporter."""
        self._summaries = summaries
        self._machine = summaries.machine
        self._states = summaries.states
        self._renumbering = renumbering
        self._reporter = reporter
        self._ledger = Ledger(self._machine.precision)
        self._pools: dict[Any, Pool] = {}
        """The weight that is waiting at each site. During a push, that of each bundle is filed under None."""
        self._edges: dict[Site, dict[int, _Edges]] = {}
        """Kept for the sites in loops, by state."""
        self._bundles: dict[int, _Edges] = {}
        self._bundle_numbers: dict[tuple[tuple[Site, int], ...], int] = {}
        self._passes = 1
        """Of the loops under way, multiplied together."""
        self._has_more_passes = False
        self._followed: list[Activation] = []
        self.footprints: set[Footprint] = set()

    def run(self, activation: Activation, state: int, trail: Trail | None = None) -> Distribution:
        """The weight of each pair of an End or a Failure, and a state."""
        self._deposit(activation.sites[0], state, trail or Trail() if self._machine.follows_trails else 1)
        self._followed.append(activation)
        self._scan(activation.sites)
        weights = {
            (site.failure or site.step, state): weight
            for site, pool in self._pools.items()
            for state, weight in pool.items()
            if weight or site.failure or not self._machine.precision.is_cut
        }
        return Distribution(weights, self._ledger.denominator)

    def repeats(self, head: Site, state: int, most_passes: int) -> bool:
        """Whether a loop is sure to come back to a state that it has been in."""
        seen: set[int] = set()
        site = head
        for _ in range(most_passes * len(head.activation.sites)):
            if site is head:
                if state in seen:
                    return True
                seen.add(state)
            if not site.step.in_loop:
                break
            row = self._summaries.row(site, state)
            self.footprints.add(row.footprint)
            if len(row.edges) != 1 or not (row.is_certain or self._machine.follows_trails):
                break
            site, flip, _ = row.edges[0]
            state = self._renumbering.standard((state ^ flip) & site.keep)
        return False

    def _deposit(self, site: Site, state: int, weight: Weight) -> None:
        if site not in self._pools:
            self._pools[site] = self._ledger.open()
        pool = self._pools[site]
        pool[state] = pool.get(state, 0) + weight

    def _hand_on(self, pool: Pool, site: Site, keep: int = -1, adding: int = 0) -> None:
        """Moves every state to a site, with no step in between."""
        self._machine.budget.sums(2 * len(pool))
        keep &= site.keep
        for state, weight in pool.items():
            self._deposit(site, self._renumbering.standard((state | adding) & keep), weight)

    def _scan(self, sites: Sequence[Site]) -> None:
        """Takes the weight at each of these in turn. It ends up past them, or at the head of a loop before them."""
        for site in sites:
            step = site.step
            if site not in self._pools or isinstance(step, End):
                continue
            pool = self._pools.pop(site)
            if step in site.activation.graph.while_loops:
                self._while(site, pool)
            elif isinstance(step, NextItem):
                self._for(site, step, pool)
            elif isinstance(step, LoopingCall) and self._should_follow(site, step, pool):
                self._follow(site, step, pool)
            elif self._reporter and isinstance(step, Report):
                self._hand_on(pool, site.next[None], self._reporter.report(step, pool, self._ledger.denominator))
            elif self._observes_directly(site, pool):
                self._hand_on(pool, site.next[None])
            else:
                self._push(site, pool)
            self._ledger.close(pool)

    # One step

    def _observes_directly(self, site: Site, pool: Pool) -> bool:
        """Only if every run that goes on comes this way. Those of another branch would be taken for unknown."""
        if self._reporter is None or not all(other.failure for other in self._pools):
            return False
        return self._reporter.observe_directly(site, pool, self._ledger.denominator)

    def _push(self, site: Site, pool: Pool) -> None:
        budget = self._machine.budget
        known = self._edges.setdefault(site, {})
        costs: list[float] = []

        def find_edges(state: int) -> _Edges:
            spent = budget.spent
            is_new = len(pool) > _FEW_STATES and site.memo.find(state) is None
            found = self._edges_from(site, state)
            if self._passes > 1:
                known[state] = found
            if is_new:
                costs.append(budget.spent - spent)
                budget.forecast_states(costs, lambda: self._new_inputs(site, pool, state))
            return found

        self._spread(pool, known, find_edges)
        if (bundled := self._pools.pop(None, None)) is not None:
            self._spread(bundled, self._bundles, self._bundles.__getitem__)
            self._ledger.close(bundled)

    def _spread(self, pool: Pool, known: dict[int, _Edges], find_edges: Callable[[int], _Edges]) -> None:
        ledger = self._ledger
        pools = self._pools
        drops_zeros = self._machine.precision.is_cut
        sums = 0
        for state, weight in pool.items():
            if not weight and drops_zeros:
                continue
            edges, total = known.get(state) or find_edges(state)
            share, remainder = divmod(weight, total)
            if remainder:
                share, remainder = ledger.divide(weight, total)
            for target, next_state, part in edges:
                onward = pools.get(target)
                if onward is None:
                    onward = pools[target] = ledger.open()
                amount = share * part + remainder * part // total if remainder else share * part
                onward[next_state] = onward.get(next_state, 0) + amount
            sums += 2 + len(edges)
        self._machine.budget.sums(2 * sums)
        ledger.note_work(sums)

    def _new_inputs(self, site: Site, pool: Pool, latest: int) -> int:
        """About how many more summaries this step will need, for the rest of the pool and on the next pass."""
        mask = self._summaries.row(site, latest).footprint.mask
        to_come = list(pool)
        if self._has_more_passes:
            rows = [*self._edges[site].values(), *self._bundles.values()]
            to_come += [state for edges, _ in rows for target, state, _ in edges if target and target.step.in_loop]
        return len({state & mask for state in to_come if site.memo.find(state) is None})

    def _edges_from(self, site: Site, state: int) -> _Edges:
        row = self._summaries.row(site, state)
        self.footprints.add(row.footprint)
        self._machine.budget.edges(2 + len(row.edges))
        standard = self._renumbering.standard
        if self._passes == 1:
            return [(to, standard((state ^ flip) & to.keep), weight) for to, flip, weight in row.edges], row.total
        by_weight: dict[Weight, list[tuple[Site, int]]] = {}
        for target, flip, weight in row.edges:
            by_weight.setdefault(weight, []).append((target, standard((state ^ flip) & target.keep)))
        edges: list[tuple[Site | None, int, Weight]] = []
        for weight, targets in by_weight.items():
            if len(targets) < _SMALLEST_BUNDLE:
                edges += [(*self._past_certain_steps(*target), weight) for target in targets]
            else:
                edges.append((None, self._bundle(tuple(targets)), weight))
        return edges, row.total

    def _bundle(self, targets: tuple[tuple[Site, int], ...]) -> int:
        """Many states often lead to the same fresh roll. Its outcomes then get their weight once, and not from each."""
        number = self._bundle_numbers.setdefault(targets, len(self._bundles))
        if number == len(self._bundles):
            self._bundles[number] = [(*self._past_certain_steps(*target), 1) for target in targets], 1
        return number

    def _past_certain_steps(self, site: Site, state: int) -> tuple[Site, int]:
        """In a loop, edges are kept. One that skips the steps with a single outcome saves them on every later pass."""
        while site.step.in_loop and not site.step.is_head and not isinstance(site.step, LoopingCall):
            row = self._summaries.row(site, state)
            if not row.is_certain:
                break
            self.footprints.add(row.footprint)
            self._machine.budget.edges(2)
            site, flip, _ = row.edges[0]
            state = self._renumbering.standard((state ^ flip) & site.keep)
        return site, state

    # Loops

    def _while(self, head: Site, pool: Pool) -> None:
        solver = LoopSolver(self._summaries, self._renumbering, self._ledger, head)
        ends = solver.solve(pool)
        self.footprints |= solver.footprints
        for (site, state), weight in ends.items():
            self._deposit(site, self._renumbering.standard(state), weight)
        self._ledger.close(ends)

    def _for(self, head: Site, step: NextItem, pool: Pool) -> None:
        """The list is kept out of the state where it can be, so that every pass can use the same edges."""
        register = head.activation.registers[step.remaining]
        groups: dict[int, Pool] = {}
        for state, weight in pool.items():
            bits = state & register.mask
            if bits not in groups:
                groups[bits] = self._ledger.open()
            groups[bits][state] = weight
        pool.clear()
        outer_passes = self._passes
        # The longest goes first, as the one that is likeliest to be out of reach.
        for bits in sorted(groups, key=lambda bits: -length(self._states.get(bits, register))):
            source = self._states.get(bits, register)
            self._passes = outer_passes * max(length(source), 1)
            may_be_renumbered = type(source) is not range and next(entities_in(source), None) is not None
            for state, weight in groups[bits].items():
                self._deposit(head, state if may_be_renumbered else state ^ bits, weight)
            self._ledger.close(groups[bits])
            self._iterate(head, step, source, is_in_state=may_be_renumbered)
        self._passes = outer_passes
        self._has_more_passes = False

    def _iterate(self, head: Site, step: NextItem, source: Sequence[Value], *, is_in_state: bool) -> None:
        activation = head.activation
        budget = self._machine.budget
        body = activation.sites[step.index + 1 : step.end]
        spent_at: list[float] = []
        for item in source:
            pool = self._pools.pop(head, None)
            if pool is None or self._gives_up_on(head, pool, len(spent_at)):
                return
            spent_at.append(budget.spent)
            states_before = len(pool)
            structure_before = self._states.structure_mask
            self._has_more_passes = len(spent_at) < length(source)
            try:
                if is_in_state:
                    self._push(head, pool)
                    self._ledger.close(pool)
                elif step.item in body[0].step.live:
                    bits = self._summaries.with_local(0, activation, step.item, item)
                    self._hand_on(pool, body[0], adding=bits)
                    self._ledger.close(pool)
                else:
                    self._pools[body[0]] = pool
                self._scan(body)
                budget.sums(len(body))
                left = length(source) - len(spent_at)
                budget.forecast_passes(spent_at, left)
                if len(spent_at) > 1 and self._states.structure_mask != structure_before:
                    branching = len(self._pools.get(head, ())) / max(states_before, 1)
                    budget.forecast_branching(budget.spent - spent_at[-1], branching, left)
            except TooMany as excess:
                excess.spans.append(step.span)
                excess.varying = most_varied(self._states, activation, pool) or excess.varying
                raise
        if (pool := self._pools.pop(head, None)) is not None:
            self._hand_on(pool, head.next[False])
            self._ledger.close(pool)

    def _gives_up_on(self, head: Site, pool: Pool, passes: int) -> bool:
        if passes < _PASSES_BEFORE_CUT or self._machine.follows_trails:
            return False
        if sum(pool.values()) * _NEGLIGIBLE * self._machine.precision.finer > self._ledger.denominator:
            return False
        self._machine.precision.cut(TooMany("this loop can go on for very long", "", head.step.span))
        self._ledger.close(pool)
        return True

    # Calls

    def _should_follow(self, site: Site, step: LoopingCall, pool: Pool) -> bool:
        """Whether to take all the states into the function together, so that they share the work of its loops.

        Summaries cost a solution for each different input. Following costs one for each state that shares an input.
        """
        chain = step.call.routine.chain
        is_recursive = any(each.context.chain == chain for each in self._followed)
        if (
            is_recursive
            or self._passes > _FEW_PASSES
            or site.activation.context.depth + 1 >= self._machine.limits.depth
        ):
            return False
        if len(pool) == 1:
            return self._reporter is not None
        footprint = self._summaries.row(site, next(iter(pool))).footprint
        inputs = len({state & footprint.mask for state in pool})
        return inputs * inputs > len(pool)

    def _follow(self, site: Site, step: LoopingCall, pool: Pool) -> None:
        summaries = self._summaries
        caller = site.activation
        routine = step.call.routine
        outer = caller.context
        in_action = outer.in_action or routine.is_action
        context = Context(routine.chain, outer.level + 1, outer.depth + 1, in_action, outer.in_loop or step.in_loop)
        callee = summaries.activation(context)
        waiting = self._pools
        self._pools = {}
        for state, weight in pool.items():
            entry = state
            for slot, argument in enumerate(step.call.arguments):
                entry = summaries.with_local(entry, callee, slot, self._argument(caller, state, argument))
            self._deposit(callee.sites[0], entry & callee.sites[0].keep & site.next[None].keep, weight)
        pool.clear()
        self._followed.append(callee)
        try:
            with stack_for_a_call():
                self._scan(callee.sites)
        except TooMany as excess:
            excess.spans.append(step.span)
            raise
        self._followed.pop()
        ends = self._pools
        self._pools = waiting
        for end, ended in ends.items():
            for state, weight in ended.items():
                self._deposit(*self._come_back(site, step, end, state), weight)
            self._ledger.close(ended)

    def _argument(self, caller: Activation, state: int, node: core.Expr) -> Value:
        if isinstance(node, core.Local):
            return self._states.get(state, caller.registers[node.slot])
        assert isinstance(node, core.Literal)
        return node.value

    def _come_back(self, site: Site, step: LoopingCall, end: Site, state: int) -> tuple[Site, int]:
        caller = site.activation
        callee = end.activation
        function = callee.graph.function
        if end.failure:
            return caller.failing(end.failure.leaving(function).at(step.span)), 0
        assert isinstance(end.step, End)
        target = site.next[None]
        if end.step.way is Exit.RETURN:
            result = self._states.get(state, callee.registers[callee.graph.result_slot])
        elif end.step.way is not HALTED:
            result = self._machine.default(function.default)
        elif callee.context.in_action and not caller.context.in_action:
            result = self._machine.default(step.call.routine.default)
        else:
            result = None
            target = site.next[HALTED]
        state = self._summaries.with_local(state & ~callee.locals_mask, caller, step.slot, result)
        return target, self._renumbering.standard(state & target.keep)
