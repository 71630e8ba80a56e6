"""Taking a stat's value apart, for `Game.why`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dweomer.ir.program import Stage
from dweomer.runtime.machine import Machine
from dweomer.runtime.stats import Contribution, combine, contributions, outranked
from dweomer.runtime.values import Entity, Value, describe

_SIGNS = {"add": "+", "concatenate": "+", "subtract": "-", "remove": "-", "multiply": "*"}
_WORDS = {
    Stage.BASE_FLOOR: "base at least",
    Stage.BASE_CAP: "base at most",
    Stage.BASE_SET: "base =",
    Stage.FLOOR: "at least",
    Stage.CAP: "at most",
    Stage.SET: "=",
}
_FLOORS = (Stage.BASE_FLOOR, Stage.FLOOR)


class _ShareFields(NamedTuple):
    operator: str
    """`=` for the base. For a modifier `+`, `-`, `*`, `at least`, `at most` or `=`, the last three after any `base`."""
    amount: Any
    source: Any
    place: str


class Share(_ShareFields):
    """One part of a stat's value. It unpacks as four values, which leave out these two."""

    tag: Any = None
    lost: str = ""
    """Empty if it counts. If not, what beat it."""

    @classmethod
    def of(cls, row: Sequence[Any]) -> "Share":
        share = cls(*row[:4])
        share.tag, share.lost = row[4:]
        return share


def rows_of_shares(machine: Machine, owner: Entity, stat: str) -> list[tuple[Value, ...]]:
    """The base, and each modifier that holds, in the order that they apply. `Share.of` takes each row."""
    base = machine.read_base(owner, stat)
    found = [
        each for each in contributions(machine, owner, stat) if each.amount != () or each.modifier.operator == "set"
    ]
    found.sort(key=lambda each: Stage.SUM if each.modifier.stage not in _WORDS else each.modifier.stage)
    rows: list[tuple[Value, ...]] = [("=", base, owner, "", None, "")]
    for place, each in enumerate(found):
        where = str(each.modifier.function.span)
        rows.append((_operator(each), each.amount, each.source, where, each.tag, _loss(base, found, place)))
    return rows


def _operator(contribution: Contribution) -> str:
    modifier = contribution.modifier
    return _WORDS.get(modifier.stage) or _SIGNS[modifier.operator.removeprefix("dice_")]


def _loss(base: Value, found: Sequence[Contribution], place: int) -> str:
    """Why the contribution in this place makes no difference, if that is so."""
    own = found[place]
    stage = own.modifier.stage
    overriding = (Stage.BASE_SET, Stage.SET) if own.modifier.changes_base else (Stage.SET,)
    if setters := [each for each in found[place + 1 :] if each.modifier.stage in overriding]:
        return _beaten_by(setters[-1])
    if (winner := outranked(found).get(place)) is not None:
        return f"{_beaten_by(found[winner])}, which has the same tag"
    if own.modifier.operator == "concatenate":
        removals = [each for each in found if each.modifier.stage is Stage.REMOVAL]
        takers = [next((each for each in removals if item in each.amount), None) for item in own.amount]
        return _beaten_by(takers[0]) if takers[0] and all(takers) else ""
    if own.modifier.operator not in ("min", "max"):
        return ""
    is_floor = stage in _FLOORS
    strictest = (max if is_floor else min)((each for each in found if each.modifier.stage is stage), key=_amount)
    if strictest is not own:
        return _beaten_by(strictest)
    caps = [each for each in found if is_floor and each.modifier.stage == stage + 1 and each.amount < own.amount]
    if caps:
        return _beaten_by(min(caps, key=_amount))
    so_far = combine(base, [each for each in found if each.modifier.stage < stage])
    has_no_effect = so_far >= own.amount if is_floor else so_far <= own.amount
    return f"it is {describe(so_far)} without this" if has_no_effect else ""


def _amount(contribution: Contribution) -> Value:
    return contribution.amount


def _beaten_by(winner: Contribution) -> str:
    return f"beaten by {_operator(winner)} {describe(winner.amount)} from {winner.source}"
