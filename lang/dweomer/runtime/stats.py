"""Stats: which modifiers apply to one, and how they make its total.

The interpreter and `Game.why` both come here. So does compiled code, but for the plain sums that compiler/fused.py
computes inline.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple, Protocol

from dweomer.ir.callables import Chain
from dweomer.ir.program import Modifier, Stage, Subject, reach_key
from dweomer.runtime.arithmetic import Number
from dweomer.runtime.dice import Dice
from dweomer.runtime.operations import OPERATIONS
from dweomer.runtime.values import EXISTS, HELD, Cells, Entity, Value

_stage = attrgetter("modifier.stage")


class Caller(Protocol):
    """The part of a machine that evaluates a modifier."""

    cells: Cells

    def call(self, chain: Chain, arguments: list[Value]) -> Value: ...


class Contribution(NamedTuple):
    """A modifier whose condition holds now."""

    modifier: Modifier
    amount: Value
    source: Entity
    """The entity whose modifier it is."""
    tag: Value = None


def sources(entity: Entity, reaching: Iterable[Entity]) -> list[tuple[Subject, Entity]]:
    """The entities whose modifiers and reactions can apply to this one, each with the subject that it goes by there.

    `reaching` are those that can reach any entity.
    """
    holder = Subject.HOLDER
    near = [(Subject.SELF, entity), *[(holder, held) for held in entity.cells[HELD]]] if entity.cells[EXISTS] else []
    return near + [(Subject.ANY, each) for each in reaching] if reaching else near


def contributions(machine: Caller, entity: Entity, key: str) -> Iterator[Contribution]:
    """Those on the base, and then the rest, each in the order of reactions.

    Lazy, so that an overflow in `combine` is reported before an error in a later modifier, as in compiled code.
    """
    if not entity.cells[EXISTS]:
        return
    family = entity.kind.fields[key].family
    applicable = [
        (modifier, source)
        for subject, source in sources(entity, machine.cells.get(reach_key(key), ()))
        for modifier in source.kind.modifiers.get((subject, family, key), ())
    ]
    for modifier, source in sorted(applicable, key=lambda each: min(each[0].stage, Stage.SUM)):
        result = machine.call((modifier.function,), [source, entity])
        if result is not None:
            yield from unpacked(modifier, result, source)


def unpacked(modifier: Modifier, result: Value, source: Entity) -> tuple[Contribution, ...]:
    """What a modifier's function gave."""
    if modifier.gives_list:
        return tuple([Contribution(modifier, amount, source, tag) for amount, tag in result])
    return (Contribution(modifier, result, source),)


def combine(base: Value, contributions: Iterable[Contribution]) -> Value:
    total = base
    later = []
    for each in contributions:
        if each.modifier.stage < Stage.SUM or each.modifier.is_plain_sum:
            total = _applied(total, each)
        else:
            later.append(each)
    return finish(total, later) if later else total


def finish(total: Value, contributions: Sequence[Contribution]) -> Value:
    """Apply these stage by stage, so that their order matters only between one `=` and another."""
    factor = 1
    rounds_down = False
    bounds = []
    beaten = outranked(contributions) if len(contributions) > 1 else {}
    for each in sorted([each for place, each in enumerate(contributions) if place not in beaten], key=_stage):
        if each.modifier.stage is Stage.PRODUCT:
            factor = OPERATIONS["multiply"](factor, each.amount)
            rounds_down = each.modifier.rounds_down
        elif each.modifier.stage < Stage.PRODUCT:
            total = _applied(total, each)
        else:
            bounds.append(each)
    if factor != 1:
        total = OPERATIONS["multiply"](total, factor)
        total = math.floor(total) if rounds_down else total
    for each in bounds:
        total = _applied(total, each)
    return total


def _applied(total: Value, contribution: Contribution) -> Value:
    operator = contribution.modifier.operator
    if operator == "set":
        return contribution.amount
    if operator == "remove":  # unlike `-` on lists, this takes out every occurrence
        return tuple([each for each in total if each not in contribution.amount])
    return OPERATIONS[operator](total, contribution.amount)


def outranked(contributions: Sequence[Contribution]) -> dict[int, int]:
    """For each that does not stack with a stronger one of its tag: its position, and the position of that one.

    Bonuses and penalties are ranked apart, and so are sums and products. The first of equals wins.
    """
    rivals: dict[Hashable, list[tuple[Number, int]]] = {}
    for place, each in enumerate(contributions):
        if each.tag is not None:
            change = _change(each)
            # Python takes `true` for 1, which a script does not.
            group = each.tag, each.tag is True or each.tag is False, each.modifier.stage, change > 0
            rivals.setdefault(group, []).append((-change if change > 0 else change, place))
    beaten = {}
    for ranks in rivals.values():
        _, best = min(ranks)
        beaten.update({place: best for _, place in ranks if place != best})
    return beaten


def _change(contribution: Contribution) -> Number:
    """Above 0 for a bonus, and below for a penalty. Dice go by their mean."""
    amount = contribution.amount
    size: Number = amount.mean() if isinstance(amount, Dice) else amount
    if contribution.modifier.stage is Stage.PRODUCT:
        return size - 1
    return -size if contribution.modifier.operator.endswith("subtract") else size
