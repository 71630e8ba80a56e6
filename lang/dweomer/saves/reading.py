"""JSON data to a game's state. What the rules have lost is set aside, and what they have gained takes its default."""

from functools import partial

from dweomer.ir.program import Kind
from dweomer.runtime.limits import MAX_INT
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import ASIDE, EXISTS, HELD, HOLDER, KIND, SELF, Entity
from dweomer.runtime.world import ANSWERS, ENTITIES_MADE, MESSAGE_COUNT, TURN
from dweomer.saves.aside import Aside
from dweomer.saves.decoding import STANDS_FOR, Decoder, Missing, Slot, field_name
from dweomer.saves.files import Damaged, Json, part
from dweomer.saves.manifest import texts
from dweomer.saves.matching import bare_name
from dweomer.saves.migration import migrated
from dweomer.support.wording import listing


class Reader:
    """Fills in a machine that has not been started. Raises SaveError, or Fault if a default fails."""

    def __init__(self, machine: Machine, data: Json) -> None:
        self._machine = machine
        self.data, self._warnings = migrated(data, machine.program)
        saved = part(self.data, "entities", list)
        self.saved: dict[int, Json] = {part(each, "id", int): each for each in saved}
        if len(self.saved) != len(saved):
            raise Damaged("two entities have one id")
        self.entities = {number: Entity(number) for number in self.saved}
        self.decoder = Decoder(machine, self.entities)
        self._slots: dict[tuple[Kind, bool], dict[str, Slot]] = {}

    def read(self) -> None:
        machine = self._machine
        data = self.data
        if type(data.get("seed")) not in (int, str, float, bool):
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
        try:
            answers = self.decoder.value(part(data, "answers", list))
            machine.cells[ANSWERS] = tuple([(each, type(each)) for each in answers])
        except Missing as missing:
            self._warnings.append(f"these rules have no `{missing}`, so the queued answers have been dropped")
        machine.journal.clear()

    def warnings(self) -> list[str]:
        if not self.decoder.missing:
            return self._warnings
        kept_aside = (
            f"these rules have no place for {listing(self.decoder.missing)}; "
            "what was saved is kept aside until they do, or until `renamed` says where it has gone"
        )
        return [kept_aside, *texts(self.data["scripts"].get("advice", [])), *self._warnings]

    def with_suspended_timers(self) -> list[Entity]:
        """The entities that may have a timer which these rules lack. Nothing else need refer to one."""
        return [
            entity
            for entity in self.entities.values()
            if ASIDE in entity.cells and entity.cells[EXISTS] and entity.cells[ASIDE].may_hold_a_timer()
        ]

    def with_suspended_reach(self) -> list[Entity]:
        """The entities that had an aura or reacted to `any` entity, and under these rules do not."""
        numbers = [number for number in part(self.data, "reaching", list, []) if type(number) is int]
        return [entity for entity in map(self.entities.get, numbers) if entity and not entity.kind.reaches]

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
        for _, entity in sorted(self.entities.items()):
            self._machine.note_timers(entity)
            for key in entity.kind.reaches if entity.cells[EXISTS] else ():
                self._machine.enlist(key, entity)

    def _fill(self, number: int, is_inert: bool) -> bool:
        """False if the entity lacks a field, and so has to be made inert."""
        entity = self.entities[number]
        saved = self.saved[number]
        exists = not part(saved, "destroyed", bool, False)
        entity.fill({KIND: entity.kind, SELF: entity, HOLDER: None, HELD: (), EXISTS: exists})
        slots = self._slots_of(entity.kind, has_host="host" in saved)
        aside = self.decoder.read_fields(saved, slots, entity.cells)
        if is_inert:
            name = bare_name(saved["kind"])
            entity.cells[STANDS_FOR] = name
            entity.cells[ASIDE] = (aside or Aside({}, {}, {}, {}, {}))._replace(kind=saved["kind"])
            self.decoder.missing[name] = None
        elif aside:
            entity.cells[ASIDE] = aside
            self.decoder.missing.update(dict.fromkeys(map(field_name, aside.unknown)))
        return is_inert or slots.keys() - entity.kind.externs.keys() <= entity.cells.keys()

    def _slots_of(self, kind: Kind, has_host: bool) -> dict[str, Slot]:
        if (kind, has_host) not in self._slots:
            skipped = (HOLDER, STANDS_FOR, *(kind.externs if has_host else ()))
            self._slots[kind, has_host] = {key: self._slot(kind, key) for key in kind.stored if key not in skipped}
        return self._slots[kind, has_host]

    def _slot(self, kind: Kind, key: str) -> Slot:
        field = kind.fields[key]
        return Slot(field_name(key), field.type, partial(self._machine.data, kind, key) if field.chain else None)

    def _read_variables(self) -> None:
        machine = self._machine
        slots = {
            variable.key: Slot(variable.name, variable.type, partial(machine.read_global, variable))
            for variable in machine.program.variables
        }
        if aside := self.decoder.read_fields(self.data, slots, machine.cells):
            machine.cells[ASIDE] = aside
            self.decoder.missing.update(dict.fromkeys(map(bare_name, aside.unknown)))
        machine.started = True

    def _read_holdings(self) -> None:
        for number, saved in self.saved.items():
            holder = self.entities[number]
            held = []
            for inner in part(saved, "holds", list, []):
                entity = self.entities.get(inner) if type(inner) is int else None
                if entity is None or entity.cells[HOLDER] is not None:
                    raise Damaged(f"entity {number} holds one that is not there, or is held twice")
                entity.cells[HOLDER] = holder
                held.append(entity)
            holder.cells[HELD] = tuple(held)
        reached = [entity for entity in self.entities.values() if entity.cells[HOLDER] is None]
        for entity in reached:  # the list grows as it is read
            reached += entity.cells[HELD]
        if len(reached) != len(self.entities):
            raise Damaged("some entity is inside itself")


def _count(data: Json, key: str) -> int:
    if not 0 <= (count := part(data, key, int)) < MAX_INT:
        raise Damaged(f"`{key}` is out of range")
    return count
