"""An explorer that leaves dice unrolled in a field until something looks at it.

`fuel = roll(1000..1499)` is then one state and not 500. A timer need not be rolled even to count down: each tick only
settles whether it has reached a mark, and leaves the other counts as smaller dice.
"""

from collections.abc import Container, Sequence
from math import gcd

from attrs import frozen

from dweomer.ir import core
from dweomer.ir.program import STORED, Sort, Timer
from dweomer.odds.abstraction import AbstractingExplorer
from dweomer.odds.explorer import can_fail
from dweomer.runtime.dice import Compound, Dice, DiceSum, Uniform, Weighted
from dweomer.runtime.interpreter import Frame
from dweomer.runtime.values import HOLDER, Cells, Entity, Value

_MOST_TO_LIST = 100_000


@frozen(cache_hash=True)
class Unrolled:
    dice: Dice

    def __gt__(self, zero: int) -> bool:
        """Whether a timer is running. It is left unrolled only when it runs on every outcome."""
        return True


class LazyDiceExplorer(AbstractingExplorer):
    def run_assign(self, node: core.Assign, frame: Frame) -> None:
        place = node.place
        if isinstance(place, core.Local) or node.operator or node.path or not node.may_roll:
            super().run_assign(node, frame)
        elif isinstance(place, core.Global):
            self.write_global(place.variable, (), None, self._for_field(place.variable.key, node.value, frame))
        else:
            self.write(self.run(place.owner, frame), place.key, (), None, self._for_field(place.key, node.value, frame))

    def given_fields(self, node: core.New, frame: Frame) -> dict[str, Value]:
        return {key: self._for_field(key, value, frame) for key, value in zip(node.keys, node.values, strict=True)}

    def _for_field(self, key: str, node: core.Expr, frame: Frame) -> Value:
        """The value of `roll(dice)` or `roll(dice) + n`, with the dice unrolled. Of anything else, its plain value."""
        is_in_trail = self.follows_trails and key in self.tracked.rolled  # a trail shows each roll in its place
        if key == HOLDER or is_in_trail:
            return self.run(node, frame)
        match node:
            case core.Builtin(name="roll", arguments=(dice,)):
                return self._deferred(self.run(dice, frame))
            case core.Builtin(name="add", arguments=sides):
                return self._sum(key, *(self._for_field(key, side, frame) for side in sides))
        return self.run(node, frame)

    def _deferred(self, dice: Dice) -> Value:
        if isinstance(dice, DiceSum) and dice.count == 1:
            return Unrolled(Uniform(range(1, dice.sides + 1)))
        cannot_wait = dice.is_endless or (isinstance(dice, Compound) and can_fail(dice))
        return self.draw(dice) if cannot_wait or dice.work() == 1 else Unrolled(dice)

    def _sum(self, key: str, left: Value, right: Value) -> Value:
        for dice, number in ((left, right), (right, left)):
            if type(dice) is Unrolled and _is_small(number) and _are_small_numbers(dice.dice):
                return _unrolled({value + number: weight for value, weight in self._listed(dice.dice).items()})
        return self.updated(self._rolled(key, left), (), "add", self._rolled(key, right))

    def _rolled(self, key: str, value: Value) -> Value:
        if type(value) is not Unrolled:
            return value
        self.tracked.rolled.add(key)
        return self.draw(value.dice)

    def _listed(self, dice: Dice) -> dict[Value, int]:
        self.budget.sums(dice.work())
        return dice.weights()

    def is_unknown(self, value: Value) -> bool:
        return type(value) is Unrolled or super().is_unknown(value)

    def load(self, cells: Cells, key: str, borrowed: bool = False) -> Value:
        value = super().load(cells, key, borrowed)
        if type(value) is Unrolled:
            value = self._rolled(key, value)
            self.world.put(cells, key, value)
        return value

    def store(self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        if operation and type(cells.get(key)) is Unrolled and key not in self.tracked.fields:
            self.world.remove(cells, key)  # nothing is known to read the sum, so blur it rather than roll
        super().store(cells, key, path, operation, value)

    def write(self, entity: Entity, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        if type(value) is Unrolled:
            field = entity.kind.fields.get(key)
            if field is None or field.sort not in STORED:
                value = self._rolled(key, value)
            elif field.sort is Sort.TIMER and (low := value.dice.bounds()[0]) <= 0:
                value = self._settle(key, value, range(low, 1))
        super().write(entity, key, path, operation, value)

    def tick_tracked(self, entity: Entity, timer: Timer) -> None:
        cells = entity.cells
        key = timer.key
        if type(cells[key]) is Unrolled and not self.is_running(entity, timer):
            return
        marks = [rule.marks for rule in timer.rules]
        if type(cells[key]) is Unrolled and None not in marks:
            due = {1, *(count + 1 for each in marks if each for count in self.constant((each,), entity.kind))}
            self.world.put(cells, key, self._settle(key, cells[key], due, shift=-1))
            if type(cells[key]) is Unrolled:
                return
        super().tick_tracked(entity, timer)

    def _settle(self, key: str, unrolled: Unrolled, exactly: Container[int], shift: int = 0) -> Value:
        """Roll only far enough to give one of these numbers, or else the dice that are left, shifted."""
        if not _are_small_numbers(unrolled.dice):
            return self._rolled(key, unrolled)
        weights = self._listed(unrolled.dice)
        ways: dict[Value, int] = {value: weight for value, weight in weights.items() if value in exactly}
        if others := {value + shift: weight for value, weight in weights.items() if value not in exactly}:
            ways[_unrolled(others)] = sum(others.values())
        if len(ways) > 1:
            self.tracked.rolled.add(key)
        return self.draw(Weighted(tuple(ways), tuple(ways.values())))


def _unrolled(weights: dict[int, int]) -> Unrolled:
    """In one standard form, so that equal dice merge."""
    values = sorted(weights)
    common = gcd(*weights.values())
    if values[-1] - values[0] + 1 == len(values) and common * len(values) == sum(weights.values()):
        return Unrolled(Uniform(range(values[0], values[-1] + 1)))
    return Unrolled(Weighted(tuple(values), tuple([weights[value] // common for value in values])))


def _are_small_numbers(dice: Dice) -> bool:
    """Few enough to list, and whole, and far from overflowing."""
    is_range = isinstance(dice, Uniform) and isinstance(dice.items, range)
    return dice.work() <= _MOST_TO_LIST and all(map(_is_small, dice.bounds() if is_range else dice.weights()))


def _is_small(number: Value) -> bool:
    return type(number) is int and abs(number) < 2**61
