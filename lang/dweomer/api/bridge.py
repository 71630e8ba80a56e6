"""Converts values between a host and its game, and keeps the handles that the host has to entities."""

from __future__ import annotations

import math
import operator
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from itertools import chain
from typing import Any
from weakref import WeakValueDictionary

from dweomer.api import values as public
from dweomer.api.host_edits import revert
from dweomer.api.host_objects import HostObjects
from dweomer.api.host_writes import HostWrites
from dweomer.api.hosts import Bindings, HostError, Mismatch
from dweomer.api.values import BORN, Effect, SessionView, from_numpy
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
from dweomer.runtime.values import HOST, Draft, Entity, Map, Record, Value, frozen, reachable
from dweomer.runtime.world import ENTITIES_MADE

_FINEST_FRACTION = 1_000_000
"""A float is read as the nearest fraction whose denominator is at most this, so 0.1 is 1/10."""
_SAME_IN_PYTHON = frozenset({int, bool, str, type(None), Fraction, range})


class Bridge(Environment):
    """The environment of a machine that a host drives. `is_eager` is for the solver: see `HostObjects`."""

    takes_effects = True

    def __init__(
        self, session: SessionView, machine: Machine, bindings: Bindings, *, write_through: bool, is_eager: bool = False
    ) -> None:
        self.session = session
        self.machine = machine
        self.bindings = bindings
        self._is_eager = is_eager
        self.objects = HostObjects(machine, bindings, self.to_script, is_eager=is_eager)
        self.writes = HostWrites(self.objects, self.to_python, write_through=write_through)
        self.handles = WeakValueDictionary[int, public.Entity]()
        """By id, each handle that the host still holds."""
        self.pinned: dict[int, Entity] = {}
        """The entities that had a handle when the game was saved. The host may yet ask for them by id."""
        self._by_id: dict[int, Entity] = {}
        self.indexed_up_to = 0
        """An entity with an id up to this is either in `_by_id` or out of reach. Only a roll-back can change that."""
        self.effects: list[tuple[int, Effect]] = []
        """Those that the current action has emitted, each with the last place that the journal had then."""
        self.functions: dict[str, tuple[Routine, tuple[Type, ...]]] = {}
        """Those that the host has called, with the types of their parameters."""
        self.fetch = self.objects.fetch  # type: ignore[method-assign]
        machine.environment = self

    def attach_copy(self, solver: Machine) -> None:
        """Lets a solver, which holds a copy of this game, ask the host's functions and read its objects."""
        copy = Bridge(self.session, solver, self.bindings, write_through=self.writes.write_through, is_eager=True)
        copy.writes.log = self.writes.log

    def forget_action(self) -> None:
        """Call this once the world has been rolled back."""
        self.effects.clear()
        self.objects.holders = None
        self.objects.drop_fetched()
        try:
            revert(self.writes.log)
        finally:
            self.objects.drop_fetched()  # a setter may have read the game

    # From the script to Python

    def to_python(self, value: Value) -> Any:
        if type(value) in _SAME_IN_PYTHON:
            return value
        match value:
            case Draft():
                return self.to_python(frozen(value))
            case Entity():
                return value.cells[HOST].host if HOST in value.cells else self.handle(value)
            case Kind():
                return public.Name._of_kind(value)
            case EnumMember():
                return public.Name._of(value.enum.name, value.name)
            case Record():
                return public.Record._of(value.type.name, value.type.fields, map(self.to_python, value))
            case dict():
                return {self._key_to_python(key): self.to_python(entry) for key, entry in value.items()}
            case Dice():
                with suppress(Fault, TypeError):
                    if value.is_endless or all(type(end) is int for end in value.bounds()):
                        low, high = (end if isinstance(end, int) else None for end in value.extent())
                        return public.Dice(str(value), low, high, Fraction(value.mean()))
                return public.Dice(str(value))
        return [self.to_python(each) for each in value]

    def _key_to_python(self, key: Value) -> Any:
        """A dict's key must be hashable. Where the host's object is not, its entity stands in."""
        match key:
            case Record():
                return public.Record._of(key.type.name, key.type.fields, map(self._key_to_python, key))
            case tuple():
                return tuple(map(self._key_to_python, key))
            case Entity() if not isinstance(self.to_python(key), Hashable):
                return self.handle(key)
        return self.to_python(key)

    # Handles

    def handle(self, entity: Entity) -> public.Entity:
        handle = self.handles.get(entity.number)
        if handle is None or handle._inner is not entity:
            handle = self.handles[entity.number] = public.Entity(self.session, entity)
        return handle

    def find(self, number: int) -> Entity:
        """Raises KeyError."""
        handle = self.handles.get(number)
        for found in (handle and handle._inner, self._by_id.get(number)):
            if found and BORN in found.cells:
                return found
        made = self.machine.cells[ENTITIES_MADE]
        if self.indexed_up_to < number <= made:
            self.index({entity.number: entity for entity in reachable(self.roots())}, up_to=made)
            if number in self._by_id:
                return self._by_id[number]
        raise KeyError(f"this game has no entity {number}")

    def index(self, entities: dict[int, Entity], up_to: int) -> None:
        self._by_id = entities
        self.indexed_up_to = up_to

    def adopt_handle(self, handle: public.Entity) -> Entity:
        """The entity of a handle that this bridge did not make, such as a copied one."""
        entity = self.find(handle.id)
        self.handles.setdefault(handle.id, handle)
        return entity

    def held_by_host(self) -> list[Entity]:
        """The entities that the host has a handle to, whether or not anything in the game refers to them."""
        held = [handle._entity() for handle in list(self.handles.values())]
        return [entity for entity in held if BORN in entity.cells]

    def roots(self) -> list[Value]:
        """The values from which every live entity can be reached."""
        named = (value for _, value in self.session.variables.values())
        world = self.machine.world
        return [*world.cells.values(), *world.ticking, *self.held_by_host(), *self.pinned.values(), *named]

    # From Python to the script

    def to_script(self, given: Any, type_: Type) -> Value:
        """Raises Mismatch."""
        sort = type(given)
        if sort is public.Entity and type(type_) is types.EntityType:
            entity = given._inner
            if entity is None or given._session is not self.session or BORN not in entity.cells:
                entity = self.entity_of(given)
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
        is_unbound = type(type_) is types.EntityType and not self.objects.find(given)
        advice = ", and `bind` gives its class no kind" if is_unbound and _is_host_class(given) else ""
        raise Mismatch(f"{given!r} is not {type_}{advice}")

    def entity_of(self, handle: public.Entity) -> Entity:
        """Raises Mismatch if the handle cannot be used in this game."""
        entity = handle._inner or handle._entity()
        if handle._session is not self.session:
            raise Mismatch(f"{handle!r} is of another game; find it in this one with `game.entity(id)`")
        if BORN not in entity.cells:
            raise Mismatch(f"{handle!r} is gone: its making was undone")
        return entity

    def _converted(self, given: Any, type_: Type) -> Value:
        """None if the value cannot be converted."""
        given = from_numpy(given)
        name = given.name if isinstance(given, Enum) else given if isinstance(given, str) else None
        match type_:
            case types.Optional(inner):
                return None if given is None else self.to_script(given, inner)
            case types.EntityType(category):
                entity = self.objects.meet(given)
                return entity if entity and category in entity.kind.ancestors else None
            case types.EnumType():
                return name and (type_.members.get(name) or type_.members.get(name.lower()))
            case types.KindOf(types.EntityType(category)) if name:
                program = self.machine.program
                namesakes = (kind for kind in reversed(program.kinds) if kind.name == name)
                kinds = chain([public.category_called(name, program.names)], namesakes)
                return next((kind for kind in kinds if isinstance(kind, Kind) and category in kind.ancestors), None)
            case types.RecordType():
                return self._record(given, type_)
            case types.ListOf(item) if isinstance(given, Iterable) and not isinstance(given, str | Mapping):
                if isinstance(given, set | frozenset):
                    raise Mismatch("a set has no order that a replay could rely on; give a list")
                return tuple([self.to_script(each, item) for each in given])
            case types.MapOf(key, entry) if isinstance(given, Mapping):
                return Map({self.to_script(k, key): self.to_script(v, entry) for k, v in given.items()})
            case types.DiceOf(outcome):
                if type(given) is range and outcome is types.INT and given:
                    return OPERATIONS["range_dice"](given)
                return OPERATIONS["certain"](self.to_script(given, outcome))
        return _plain(given, type_)

    def _record(self, given: Any, type_: types.RecordType) -> Record | None:
        if isinstance(given, Mapping) and given.keys() == type_.fields.keys():
            given = [given[name] for name in type_.fields]
        if not isinstance(given, tuple | list) or len(given) != len(type_.fields):
            return None
        return Record.of(type_, *map(self.to_script, given, type_.fields.values()))

    def type_of(self, given: Any) -> Type:
        """The type that a Python value has when no script says what it should be."""
        given = from_numpy(given)
        if isinstance(given, public.Name | public.Record):
            return self._named_type(given)
        if type(given) is public.Entity:
            return types.EntityType(self.entity_of(given).kind.family)
        if binding := self.bindings.of(given):
            known = self.objects.find(given)
            if kind := known.kind if known else binding.kind_of(given):
                return types.EntityType(kind.family)
        if type(given) in _PLAIN_TYPES:
            return _PLAIN_TYPES[type(given)]
        if isinstance(given, list | tuple) and (item := common_type(map(self.type_of, given))):
            return types.ListOf(item)
        if isinstance(given, Mapping):
            key = common_type(map(self.type_of, given))
            entry = common_type(map(self.type_of, given.values()))
            if key and entry:
                return types.MapOf(key, entry)
        raise Mismatch(f"a script has no type for {given!r}")

    def _named_type(self, given: public.Name | public.Record) -> Type:
        for declared in reversed(self.machine.program.names.types):
            if isinstance(declared, types.RecordType) and declared.name == getattr(given, "_type", None):
                return declared
            if isinstance(declared, types.EnumType) and declared.name == getattr(given, "_enum", None):
                return declared
        if isinstance(given, public.Name) and not given._enum:
            kind = public.category_called(given, self.machine.program.names)
            if isinstance(kind, Kind):
                return types.KindOf(types.EntityType(kind.family))
        raise Mismatch(f"these rules have no {given!r}")

    # What the machine asks

    def meet(self, entity: Entity) -> None:
        if not self._is_eager:
            self.machine.world.put(entity.cells, BORN, True)

    def is_bound(self, name: str) -> bool:
        return name in self.bindings.questions

    def question(self, name: str, arguments: Sequence[Value]) -> Value:
        if name not in self.bindings.questions:
            return super().question(name, arguments)
        if self.writes.write_through:
            return self.writes.ask(lambda: self._ask(name, arguments))
        return self._ask(name, arguments)

    def _ask(self, name: str, arguments: Sequence[Value]) -> Value:
        answer = self.bindings.questions[name](*map(self.to_python, arguments))
        try:
            return self.to_script(answer, self.machine.program.names.externs[name].result)
        except Mismatch as error:
            raise HostError(f"the function for `{name}` gave a wrong answer: {error}") from None

    def emit(self, name: str, arguments: Sequence[Value]) -> None:
        self.machine.step(len(arguments))
        effect = Effect(name, tuple(map(self.to_python, arguments)))
        self.effects.append((len(self.machine.journal) - 1, effect))


_PLAIN_TYPES: dict[type, Type] = {
    int: types.INT,
    Fraction: types.RATIO,
    float: types.RATIO,
    bool: types.BOOL,
    str: types.TEXT,
    range: types.RANGE,
    type(None): types.NONE,
}


def common_type(parts: Iterable[Type]) -> Type | None:
    common: Type | None = types.NEVER
    for part in parts:
        common = common and types.join(common, part)
    return common


def _plain(given: Any, type_: Type) -> Value:
    if type_ is types.BOOL:
        return given if type(given) is bool else None
    if type_ is types.TEXT:
        return str.__str__(given) if isinstance(given, str) else None  # `str` would give an Enum member's name
    if type_ is types.RANGE:
        return given if type(given) is range and given.step == 1 else None
    if type_ not in (types.INT, types.RATIO) or isinstance(given, bool):
        return None
    if isinstance(given, float):
        if not math.isfinite(given) or not MIN_INT <= given <= MAX_INT:
            return None
        given = int(given) if given.is_integer() else Fraction(given).limit_denominator(_FINEST_FRACTION)
    if isinstance(given, Fraction) and type_ is types.RATIO:
        return OPERATIONS["add"](given, 0)
    return operator.index(given) if hasattr(given, "__index__") and MIN_INT <= given <= MAX_INT else None


def _is_host_class(given: object) -> bool:
    return type(given).__module__.partition(".")[0] not in ("builtins", "dweomer", "numpy")
