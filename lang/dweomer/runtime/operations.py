"""The builtins and operators that depend on nothing but their arguments."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from functools import partial

from dweomer.ir.program import Kind
from dweomer.ir.types import EntityType, Type
from dweomer.runtime import dice, dice_pools
from dweomer.runtime.arithmetic import (
    ARITHMETIC,
    Number,
    checked,
    common_denominator,
    power,
    round_nearest,
    square_root,
    whole_power,
)
from dweomer.runtime.faults import DROPPED, Fault
from dweomer.runtime.limits import IN_FORCE, MAX_INT, MIN_INT, check_length
from dweomer.runtime.values import EXISTS, HELD, Entity, Map, Record, Value, conforms, describe, frozen, length


def item(collection: Value, key: Value) -> Value:
    if collection is None:
        raise Fault("none", "this has become `none` since it was tested", "keep it in a `let` before the test")
    try:
        return collection[key]
    except KeyError:
        raise Fault("no-entry", f"the map has no key {describe(key)}", "`lookup` gives `none` instead") from None
    except IndexError:
        hint = f"it has {len(collection)}, counted from 0" if collection else "it is empty"
        raise Fault("no-entry", f"there is no item {key}", hint) from None


def changed(old: Value, path: Sequence[Value], operation: str | None, value: Value) -> Value:
    """A copy of a value with an assignment made at the end of a path into it."""
    if not path:
        if operation and old is None:
            item(old, None)
        return OPERATIONS[operation](old, value) if operation else value
    if isinstance(old, dict) and len(path) == 1 and operation is None:
        check_length(len(old) + (path[0] not in old), "map")
        entry = value
    else:
        entry = changed(item(old, path[0]), path[1:], operation, value)
    if isinstance(old, dict):
        return Map({**old, path[0]: entry})
    parts = list(old)
    parts[path[0]] = entry
    return old.with_values(parts) if type(old) is Record else tuple(parts)


def joined(pieces: Sequence[str], between: str = "") -> str:
    check_length(sum(map(len, pieces)) + len(between) * (len(pieces) - 1), "text")
    return between.join(pieces)


def _sorted_by(items: Sequence[Value], keys: Sequence[Value]) -> Value:
    if len(items) != len(keys):
        message = f"`sorted` needs one key for each item, and was given {len(keys)} for {len(items)}"
        raise Fault("no-entry", message, "write `sorted(xs, by=[... for x in xs])`")
    return tuple([items[place] for place in sorted(range(len(items)), key=keys.__getitem__)])


def is_a(subject: Entity | Kind | None, pattern: Kind | EntityType) -> bool:
    if subject is None:
        return False
    kind = subject.kind if isinstance(subject, Entity) else subject
    return (pattern.category if isinstance(pattern, EntityType) else pattern) in kind.ancestors


def _require(value: Value, type_: Type) -> Value:
    if not conforms(value, type_):
        hint = "test it with `is`, just before this"
        if value is None:
            hint = "it has become `none` since it was tested: test it again, or keep it in a `let` before the test"
        raise Fault("wrong-kind", f"{describe(value)} is not {type_}", hint)
    return value


def _equals_empty(value: Value, empty: Value) -> bool:
    """`value == empty`, where that is `none`, or an empty list, map or text. The value may be a draft."""
    if value is None or empty is None:
        return value is empty
    return len(value) == 0


def _concatenate(first: Value, *others: Value) -> Value:
    for other in others:
        check_length(len(first) + len(other), "text" if isinstance(first, str) else "list")
        first = first + other
    return first


def _merge(first: Map, second: Map) -> Map:
    merged = Map({**first, **second})
    check_length(len(merged), "map")
    return merged


def _remove(items: Sequence[Value], unwanted: Sequence[Value]) -> Value:
    """Takes out one occurrence for each, where there is one."""
    kept = list(items)
    if len(items) * len(unwanted) > IN_FORCE.get().length * 100:
        raise Fault("limit", "these lists are too long to take one from the other", "use a map, and `in`")
    for each in unwanted:
        if each in kept:
            kept.remove(each)
    return tuple(kept)


def _range_list(numbers: range) -> Value:
    check_length(length(numbers), "list")
    return tuple(numbers)


def _replace(text: str, old: str, new: str) -> str:
    check_length(len(text) + text.count(old) * (len(new) - len(old)), "text")
    return text.replace(old, new)


def _whole_number(text: str) -> int | None:
    digits = re.fullmatch(r"[-+]?[0-9]{1,19}", text.strip())
    return int(digits[0]) if digits and MIN_INT <= int(digits[0]) <= MAX_INT else None


def _slice(items: Value, positions: range) -> Value:
    """Both ends are included, and may count from the back. What lies outside is left out."""
    start, last = (end + len(items) if end < 0 else end for end in (positions.start, positions.stop - 1))
    return items[max(start, 0) : max(last + 1, 0)]


def _extreme(choose: Callable[..., Value], items: Sequence[Value]) -> Value:
    if not items:
        raise Fault("no-entry", "an empty list has no least or greatest item", "test for that first")
    return choose(items)


def _sum(numbers: Sequence[Number]) -> Number:
    common_denominator(numbers)
    return checked(sum(numbers))


def _end_of(rolled: dice.Dice, end: float) -> float:
    if math.isinf(end):
        word = "highest" if end > 0 else "lowest"
        limiter = "lowest" if end > 0 else "highest"
        hint = f"use `mean`, or give it a limit with `{limiter}({rolled}, limit)`"
        raise Fault("dice", f"{rolled} has no {word} roll, since it explodes", hint)
    return end


def _given(holds: bool) -> None:
    if not holds:
        raise Fault(DROPPED, "this does not hold", "`given` is for odds and tests; in a game, use `if`")


def _fail(reason: str) -> None:
    raise Fault("failed", reason)


OPERATIONS: dict[str, Callable[..., Value]] = {
    # Numbers and tests
    **ARITHMETIC,
    "negate": lambda number: checked(-number),
    "abs": lambda number: checked(abs(number)),
    "round_down": lambda number: checked(math.floor(number)),
    "round_up": lambda number: checked(math.ceil(number)),
    "round": round_nearest,
    "clamp": lambda number, least, most: max(least, min(number, most)),
    "power": power,
    "whole_power": whole_power,
    "square_root": square_root,
    "sum": _sum,
    "min": min,
    "max": max,
    "min_item": partial(_extreme, min),
    "max_item": partial(_extreme, max),
    "not": operator.not_,
    "equal": operator.eq,
    "less": operator.lt,
    "at_most": operator.le,
    "greater": operator.gt,
    "at_least": operator.ge,
    "any": any,
    "all": all,
    # Collections and records
    "make_list": lambda *items: items,
    "make_map": lambda *entries: Map(zip(entries[::2], entries[1::2], strict=True)),
    "make_record": Record.of,
    "map_of_pairs": Map,
    "range": lambda low, high: range(low, high + 1),
    "range_list": _range_list,
    "item": item,
    "part": operator.getitem,
    "slice": _slice,
    "count": lambda items: checked(length(items)),
    "is_in": lambda wanted, items: wanted in items,
    "index_of": lambda items, wanted: items.index(wanted) if wanted in items else None,
    "concatenate": _concatenate,
    "remove": _remove,
    "merge": _merge,
    "sorted": lambda items: tuple(sorted(items)),
    "sorted_by": _sorted_by,
    "short_cut": bool,
    "keys": tuple,
    "values": lambda entries: tuple(entries.values()),
    "lookup": lambda entries, key: entries.get(key),
    "members": lambda enum: tuple(enum.members.values()),
    "frozen": frozen,
    "equals_empty": _equals_empty,
    "require_present": lambda value, type_: _require(value, type_) if value is None else value,
    # Text
    "upper": str.upper,
    "lower": str.lower,
    "replace": _replace,
    "words": lambda text: tuple(text.split()),
    "joined": joined,
    "whole_number": _whole_number,
    "identifier": lambda named: named.name,
    # Dice
    "dice": dice.DiceSum,
    "dice_notation": dice_pools.from_notation,
    "range_dice": dice.Uniform,
    "chance_dice": dice.from_chances,
    "weighted": lambda weights: dice.from_weights(weights.items()),
    "certain": lambda value: dice.Uniform((value,)),
    **{f"dice_{name}": partial(dice.Combined, name) for name in ("add", "subtract", "multiply", "floor_divide")},
    "dice_negate": dice.Negated,
    "highest": partial(dice.Extreme, "highest"),
    "lowest": partial(dice.Extreme, "lowest"),
    "mean": lambda rolled: rolled.mean(),
    "min_roll": lambda rolled: _end_of(rolled, rolled.extent()[0]),
    "max_roll": lambda rolled: _end_of(rolled, rolled.extent()[1]),
    # Entities
    "kind_of": lambda entity: entity.kind,
    "is_a": is_a,
    "exists": lambda entity: entity.cells[EXISTS],
    "held": lambda holder, pattern: tuple([each for each in holder.cells[HELD] if is_a(each, pattern)]),
    "require": _require,
    "fail": _fail,
    "given": _given,
}
