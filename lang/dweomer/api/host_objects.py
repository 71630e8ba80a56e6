"""The host's own objects, and the entities that stand for them. Nothing else reads or writes those objects.

An object gets an entity when the game first meets it. Its extern fields are fetched into the entity's cells when an
action first needs them, and scripts work on those copies. If the action commits, each copy that changed is written to
the object. Either way the copies are then dropped, since the host may change its objects between actions.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dweomer.api.hosts import Binding, Bindings, HostError, Mismatch
from dweomer.ir.types import Type
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import HOST, KIND, Cells, Entity, Value, frozen
from dweomer.runtime.world import Journal, changes_in


class Write(NamedTuple):
    """A change to one extern field, in the script's values."""

    binding: Binding
    host: object
    key: str
    old: Value
    new: Value

    def inverse(self) -> "Write":
        return self._replace(old=self.new, new=self.old)


WriteLog = list[tuple[Write, object]]
"""Each write that has been started, with the very object that the attribute held before it."""


class HostObjects:
    """With `is_eager`, fetched fields are never dropped. The solver needs that, since it copies states."""

    def __init__(
        self,
        machine: Machine,
        bindings: Bindings,
        to_script: Callable[[Any, Type], Value],
        to_python: Callable[[Value], Any],
        *,
        is_eager: bool = False,
    ) -> None:
        self._machine = machine
        self._bindings = bindings
        self._to_script = to_script
        self._to_python = to_python
        self._is_eager = is_eager
        self.known: dict[int, object] = {}
        """Each object that the game has met, by its `id`. That is also the value of its entity's HOST cell."""
        self.fetched: list[tuple[Cells, str, Value]] = []
        """The fields that the current action has fetched, each with the value that it had."""

    # Meeting and releasing

    def find(self, host: object) -> Entity | None:
        """The entity of an object that the game has already met."""
        return self._machine.cells.get((HOST, id(host)))

    def entities(self) -> list[Entity]:
        return [entity for key, entity in self._machine.cells.items() if type(key) is tuple]

    def meet(self, host: object) -> Entity | None:
        """The object's entity, which is made if it has none. None if its class is not bound."""
        if entity := self.find(host):
            return entity
        binding = self._bindings.of(host)
        if binding is None:
            return None
        machine = self._machine
        entity = machine.create(binding.kind, {}, unset=binding.kind.externs)
        self._link(entity, host)
        machine.world.put(machine.cells, (HOST, id(host)), entity)
        for key in binding.kind.externs:  # so that a value of the wrong type is reported at once
            self.fetch(entity.cells, key)
        return entity

    def rebind(self, entity: Entity, host: object, name: str) -> None:
        """Makes a restored entity stand for an object. `name` is what the save calls the object."""
        binding = self._bindings.of(host)
        if binding is None or binding.kind.externs != entity.kind.externs:
            message = f"the host's object {name!r} was saved as {entity.kind}, but its class is not bound to that"
            raise HostError(message)
        for key in entity.kind.externs:
            entity.cells.pop(key, None)
        self._link(entity, host)
        self._machine.cells[HOST, id(host)] = entity

    def _link(self, entity: Entity, host: object) -> None:
        self.known[id(host)] = host
        entity.cells[HOST] = id(host)

    def release(self, host: object) -> None:
        """Parts an object from its entity, which keeps the last values of the extern fields."""
        entity = self.find(host)
        if entity is None:
            return
        last_values = {key: self._machine.load(entity.cells, key) for key in entity.kind.externs}
        self.drop_fetched()
        entity.cells.update(last_values)
        del entity.cells[HOST], self._machine.cells[HOST, id(host)], self.known[id(host)]

    # Reading

    def fetch(self, cells: Cells, key: str) -> None:
        kind = cells[KIND]
        if key not in kind.externs:
            return
        binding, host = self._owner(cells)
        try:
            value = self._to_script(binding.get(host, key), kind.fields[key].type)
        except Mismatch as error:
            attribute = f"{type(host).__name__}.{binding.paths[key]}"
            raise HostError(f"{attribute} does not suit {kind}.{key}: {error}") from None
        if not self._is_eager:
            self.fetched.append((cells, key, value))
        cells[key] = value

    def drop_fetched(self) -> None:
        for cells, key, _ in self.fetched:
            cells.pop(key, None)
        self.fetched.clear()

    def _owner(self, cells: Cells) -> tuple[Binding, object]:
        host = self.known[cells[HOST]]
        binding = self._bindings.of(host)
        assert binding
        return binding, host

    # Writing

    def pending_writes(self) -> list[Write]:
        """One for each field that the action has changed. A setter may have effects of its own, so it runs once."""
        latest = {(id(cells), key): (cells, key, old) for cells, key, old in self.fetched}
        return [
            Write(*self._owner(cells), key, old, frozen(cells[key]))
            for cells, key, old in latest.values()
            if frozen(cells[key]) != old
        ]

    def without_fetched(self, journal: Journal) -> Journal:
        """The changes to the game's own state. Those to fetched fields are undone by writing to the host."""
        fetched = {(id(cells), key) for cells, key, _ in self.fetched}
        return [item for change in changes_in(journal) if (id(change[0]), change[1]) not in fetched for item in change]

    def write(self, writes: Iterable[Write], log: WriteLog) -> None:
        """If this raises, give the log to `revert`."""
        for write in writes:
            log.append((write, write.binding.get(write.host, write.key)))
            write.binding.set(write.host, write.key, self._to_python(write.new))

    def revert(self, log: WriteLog) -> None:
        """Sets each attribute back, the last first. If a setter raises, the others still run."""
        errors = []
        for write, old in reversed(log):
            try:
                # The last write may not have happened, and a setter should not be run for nothing.
                if not _is_same(write.binding.get(write.host, write.key), old):
                    write.binding.set(write.host, write.key, old)
            except Exception as error:
                errors.append(error)
        if errors:
            raise errors[0]


def _is_same(first: object, second: object) -> bool:
    """`==` on a host's values may give something other than a bool, as it does for NumPy's arrays."""
    return first is second or (first == second) is True
