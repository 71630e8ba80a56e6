"""What a script's values are in Python.

Int and whole Ratio: int. Other Ratio: Fraction. Bool, Text, none: bool, str, None. List: tuple. Range: range. Enum
members, kinds and types are the checker's own objects. The rest are below, and in dice.py. Only an entity can change.
"""

from collections.abc import Callable, Container, Hashable, Iterable, Sized
from fractions import Fraction
from typing import Any, Self

from dweomer.ir import types
from dweomer.ir.program import Kind
from dweomer.ir.types import Category, EnumMember, RecordType, Type

Value = Any
"""Any value of a script. The checker has proved its type, so the runtime does not test it."""
Cells = dict[Any, Value]
"""Mutable state. Once a game is running, it changes only through the world's journal."""

# An entity's cells are its stored fields, and these. No field's name starts with `#`.
KIND = "#kind"
HOLDER = "holder"
HELD = "#held"
EXISTS = "#exists"
SELF = "#self"
HOST = "#host"
"""Only in an entity that stands for one of a host's objects."""
ASIDE = "#aside"
"""Only in an entity, or a world, whose save held something that the rules have no place for (see saves/aside.py)."""
_NOTHING_CACHED: dict[Hashable, tuple["Entity", ...]] = {}


class Entity:
    __slots__ = ("cells", "held_by_kinds", "kind", "number")
    kind: Kind
    """A copy of its KIND cell, which is quicker to read."""

    def __init__(self, number: int) -> None:
        self.number = number
        """Counts up from 1 in each game, so it also gives the order of creation."""
        self.cells: Cells = {}
        self.held_by_kinds = _NOTHING_CACHED
        """Caches the results of `held_of_kinds`."""

    def fill(self, cells: Cells) -> None:
        """Replace all its cells. This is not journalled, so use it only on an entity that nothing refers to yet."""
        self.cells.clear()
        self.cells.update(cells)
        self.kind = cells[KIND]
        self.held_by_kinds = _NOTHING_CACHED

    def refresh_caches(self) -> None:
        """Call this when its KIND or HELD cell changes."""
        self.kind = self.cells[KIND]
        self.held_by_kinds = _NOTHING_CACHED
        if holder := self.cells[HOLDER]:
            holder.held_by_kinds = _NOTHING_CACHED

    def held_of_kinds(self, key: Hashable, kinds: Container[Category]) -> tuple["Entity", ...]:
        """What it holds that is of these kinds. The result is cached under `key`."""
        if self.held_by_kinds is _NOTHING_CACHED:
            self.held_by_kinds = {}
        found = self.held_by_kinds[key] = tuple([each for each in self.cells[HELD] if each.kind in kinds])
        return found

    def __repr__(self) -> str:
        return f"{self.kind}#{self.number}"


class Map(dict[Value, Value]):
    """Never changed once made. Keeps the order in which its keys came.

    `==` ignores that order but the hash does not, since a loop can see it: so exact odds never merge two such maps.
    The checker does not let a map be a key, where the difference would show.
    """

    __slots__ = ()

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


class Record(tuple[Value, ...]):
    type: RecordType
    aside: Any = None
    """What its save held that the rules have no place for (see saves/aside.py). It stays through changes to a field."""

    @classmethod
    def of(cls, type_: RecordType, *values: Value) -> Self:
        record = cls(values)
        record.type = type_
        return record

    def with_values(self, values: Iterable[Value]) -> "Record":
        record = Record.of(self.type, *values)
        if self.aside:
            record.aside = self.aside
        return record


class Draft:
    """A mutable stand-in for a list, map, record or text that is being edited. The subclasses are in drafts.py.

    Code that takes a value straight from a cell must pass it through `frozen`.
    """

    snapshot: Value = None
    """An immutable value equal to it, kept until the next edit."""
    has_drafts = False
    """Whether any of its entries may be a draft."""
    size: int | None = None
    """For the draft of a whole variable of a nested type: its `total_size`, which each edit keeps up to date."""
    watcher: Callable[[], Any] | None = None
    """For the draft of a whole variable: a weak reference to its `EditLog`, if some `Version` has needed one."""

    def __len__(self) -> int:
        raise NotImplementedError

    def build(self) -> Value:
        """An immutable copy."""
        raise NotImplementedError


def frozen(value: Value) -> Value:
    """The value in a form that no later edit can change."""
    if not isinstance(value, Draft):
        return value
    if value.snapshot is None:
        value.snapshot = value.build()
    return value.snapshot


def parts_of(value: Value) -> Iterable[Value]:
    """The values directly inside one. Dice list theirs as `faces`."""
    if isinstance(value, dict):
        return (*value, *value.values())
    return value if isinstance(value, tuple | list) else getattr(value, "faces", ())


def reachable(roots: Iterable[Value]) -> list[Entity]:
    """Every entity that these values lead to."""
    found: dict[Entity, None] = {}
    pending = list(roots)
    while pending:
        value = pending.pop()
        if type(value) is not Entity:
            pending += parts_of(value)
        elif value not in found:
            found[value] = None
            pending += value.cells.values()
    return list(found)


def length(items: Sized) -> int:
    """Unlike `len`, copes with a range as wide as Int."""
    return max(0, items.stop - items.start) if isinstance(items, range) else len(items)


def describe(value: Value) -> str:
    """A value as a script would spell it."""
    match value:
        case Draft():
            return describe(frozen(value))
        case None:
            return "none"
        case bool():
            return "true" if value else "false"
        case str():
            return '"' + value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
        case range():
            return f"{value.start}..{value.stop - 1}"
        case Record():
            return f"{value.type}({', '.join(map(describe, value))})"
        case tuple() | list():
            return f"[{', '.join(map(describe, value))}]"
        case dict():
            return "{" + ", ".join(f"{describe(key)}: {describe(entry)}" for key, entry in value.items()) + "}"
    return str(value)


def as_json(value: Value) -> object:
    """An observed value as JSON data. Kinds and enum members go by their bare names."""
    match value:
        case None | int() | str():
            return value
        case Fraction():
            return float(value) if abs(value) < 2**63 else round(value)
        case Record():
            return dict(zip(value.type.fields, map(as_json, value), strict=True))
        case tuple():
            return [as_json(item) for item in value]
    return describe(value)


def conforms(value: Value, type_: Type) -> bool:
    match type_:
        case types.Optional(inner):
            return value is None or conforms(value, inner)
        case types.EntityType(category):
            return type(value) is Entity and category in value.kind.ancestors
        case types.KindOf(types.EntityType(category)):
            return isinstance(value, Kind) and category in value.ancestors
        case types.EnumType():
            return isinstance(value, EnumMember) and value.enum is type_
        case RecordType():
            return type(value) is Record and value.type is type_
        case types.ListOf(item):
            return type(value) is tuple and all(conforms(each, item) for each in value)
        case types.MapOf(key, entry):
            return type(value) is Map and all(conforms(k, key) and conforms(v, entry) for k, v in value.items())
    return type(value) in _PLAIN[type_] if type_ in _PLAIN else value is not None


_PLAIN: dict[Type, tuple[type, ...]] = {
    types.INT: (int,),
    types.RATIO: (int, Fraction),
    types.BOOL: (bool,),
    types.TEXT: (str,),
    types.RANGE: (range,),
}
