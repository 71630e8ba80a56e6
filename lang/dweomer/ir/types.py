"""Static types, and which of them fit where."""

from __future__ import annotations

from dweomer.support.plain import Plain


class Type:
    __slots__ = ()


class Simple(Type):
    def __init__(self, name: str) -> None:
        self.name = name

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        """Each is a singleton, so it is pickled by name."""
        return next(name for name, value in globals().items() if value is self)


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


class Declared:
    """Something that a script declares. Its key is unique in the program, where two libraries may use one name."""

    def __init__(self, name: str, key: str) -> None:
        self.name = name
        self.key = key

    def __repr__(self) -> str:
        return self.name


class Category(Declared):
    """A `type` or a `kind`."""

    is_orphan = False
    """Whether an ancestor could not be found. That is reported once, and the category then fits any type."""

    def __init__(self, name: str, key: str) -> None:
        super().__init__(name, key)
        self.ancestors: frozenset[Category] = frozenset()
        """Itself included."""
        self.descendants: set[Category] = set()
        """Itself included."""
        self.family: Category = self
        """The ancestor directly below Entity; for Entity, itself."""

    def is_related_to(self, other: Category) -> bool:
        """Whether either descends from the other."""
        return self in other.ancestors or other in self.ancestors


class EnumType(Declared, Type):
    def __init__(self, name: str, key: str) -> None:
        super().__init__(name, key)
        self.members: dict[str, EnumMember] = {}


class EnumMember:
    def __init__(self, enum: EnumType, name: str) -> None:
        self.enum = enum
        self.name = name

    def __repr__(self) -> str:
        return self.name


class RecordType(Declared, Type):
    def __init__(self, name: str, key: str) -> None:
        super().__init__(name, key)
        self.fields: dict[str, Type] = {}


class EntityType(Plain, Type):
    __slots__ = __match_args__ = ("category",)

    def __init__(self, category: Category) -> None:
        self.category = category

    def __eq__(self, other: object) -> bool:
        return type(other) is EntityType and other.category is self.category

    def __hash__(self) -> int:
        return hash(self.category)

    def __str__(self) -> str:
        return self.category.name


class Wrapper(Plain, Type):
    """A type with one type argument."""

    __slots__ = __match_args__ = ("of",)

    def __init__(self, of: Type) -> None:
        self.of = of


class KindOf(Wrapper):
    def __str__(self) -> str:
        return f"Kind[{widen(self.of) if _is_leaf(self.of) else self.of}]"


class ListOf(Wrapper):
    def __str__(self) -> str:
        return f"List[{self.of}]"


class DiceOf(Wrapper):
    def __str__(self) -> str:
        return "Dice" if self.of is INT else f"Dice[{self.of}]"


class Optional(Wrapper):
    def __str__(self) -> str:
        return f"{self.of}?"


class TypeName(Wrapper):
    """The name of a type where a value could stand, as in `kinds(Tool)`."""

    def __str__(self) -> str:
        return f"the type {self.of}"


class MapOf(Plain, Type):
    __slots__ = __match_args__ = ("key", "value")

    def __init__(self, key: Type, value: Type) -> None:
        self.key = key
        self.value = value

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


def may_be_draft(type_: Type | None) -> bool:
    """Whether a value of this type can be edited in place (see runtime/drafts.py). None stands for any type."""
    return type_ is None or required(type_) is TEXT or isinstance(required(type_), ListOf | MapOf | RecordType)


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
        mine = have.category
        theirs = want.category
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
        key = join(first.key, second.key)
        value = join(first.value, second.value)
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
