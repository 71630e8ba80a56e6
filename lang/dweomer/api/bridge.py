"""Values crossing between a host and its game, and the entities that stand for the host's objects."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from dweomer.api import values as public
from dweomer.api.hosts import Binding, HostError, Hosts
from dweomer.api.results import Effect
from dweomer.api.values import BORN
from dweomer.ir import types
from dweomer.ir.callables import Routine
from dweomer.ir.program import Kind
from dweomer.ir.types import EnumMember, Type
from dweomer.runtime.dice import Dice
from dweomer.runtime.environment import Environment
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import MAX_INT, MIN_INT
from dweomer.runtime.machine import Machine
from dweomer.runtime.operations import OPERATIONS
from dweomer.runtime.values import EXISTS, HOST, KIND, Cells, Entity, Map, Record, Value, reachable

if TYPE_CHECKING:
    from dweomer.api.session import Session

_AS_THEY_ARE = frozenset({int, bool, str, type(None), Fraction, range})


class Mismatch(TypeError):
    """A Python value is not of the type that a script wants."""


class Bridge(Environment):
    """An object's extern fields are fetched when an action first needs them, and forgotten when it ends.

    With `is_eager` they are all copied when the object is met, as exact odds need.
    """

    def __init__(self, session: Session, machine: Machine, hosts: Hosts, *, is_eager: bool = False) -> None:
        self.session, self.machine, self.hosts, self._is_eager = session, machine, hosts, is_eager
        self.handles = WeakValueDictionary[int, public.Entity]()
        self.pinned: dict[int, Entity] = {}
        """Those that had a handle when the game was saved. The host may yet ask for them."""
        self.objects: dict[int, object] = {}
        self.fetched: list[tuple[Cells, str, Value]] = []
        self.effects: list[Effect] = []
        self.functions: dict[str, tuple[Routine, tuple[Type, ...]]] = {}
        """Those that the host has called, with the types of their parameters."""
        machine.environment = self

    # Outward

    def outward(self, value: Value) -> Any:
        if type(value) in _AS_THEY_ARE:
            return value
        match value:
            case Entity():
                return self.objects.get(value.cells[HOST]) if HOST in value.cells else self.handle(value)
            case Kind():
                return public.Name(value.name)
            case EnumMember():
                return public.Name._of(value.enum.name, value.name)
            case Record():
                return public.Record._of(value.type.name, value.type.fields, map(self.outward, value))
            case dict():
                return {_hashable(self.outward(key)): self.outward(entry) for key, entry in value.items()}
            case Dice():
                with suppress(Fault, TypeError):
                    if all(type(end) is int for end in value.bounds()):
                        return public.Dice(str(value), *value.bounds(), Fraction(value.mean()))
                return public.Dice(str(value))
        return [self.outward(each) for each in value]

    def handle(self, entity: Entity) -> public.Entity:
        handle = self.handles.get(entity.number)
        if handle is None or handle._inner is not entity:
            handle = self.handles[entity.number] = public.Entity(self.session, entity)
        return handle

    def find(self, number: int) -> Entity:
        """Raises KeyError."""
        handle = self.handles.get(number)
        found = self.pinned.get(number) or (handle and handle._inner)
        if found and BORN in found.cells:
            return found
        for entity in reachable(self.roots()):
            if entity.number == number:
                return entity
        raise KeyError(f"this game has no entity {number}")

    def adopt_handle(self, handle: public.Entity) -> Entity:
        entity = self.find(handle.id)
        self.handles.setdefault(handle.id, handle)
        return entity

    def claimed(self) -> list[Entity]:
        """The entities that the host may hold, though nothing in the game does."""
        held = [handle._entity() for handle in list(self.handles.values())]
        pinned = [entity for entity in self.pinned.values() if entity.cells[EXISTS]]
        return [entity for entity in dict.fromkeys(held + pinned) if BORN in entity.cells]

    def roots(self) -> list[Value]:
        named = (value for _, value in self.session.variables.values())
        return [*self.machine.cells.values(), *self.machine.world.ticking, *self.claimed(), *named]

    # Inward

    def inward(self, given: Any, type_: Type) -> Value:
        """Raises Mismatch."""
        sort = type(given)
        if sort is public.Entity and type(type_) is types.EntityType:
            entity = self.own(given)
            if type_.category in entity.kind.ancestors:
                return entity
        elif (sort is bool and type_ is types.BOOL) or (
            sort is int and type_ is types.INT and MIN_INT <= given <= MAX_INT
        ):
            return given
        elif (value := self._converted(given, type_)) is not None or (
            given is None and (type_ is types.NONE or isinstance(type_, types.Optional))
        ):
            return value
        is_unbound = type(type_) is types.EntityType and not self.hosts.binding_of(given)
        advice = ", and `bind` gives its class no kind" if is_unbound and _is_hosts_own(given) else ""
        raise Mismatch(f"{given!r} is not {type_}{advice}")

    def own(self, handle: public.Entity) -> Entity:
        entity = handle._inner or handle._entity()
        if handle._session is not self.session or BORN not in entity.cells:
            why = "is of another game; find it in this one with `game.entity(id)`"
            raise Mismatch(f"{handle!r} {'is gone: its making was undone' if handle._session is self.session else why}")
        return entity

    def _converted(self, given: Any, type_: Type) -> Value:
        """None if it cannot be."""
        if type(given).__module__ == "numpy" and given.shape == ():
            given = given.item()
        name = given.name if isinstance(given, Enum) else given if isinstance(given, str) else None
        match type_:
            case types.Optional(inner):
                return None if given is None else self.inward(given, inner)
            case types.EntityType(category):
                entity = self.entity_for(given)
                return entity if entity and category in entity.kind.ancestors else None
            case types.EnumType():
                return name and (type_.members.get(name) or type_.members.get(name.lower()))
            case types.KindOf(types.EntityType(category)):
                return next(
                    (k for k in self.machine.program.kinds[::-1] if k.name == name and category in k.ancestors), None
                )
            case types.RecordType():
                return self._record(given, type_)
            case types.ListOf(item) if isinstance(given, Iterable) and not isinstance(given, str | Mapping):
                if isinstance(given, set | frozenset):
                    raise Mismatch("a set has no order that a replay could rely on; give a list")
                return tuple([self.inward(each, item) for each in given])
            case types.MapOf(key, entry) if isinstance(given, Mapping):
                return Map({self.inward(k, key): self.inward(v, entry) for k, v in given.items()})
            case types.DiceOf(outcome):
                is_range = type(given) is range and outcome is types.INT and given
                return (
                    OPERATIONS["range_dice"](given) if is_range else OPERATIONS["certain"](self.inward(given, outcome))
                )
        return _plain(given, type_)

    def _record(self, given: Any, type_: types.RecordType) -> Record | None:
        if isinstance(given, Mapping) and given.keys() == type_.fields.keys():
            given = [given[name] for name in type_.fields]
        if not isinstance(given, tuple | list) or len(given) != len(type_.fields):
            return None
        return Record.of(type_, *map(self.inward, given, type_.fields.values()))

    def type_of(self, given: Any) -> Type:
        """The type that a Python value has when no script says what it should be."""
        if type(given).__module__ == "numpy" and given.shape == ():
            given = given.item()
        if isinstance(given, public.Name | public.Record):
            return self._named_type(given)
        if type(given) is public.Entity:
            return types.EntityType(self.own(given).kind.family)
        if binding := self.hosts.binding_of(given):
            return types.EntityType(binding.kind.family)
        if type(given) in _PLAIN_TYPES:
            return _PLAIN_TYPES[type(given)]
        if isinstance(given, list | tuple):
            common: Type | None = types.NEVER
            for each in given:
                common = common and types.join(common, self.type_of(each))
            if common:
                return types.ListOf(common)
        raise Mismatch(f"a script has no type for {given!r}")

    def _named_type(self, given: public.Name | public.Record) -> Type:
        for declared in reversed(self.machine.program.names.types):
            if isinstance(declared, types.RecordType) and declared.name == getattr(given, "_type", None):
                return declared
            if isinstance(declared, types.EnumType) and declared.name == getattr(given, "_enum", None):
                return declared
            if isinstance(declared, Kind) and declared.name == given and not getattr(given, "_enum", ""):
                return types.KindOf(types.EntityType(declared.family))
        raise Mismatch(f"these rules have no {given!r}")

    # The host's objects

    def entity_for(self, host: object) -> Entity | None:
        """Made when the object is first met. None if its class is not bound."""
        machine, key = self.machine, (HOST, id(host))
        if key in machine.cells:
            found: Entity = machine.cells[key]
            return found
        binding = self.hosts.binding_of(host)
        if binding is None:
            return None
        entity = machine.create(binding.kind, {}, unset=binding.kind.externs)
        entity.cells[HOST], self.objects[id(host)] = id(host), host
        machine.world.put(machine.cells, key, entity)
        for field in binding.kind.externs:  # so that a mismatch shows at once
            self.fetch(entity.cells, field)
        return entity

    def binding(self, cells: Cells) -> tuple[Binding, object]:
        host = self.objects[cells[HOST]]
        binding = self.hosts.binding_of(host)
        assert binding
        return binding, host

    def fetch(self, cells: Cells, key: str) -> None:
        if key in cells[KIND].externs:
            binding, host = self.binding(cells)
            try:
                cells[key] = self.inward(binding.get(host, key), cells[KIND].fields[key].type)
            except Mismatch as error:
                attribute = f"{type(host).__name__}.{binding.paths[key]}"
                raise HostError(f"{attribute} does not suit {cells[KIND]}.{key}: {error}") from None
            if not self._is_eager:
                self.fetched.append((cells, key, cells[key]))

    def forget_fetched(self) -> None:
        for cells, key, _ in self.fetched:
            cells.pop(key, None)
        self.fetched.clear()

    # What the machine asks

    def meet(self, entity: Entity) -> None:
        if not self._is_eager:
            self.machine.world.put(entity.cells, BORN, True)

    def is_bound(self, name: str) -> bool:
        return name in self.hosts.questions

    def question(self, name: str, arguments: Sequence[Value]) -> Value:
        if name not in self.hosts.questions:
            return super().question(name, arguments)
        answer = self.hosts.questions[name](*map(self.outward, arguments))
        try:
            return self.inward(answer, self.machine.program.names.externs[name].result)
        except Mismatch as error:
            raise HostError(f"the function for `{name}` gave a wrong answer: {error}") from None

    def emit(self, name: str, arguments: Sequence[Value]) -> None:
        self.machine.step(len(arguments))
        self.effects.append(Effect(name, tuple(map(self.outward, arguments))))


_PLAIN_TYPES: dict[type, Type] = {
    int: types.INT,
    Fraction: types.RATIO,
    bool: types.BOOL,
    str: types.TEXT,
    range: types.RANGE,
    type(None): types.NONE,
}


def _plain(given: Any, type_: Type) -> Value:
    if type_ is types.BOOL:
        return given if type(given) is bool else None
    if type_ is types.TEXT:
        return str(given) if isinstance(given, str) else None
    if type_ is types.RANGE:
        return given if type(given) is range and given.step == 1 else None
    if type_ not in (types.INT, types.RATIO) or isinstance(given, bool):
        return None
    if isinstance(given, Fraction) and type_ is types.RATIO:
        return OPERATIONS["add"](given, 0)
    return operator.index(given) if hasattr(given, "__index__") and MIN_INT <= given <= MAX_INT else None


def _is_hosts_own(given: object) -> bool:
    return type(given).__module__.partition(".")[0] not in ("builtins", "dweomer", "numpy")


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if type(key) is list else key
