"""JSON data to a game's state. What the rules have lost is set aside, and what they have gained takes its default."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from dweomer.ir.program import Kind, plain_name
from dweomer.ir.types import ListOf, MapOf, Type
from dweomer.runtime.limits import MAX_INT
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import EXISTS, HELD, HOLDER, KIND, SELF, Cells, Entity, Map, Value
from dweomer.runtime.world import ANSWERS, ENTITIES_MADE, MESSAGE_COUNT, TURN
from dweomer.saves.codec import STANDS_FOR, Decoder, Missing, bare_name, encode
from dweomer.saves.files import Damaged, Json, part
from dweomer.saves.writing import ASIDE, Aside
from dweomer.support.wording import listing


class _Slot(NamedTuple):
    key: str
    type: Type
    default: Callable[[], Value] | None


class Reader:
    """Fills in a machine that has not been started. Raises SaveError, or Fault if a default fails."""

    def __init__(self, machine: Machine, data: Json) -> None:
        self._machine, self._data = machine, data
        saved = part(data, "entities", list)
        self.saved: dict[int, Json] = {part(each, "id", int): each for each in saved}
        if len(self.saved) != len(saved):
            raise Damaged("two entities have one id")
        self.entities = {number: Entity(number) for number in self.saved}
        self.decoder = Decoder(machine, self.entities)
        self.missing: dict[str, None] = {}

    def read(self) -> None:
        machine, data = self._machine, self._data
        if type(data.get("seed")) not in (int, str):
            raise Damaged("`seed` is missing")
        machine.reseed(data["seed"])
        machine.dice.seek(_count(data, "dice"))
        machine.cells.update({TURN: _count(data, "turn"), ENTITIES_MADE: _count(data, "entities_made")})
        if not all(1 <= number <= machine.cells[ENTITIES_MADE] for number in self.saved):
            raise Damaged("an entity's id is out of range")
        machine.world.messages = [message for message in part(data, "messages", list) if type(message) is str]
        machine.cells[MESSAGE_COUNT] = len(machine.world.messages)
        machine.renew_limits()
        self._read_entities()
        self._read_variables()
        with suppress(Missing):
            machine.cells[ANSWERS] = tuple(
                [(each, type(each)) for each in self.decoder.value(part(data, "answers", list))]
            )
        machine.journal.clear()

    def warnings(self) -> list[str]:
        if not self.missing:
            return []
        return [f"these rules have no place for {listing(self.missing)}; what was saved is kept aside until they do"]

    def _read_entities(self) -> None:
        inert = set()
        for number, saved in self.saved.items():
            try:
                kind = self.decoder.declared(part(saved, "kind", str), Kind)
            except Missing:
                kind = self._machine.program.placeholder
                inert.add(number)
            self.entities[number].kind = kind
        # An entity that lacks a field with no default cannot work, which may leave another lacking one.
        while lacking := {number for number in self.saved if not self._fill(number, number in inert)}:
            inert |= lacking
            for number in lacking:
                self.entities[number].kind = self._machine.program.placeholder
        self._read_holdings()
        for entity in self.entities.values():
            self._machine.note_timers(entity)

    def _fill(self, number: int, is_inert: bool) -> bool:
        entity, saved, machine = self.entities[number], self.saved[number], self._machine
        kind, cells = entity.kind, entity.cells
        entity.fill(
            {KIND: kind, SELF: entity, HOLDER: None, HELD: (), EXISTS: not part(saved, "destroyed", bool, False)}
        )
        if is_inert:
            cells[STANDS_FOR] = name = bare_name(saved["kind"])
            self.missing[name] = None

        def slot(saved_key: str) -> _Slot | None:
            key = self.decoder.field_key(kind, saved_key)
            if key is None or key in (HOLDER, STANDS_FOR):
                return None
            return _Slot(
                key, kind.fields[key].type, (lambda: machine.data(kind, key)) if kind.fields[key].chain else None
            )

        self._read_fields(cells, saved, slot, saved["kind"] if is_inert else None)
        wanted = [key for key in kind.stored if key not in cells and not ("host" in saved and key in kind.externs)]
        cells.update({key: machine.data(kind, key) for key in wanted if kind.fields[key].chain})
        return is_inert or all(key in cells for key in wanted)

    def _read_variables(self) -> None:
        machine = self._machine
        by_key = {variable.key: variable for variable in machine.program.variables}
        unclaimed = {each.name: each for each in by_key.values() if each.key not in part(self._data, "fields", dict)}

        def slot(key: str) -> _Slot | None:
            names = self.decoder.spellings(bare_name(key), "")
            variable = by_key.get(key) or next((unclaimed[name] for name in names if name in unclaimed), None)
            return _Slot(variable.key, variable.type, lambda: machine.read_global(variable)) if variable else None

        self._read_fields(machine.cells, self._data, slot, None)
        for variable in by_key.values():
            machine.read_global(variable)
        machine.started = True

    def _read_fields(
        self, cells: Cells, saved: Json, slot_for: Callable[[str], _Slot | None], kind: str | None
    ) -> None:
        unknown, kept, unfit = {}, {}, []
        was_kept = part(saved, "kept", dict, {})
        for key, data in part(saved, "fields", dict).items():
            data, slot = _with_kept(data, was_kept.get(key)), slot_for(key)
            if slot is None:
                unknown[key] = data
                if kind is None:
                    self.missing[bare_name(plain_name(key))] = None
                continue
            try:
                cells[slot.key] = self.decoder.typed(data, slot.type, bare_name(plain_name(key)))
            except Missing as missing:
                self.missing[missing.args[0]] = None
                if partly := self._partly(data, slot.type):
                    cells[slot.key], kept[slot.key] = partly[0], {"more": partly[1]}
                elif slot.default:
                    unfit.append((slot.key, slot.default, data))
        for key, default, data in unfit:  # a variable's default may read the others
            kept[key] = {"value": data, "instead": encode(default(), lambda _: None)}
        if kind or unknown or kept:
            mentions = (self.entities.get(number) for number in _entity_numbers([unknown, kept]))
            cells[ASIDE] = Aside(kind, unknown, kept, tuple(filter(None, mentions)))

    def _partly(self, data: Json, type_: Type) -> tuple[Value, list[Json]] | None:
        """A list or map without the entries that do not fit, and those entries."""
        is_map = isinstance(type_, MapOf) and isinstance(data, dict) and "map" in data
        if not (is_map or (isinstance(type_, ListOf) and isinstance(data, list))):
            return None
        fitting: list[Value] = []
        others = []
        for entry in data["map"] if is_map else data:
            try:
                one = self.decoder.typed({"map": [entry]} if is_map else [entry], type_, "")
                fitting += one.items() if is_map else one
            except Missing:
                others.append(entry)
        return Map(fitting) if is_map else tuple(fitting), others

    def _read_holdings(self) -> None:
        for number, saved in self.saved.items():
            holder, held = self.entities[number], []
            for inner in part(saved, "holds", list, []):
                entity = self.entities.get(inner) if type(inner) is int else None
                if entity is None or entity.cells[HOLDER] is not None:
                    raise Damaged(f"entity {number} holds one that is not there, or is held twice")
                entity.cells[HOLDER] = holder
                held.append(entity)
            holder.cells[HELD] = tuple(held)
        reached = [entity for entity in self.entities.values() if entity.cells[HOLDER] is None]
        for entity in reached:  # it grows
            reached += entity.cells[HELD]
        if len(reached) != len(self.entities):
            raise Damaged("some entity is inside itself")


def _count(data: Json, key: str) -> int:
    if not 0 <= (count := part(data, key, int)) < MAX_INT:
        raise Damaged(f"`{key}` is out of range")
    return count


def _with_kept(data: Json, kept: Json) -> Json:
    match kept, data:
        case {"more": list(more)}, list():
            return data + more
        case {"more": list(more)}, {"map": list(entries)}:
            return {"map": entries + more}
        case {"value": value, "instead": instead}, _ if instead == data:  # play has not changed it since
            return value
    return data


def _entity_numbers(data: Json) -> Iterator[int]:
    if isinstance(data, dict) and type(data.get("entity")) is int:
        yield data["entity"]
    elif isinstance(data, dict | list):
        for inner in data.values() if isinstance(data, dict) else data:
            yield from _entity_numbers(inner)
