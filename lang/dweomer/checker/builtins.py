"""The functions that need no `use`, and their types. The runtime implements each form under its `operation`."""

from attrs import frozen

from dweomer.checker.effects import Effect
from dweomer.ir.types import (
    BOOL,
    INT,
    NEVER,
    NOTHING,
    RANGE,
    RATIO,
    TEXT,
    DiceOf,
    EntityType,
    EnumType,
    KindOf,
    ListOf,
    MapOf,
    Optional,
    Simple,
    Type,
    TypeName,
    Wrapper,
    join,
    optional,
    outcome_type,
    required,
)

T = Simple("T")
V = Simple("V")
# These type variables stand only for an entity type, or only for an enum.
ENTITY = Simple("Entity")
HOLDER = Simple("Entity")
ENUM = Simple("Enum")
_BOUNDS: dict[Type, type[Type]] = {T: Type, V: Type, ENTITY: EntityType, HOLDER: EntityType, ENUM: EnumType}

_SORT_KEYS = (RATIO, TEXT, ListOf(RATIO))

Bindings = dict[Type, Type]


@frozen
class Form:
    """One overload of a builtin."""

    operation: str
    parameters: dict[str, Type]
    result: Type
    effects: tuple[Effect, ...]


def _form(operation: str, result: Type, *effects: Effect, **parameters: Type) -> Form:
    return Form(operation, parameters, result, effects)


def _extremes(word: str) -> list[Form]:
    return [
        *(_form(word, number, a=number, b=number) for number in (INT, RATIO)),
        _form(f"{word}_roll", INT, of=DiceOf(INT)),
        *(_form(f"{word}_item", number, of=ListOf(number)) for number in (INT, RATIO)),
    ]


def _prompts(word: str, result: Type) -> list[Form]:
    offers: list[Type] = [ListOf(T), TypeName(T)]
    return [
        _form(word, substitute(result, {T: INT}), Effect.ASKS, question=TEXT, options=RANGE, style=TEXT),
        *(_form(word, result, Effect.ASKS, question=TEXT, options=offer, style=TEXT) for offer in offers),
    ]


def bind(pattern: Type, actual: Type, bindings: Bindings) -> None:
    """Unify a pattern with a type: record what each of its type variables must stand for."""
    if pattern in _BOUNDS:
        if isinstance(actual, _BOUNDS[pattern]):
            bindings[pattern] = join(bindings.get(pattern, actual), actual) or bindings[pattern]
    elif isinstance(pattern, MapOf) and isinstance(actual, MapOf):
        bind(pattern.key, actual.key, bindings)
        bind(pattern.value, actual.value, bindings)
    elif isinstance(pattern, Optional):
        bind(pattern.of, required(actual), bindings)
    elif isinstance(pattern, DiceOf) and (outcome := outcome_type(actual)):
        bind(pattern.of, outcome, bindings)
    elif isinstance(pattern, ListOf) and actual is RANGE:
        bind(pattern.of, INT, bindings)
    elif isinstance(pattern, Wrapper) and isinstance(actual, Wrapper) and type(pattern) is type(actual):
        bind(pattern.of, actual.of, bindings)


def substitute(pattern: Type, bindings: Bindings) -> Type:
    if isinstance(pattern, MapOf):
        return MapOf(substitute(pattern.key, bindings), substitute(pattern.value, bindings))
    if isinstance(pattern, Optional):
        return optional(substitute(pattern.of, bindings))
    if isinstance(pattern, Wrapper):
        return type(pattern)(substitute(pattern.of, bindings))
    return bindings.get(pattern, pattern)


def as_hint(pattern: Type, bindings: Bindings) -> Type:
    return substitute(pattern, {**dict.fromkeys(_BOUNDS, NEVER), **bindings})


BUILTINS: dict[str, list[Form]] = {
    # Dice
    "roll": [_form("roll", T, Effect.ROLLS, dice=DiceOf(T))],
    "pick": [_form("pick", T, Effect.ROLLS, items=ListOf(T))],
    "chance": [_form("chance", BOOL, Effect.ROLLS, probability=RATIO)],
    "dice": [_form("dice", DiceOf(INT), count=INT, sides=INT)],
    "weighted": [_form("weighted", DiceOf(T), weights=MapOf(T, RATIO))],
    "highest": [_form("highest", DiceOf(INT), a=DiceOf(INT), b=DiceOf(INT))],
    "lowest": [_form("lowest", DiceOf(INT), a=DiceOf(INT), b=DiceOf(INT))],
    "mean": [_form("mean", RATIO, dice=DiceOf(INT))],
    "secret": [
        _form("secret_roll", T, Effect.READS, name=TEXT, dice=DiceOf(T)),
        _form("secret_place", T, Effect.READS, name=TEXT, items=ListOf(T), position=INT),
    ],
    # Numbers
    "min": _extremes("min"),
    "max": _extremes("max"),
    "abs": [_form("abs", number, number=number) for number in (INT, RATIO)],
    "sum": [_form("sum", number, numbers=ListOf(number)) for number in (INT, RATIO)],
    "round_down": [_form("round_down", INT, number=RATIO)],
    "round_up": [_form("round_up", INT, number=RATIO)],
    "round": [_form("round", INT, number=RATIO)],
    "clamp": [_form("clamp", number, number=number, least=number, most=number) for number in (INT, RATIO)],
    "power": [
        _form("whole_power", INT, number=INT, exponent=INT),
        _form("power", RATIO, number=RATIO, exponent=INT),
    ],
    "square_root": [_form("square_root", RATIO, number=RATIO, places=INT)],
    # Collections
    "count": [_form("count", INT, items=items) for items in (RANGE, ListOf(T), MapOf(T, V), TEXT)],
    "any": [_form("any", BOOL, tests=ListOf(BOOL))],
    "all": [_form("all", BOOL, tests=ListOf(BOOL))],
    "sorted": [
        *(_form("sorted", ListOf(item), items=ListOf(item)) for item in (INT, RATIO, TEXT)),
        *(_form("sorted_by", ListOf(T), items=ListOf(T), by=ListOf(key)) for key in _SORT_KEYS),
    ],
    "index_of": [_form("index_of", Optional(INT), items=ListOf(T), item=T)],
    "keys": [_form("keys", ListOf(T), map=MapOf(T, V))],
    "values": [_form("values", ListOf(V), map=MapOf(T, V))],
    "lookup": [_form("lookup", Optional(V), map=MapOf(T, V), key=T)],
    "members": [_form("members", ListOf(ENUM), enum=TypeName(ENUM))],
    # Text
    "upper": [_form("upper", TEXT, text=TEXT)],
    "lower": [_form("lower", TEXT, text=TEXT)],
    "replace": [_form("replace", TEXT, text=TEXT, old=TEXT, new=TEXT)],
    "words": [_form("words", ListOf(TEXT), text=TEXT)],
    "joined": [_form("joined", TEXT, texts=ListOf(TEXT), between=TEXT)],
    "whole_number": [_form("whole_number", Optional(INT), text=TEXT)],
    "closest_match": [_form("closest_match", Optional(TEXT), text=TEXT, candidates=ListOf(TEXT))],
    "handle": [_form("handle", TEXT, Effect.READS, entity=ENTITY)],
    "identifier": [_form("identifier", TEXT, named=named) for named in (KindOf(ENTITY), ENUM)],
    "said": [_form("said", BOOL, Effect.READS, text=TEXT)],
    # Entities and time
    "kinds": [_form("kinds", ListOf(KindOf(ENTITY)), type=TypeName(ENTITY))],
    "held": [
        _form("held", ListOf(ENTITY), holder=HOLDER, type=selector) for selector in (TypeName(ENTITY), KindOf(ENTITY))
    ],
    "exists": [_form("exists", BOOL, entity=ENTITY)],
    "copy": [_form("copy", ENTITY, Effect.WRITES, entity=ENTITY)],
    "alike": [_form("alike", BOOL, Effect.READS, a=ENTITY, b=HOLDER, ignoring=ListOf(TEXT))],
    "destroy": [_form("destroy", NOTHING, Effect.WRITES, entity=ENTITY)],
    "advance": [_form("advance", NOTHING, Effect.WRITES, Effect.ROLLS, Effect.ASKS)],
    # Prompts
    "ask": _prompts("ask", Optional(T)),
    "insist": _prompts("insist", T),
}

BUILTIN_NAMES = frozenset({*BUILTINS, "base", "emitted"})
