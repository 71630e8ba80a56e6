"""A script's values as a host sees them. Numbers, text, truth values, lists, maps and ranges are Python's own."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from dweomer.ir.program import plain_name
from dweomer.runtime import values
from dweomer.runtime.values import EXISTS, HELD, HOLDER

if TYPE_CHECKING:
    from dweomer.api.session import Session

BORN = "#born"
"""In an entity's cells for as long as its making has not been undone."""


class Name(str):
    """A kind or an enum member, by its bare name. A plain str will do wherever one is wanted."""

    _enum = ""

    @classmethod
    def _of(cls, enum: str, member: str) -> Self:
        name = cls(member)
        name._enum = enum
        return name


class Dice(NamedTuple):
    text: str
    low: int | None = None
    high: int | None = None
    mean: Fraction | None = None
    """These three are None unless its faces are numbers."""

    def __str__(self) -> str:
        return self.text


class Record(tuple[Any, ...]):
    """A tuple whose items can be read by name too. A plain tuple or dict will do wherever one is wanted."""

    _type: str
    _fields: tuple[str, ...]

    @classmethod
    def _of(cls, type_: str, fields: Iterable[str], items: Iterable[object]) -> Self:
        record = cls(items)
        record._type, record._fields = type_, tuple(fields)
        return record

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_fields", ()):
            raise AttributeError(f"this record has no field {name!r}")
        return self[self._fields.index(name)]

    def __repr__(self) -> str:
        return f"{self._type}({', '.join(f'{name}={item!r}' for name, item in zip(self._fields, self, strict=True))})"


class Entity:
    """One entity of a game, as it is now. Its fields read as attributes, or as `entity["name"]`; none can be set."""

    __slots__ = ("__weakref__", "_inner", "_session", "id")
    _inner: values.Entity | None
    _session: Session
    id: int
    """Stays the same through saving and reloading. `game.entity(id)` finds it again."""

    def __init__(self, session: Session, inner: values.Entity) -> None:
        self.__setstate__((session, inner.number))
        self._point_at(inner)

    def _point_at(self, inner: values.Entity) -> None:
        object.__setattr__(self, "_inner", inner)

    def _entity(self) -> values.Entity:
        if self._inner is None:  # it was pickled or copied, before its game was whole
            self._point_at(self._session.bridge.adopt_handle(self))
        assert self._inner
        return self._inner

    @property
    def kind(self) -> Name:
        return Name(self._entity().kind.name)

    @property
    def exists(self) -> bool:
        cells = self._entity().cells
        return BORN in cells and bool(cells[EXISTS])

    @property
    def held(self) -> list[Any]:
        """What it holds, in order of arrival."""
        return [self._session.bridge.outward(each) for each in self._entity().cells[HELD]]

    def state(self) -> dict[str, Any]:
        """Its public stored fields that are not at their kind's defaults."""
        entity, bridge = self._entity(), self._session.bridge
        keys = [key for key in entity.kind.stored if key in entity.cells and key == plain_name(key) != HOLDER]
        found = {key: entity.cells[key] for key in keys}
        defaults = {key: self._session.machine.data(entity.kind, key) for key in keys if entity.kind.fields[key].chain}
        outward = {key: bridge.outward(value) for key, value in found.items()}
        return {
            key: value
            for key, value in outward.items()
            if key not in defaults or bridge.outward(defaults[key]) != value
        }

    def __getitem__(self, field: str) -> Any:
        entity = self._entity()
        if field not in entity.kind.fields or field.startswith("_"):
            raise KeyError(f"{entity.kind} has no field {field!r}")
        return self._session.read(lambda machine: machine.read(entity, field))

    def __getattr__(self, field: str) -> Any:
        if field.startswith("_") or field not in self._entity().kind.fields:
            raise AttributeError(
                f"{field!r} is not a field" if field.startswith("_") else f"{self.kind} has no field {field!r}"
            )
        return self[field]

    def __setattr__(self, field: str, value: object) -> None:
        raise AttributeError(f'only scripts change entities: write game.run("it.{field} = x", it=entity, x=value)')

    def __getstate__(self) -> tuple[Session, int]:
        return self._session, self.id

    def __setstate__(self, state: tuple[Session, int]) -> None:
        for name, value in zip(("_session", "id", "_inner"), (*state, None), strict=True):
            object.__setattr__(self, name, value)

    def __eq__(self, other: object) -> bool:
        return type(other) is Entity and other._session is self._session and other._entity() is self._entity()

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return repr(self._entity())
