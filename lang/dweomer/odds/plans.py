"""What the shape of the code says about how to explore it. Each answer is worked out once."""

from collections.abc import Sequence
from functools import cache

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.odds.liveness import DEAD, Liveness, mask

_MANY_ROLLS = 4
"""Fewer statements than this, in a row, seldom multiply into enough runs for merging to pay."""


class Plans:
    def __init__(self) -> None:
        self.liveness = cache(Liveness)
        self.pieces = cache(self._pieces)
        self.is_followed = cache(self._is_followed)
        self.is_solved = cache(self._is_solved)

    def first_slots(self, function: Function, arguments: Sequence[object]) -> tuple[object, ...]:
        unset = [DEAD] * (function.slots - len(arguments))
        return mask([*arguments, *unset, function], self.liveness(function).at_start)

    def is_simple(self, block: core.Block) -> bool:
        """Whether there is no point inside it at which states would be merged."""
        return len(self.pieces(block)) <= 1 and not any(map(self.is_followed, block))

    def _pieces(self, block: core.Block) -> list[core.Block]:
        """A block in the runs that go without merging: each rolls in at most one statement."""
        pieces: list[core.Block] = []
        for statement in block:
            last = pieces[-1] if pieces else ()
            rolls_again = statement.may_roll and any(each.may_roll for each in last)
            if not last or rolls_again or self.is_followed(statement) or self.is_followed(last[0]):
                pieces.append((statement,))
            else:
                pieces[-1] += (statement,)
        return pieces

    def _is_followed(self, statement: core.Statement) -> bool:
        """Whether states are carried into it together, and not run through it one by one."""
        match statement:
            case core.Statement(may_roll=False):
                return False
            case core.If() | core.Choose():
                blocks = [*(branch.body for branch in statement.branches), statement.otherwise or ()]
                return not all(map(self.is_simple, blocks))
            case core.Evaluate(value=core.Call(routine=routine)):
                return self.is_solved(routine.chain[0])
        return isinstance(statement, core.Loop)

    def _is_solved(self, function: Function) -> bool:
        """Whether a call of it is solved as one big die: it has a loop that can roll, or rolls in several places."""
        statements = [node for node in core.walk(*function.body) if isinstance(node, core.Statement) and node.may_roll]
        loops = any(isinstance(statement, core.Loop) for statement in statements)
        return loops or sum(statement.may_roll for statement in function.body) >= _MANY_ROLLS
