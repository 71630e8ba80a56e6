"""An explorer that can work with values that are only partly known: bags (bags.py) and tails (tails.py).

Such a value may be in a local or a field, and be passed and returned. It is never put inside another value.
"""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from attrs import evolve

from dweomer.ir import core
from dweomer.ir.builtins import ACCUMULATING
from dweomer.ir.program import Sort
from dweomer.ir.types import INT, RATIO
from dweomer.odds import bags, tails
from dweomer.odds.bags import Bag, Image, Needs
from dweomer.odds.budget import TooMany
from dweomer.odds.facts import Reliance
from dweomer.odds.lazy_dice import LazyDiceExplorer
from dweomer.odds.search import Search
from dweomer.odds.tails import Offset, Tail, Unfollowed
from dweomer.runtime.arithmetic import Number, checked
from dweomer.runtime.dice import Uniform
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Exit, Frame
from dweomer.runtime.operations import OPERATIONS, changed
from dweomer.runtime.values import Entity, Value

UNKNOWN = Tail(Fraction(0), 0, 0)
"""Observed in place of a value that could not be worked out from a tail."""
_MOST_UNCERTAIN_USES = 30_000
"""Of tails whose means have an error. Past this, the search starts again without following those."""


def require_whole(*values: Value) -> None:
    for value in values:
        if type(value) is Bag:
            value.needs_order()
        if type(value) is Tail:
            raise Unfollowed


class PartialExplorer(LazyDiceExplorer):
    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._images: dict[tuple[Image, type, Value], Sequence[Value]] = {}
        self.uncertain_uses = 0
        self._totals_of = search.graphs.totals_of

    # Adding

    def added(self, old: Value, amount: Value, variable: Hashable) -> Value:
        """`old + amount`, for numbers or lists. A list becomes a bag, unless this variable's order is needed."""
        if type(old) is int and type(amount) is int:
            return checked(old + amount)
        if type(old) is Offset:
            return Offset(tails.add(old.amount, amount))
        if type(amount) is not tuple:
            return self._combined("add", old, amount)
        if type(old) is tuple:
            needs = self.tracked.lists.setdefault(variable, Needs())
            if needs.order or self.follows_trails:
                return OPERATIONS["concatenate"](old, amount)
            return Bag.empty(needs).extended(old + amount, self._image_of)
        return old.extended(amount, self._image_of)

    def items_for(self, source: Value, variable: Hashable) -> Value:
        """What a comprehension goes through, when it fills this variable and the order of its rolls cannot matter."""
        if type(source) is not Bag:
            return source
        return source.in_any_order(self.tracked.lists.setdefault(variable, Needs()))

    def as_pile(self, old: Value, variable: Hashable) -> Value:
        """Before `old -= items`. A list of entities becomes a bag, so that it does not matter which of them left."""
        if type(old) is not tuple or not old or type(old[0]) is not Entity or self.follows_trails:
            return old
        needs = self.tracked.lists.setdefault((variable, "remove"), Needs(items=True))
        return old if needs.order else Bag(needs).with_items(old)

    def updated(self, old: Value, path: Sequence[Value], operation: str | None, value: Value) -> Value:
        if path:
            require_whole(old, *path, value)
        elif operation and old is not None:
            return self._combined(operation, old, value)
        return changed(old, path, operation, value)

    def _combined(self, builtin: str, *arguments: Value) -> Value:
        if builtin in ("frozen", "require_present") and arguments[0] is not None:
            return arguments[0]
        if Tail in map(type, arguments):
            if any(type(each) is Tail and each.error for each in arguments):
                self._use_uncertain_tail()
            return tails.apply_to_tails(builtin, arguments)
        if Bag in map(type, arguments):
            return self._apply_to_bags(builtin, arguments)
        return OPERATIONS[builtin](*arguments)

    def _use_uncertain_tail(self) -> None:
        if not self.search.follows_uncertain_tails:
            raise Unfollowed
        self.uncertain_uses += 1
        if self.uncertain_uses > _MOST_UNCERTAIN_USES:
            raise TooMany

    def are_equal(self, one: Value, other: Value) -> bool:
        require_whole(one, other)
        return super().are_equal(one, other)

    def write(self, entity: Entity, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        if type(value) in (Bag, Tail) and (path or operation) and self.field_of(entity, key).setter:
            require_whole(value)
        super().write(entity, key, path, operation, value)

    # Expressions

    def apply_builtin(self, node: core.Builtin, arguments: list[Value]) -> Value:
        for argument in arguments:
            if type(argument) is Tail and node.name == "modulo":
                return tails.remainder(arguments[1], is_whole=node.type == INT)
            if type(argument) is Bag or type(argument) is Tail:
                return self._combined(node.name, *arguments)
        return super().apply_builtin(node, arguments)

    def run_conditional(self, node: core.Conditional, frame: Frame) -> Value:
        try:
            holds = self.run(node.condition, frame)
        except Unfollowed:
            return self._either_way(node, frame)
        return self.run(node.then if holds else node.otherwise, frame)

    def _either_way(self, node: core.Conditional, frame: Frame) -> Value:
        """A tail cannot say which way it goes. But if both ways give a number, the result lies between them."""
        if node.type not in (INT, RATIO) or self.facts.reliance(node) > Reliance.READS:
            raise Unfollowed
        self._require_plain(node.condition)
        try:
            return tails.either(self.run(node.then, frame), self.run(node.otherwise, frame))
        except Fault:  # the condition may be there to rule it out
            raise Unfollowed from None

    def run_if(self, node: core.If, frame: Frame) -> Exit | None:
        try:
            way = self.select_branch(node, frame)
        except Unfollowed:
            self._every_way(node, frame)
            return None
        return self.block(self.enter_branch(node, way), frame)

    def _every_way(self, node: core.If, frame: Frame) -> None:
        """As `_either_way`, if all that it does is assign numbers. Each assignment is taken as one that may happen."""
        for branch in node.branches:
            self._require_plain(branch.test)
        bodies = [*(branch.body for branch in node.branches), node.otherwise or ()]
        for statement in (statement for body in bodies for statement in body):
            if isinstance(statement, core.If):
                self._every_way(statement, frame)
            elif isinstance(statement, core.Assign) and not statement.path:
                self._maybe_assign(statement, frame)
            else:
                raise Unfollowed

    def _maybe_assign(self, node: core.Assign, frame: Frame) -> None:
        place = node.place
        if place.type not in (INT, RATIO):
            raise Unfollowed
        if node.operator and node.operator not in ACCUMULATING:
            node = evolve(node, operator=None, value=core.Builtin(node.span, node.operator, (place, node.value)))
        self._require_plain(place)
        self._require_plain(node.value)
        try:
            if isinstance(place, core.Get) and self.field_of(self.run(place.owner, frame), place.key).sort != Sort.VAR:
                raise Unfollowed  # assigning it the value that it has could change something
            value = self.run(node.value, frame)
            unchanged = 0 if node.operator else self.run(place, frame)
            self.run_assign(evolve(node, value=core.Literal(node.span, tails.either(value, unchanged))), frame)
        except Fault:
            raise Unfollowed from None

    def _require_plain(self, node: core.Expr) -> None:
        """For code that is skipped though it may have run, or the other way round."""
        if self.facts.reliance(node) > Reliance.READS or any(isinstance(each, core.Bind) for each in core.walk(node)):
            raise Unfollowed

    def _apply_to_bags(self, builtin: str, arguments: Sequence[Value]) -> Value:
        if builtin == "pick":
            return self.draw(Uniform(arguments[0].all_items()))
        if builtin == "concatenate":
            bag, *others = sorted(arguments, key=lambda argument: type(argument) is not Bag)
            for other in others:
                bag = bag.extended(other.all_items() if type(other) is Bag else other, self._image_of)
            return bag
        return bags.ask(builtin, arguments)

    def run_comprehension(self, node: core.Comprehension, frame: Frame) -> Value:
        if node.clauses[0].slot is None:
            result = super().run_comprehension(node, frame)
        elif type(source := self.run(node.clauses[0].source, frame)) is Bag:
            return self._over_bag(node, source, frame)
        else:
            result = self._over_list(node, source, frame)
        require_whole(*result)
        return result

    def _over_list(self, node: core.Comprehension, items: Value, frame: Frame) -> Value:
        first, *others = node.clauses
        given = core.Clause(first.span, first.slot, core.Literal(first.span, items))
        return super().run_comprehension(evolve(node, clauses=(given, *others)), frame)

    def _over_bag(self, node: core.Comprehension, bag: Bag, frame: Frame) -> Bag:
        parts = (node.element, *node.clauses[1:])
        reliance = max(map(self.facts.reliance, parts))
        if reliance > Reliance.READS:
            bag.needs_order()
        if reliance is Reliance.NONE and not bag.needs.items and not bag.is_sorted:
            nodes = list(core.walk(*parts))
            own = {node.clauses[0].slot, *(each.slot for each in nodes if isinstance(each, core.Bind | core.Clause))}
            slots = sorted({each.slot for each in nodes if isinstance(each, core.Local) and each.slot not in own})
            if all(bags.is_plain(frame.slots[slot]) for slot in slots):
                return bag.image(Image(node, tuple([(slot, frame.slots[slot]) for slot in slots])))
        result = self._over_list(node, bag.all_items(), frame)
        require_whole(*result)
        return bag.with_items(result)

    def _image_of(self, image: Image, item: Value) -> Sequence[Value]:
        key = image, type(item), item
        if key not in self._images:
            slots: Value = dict(image.locals)
            self._images[key] = self._over_list(image.node, (item,), Frame((), slots))
        return self._images[key]

    def run_for(self, node: core.For, frame: Frame) -> Exit | None:
        """A loop that only adds things up does not depend on the order of a bag."""
        source = self.run(node.source, frame)
        totals = self._totals_of(node) if type(source) is Bag else None
        if totals is None:
            return super().run_for(evolve(node, source=core.Literal(node.span, source)), frame)
        self._run_totals(totals, node.slot, source, frame)
        return None

    def _run_totals(self, totals: list[core.Assign], slot: int, bag: Bag, frame: Frame) -> None:
        for assignment in totals:
            frame.slots[slot] = bag
            self.run(assignment, frame)

    def choose(self, chances: list[Number], has_else: bool) -> int:
        require_whole(*chances)
        return super().choose(chances, has_else)

    # Reports

    def run_observe(self, node: core.Observe, frame: Frame) -> None:
        self.observe(node.name, self.observed(node, frame))

    def observed(self, node: core.Observe, frame: Frame) -> Value:
        """One observation that a tail cannot answer need not spoil the others."""
        try:
            value = self.run(node.value, frame)
        except Unfollowed:
            if self.facts.reliance(node.value) > Reliance.READS:
                raise
            value = UNKNOWN
        if type(value) is Bag:
            value.needs_order()
        return value

    def measure(self, line: object, *reading: Value) -> None:
        require_whole(*reading[1:])
        super().measure(line, *reading)
