"""A game's state as JSON data."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from dweomer.runtime.machine import Machine
from dweomer.runtime.values import EXISTS, HELD, HOLDER, HOST, Cells, Entity, Value, frozen
from dweomer.runtime.world import ANSWERS, ENTITIES_MADE, TURN
from dweomer.saves.codec import STANDS_FOR, encode
from dweomer.saves.files import Json

ASIDE = "#aside"


class Aside(NamedTuple):
    """What a save held that the present rules cannot use. It is written out again, for when they can."""

    kind: str | None
    fields: dict[str, Json]
    """Those that the rules lack altogether."""
    kept: dict[str, Json]
    """For those that they have: the entries that were left out, or the value and what stands in for it."""
    mentions: tuple[Entity, ...]


class Writer:
    """Every entity that an encoded value mentions is saved, with all that it mentions in turn."""

    def __init__(self, machine: Machine, name_host: Callable[[Entity], Json]) -> None:
        self._machine, self._name_host = machine, name_host
        self._met: set[Entity] = set()
        self._waiting: list[Entity] = []

    def meet(self, entity: Entity) -> None:
        if entity not in self._met:
            self._met.add(entity)
            self._waiting.append(entity)

    def value(self, value: Value) -> Json:
        return encode(value, self.meet)

    def finish(self) -> Json:
        machine, cells = self._machine, self._machine.cells
        data = {
            "seed": machine.seed,
            "dice": machine.dice.tell(),
            "turn": cells[TURN],
            "entities_made": cells[ENTITIES_MADE],
            "messages": list(machine.world.messages),
            "answers": self.value([answer for answer, _ in cells[ANSWERS]]),
            **self._fields(cells, [variable.key for variable in machine.program.variables]),
        }
        for entity in machine.world.ticking:
            self.meet(entity)
        entities = [self._entity(entity) for entity in self._waiting]  # it grows
        return {**data, "entities": sorted(entities, key=lambda each: each["id"])}

    def _entity(self, entity: Entity) -> Json:
        cells, kind = entity.cells, entity.kind
        for neighbour in filter(None, (cells[HOLDER], *cells[HELD])):
            self.meet(neighbour)
        host = self._name_host(entity) if HOST in cells else None
        skipped = (HOLDER, STANDS_FOR, *(kind.externs if HOST in cells else ()))
        return {
            "id": entity.number,
            "kind": (ASIDE in cells and cells[ASIDE].kind) or kind.key,
            **({} if cells[EXISTS] else {"destroyed": True}),
            **({"holds": [each.number for each in cells[HELD]]} if cells[HELD] else {}),
            **({} if host is None else {"host": host}),
            **self._fields(cells, [key for key in kind.stored if key not in skipped]),
        }

    def _fields(self, cells: Cells, keys: Iterable[str]) -> Json:
        fields = {key: self.value(frozen(cells[key])) for key in keys if key in cells}
        if ASIDE not in cells:
            return {"fields": fields}
        aside: Aside = cells[ASIDE]
        for entity in aside.mentions:
            self.meet(entity)
        return {"fields": {**aside.fields, **fields}, **({"kept": aside.kept} if aside.kept else {})}
