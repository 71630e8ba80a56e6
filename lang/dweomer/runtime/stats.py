"""Stats: which modifiers apply to one, and how they make its total.

The interpreter and `Game.why` both come here. So does compiled code, but for the plain sums and lists that
compiler/fused.py computes inline.
"""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Protocol

from dweomer.ir.callables import Chain
from dweomer.ir.program import Modifier, Subject
from dweomer.runtime.operations import OPERATIONS
from dweomer.runtime.values import EXISTS, HELD, Entity, Value


class Caller(Protocol):
    """The part of a machine that evaluates a modifier."""

    def call(self, chain: Chain, arguments: list[Value]) -> Value: ...


class Contribution(NamedTuple):
    """A modifier whose condition holds now."""

    modifier: Modifier
    amount: Value
    source: Entity
    """The entity whose modifier it is."""


def sources(entity: Entity) -> list[tuple[Subject, Entity]]:
    """The entities whose modifiers and reactions can apply to this one, each with the subject that it goes by there."""
    if not entity.cells[EXISTS]:
        return []
    holder = Subject.HOLDER
    return [(Subject.SELF, entity), *[(holder, held) for held in entity.cells[HELD]]]


def contributions(machine: Caller, entity: Entity, key: str) -> Iterator[Contribution]:
    """Lazy, so that an overflow in `combine` is reported before an error in a later modifier, as in compiled code."""
    family = entity.kind.fields[key].family
    for subject, source in sources(entity):
        for modifier in source.kind.modifiers.get((subject, family, key), ()):
            amount = machine.call((modifier.function,), [source, entity])
            if amount is not None:
                yield Contribution(modifier, amount, source)


def combine(base: Value, contributions: Iterable[Contribution]) -> Value:
    """The base, plus every sum, times every product: so the order of modifiers cannot matter."""
    total = base
    factor = 1
    rounds_down = False
    removals = []
    for modifier, amount, _ in contributions:
        rounds_down = modifier.rounds_down
        if modifier.operator == "multiply":
            factor = OPERATIONS["multiply"](factor, amount)
        elif modifier.operator == "remove":
            removals += amount
        else:
            total = OPERATIONS[modifier.operator](total, amount)
    if removals:
        return without(total, removals)
    if factor == 1:
        return total
    total = OPERATIONS["multiply"](total, factor)
    return math.floor(total) if rounds_down else total


def without(items: Iterable[Value], removals: list[Value]) -> Value:
    """Unlike `-` on lists, a modifier's `-=` takes out every occurrence."""
    return tuple([each for each in items if each not in removals])
