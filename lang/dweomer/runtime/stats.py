"""Stats: which modifiers apply to one, and how they make its total.

The interpreter and `Game.why` both come here. So does compiled code, but for the plain sums that compiler/fused.py
computes inline.
"""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import reduce
from operator import attrgetter
from typing import NamedTuple, Protocol

from dweomer.ir.callables import Chain
from dweomer.ir.program import Modifier, Subject, reach_key
from dweomer.runtime.arithmetic import Number
from dweomer.runtime.operations import OPERATIONS
from dweomer.runtime.values import EXISTS, HELD, Cells, Entity, Value, describe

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
    on_base: list[tuple[Modifier, Entity]] = []
    rest: list[tuple[Modifier, Entity]] = []
    for subject, source in sources(entity, machine.cells.get(reach_key(key), ())):
        for modifier in source.kind.modifiers.get((subject, family, key), ()):
            (on_base if modifier.changes_base else rest).append((modifier, source))
    if on_base:
        on_base.sort(key=lambda each: each[0].stage)
    for modifier, source in on_base + rest:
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
        if each.modifier.is_plain_sum or each.modifier.changes_base:
            total = _applied(total, each)
        else:
            later.append(each)
    return finish(total, later) if later else total


def finish(total: Value, contributions: Sequence[Contribution]) -> Value:
    """Apply these stage by stage, so that their order matters only between one `=` and another."""
    if len(contributions) > 1:
        beaten = outranked(contributions)
        contributions = [each for place, each in enumerate(contributions) if place not in beaten]
        contributions.sort(key=_stage)
    for place, each in enumerate(contributions):
        if each.modifier.operator == "multiply":
            return _multiplied(total, contributions[place:])
        total = _applied(total, each)
    return total


def _multiplied(total: Value, contributions: Sequence[Contribution]) -> Value:
    """These are the products and then the later stages. An Int is rounded once, between the two."""
    products = [each for each in contributions if each.modifier.operator == "multiply"]
    total = OPERATIONS["multiply"](total, reduce(_applied, products, 1))
    if products[0].modifier.rounds_down:
        total = math.floor(total)
    return reduce(_applied, contributions[len(products) :], total)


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
    best: dict[Hashable, tuple[int, Number]] = {}
    groups = {}
    for place, (modifier, amount, _, tag) in enumerate(contributions):
        if tag is not None:
            change = _change(modifier.operator, amount)
            is_bonus = change > 0
            size = change if is_bonus else -change
            # Python takes `true` for 1, and a record for any other with the same values. A script does not.
            spelling = isinstance(tag, (bool, tuple)) and describe(tag)
            group = groups[place] = tag, spelling, modifier.operator == "multiply", is_bonus
            if group not in best or size > best[group][1]:
                best[group] = place, size
    return {place: best[group][0] for place, group in groups.items() if best[group][0] != place}


def _change(operator: str, amount: Value) -> Number:
    """Above 0 for a bonus, and below for a penalty. Dice go by their mean."""
    size: Number = amount.mean() if operator in ("dice_add", "dice_subtract") else amount
    if operator == "multiply":
        return size - 1
    return -size if operator in ("subtract", "dice_subtract") else size
