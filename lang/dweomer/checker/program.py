"""A checked program: all that the runtime needs, with inheritance and overlays already worked out."""

from enum import Enum, auto

from attrs import define, field, frozen

from dweomer.checker.core import Chain, Event, Function, Measure, Observe, Routine, Variable
from dweomer.checker.types import Category


class Sort(Enum):
    VAR = auto()
    STAT = auto()
    TIMER = auto()
    CONST = auto()
    COMPUTED = auto()


@frozen(eq=False)
class Field:
    sort: Sort
    family: Category
    """With the key, this identifies a stat to the modifiers that change it."""
    chain: Chain
    """Its default, constant value or computation. Empty when each new entity must be given one."""
    setter: Chain


@frozen(eq=False)
class Reaction:
    rank: int
    """Lower ranks go first."""
    function: Function
    """Takes `self`, the receiver, and the event's arguments."""


@frozen(eq=False)
class Modifier:
    operator: str
    function: Function
    """Takes `self` and the stat's owner. Gives the amount, or none while its condition fails."""
    rounds: bool
    """Whether the stat is an Int, so that the total is rounded down."""


@frozen(eq=False)
class TimerRule:
    marks: Function | None
    """Gives the counts at which it runs. None for `every turn`."""
    function: Function


@frozen(eq=False)
class Timer:
    key: str
    conditions: tuple[Function, ...]
    rules: tuple[TimerRule, ...]


@define(eq=False, repr=False)
class Kind(Category):
    """One thing that can exist. A subject, below, is "self" or "holder"."""

    fields: dict[str, Field] = field(factory=dict)
    methods: dict[str, Chain] = field(factory=dict)
    handlers: dict[Event, Chain] = field(factory=dict)
    reactions: dict[tuple[str, str, Event], list[Reaction]] = field(factory=dict)
    """By phase, subject and event."""
    modifiers: dict[tuple[str, Category, str], list[Modifier]] = field(factory=dict)
    """By subject, and the stat's family and key."""
    timers: list[Timer] = field(factory=list)


@frozen(eq=False)
class Scenario:
    """The top-level statements of a file, or a test."""

    title: str
    function: Function


@frozen(eq=False)
class Program:
    kinds: tuple[Kind, ...]
    """Libraries before their users, then by file name, then as written."""
    variables: tuple[Variable, ...]
    new_game: Routine
    moved: Event
    scenario: Scenario
    tests: tuple[Scenario, ...]
    functions: tuple[Function, ...]
    """Every body of statements outside the scenario and tests."""
    reporters: tuple[Observe | Measure, ...]
    """The statements in those that observe or measure."""
    constants: dict[tuple[Function, Kind | None], object] = field(factory=dict)
    """Each constant's value, once some game has needed it. They depend on nothing, so all games share them."""


def plain_name(key: str) -> str:
    """A member's name as it was written. A private one's key also names its file."""
    return key.partition("@")[0]
