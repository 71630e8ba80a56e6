"""A script's values as a host sees them. Numbers, text, booleans, lists, maps and ranges are Python's own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple, Protocol, Self

from dweomer.ir.program import Kind, Names, plain_name
from dweomer.ir.types import Category, EnumMember
from dweomer.runtime import values
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import EXISTS, HELD, HOLDER, Cells, Value
from dweomer.runtime.world import TaggedText

BORN = "#born"
"""A key in an entity's cells. Rolling back the entity's creation removes it, which tells a handle that it is stale."""


class BridgeView(Protocol):
    """What an `Entity` needs of its game's bridge."""

    def to_python(self, value: Value) -> Any: ...

    def adopt_handle(self, handle: Entity) -> values.Entity: ...


class SessionView(Protocol):
    """What an `Entity` and a bridge need of their game's session."""

    machine: Machine
    variables: Cells

    @property
    def bridge(self) -> BridgeView: ...

    def read(self, read: Callable[[Machine], Value]) -> Any: ...

    def read_field(self, entity: values.Entity, key: str) -> Any: ...

    def add_copied_handle(self, handle: Entity) -> None: ...


def from_numpy(value: Any) -> Any:
    """A NumPy scalar as Python's own number, bool or text. Any other value is returned as it is."""
    is_scalar = type(value).__module__ == "numpy" and getattr(value, "shape", None) == ()
    return value.item() if is_scalar else value


class Prompt(NamedTuple):
    question: str
    options: Sequence[Any] | Any
    """A list or range of the answers. None when any value of the type in `wants` will do.

    It is not typed as optional, since a host knows which of its prompts have options.
    """
    labels: Sequence[str]
    """What to show the player for each option of a list."""
    wants: str
    """The answers that it allows, in words."""
    style: str
    """The script's tag for a user interface, such as "direction"."""
    may_cancel: bool
    """Whether None is an answer."""
    keys: Mapping[str, Any] = {}
    """Short texts that are answers too, each with the answer that it stands for."""
    takes_text: bool = False
    """Whether any text is an answer. Its `options`, if it has any, are then only suggestions."""
    hints: Mapping[str, Any] = {}
    """The script's other named arguments, such as the `radius` of a targeting cursor."""


class Effect(NamedTuple):
    """A call of an `extern def` that has no result."""

    name: str
    arguments: tuple[Any, ...]


class Name(str):
    """A kind or an enum member, by its bare name. A plain str will do wherever one is wanted."""

    _enum = ""
    _key = ""
    """For a kind, its name with that of its library, which tells it from another of the same name."""

    @classmethod
    def _of_kind(cls, kind: Kind, *, qualified: bool = False) -> Self:
        name = cls(kind.key if qualified else kind.name)
        name._key = kind.key
        return name

    @classmethod
    def _of(cls, enum: str, member: str) -> Self:
        name = cls(member)
        name._enum = enum
        return name


def category_called(name: str, names: Names) -> Category | None:
    """A type or kind, by its name or as `library.name`. A `Name` that came from a kind finds that very kind."""
    return names.categories.get(getattr(name, "_key", "")) or names.categories.get(name)


class Message(str):
    """What a script has said."""

    tag: str | None = None
    """The text or enum member after `as`."""

    @classmethod
    def _of(cls, said: str) -> Self:
        message = cls(said)
        if type(said) is TaggedText:
            message.tag = Name._of(said.tag.enum.name, said.tag.name) if type(said.tag) is EnumMember else said.tag
        return message


class Dice(NamedTuple):
    text: str
    low: int | None = None
    high: int | None = None
    mean: Fraction | None = None
    """These three are None unless its faces are numbers. An end that exploding dice leave open is None too."""

    def __str__(self) -> str:
        return self.text


class Record(tuple[Any, ...]):
    """A tuple whose items can be read by name too. A plain tuple or dict will do wherever one is wanted."""

    _type: str
    _fields: tuple[str, ...]

    @classmethod
    def _of(cls, type_: str, fields: Iterable[str], items: Iterable[object]) -> Self:
        record = cls(items)
        record._type = type_
        record._fields = tuple(fields)
        return record

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_fields", ()):
            raise AttributeError(f"this record has no field {name!r}")
        return self[self._fields.index(name)]

    def __repr__(self) -> str:
        return f"{self._type}({', '.join(f'{name}={item!r}' for name, item in zip(self._fields, self, strict=True))})"


def as_key(value: Any) -> Any:
    """A value with a tuple in place of each list, so that it can be a key of a dict."""
    if type(value) is Record:
        return Record._of(value._type, value._fields, map(as_key, value))
    return tuple(map(as_key, value)) if type(value) is list else value


class Entity:
    """A handle to one entity of a game. Its fields read as attributes, or as `entity["name"]`; none can be set."""

    __slots__ = ("__weakref__", "_inner", "_session", "id")
    _inner: values.Entity | None
    _session: SessionView
    id: int
    """Stays the same through saving and reloading. `game.entity(id)` finds it again."""

    def __init__(self, session: SessionView, inner: values.Entity) -> None:
        object.__setattr__(self, "_session", session)
        object.__setattr__(self, "id", inner.number)
        self._point_at(inner)

    def _point_at(self, inner: values.Entity | None) -> None:
        object.__setattr__(self, "_inner", inner)

    def _entity(self) -> values.Entity:
        if self._inner is None:  # it was unpickled or copied, and its game could not be searched at that time
            self._point_at(self._session.bridge.adopt_handle(self))
        assert self._inner
        return self._inner

    @property
    def kind(self) -> Name:
        return Name._of_kind(self._entity().kind)

    @property
    def exists(self) -> bool:
        cells = self._entity().cells
        return BORN in cells and bool(cells[EXISTS])

    @property
    def held(self) -> list[Any]:
        """What it holds, in order of arrival."""
        held: list[Any] = self._session.read(lambda _: tuple(self._entity().cells[HELD]))
        return held

    def state(self) -> dict[str, Any]:
        """Its public stored fields that are not at their kind's defaults."""
        entity = self._entity()
        to_python = self._session.bridge.to_python
        state = {}
        for key in entity.kind.stored:
            if key not in entity.cells or key != plain_name(key) or key == HOLDER:
                continue
            value = to_python(entity.cells[key])
            has_default = entity.kind.fields[key].chain
            if not has_default or value != to_python(self._session.machine.data(entity.kind, key)):
                state[key] = value
        return state

    def __getitem__(self, field: str) -> Any:
        entity = self._entity()
        if field not in entity.kind.fields or field.startswith("_"):
            raise KeyError(f"{entity.kind} has no field {field!r}")
        return self._session.read_field(entity, field)

    def __getattr__(self, field: str) -> Any:
        if field[:1] == "_":
            raise AttributeError(f"{field!r} is not a field")
        entity = self._inner or self._entity()
        if field not in entity.kind.fields:
            raise AttributeError(f"{self.kind} has no field {field!r}")
        return self._session.read_field(entity, field)

    def __setattr__(self, field: str, value: object) -> None:
        raise AttributeError(f'only scripts change entities: write game.run("it.{field} = x", it=entity, x=value)')

    def __getstate__(self) -> tuple[SessionView, int]:
        return self._session, self.id

    def __setstate__(self, state: tuple[SessionView, int]) -> None:
        session, number = state
        object.__setattr__(self, "_session", session)
        object.__setattr__(self, "id", number)
        self._point_at(None)
        session.add_copied_handle(self)

    def __eq__(self, other: object) -> bool:
        return type(other) is Entity and other._session is self._session and other._entity() is self._entity()

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        return repr(self._entity())
