"""A value that is written to one of the host's attributes takes the types of the value that was there."""

from collections import deque
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import copy
from enum import Enum
from fractions import Fraction
from typing import Any

from dweomer.api.values import Name, Record, from_numpy

_SEQUENCES = list, tuple, deque


def shaped_like(value: Any, old: Any) -> Any:
    """`value` is as `Bridge.to_python` gives it. Where `old` has no type that can stand for it, it is left as it is."""
    sort = type(value)
    if isinstance(old, Enum) and sort in (Name, int, str):
        return _member_like(value, old)
    if sort in (int, Fraction):
        return float(value) if isinstance(from_numpy(old), float) else value
    if sort is Record:
        return _record_like(value, old)
    if sort in (list, tuple) and isinstance(old, _SEQUENCES):
        example = _best_example(old)
        return _sequence_like(sort(shaped_like(each, example) for each in value), old)
    if sort is dict and isinstance(old, Mapping):
        key = _best_example(old)
        entry = _best_example(old.values())
        return _dict_like({shaped_like(k, key): shaped_like(v, entry) for k, v in value.items()}, old)
    return value


def _member_like(value: Name | int | str, old: Enum) -> object:
    members = type(old).__members__
    if isinstance(value, Name):
        lowered = {name.lower(): member for name, member in members.items()}
        return {**lowered, **members}.get(value, value)
    return next((member for member in members.values() if member.value == value), value)  # an IntEnum or a StrEnum


def _record_like(record: Record, old: Any) -> object:
    if isinstance(old, Mapping) and old.keys() == set(record._fields):
        examples = [old[field] for field in record._fields]
    elif isinstance(old, list | tuple) and len(old) == len(record):
        examples = list(old)
    else:
        return record
    # In a point such as (0, 0.5), the 0 is meant as a float too. A whole number may be an Int, so it is left alone.
    has_floats = _has_floats(examples)
    items = [
        float(item) if has_floats and type(item) is Fraction else shaped_like(item, example)
        for item, example in zip(record, examples, strict=True)
    ]
    if isinstance(old, Mapping):
        return _dict_like(dict(zip(record._fields, items, strict=True)), old)
    if isinstance(old, list) or hasattr(type(old), "_make"):
        return _sequence_like(items, old)
    return Record._of(record._type, record._fields, items)  # it is a tuple already, and a host may read it by name


def _sequence_like(items: Any, old: Any) -> object:
    with suppress(TypeError):  # a named tuple of another length, or a class that cannot be changed
        if hasattr(type(old), "_make"):
            return old._make(items)
        if isinstance(old, tuple):
            return tuple(items)
        new = _emptied(old)
        new.extend(items)
        return new
    return items


def _dict_like(entries: dict[Any, Any], old: object) -> object:
    if isinstance(old, dict):
        with suppress(TypeError):  # a class that cannot be changed
            new = _emptied(old)
            for key, entry in entries.items():  # a Counter's `update` would add
                new[key] = entry
            return new
    return entries


def _emptied(container: Any) -> Any:
    """Copying keeps what a constructor would need, such as the factory of a `defaultdict`."""
    new = copy(container)
    if new is container:
        raise TypeError("it is immutable")
    new.clear()
    return new


def _best_example(items: Iterable[object]) -> object:
    """The item that says the most about the types of all."""

    def says_something(item: object) -> bool:
        return item is not None and not (isinstance(item, (*_SEQUENCES, dict)) and len(item) == 0)

    return max(items, key=lambda each: (_has_floats(each), isinstance(each, Enum), says_something(each)), default=None)


def _has_floats(value: object) -> bool:
    if isinstance(value, (*_SEQUENCES, dict)):
        return any(map(_has_floats, value.values() if isinstance(value, dict) else value))
    return isinstance(from_numpy(value), float)
