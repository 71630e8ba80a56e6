"""An explorer for which a call of a function with a loop is one big die, whose faces are the ways that it can end."""

from dweomer.ir import core
from dweomer.ir.callables import Chain
from dweomer.ir.program import Program
from dweomer.odds.budget import Budget, TooMany
from dweomer.odds.distribution import Trail
from dweomer.odds.explorer import Tracked
from dweomer.odds.flow import HALTED, Ending, Failure, Flow, Within, leaving
from dweomer.odds.lazy_dice import LazyDiceExplorer
from dweomer.odds.liveness import mask
from dweomer.odds.plans import Plans
from dweomer.odds.states import States
from dweomer.odds.tape import Fork, Tape, TooWide
from dweomer.runtime.faults import Halt
from dweomer.runtime.interpreter import Exit, Frame
from dweomer.runtime.values import Value

_FIRST_PROBE, _PROBE_STATES = 1024, 200


class Solver(LazyDiceExplorer):
    def __init__(self, program: Program, tracked: Tracked, budget: Budget, plans: Plans) -> None:
        super().__init__(program, tracked, budget)
        self.plans = plans

    def reach(self, statement: core.Statement, way: int = 0) -> None:
        """A statement is being followed, and not run. Coverage overrides this."""

    def flow(self) -> Flow:
        return Flow(self, self.plans, self.reach)

    def run_while(self, node: core.While, frame: Frame) -> Exit | None:
        """A loop that is simply run is probed now and then, so that one which can never end is caught early."""
        passes = 0
        while self.run(node.condition, frame):
            self.step()
            exit_ = self.block(node.body, frame)
            if exit_ is not None and exit_ is not Exit.CONTINUE:
                return None if exit_ is Exit.BREAK else exit_
            passes += 1
            if passes >= _FIRST_PROBE and passes.bit_count() == 1:
                self._probe(node, frame)
        return None

    def _probe(self, loop: core.While, frame: Frame) -> None:
        function, flow = frame.chain[0], self.flow()
        within = Within(frame.chain, self.plans.liveness(function), loop)
        start = flow.states.capture(((*frame.slots[: function.slots], function),))
        budget, self.budget = self.budget, Budget()
        try:
            ways = [end.way for end in flow.solve_while(loop, flow.certain(start), within, _PROBE_STATES).weights]
        except TooMany:
            return
        finally:
            flow.states.leave()
            self.budget = budget
        if len(ways) == 1 and isinstance(ways[0], Failure) and ways[0].code == "endless":
            raise ways[0].fault()

    def call(self, chain: Chain, arguments: list[Value]) -> Value:
        tape = self.tape
        if tape.width_limit is not None or not self.plans.is_solved(chain[0]):
            return super().call(chain, arguments)
        tape.calls += 1
        fork = tape.upcoming()
        if fork is None or fork.call != tape.calls:
            mark, given, trial = self.world.mark(), list(arguments), Tape(width_limit=1)
            try:  # most such calls turn out not to roll at all
                with self.taping(trial):
                    return super().call(chain, arguments)
            except TooWide:
                trial.trail = Trail()
                self.world.roll_back(mark)
                arguments[:] = given
            finally:
                tape.trail *= trial.trail
            fork = self._solve(chain, given, tape.calls)
        return self._land(chain, arguments, *tape.take(fork))

    def _solve(self, chain: Chain, arguments: list[Value], call: int) -> Fork:
        function, flow = chain[0], self.flow()
        states, at_exit = flow.states, self.plans.liveness(function).at_exit
        subject = str(arguments[0]) if function.is_member else ""

        def ending(outcome: Ending) -> tuple[States, Ending]:
            if isinstance(outcome.way, Failure):
                return states, Ending(leaving(outcome.way, function, subject), -1)
            slots, *result = states.frames(outcome.state)
            return states, Ending(outcome.way, states.with_frames(outcome.state, (mask(slots, at_exit), *result)))

        start = states.capture((self.plans.first_slots(function, arguments),))
        try:
            endings = flow.body(chain, flow.certain(start)).renamed(ending)
        finally:
            states.leave()
        return Fork(list(endings.weights.items()), endings.total, call)

    def _land(self, chain: Chain, arguments: list[Value], states: States, outcome: Ending) -> Value:
        if isinstance(outcome.way, Failure):
            raise outcome.way.fault()
        states.rebase()
        slots, *result = states.restore(outcome.state)
        if outcome.way is HALTED:
            raise Halt
        arguments[: chain[0].read_back] = slots[: chain[0].read_back]
        frame = Frame(chain, arguments)
        frame.result = result[0][0] if outcome.way is Exit.RETURN else None
        return self.result(frame, outcome.way)
