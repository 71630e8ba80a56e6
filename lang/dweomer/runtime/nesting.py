"""Limits on the total size and depth of nested values.

Values share their parts, so a few steps can build one that is exponentially large. Comparing, hashing or saving it
would never end, so each nested value is measured when it is built.
"""

from dweomer.ir.builtins import SEARCHING
from dweomer.ir.types import TEXT, DiceOf, ListOf, MapOf, RecordType, Simple, Type, required
from dweomer.runtime.dice import Dice
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import check_length
from dweomer.runtime.values import Entity, Value, parts_of

MAX_DEPTH = 64
_MAX_SMALL_FIELDS = 32
_WITH_PARTS = (str, tuple, list, dict, Dice)
_WITHOUT_PARTS = frozenset({int, bool, type(None), Entity})
"""The commonest such types, which are quick to rule out."""


def is_nested(type_: Type | None) -> bool:
    """Whether a value of this type can be much larger than its own length, and so must be measured."""
    match type_ and required(type_):
        case Simple():
            return False
        case ListOf(item) | DiceOf(item):
            return not _is_small(item)
        case MapOf(key, entry):
            return not (_is_small(key) and _is_small(entry))
        case RecordType() as record:
            return not _is_small(record)
    return False


def _is_small(type_: Type) -> bool:
    inner = required(type_)
    parts = list(inner.fields.values()) if isinstance(inner, RecordType) else [inner]
    return len(parts) <= _MAX_SMALL_FIELDS and not any(
        required(part) is TEXT or isinstance(required(part), ListOf | MapOf | DiceOf | RecordType) for part in parts
    )


def searches_nested_value(name: str, types: list[Type | None]) -> bool:
    return name in SEARCHING and any(map(is_nested, types[1:] if name in ("item", "lookup") else types))


def total_size(value: Value, depth: int = 0) -> int:
    """The length of a value plus the lengths of all that is inside it. Raises Fault if that is past a limit.

    `depth` is the number of values that it will be inside.
    """
    if type(value) in _WITHOUT_PARTS:
        return 0
    size = 0
    level = [value]
    for _ in range(depth, MAX_DEPTH):
        level = [each.faces if isinstance(each, Dice) else each for each in level if isinstance(each, _WITH_PARTS)]
        if not level:
            return size
        size += sum(map(len, level))
        check_total_size(size)
        level = [part for whole in level for part in parts_of(whole) if type(part) not in _WITHOUT_PARTS]
    raise Fault("limit", f"this value would be nested {MAX_DEPTH} deep", "use a list, and not a chain")


def check_total_size(size: int) -> None:
    check_length(size, "value, with all that is inside it,")
