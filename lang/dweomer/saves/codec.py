"""One value to JSON and back. Anything that JSON lacks is an object whose first key says what it is."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import TypeVar

from dweomer.ir import types
from dweomer.ir.program import Kind, plain_name
from dweomer.ir.types import Declared, EnumMember, EnumType, RecordType, Type
from dweomer.runtime.arithmetic import checked
from dweomer.runtime.dice import Combined, Dice, DiceSum, Uniform, Weighted
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Entity, Map, Record, Value, conforms, describe
from dweomer.saves.files import MAX_NESTING, Damaged, Json, SaveError, part

D = TypeVar("D", bound=Declared)
_DICE_OPERATIONS = ("add", "subtract", "multiply", "floor_divide")


class Missing(Exception):
    """The save names something that these rules lack, or a value that no longer fits. Its argument says which."""


def encode(value: Value, meet: Callable[[Entity], None], depth: int = 0) -> Json:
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
            return {"record": value.type.key, "fields": dict(zip(value.type.fields, each(value), strict=True))}
        case tuple() | list():
            return each(value)
        case dict():
            return {"map": each(value.items())}
        case Fraction():
            return {"ratio": [value.numerator, value.denominator]}
        case range():
            return {"range": [value.start, value.stop - 1]}
        case DiceSum(count, sides):
            return {"dice": [count, sides]}
        case Uniform(items):
            return {"any_of": encode(items, meet, depth + 1)}
        case Weighted(outcomes, shares):
            return {"weights": each(zip(outcomes, shares, strict=True))}
    assert isinstance(value, Combined)
    return {"combined": value.operation, "sides": each((value.left, value.right))}


class Decoder:
    def __init__(self, machine: Machine, entities: dict[int, Entity]) -> None:
        self._machine, self._entities, self._names = machine, entities, machine.program.names
        self._by_key = {each.key: each for each in self._names.types}
        self._by_name: dict[str, list[Declared]] = {}
        for each in self._names.types:
            self._by_name.setdefault(each.name, []).append(each)

    def spellings(self, name: str, *owners: str) -> list[str]:
        """The name, and then each that it was renamed to."""
        found = [name]
        for known in found:
            later = (self._names.renames.get((owner, known)) for owner in owners)
            found += [new for new in later if new and new not in found]
        return found

    def declared(self, key: str, sort: type[D]) -> D:
        """By its key; or else by its name alone, since it may have moved to another library."""
        name = bare_name(key)
        named = [each for spelling in self.spellings(name, "") for each in self._by_name.get(spelling, [])[::-1]]
        for candidate in (self._by_key.get(key), *named):
            if isinstance(candidate, sort):
                return candidate
        raise Missing(name)

    def field_key(self, kind: Kind, key: str) -> str | None:
        if key in kind.stored:
            return key
        names = self.spellings(plain_name(key), *(each.name for each in kind.ancestors))
        return next((each for name in names for each in kind.stored if plain_name(each) == name), None)

    def typed(self, data: Json, type_: Type, what: str) -> Value:
        value = self.value(data)
        if not _fits(value, type_):
            what = f"{what} = {describe(value)[:40]}"
            raise Missing(str(value.cells.get(STANDS_FOR, what)) if type(value) is Entity else what)
        return value

    def value(self, data: Json) -> Value:
        if data is None or type(data) in (bool, str):
            return data
        if type(data) is list:
            return tuple([self.value(each) for each in data])
        try:
            return checked(data) if type(data) is int else self._tagged(data)
        except (Fault, ArithmeticError, TypeError, ValueError):
            raise Damaged(f"{str(data)[:60]} is not a value") from None

    def _tagged(self, data: Json) -> Value:
        match data:
            case {"entity": int(number)} if number in self._entities:
                return self._entities[number]
            case {"enum": str(key), "member": str(name)}:
                enum = self.declared(key, EnumType)
                for spelling in self.spellings(name, enum.name):
                    if spelling in enum.members:
                        return enum.members[spelling]
                raise Missing(f"{enum}.{name}")
            case {"kind": str(key)}:
                return self.declared(key, Kind)
            case {"record": str(key)}:
                return self._record(self.declared(key, RecordType), part(data, "fields", dict))
            case {"map": list(entries)}:
                return Map(self.value(entries))
            case {"ratio": [int(numerator), int(denominator)]}:
                return checked(Fraction(numerator, denominator))
            case {"range": [int(low), int(high)]}:
                return range(int(checked(low)), int(checked(high)) + 1)
            case {"dice": [int(count), int(sides)]}:
                return DiceSum(count, sides)
            case {"any_of": items} if type(choices := self.value(items)) in (tuple, range):
                return Uniform(choices)
            case {"weights": list(entries)} if entries and all(
                type(share) is int and share > 0 for _, share in entries
            ):
                return Weighted(
                    tuple([self.value(each) for each, _ in entries]), tuple([share for _, share in entries])
                )
            case {"combined": operation, "sides": [left, right]} if operation in _DICE_OPERATIONS:
                return Combined(
                    operation, *(self.typed(side, types.DiceOf(types.INT), "dice") for side in (left, right))
                )
        raise ValueError

    def _record(self, record: RecordType, saved: dict[str, Json]) -> Record:
        given = {spelling: data for name, data in saved.items() for spelling in self.spellings(name, record.name)}
        values = []
        for name, type_ in record.fields.items():
            default = self._names.record_defaults.get((record, name))
            if name in given:
                values.append(self.typed(given[name], type_, f"the saved {record}.{name}"))
            elif default:
                values.append(self._machine.call(default.chain, []))
            else:
                raise Missing(f"a {record} with no {name}")
        return Record.of(record, *values)


STANDS_FOR = "_stands_for@prelude.dw"


def bare_name(key: str) -> str:
    return key.rpartition(".")[2].rstrip("'")


def _fits(value: Value, type_: Type) -> bool:
    """As `conforms`, but it trusts nothing, dice included."""
    match type_:
        case types.Optional(inner):
            return value is None or _fits(value, inner)
        case types.ListOf(item):
            return type(value) is tuple and all(_fits(each, item) for each in value)
        case types.MapOf(key, entry):
            return type(value) is Map and all(_fits(k, key) and _fits(v, entry) for k, v in value.items())
        case types.DiceOf(outcome):
            return isinstance(value, Dice) and all(_fits(each, outcome) for each in value.faces or (0,))
    return conforms(value, type_)
