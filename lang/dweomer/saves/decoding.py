"""JSON to values, each checked against its type. What does not fit is set aside. Keys must be today's, exactly."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple, TypeVar

from dweomer.ir import types
from dweomer.ir.program import Kind, plain_name
from dweomer.ir.types import Declared, EnumType, RecordType, Type
from dweomer.runtime.arithmetic import checked
from dweomer.runtime.dice import Combined, Dice, DiceSum, Extreme, Negated, Uniform, Weighted
from dweomer.runtime.dice_pools import from_notation
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Cells, Entity, Map, Record, Value, conforms, describe
from dweomer.saves.aside import CHANGED, Aside, Displaced, Gaps, entity_numbers
from dweomer.saves.files import Damaged, Json, is_map_entry, part
from dweomer.saves.matching import bare_name

D = TypeVar("D", bound=Declared)
STANDS_FOR = "_stands_for@prelude.dw"
"""The field of a placeholder that names the missing kind."""
_DICE_OPERATIONS = ("add", "subtract", "multiply", "floor_divide")


class Missing(Exception):
    """The save names something that these rules lack, or a value that no longer fits. Its argument says which."""


class Slot(NamedTuple):
    """A field or a variable that a saved value can go in."""

    name: str
    type: Type
    default: Callable[[], Value] | None


class _Decoded(NamedTuple):
    value: Value
    gaps: Gaps | None


class Decoder:
    def __init__(self, machine: Machine, entities: dict[int, Entity]) -> None:
        self._machine = machine
        self._entities = entities
        self._types = {each.key: each for each in machine.program.names.types}
        self._record_slots: dict[RecordType, dict[str, Slot]] = {}
        self.missing: dict[str, None] = {}
        """A phrase for each thing that has been set aside."""

    def declared(self, key: str, sort: type[D]) -> D:
        found = self._types.get(key)
        if not isinstance(found, sort):
            raise Missing(bare_name(key))
        return found

    def mentioned_in(self, data: Json) -> tuple[Entity, ...]:
        return tuple(self._entities[number] for number in entity_numbers(data) if number in self._entities)

    # Fields

    def read_fields(self, saved: Json, slots: Mapping[str, Slot], cells: Cells) -> Aside | None:
        """Fills the cells. A slot is left empty only if it has no default, and no saved value fits it."""
        aside = Aside({}, {}, {}, {}, {})
        notes = part(saved, "kept", dict, {})
        for key, data in part(saved, "fields", dict).items():
            note = part(notes, key, dict) if key in notes else {}
            if key in slots:
                self._read_field(key, data, note, slots[key], cells, aside)
            else:
                aside.unknown[key] = data
                if note:
                    aside.notes[key] = note
        # Defaults come last, since that of a variable may read the other variables.
        for key in [key for key in slots if key not in cells]:
            if default := slots[key].default:
                cells[key] = aside.defaults[key] = default()
                if key in aside.displaced:
                    aside.displaced[key] = aside.displaced[key]._replace(stand_in=cells[key])
        if not aside.unknown:
            aside.defaults.clear()
        if not (aside.unknown or aside.displaced or aside.gaps):
            return None
        displaced = [each.data for each in aside.displaced.values()]
        left_out = [data for gaps in aside.gaps.values() for data in gaps.left_out()]
        return aside._replace(mentions=self.mentioned_in([aside.unknown, aside.notes, displaced, left_out]))

    def _read_field(self, key: str, data: Json, note: Json, slot: Slot, cells: Cells, aside: Aside) -> None:
        """A field may have two values in a save: its own, and an older one that did not fit at the time."""
        data = _with_more(data, note.get("more"))
        has_older = "value" in note
        is_untouched = has_older and "instead" in note and note["instead"] == data
        first, second = (note["value"], data) if is_untouched else (data, note.get("value"))
        decoded = self._fitted(first, slot)
        if decoded is None:
            decoded = self._fitted(second, slot) if has_older else None
            aside.displaced[key] = Displaced(first, decoded and decoded.value)
        elif has_older and not is_untouched and not self._would_fit(second, slot):
            # Play has replaced it. It returns only if the field's type changes back, and the newer value cannot stay.
            aside.displaced[key] = Displaced(second, CHANGED)
        if decoded is not None:
            cells[key] = decoded.value
            if decoded.gaps:
                aside.gaps[key] = decoded.gaps
            if note == {"default": data}:
                aside.defaults[key] = decoded.value

    def _would_fit(self, data: Json, slot: Slot) -> bool:
        missing = dict(self.missing)
        fits = self._fitted(data, slot) is not None
        self.missing = missing
        return fits

    def _fitted(self, data: Json, slot: Slot) -> _Decoded | None:
        """The value, or as much of a list or map as fits."""
        try:
            return _Decoded(self.typed(data, slot.type, slot.name), None)
        except Missing as missing:
            self.missing[missing.args[0]] = None
        return self._part_of(data, slot.type)

    def _part_of(self, data: Json, type_: Type) -> _Decoded | None:
        match types.required(type_), data:
            case types.ListOf(item), list(items):
                return self._partial_list(items, item)
            case types.MapOf(key, entry), {"map": list(entries)}:
                return self._partial_map(entries, key, entry)
        return None

    def _entry(self, data: Json, type_: Type) -> _Decoded | None:
        """As `_fitted`, inside a value whose warning has been given."""
        try:
            return _Decoded(self.typed(data, type_, ""), None)
        except Missing:
            return self._part_of(data, type_)

    def _partial_list(self, items: list[Json], item_type: Type) -> _Decoded:
        kept: list[Value] = []
        left_out = []
        inner = {}
        for data in items:
            item = self._entry(data, item_type)
            if item is None:
                left_out.append((len(kept), data))
                continue
            if item.gaps:
                inner[len(kept)] = item.gaps
            kept.append(item.value)
        return _Decoded(tuple(kept), Gaps(left_out, kept, inner))

    def _partial_map(self, entries: list[Json], key_type: Type, entry_type: Type) -> _Decoded:
        kept: dict[Value, Value] = {}
        left_out = []
        inner = {}
        for data in entries:
            if not is_map_entry(data):
                raise Damaged(f"{str(data)[:60]} is not an entry of a map")
            key = self._entry(data[0], key_type)
            entry = self._entry(data[1], entry_type)
            if key is None or key.gaps or key.value in kept or entry is None:
                left_out.append((len(kept), data))
                continue
            if entry.gaps:
                inner[len(kept)] = entry.gaps
            kept[key.value] = entry.value
        return _Decoded(Map(kept), Gaps(left_out, list(kept), inner))

    # Values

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
                if name not in enum.members:
                    raise Missing(f"{enum}.{bare_name(name)}")
                return enum.members[name]
            case {"kind": str(key)}:
                return self.declared(key, Kind)
            case {"record": str(key)}:
                return self._record(self.declared(key, RecordType), data)
            case {"map": list(entries)}:
                return self._map(entries)
            case {"ratio": [int(numerator), int(denominator)]}:
                return checked(Fraction(numerator, denominator))
            case {"range": [int(low), int(high)]}:
                return range(int(checked(low)), int(checked(high)) + 1)
            case {"dice": [int(count), int(sides)]}:
                return DiceSum(count, sides)
            case {"notation": str(written)}:
                return from_notation(written)
            case {"negated": dice}:
                return Negated(self._dice_of_numbers(dice))
            case {"extreme": "highest" | "lowest" as word, "of": list(operands)} if len(operands) > 1:
                return Extreme(word, *map(self._dice_of_numbers, operands))
            case {"any_of": items} if type(choices := self.value(items)) in (tuple, range):
                return Uniform(choices)
            case {"weights": list(entries)} if entries and all(
                type(share) is int and share > 0 for _, share in entries
            ):
                return Weighted(
                    tuple([self.value(each) for each, _ in entries]), tuple([share for _, share in entries])
                )
            case {"combined": operation, "sides": [left, right]} if operation in _DICE_OPERATIONS:
                return Combined(operation, self._dice_of_numbers(left), self._dice_of_numbers(right))
        raise ValueError

    def _dice_of_numbers(self, data: Json) -> Dice:
        dice: Dice = self.typed(data, types.DiceOf(types.INT), "dice")
        return dice

    def _map(self, entries: list[Json]) -> Map:
        if not all(map(is_map_entry, entries)):
            raise ValueError
        result = Map(self.value(entries))
        if len(result) < len(entries):  # as when the keys are records that have lost a field
            raise Missing("two entries of a map whose keys are now the same")
        return result

    def _record(self, type_: RecordType, saved: Json) -> Record:
        if type_ not in self._record_slots:
            self._record_slots[type_] = {name: self._record_slot(type_, name) for name in type_.fields}
        cells: Cells = {}
        aside = self.read_fields(saved, self._record_slots[type_], cells)
        for name in aside.unknown if aside else ():
            self.missing[f"{type_}.{field_name(name)}"] = None
        for name in type_.fields:
            if name not in cells:
                raise Missing(f"a {type_} with no {name}")
        record = Record.of(type_, *[cells[name] for name in type_.fields])
        if aside:
            record.aside = aside
        return record

    def _record_slot(self, type_: RecordType, name: str) -> Slot:
        default = self._machine.program.names.record_defaults.get((type_, name))
        work_out = (lambda: self._machine.call(default.chain, [])) if default else None
        return Slot(f"the saved {type_}.{name}", type_.fields[name], work_out)


def field_name(key: str) -> str:
    """As it was written."""
    return plain_name(key).rstrip("'")


def _with_more(data: Json, more: Json) -> Json:
    """The first release kept the entries that it left out of a list or map apart, and without their positions."""
    match data, more:
        case list(), list():
            return data + more
        case {"map": list(entries)}, list():
            return {"map": entries + more}
    return data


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
