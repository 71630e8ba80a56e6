"""Values to JSON. Anything that JSON lacks is an object whose first key says what it is."""

from collections.abc import Callable, Iterable, Mapping
from fractions import Fraction

from dweomer.ir.program import Kind
from dweomer.ir.types import EnumMember
from dweomer.runtime.dice import Combined, Extreme, Negated, Pool, Uniform, Weighted
from dweomer.runtime.values import Entity, Record, Value
from dweomer.saves.aside import Aside
from dweomer.saves.files import MAX_NESTING, Json, SaveError

Meet = Callable[[Entity], None]
"""Told of each entity that is mentioned."""


def encode(value: Value, meet: Meet, depth: int = 0) -> Json:
    if value is None or type(value) in (int, bool, str):
        return value
    if depth > MAX_NESTING:
        raise SaveError(f"some value is nested more than {MAX_NESTING} deep, so it could not be read again")

    def each(values: Iterable[Value]) -> list[Json]:
        return [encode(inner, meet, depth + 1) for inner in values]

    match value:
        case Entity():
            meet(value)
            return {"entity": value.number}
        case EnumMember():
            return {"enum": value.enum.key, "member": value.name}
        case Kind():
            return {"kind": value.key}
        case Record():
            fields = dict(zip(value.type.fields, value, strict=True))
            return {"record": value.type.key, **encode_fields(fields, value.aside, meet, depth + 1)}
        case tuple() | list():
            return each(value)
        case dict():
            return {"map": each(value.items())}
        case Fraction():
            return {"ratio": [value.numerator, value.denominator]}
        case range():
            return {"range": [value.start, value.stop - 1]}
        case Pool():
            return {"notation": value.written} if value.written else {"dice": [value.count, value.sides]}
        case Negated(dice):
            return {"negated": encode(dice, meet, depth + 1)}
        case Extreme(word, operands):
            return {"extreme": word, "of": each(operands)}
        case Uniform(items):
            return {"any_of": encode(items, meet, depth + 1)}
        case Weighted(outcomes, shares):
            return {"weights": each(zip(outcomes, shares, strict=True))}
    assert isinstance(value, Combined)
    return {"combined": value.operation, "sides": each((value.left, value.right))}


def encode_fields(values: Mapping[str, Value], aside: Aside | None, meet: Meet, depth: int = 0) -> Json:
    """The `fields` of an entity, a record or the top level, with what was set aside put back in.

    A note in `kept` is `{"value": the displaced value, "instead": the field, if play has not changed it}`, or
    `{"default": the field}` for a new field that play has not changed.
    """
    fields = {key: encode(value, meet, depth) for key, value in values.items()}
    if aside is None:
        return {"fields": fields}
    for entity in aside.mentions:
        meet(entity)
    kept = dict(aside.notes)
    for key, value in values.items():
        if key in aside.gaps:
            fields[key] = aside.gaps[key].filled(value, fields[key])
        if displaced := aside.displaced.get(key):
            kept[key] = {"value": displaced.data}
            if value == displaced.stand_in:
                kept[key]["instead"] = fields[key]
        elif key in aside.defaults and value == aside.defaults[key]:
            kept[key] = {"default": fields[key]}
    return {"fields": {**aside.unknown, **fields}, **({"kept": kept} if kept else {})}
