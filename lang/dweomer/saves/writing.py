"""A game's state as JSON data."""

from collections.abc import Callable, Iterable

from dweomer.ir.program import REACHING
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import ASIDE, EXISTS, HELD, HOLDER, HOST, Cells, Entity, Value, frozen
from dweomer.runtime.world import ANSWERS, ENTITIES_MADE, TURN
from dweomer.saves.decoding import STANDS_FOR
from dweomer.saves.encoding import encode, encode_fields
from dweomer.saves.files import Json


class Writer:
    """Every entity that an encoded value mentions is saved, with all that it mentions in turn."""

    def __init__(self, machine: Machine, name_host: Callable[[Entity], Json]) -> None:
        self._machine = machine
        self._name_host = name_host
        self._met: set[Entity] = set()
        self._waiting: list[Entity] = []

    def meet(self, entity: Entity) -> None:
        if entity not in self._met:
            self._met.add(entity)
            self._waiting.append(entity)

    def value(self, value: Value) -> Json:
        return encode(value, self.meet)

    def finish(self, with_suspended_reach: Iterable[Entity] = ()) -> Json:
        """See `Reader.with_suspended_reach`."""
        machine = self._machine
        cells = machine.cells
        data = {
            "seed": machine.seed,
            "dice": machine.dice.tell(),
            "turn": cells[TURN],
            "entities_made": cells[ENTITIES_MADE],
            "messages": list(map(str, machine.world.messages)),
            "answers": self.value([answer for answer, _ in cells[ANSWERS]]),
            **self._fields(cells, [variable.key for variable in machine.program.variables]),
        }
        reaching = [entity for key, listed in cells.items() if str(key).startswith(REACHING) for entity in listed]
        reaching += (entity for entity in with_suspended_reach if entity.cells[EXISTS])
        if reaching:
            data["reaching"] = sorted({entity.number for entity in reaching})
        for entity in (*machine.world.ticking, *reaching):
            self.meet(entity)
        entities = [self._entity(entity) for entity in self._waiting]  # the list grows as it is read
        return {**data, "entities": sorted(entities, key=lambda each: each["id"])}

    def _entity(self, entity: Entity) -> Json:
        cells = entity.cells
        kind = entity.kind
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
        values = {key: frozen(cells[key]) for key in keys if key in cells}
        return encode_fields(values, cells.get(ASIDE), self.meet)
