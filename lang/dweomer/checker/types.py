"""Static types, and which of them fit where."""

from __future__ import annotations

from attrs import define, field, frozen


class Type:
    __slots__ = ()


@frozen(eq=False)
class Simple(Type):
    name: str

    def __str__(self) -> str:
        return self.name


INT = Simple("Int")
RATIO = Simple("Ratio")
BOOL = Simple("Bool")
TEXT = Simple("Text")
RANGE = Simple("Range")
NONE = Simple("none")
NOTHING = Simple("nothing")
"""What a function without a result gives."""
NEVER = Simple("...")
"""The element of an empty list. It fits everywhere."""
UNKNOWN = Simple("?")
"""The type of something whose error is already reported. It fits everywhere and accepts anything."""


@define(eq=False, repr=False)
class Category:
    """A `type` or a `kind`."""

    name: str
    ancestors: frozenset[Category] = frozenset()
    """Itself included."""
    descendants: set[Category] = field(factory=set)
    """Itself included."""
    is_orphan: bool = False
    """Whether an ancestor could not be found. That is reported once, and the category then passes for anything."""
    family: Category = field(init=False)
    """The ancestor directly below Entity; for Entity, itself."""

    def __attrs_post_init__(self) -> None:
        self.family = self

    def __repr__(self) -> str:
        return self.name


@define(eq=False, repr=False)
class EnumType(Type):
    name: str
    members: dict[str, EnumMember] = field(factory=dict)

    def __repr__(self) -> str:
        return self.name


@frozen(eq=False, repr=False)
class EnumMember:
    enum: EnumType
    name: str

    def __repr__(self) -> str:
        return self.name


@define(eq=False, repr=False)
class RecordType(Type):
    name: str
    fields: dict[str, Type] = field(factory=dict)

    def __repr__(self) -> str:
        return self.name


@frozen
class EntityType(Type):
    category: Category

    def __str__(self) -> str:
        return self.category.name


@frozen
class Wrapper(Type):
    """A type with one type argument."""

    of: Type


@frozen
class KindOf(Wrapper):
    def __str__(self) -> str:
        return f"Kind[{widen(self.of) if _is_leaf(self.of) else self.of}]"


@frozen
class ListOf(Wrapper):
    def __str__(self) -> str:
        return f"List[{self.of}]"


@frozen
class DiceOf(Wrapper):
    def __str__(self) -> str:
        return "Dice" if self.of is INT else f"Dice[{self.of}]"


@frozen
class Optional(Wrapper):
    def __str__(self) -> str:
        return f"{self.of}?"


@frozen
class TypeName(Wrapper):
    """The name of a type where a value could stand, as in `kinds(Tool)`."""

    def __str__(self) -> str:
        return f"the type {self.of}"


@frozen
class MapOf(Type):
    key: Type
    value: Type

    def __str__(self) -> str:
        return f"Map[{self.key}, {self.value}]"


def _is_leaf(type_: Type) -> bool:
    return isinstance(type_, EntityType) and len(type_.category.descendants) == 1


def optional(type_: Type) -> Type:
    return type_ if isinstance(type_, Optional) or type_ in (NONE, UNKNOWN) else Optional(type_)


def required(type_: Type) -> Type:
    return type_.of if isinstance(type_, Optional) else type_


def mentions(type_: Type, *parts: Type) -> bool:
    if isinstance(type_, MapOf):
        return mentions(type_.key, *parts) or mentions(type_.value, *parts)
    return mentions(type_.of, *parts) if isinstance(type_, Wrapper) else type_ in parts


def has_map(type_: Type, seen: frozenset[Type] = frozenset()) -> bool:
    if isinstance(type_, RecordType) and type_ not in seen:
        return any(has_map(part, seen | {type_}) for part in type_.fields.values())
    return has_map(type_.of, seen) if isinstance(type_, Wrapper) else isinstance(type_, MapOf)


def widen(type_: Type) -> Type:
    """The type that a variable gets from this value: an entity's family, since `become` may change its kind."""
    if isinstance(type_, EntityType):
        return EntityType(type_.category.family)
    if isinstance(type_, MapOf):
        return MapOf(widen(type_.key), widen(type_.value))
    return type(type_)(widen(type_.of)) if isinstance(type_, Wrapper) else type_


def fits(have: Type, want: Type, *, maybe: bool = False) -> bool:
    """Whether every `have` is a `want`. With `maybe`, an entity or kind need only have a chance of being one."""
    if have == want or have in (UNKNOWN, NEVER) or want is UNKNOWN or (have is INT and want is RATIO):
        return True
    if isinstance(want, Optional):
        return have is NONE or fits(required(have), want.of, maybe=maybe)
    if isinstance(have, EntityType) and isinstance(want, EntityType):
        mine, theirs = have.category, want.category
        overlap = mine.family is theirs.family and not mine.descendants.isdisjoint(theirs.descendants)
        return theirs in mine.ancestors or (maybe and overlap) or mine.is_orphan or theirs.is_orphan
    if isinstance(have, MapOf) and isinstance(want, MapOf):
        return fits(have.key, want.key, maybe=maybe) and fits(have.value, want.value, maybe=maybe)
    if isinstance(have, Wrapper) and isinstance(want, Wrapper) and type(have) is type(want):
        return fits(have.of, want.of, maybe=maybe)
    return False


def join(first: Type, second: Type) -> Type | None:
    """The narrowest type that holds both as they are, if there is one."""
    if UNKNOWN in (first, second):
        return UNKNOWN
    if fits(first, second):
        return second
    if fits(second, first):
        return first
    if NONE in (first, second):
        return optional(second if first is NONE else first)
    if isinstance(first, Optional) or isinstance(second, Optional):
        inner = join(required(first), required(second))
        return inner and optional(inner)
    if isinstance(first, EntityType) and isinstance(second, EntityType):
        family = first.category.family
        if family is second.category.family:
            return EntityType(family)
        return EntityType(min(family.ancestors, key=lambda category: len(category.ancestors)))
    if isinstance(first, MapOf) and isinstance(second, MapOf):
        key, value = join(first.key, second.key), join(first.value, second.value)
        return key and value and MapOf(key, value)
    if isinstance(first, Wrapper) and isinstance(second, Wrapper) and type(first) is type(second):
        inner = join(first.of, second.of)
        return inner and type(first)(inner)
    return None


def outcome_type(type_: Type) -> Type | None:
    """What rolling a value of this type gives, if it can be rolled."""
    if isinstance(type_, DiceOf):
        return type_.of
    if isinstance(type_, MapOf) and type_.value is RATIO:
        return type_.key
    return INT if type_ in (INT, RANGE) else None
