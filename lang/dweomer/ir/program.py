"""A checked program: all that the runtime needs, with inheritance and overlays already worked out."""

from __future__ import annotations

from enum import Enum, IntEnum, StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple

from dweomer.ir.callables import Chain, Event, Function, Routine, Signature, Variable
from dweomer.ir.types import Category, Declared, RecordType, Type

if TYPE_CHECKING:
    from dweomer.ir.core import Measure, Observe


class Sort(Enum):
    VAR = auto()
    STAT = auto()
    TIMER = auto()
    CONST = auto()
    COMPUTED = auto()


STORED = (Sort.VAR, Sort.STAT, Sort.TIMER)
REACHING = "#reaching "


class Subject(StrEnum):
    """Whose stat a modifier changes, or whose event a reaction answers, as seen from the entity that declares it."""

    SELF = "self"
    HOLDER = "holder"
    ANY = "any"


def reach_key(name: str) -> str:
    """The world's cell that lists, oldest first, the entities that act on this stat or event with `Subject.ANY`."""
    return REACHING + name


class Field(NamedTuple):
    sort: Sort
    family: Category
    """With the key, this identifies a stat to the modifiers that change it."""
    type: Type
    chain: Chain
    """Its default, constant value or computation. Empty when each new entity must be given one."""
    setter: Chain


class Reaction(NamedTuple):
    rank: int
    """Lower ranks go first."""
    function: Function
    """Takes `self`, the receiver, and the event's arguments."""


class Stage(IntEnum):
    """The order in which modifiers apply."""

    BASE_FLOOR = auto()
    BASE_CAP = auto()
    BASE_SET = auto()
    SUM = auto()
    REMOVAL = auto()
    """`-=` on a list."""
    PRODUCT = auto()
    FLOOR = auto()
    CAP = auto()
    SET = auto()


class Modifier:
    def __init__(
        self, family: Category, stage: Stage, operator: str, function: Function, gives_list: bool, rounds_down: bool
    ) -> None:
        self.family = family
        """That of its stat."""
        self.stage = stage
        self.operator = operator
        """The builtin that applies the amount, or `set`."""
        self.function = function
        """Takes `self` and the stat's owner. Gives the amount, or none while its condition fails."""
        self.gives_list = gives_list
        """Whether it gives a list of pairs in place of an amount: an amount and a tag for each time that it applies."""
        self.rounds_down = rounds_down
        """Whether the stat is an Int, so that the total is rounded down."""
        self.changes_base = stage < Stage.SUM
        self.is_plain_sum = stage is Stage.SUM and not gives_list
        """Whether it can be applied without waiting to see the stat's other modifiers."""


class TimerRule(NamedTuple):
    marks: Function | None
    """Gives the counts at which it runs. None for `every turn`."""
    function: Function


class Timer(NamedTuple):
    key: str
    conditions: tuple[Function, ...]
    rules: tuple[TimerRule, ...]


class Kind(Category):
    """One thing that can exist."""

    def __init__(self, name: str, key: str) -> None:
        super().__init__(name, key)
        self.fields: dict[str, Field] = {}
        self.stored: tuple[str, ...] = ()
        """The keys of the fields that each entity has its own value for."""
        self.methods: dict[str, Chain] = {}
        self.handlers: dict[Event, Chain] = {}
        self.reactions: dict[tuple[str, Subject, Event], list[Reaction]] = {}
        """By phase, subject and event."""
        self.modifiers: dict[tuple[Subject, Category, str], list[Modifier]] = {}
        """By subject, and the stat's family and key."""
        self.reaches: tuple[str, ...] = ()
        """The `reach_key` of each stat and event that it acts on with `Subject.ANY`."""
        self.timers: list[Timer] = []
        self.externs: dict[str, bool] = {}
        """The fields that a host's object may own, and whether scripts can assign each."""
        # These fill up as games need them. They depend on nothing, so all games share them.
        self.constants: dict[str, object] = {}
        self.defaults: dict[str, object] = {}


class Scenario(NamedTuple):
    """The top-level statements of a file, or a test."""

    title: str
    function: Function
    is_empty: bool = False
    doc: str = ""


class Verb(NamedTuple):
    """What a host can call by name: a function, or else an event or a `def` of its first argument."""

    target: Routine | Event | str
    signature: Signature
    family: Category | None = None


class Rename(NamedTuple):
    """A `renamed` line."""

    owner: str
    """The key of the type, enum or record whose member it is. Empty for a top-level name."""
    old: str
    """A member's key, or a bare top-level name."""
    new: str
    """A key."""


class ScriptFile(NamedTuple):
    """What a save needs to know of a file, to find its own names again after the scripts are edited."""

    path: str
    """It starts with its library's folder, if that is one."""
    library: str
    """The library's name. If two share a name, the second has a `'` added."""
    digest: str
    """Of its text, without the spacing."""
    declares: tuple[str, ...]
    """The keys of its types, kinds, enums, records and variables."""
    renames: tuple[Rename, ...]
    moves: tuple[tuple[str, str], ...] = ()
    """Its `renamed` lines for paths."""
    uses: tuple[str, ...] = ()
    """The libraries that its library uses, directly or not."""


class Names(NamedTuple):
    """What a host, or a saved game, can ask for."""

    verbs: dict[str, list[Verb]]
    """The one that wins comes first."""
    externs: dict[str, Signature]
    needs_host: tuple[str, ...]
    """The questions that have no body to stand in."""
    types: tuple[Declared, ...]
    record_defaults: dict[tuple[RecordType, str], Routine]
    files: tuple[ScriptFile, ...]
    categories: dict[str, Category]
    """Each type and kind by its key, which is `library.name`, and by its bare name unless another hides it."""


class Program:
    kinds: tuple[Kind, ...]
    """Libraries before their users, then by file name, then as written."""
    placeholder: Kind
    """Stands in for a saved entity whose kind is missing. It is not among the kinds."""
    variables: tuple[Variable, ...]
    values: tuple[Routine, ...]
    """The top-level constants, and the defaults of actions and events."""
    new_game: Routine
    before_become: Routine
    after_become: Routine
    option_label: Routine
    moved: Event
    modified: frozenset[str]
    """The keys of the stats that some modifier changes."""
    names: Names
    scenario: Scenario
    tests: tuple[Scenario, ...]
    functions: tuple[Function, ...]
    """Every body of statements outside the scenario and tests."""
    reporters: tuple[Observe | Measure, ...]
    """The statements in those that observe or measure."""

    def __init__(self) -> None:
        self.constants: dict[tuple[Function, Kind | None], object] = {}
        """The values of top-level constants and of timers' marks, once some game has needed them."""

    def forget_constants(self) -> None:
        self.constants.clear()
        for kind in self.kinds:
            kind.constants.clear()
            kind.defaults.clear()


def is_within(path: str, outer: str) -> bool:
    """Whether a script's path is `outer`, or lies in that folder. The `.dw` may be left out."""
    return f"{path.removesuffix('.dw')}/".startswith(f"{outer.removesuffix('.dw').rstrip('/')}/")


def plain_name(key: str) -> str:
    """A member's name as it was written. A private one's key also names its file."""
    return key.partition("@")[0]
