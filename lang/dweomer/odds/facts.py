"""What the text of a program says about how to explore it. Each answer is worked out once."""

from enum import IntEnum, auto
from functools import cache, cached_property

from dweomer.ir import core
from dweomer.ir.builtins import DRAWING, TRAITS, State
from dweomer.ir.callables import Function
from dweomer.ir.program import Program

MANY = 2
"""As a count of draws: enough that states should merge between them."""


class Reliance(IntEnum):
    """How much code has to do with the game."""

    NONE = auto()
    """Its result follows from its locals."""
    READS = auto()
    ROLLS = auto()
    """It may read the game and roll dice, but changes nothing."""
    ACTS = auto()
    """It may change the game, or we cannot tell."""


class Facts:
    def __init__(self, program: Program) -> None:
        self._program = program
        self.reporters = program.reporters
        self.may_roll = cache(self._may_roll)
        self.has_rolling_loop = cache(self._has_rolling_loop)
        self.draws = cache(self._draws)
        self.reliance = cache(self._reliance)

    @cached_property
    def timers(self) -> frozenset[str]:
        return frozenset(timer.key for kind in self._program.kinds for timer in kind.timers)

    @cached_property
    def families_with_ages(self) -> frozenset[object]:
        """Those in which it can matter which entity is older: for timers, or for reach to any entity."""
        return frozenset(kind.family for kind in self._program.kinds if kind.timers or kind.reaches)

    @cached_property
    def _rolling_methods(self) -> frozenset[str]:
        methods = (entry for kind in self._program.kinds for entry in kind.methods.items())
        return frozenset(key for key, chain in methods if self.may_roll(chain[0]))

    def _may_roll(self, function: Function) -> bool:
        return any(statement.may_roll for statement in function.body)

    def _has_rolling_loop(self, function: Function) -> bool:
        return self.may_roll(function) and any(
            isinstance(node, core.Loop) and node.may_roll for node in core.walk(*function.body)
        )

    def _draws(self, node: core.Node) -> int:
        """At how many places an expression may roll. It only guides where to split one, so it need not be exact."""
        inside = [self.draws(child) for child in core.children(node)]
        match node:
            case core.Template():
                return 0
            case core.Comprehension():
                return MANY * sum(inside)
            case core.New():  # dice that are given to fields stay unrolled
                return max(inside)
            case core.Call() if self.has_rolling_loop(node.routine.chain[0]):
                return MANY
        return self.draws_itself(node) + sum(inside)

    def draws_itself(self, node: core.Node) -> bool:
        match node:
            case core.Builtin():
                return node.name in DRAWING
            case core.Call():
                return self.may_roll(node.routine.chain[0])
            case core.Invoke():
                return node.key in self._rolling_methods
        return isinstance(node, core.Send | core.Inherited)

    def _reliance(self, root: core.Node) -> Reliance:
        most = Reliance.NONE
        pending = [root]
        called: set[Function] = set()
        while pending and most < Reliance.ACTS:
            for node in core.walk(pending.pop()):
                most = max(most, _own_reliance(node))
                if isinstance(node, core.Call) and node.routine.chain[0] not in called:
                    called.add(node.routine.chain[0])
                    pending += node.routine.chain[0].body
        return most


_SELF_CONTAINED = (
    *(core.Literal, core.Local, core.Bind, core.Constant, core.Conditional, core.Clause, core.Comprehension),
    *(core.Evaluate, core.Branch, core.If, core.While, core.For, core.Return),
)


def _own_reliance(node: core.Node) -> Reliance:
    """Leaving aside its children and what it calls."""
    match node:
        case core.Builtin(name="roll" | "pick" | "chance") | core.Choose():
            return Reliance.ROLLS
        case core.Builtin(name="turn"):
            return Reliance.READS
        case core.Builtin():
            return {State.NONE: Reliance.NONE, State.STRUCTURE: Reliance.READS}.get(
                TRAITS[node.name].state, Reliance.ACTS
            )
        case core.Get() | core.Global() | core.Template():
            return Reliance.READS
        case core.Call():
            return Reliance.ACTS if node.routine.is_action else Reliance.NONE
        case core.Assign(place=core.Local()) | core.Jump(word="pass" | "break" | "continue"):
            return Reliance.NONE
    return Reliance.NONE if isinstance(node, _SELF_CONTAINED) else Reliance.ACTS
