"""Lists that keep only what is asked of them.

Ten rolled dice make millions of lists, but few sums, and not many ways to be the best three. So a list that is built
by appending starts as a `Bag`, which knows nothing. Asking it anything raises `NeedsTracking`, and the
search starts again with bags that keep the answer to that. At worst they keep every item, as a multiset; and if
the order is ever needed, the list stays a list. The result is therefore exact.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple, NoReturn

from attrs import define, evolve, field

from dweomer.ir import core
from dweomer.ir.program import Kind
from dweomer.ir.types import EnumMember
from dweomer.odds.search import NeedsTracking
from dweomer.runtime.arithmetic import Number, checked
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import check_length
from dweomer.runtime.operations import OPERATIONS, item
from dweomer.runtime.values import Entity, Value, describe

_MOST_QUESTIONS = 7
"""Each new question costs a fresh start. Past this many, a bag keeps all of its items."""


class Image(NamedTuple):
    """A comprehension over a bag, such as `[d for d in dice if d >= target]`, that depends on nothing in the game."""

    node: core.Comprehension
    locals: tuple[tuple[int, Value], ...]
    """The slots that it reads, and their values."""


@define(eq=False)
class Needs:
    """What has been asked of the lists that are built in one variable."""

    sources: list["Needs"] = field(factory=list)
    """Of the bags that these lists are made from, item by item. If these need their order, so do those."""
    order: bool = False
    items: bool = False
    count: bool = False
    total: bool = False
    lowest: int = 0
    highest: int = 0
    members: list[Value] = field(factory=list)
    """The values that have been looked for."""
    images: dict[Image, "Needs"] = field(factory=dict)
    _questions: int = 0

    def learn(self, **needs: Value) -> NeedsTracking:
        for name, need in needs.items():
            setattr(self, name, need)
        self._questions += 1
        self.items |= self._questions > _MOST_QUESTIONS
        for source in self.sources if self.order else ():
            if not source.order:
                source.learn(order=True)
        return NeedsTracking()


@define(eq=False, repr=False)
class Bag:
    """Never changed once made. Each field but the first is kept only if it is among the needs."""

    needs: Needs
    count: int = 0
    items: tuple[Value, ...] = ()
    """In a standard order, which is the sorted one for numbers."""
    total: Number = 0
    lowest: tuple[Value, ...] = ()
    highest: tuple[Value, ...] = ()
    found: tuple[bool, ...] = ()
    """For each of `needs.members`."""
    images: tuple["Bag", ...] = ()
    is_sorted: bool = False
    """Whether it stands for the result of `sorted`, whose order follows from its items."""

    @classmethod
    def empty(cls, needs: Needs) -> "Bag":
        if needs.items:
            return cls(needs)
        return cls(needs, found=(False,) * len(needs.members), images=tuple(map(cls.empty, needs.images.values())))

    def answers(self) -> tuple[Value, ...]:
        """All that it keeps, but for its items and images."""
        return self.needs, self.count, self.total, self.lowest, self.highest, self.found, self.is_sorted

    def extended(self, new: Sequence[Value], image_of: Callable[[Image, Value], Sequence[Value]]) -> "Bag":
        needs = self.needs
        if self.is_sorted:
            self.needs_order()
        if needs.items:
            check_length(len(self.items) + len(new), "list")
            return self.with_items([*self.items, *new])
        bag = Bag(needs)
        if needs.count:
            bag.count = self.count + len(new)
        if (needs.total or needs.lowest or needs.highest) and None in new:  # it has become a list of optional items
            raise needs.learn(items=True)
        if needs.total:
            bag.total = self.total + sum(new)
        if needs.lowest:
            bag.lowest = tuple(sorted([*self.lowest, *new])[: needs.lowest])
        if needs.highest:
            bag.highest = tuple(sorted([*self.highest, *new])[-needs.highest :])
        if needs.members:
            bag.found = tuple([was or member in new for was, member in zip(self.found, needs.members, strict=True)])
        if needs.images:
            try:
                bag.images = tuple(
                    inner.extended([result for each in new for result in image_of(image, each)], image_of)
                    for inner, image in zip(self.images, needs.images, strict=True)
                )
            except Fault:  # the script may never apply it to this item, so it must not fail here
                raise needs.learn(items=True) from None
        return bag

    def needs_order(self, *_: object) -> NoReturn:
        raise self.needs.learn(items=True) if self.is_sorted else self.needs.learn(order=True)

    # The runtime does not know of this class. Wherever one reaches it, the search must start again with a real list.
    __iter__ = __len__ = __getitem__ = __contains__ = __bool__ = __add__ = __radd__ = __str__ = needs_order

    # Questions

    def all_items(self) -> tuple[Value, ...]:
        if not self.needs.items:
            raise self.needs.learn(items=True)
        return self.items

    def in_any_order(self, result: Needs) -> tuple[Value, ...]:
        """Its items, to make another bag from."""
        if result.order:
            self.needs_order()
        if self.needs not in result.sources:
            result.sources.append(self.needs)
        return self.all_items()

    def with_items(self, items: Iterable[Value]) -> "Bag":
        """For a result whose order follows from this one's."""
        return Bag(self.needs, items=in_standard_order(items))

    def length(self) -> int:
        if self.needs.items:
            return len(self.items)
        if not self.needs.count:
            raise self.needs.learn(count=True)
        return self.count

    def least(self) -> tuple[Value, ...]:
        """Some of its items, among them the least, unless it is empty."""
        if not self.needs.items and not self.needs.lowest:
            raise self.needs.learn(lowest=1)
        return self.items or self.lowest

    def greatest(self) -> tuple[Value, ...]:
        if not self.needs.items and not self.needs.highest:
            raise self.needs.learn(highest=1)
        return self.items or self.highest

    def sum(self) -> Number:
        if self.needs.items:
            return checked(sum(self.items))
        if not self.needs.total:
            raise self.needs.learn(total=True)
        return checked(self.total)

    def has(self, wanted: Value) -> bool:
        needs = self.needs
        if needs.items or not is_plain(wanted):
            return wanted in self.all_items()
        if wanted not in needs.members:
            raise needs.learn(members=[*needs.members, wanted])
        return self.found[needs.members.index(wanted)]

    def ranks(self, wanted: range) -> tuple[Value, ...]:
        """The items that would be at these positions if it were sorted."""
        needs = self.needs
        from_top = self.length() - wanted.start
        if needs.items or not wanted:
            return tuple(sorted(self.items))[wanted.start : wanted.stop]
        if wanted.stop <= needs.lowest:
            return self.lowest[wanted.start : wanted.stop]
        if from_top <= needs.highest:
            return self.highest[-from_top:][: len(wanted)]
        raise needs.learn(lowest=wanted.stop) if wanted.stop < from_top else needs.learn(highest=from_top)

    def image(self, image: Image) -> "Bag":
        needs = self.needs
        if image not in needs.images:
            raise needs.learn(images={**needs.images, image: Needs([needs])})
        return self.images[list(needs.images).index(image)]

    def mapped(self, change: Callable[[Value], Value]) -> "Bag":
        """With each entity in it replaced. Only `items` can hold one."""
        images = tuple([inner.mapped(change) for inner in self.images])
        return evolve(self, items=in_standard_order(map(change, self.items)), images=images)


def is_plain(value: Value) -> bool:
    """Whether it can be part of a question. An entity cannot, since it may be renumbered."""
    return value is None or isinstance(value, int | Fraction | str | EnumMember | Kind)


def in_standard_order(items: Iterable[Value]) -> tuple[Value, ...]:
    listed = list(items)
    is_sortable = set(map(type, listed)) in ({int}, {str})
    return tuple(sorted(listed) if is_sortable else sorted(listed, key=_rank))


def _rank(value: Value) -> tuple[int, Hashable]:
    return (0, value.number) if type(value) is Entity else (1, describe(value))


def ask(builtin: str, arguments: Sequence[Value]) -> Value:
    """What a builtin gives when one of its arguments is a bag. Raises NeedsTracking if the bag cannot tell."""
    bag = next(argument for argument in arguments if type(argument) is Bag)
    match builtin, *arguments:
        case "count", _:
            return bag.length()
        case "equal" | "equals_empty", Bag(), None:
            return False
        case "equals_empty", Bag(), _:
            return not bag.length()
        case "sum", _:
            return bag.sum()
        case "any", _:
            return bag.has(True)
        case "all", _:
            return not bag.has(False)
        case "is_in", wanted, Bag() if wanted is not bag:
            return bag.has(wanted)
        case "min_item", _:
            return OPERATIONS[builtin](bag.least())
        case "max_item", _:
            return OPERATIONS[builtin](bag.greatest())
        case "sorted", _:
            return tuple(sorted(bag.items)) if bag.needs.items else evolve(bag, is_sorted=True)
        case "item", Bag(is_sorted=True), int(position):
            rank = item(range(bag.length()), position)
            return bag.ranks(range(rank, rank + 1))[0]
        case "slice", Bag(is_sorted=True), range() as positions:
            return bag.ranks(OPERATIONS["slice"](range(bag.length()), positions))
        case "remove", Bag(), tuple(unwanted):
            return bag.with_items(OPERATIONS["remove"](bag.all_items(), unwanted))
        case ("equal", Bag(), tuple(other)) | ("equal", tuple(other), Bag()) if len(other) != bag.length() or not other:
            return len(other) == bag.length()
    return bag.needs_order()
