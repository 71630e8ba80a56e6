"""The `while`, `if`, `for` and `let` that stand above a modifier, once they are checked: a flat list of clauses."""

from collections.abc import Sequence
from typing import NamedTuple

from dweomer.ir import core
from dweomer.syntax.source import Span

# The slots of a modifier's two arguments.
SELF = 0
OWNER = 1
"""The entity whose stat is being read."""


class If(NamedTuple):
    value: core.Expr
    is_subject_test: bool = False
    """Whether it is `subject == owner`."""


class For(NamedTuple):
    slot: int
    value: core.Expr


class Let(NamedTuple):
    slot: int
    value: core.Expr


Clause = If | For | Let


def nested(span: Span, clauses: Sequence[Clause], innermost: core.Block) -> core.Block:
    """The statements that run a block under these clauses."""
    block = innermost
    for clause in reversed(clauses):
        if isinstance(clause, If):
            block = (core.If(span, (core.Branch(span, clause.value, block),), ()),)
        elif isinstance(clause, For):
            block = (core.For(span, block, clause.slot, clause.value),)
        else:
            place = core.Local(span, clause.slot, type=clause.value.type)
            block = (core.Assign(span, place, (), None, clause.value), *block)
    return block
