"""What code can call or read by name. These are apart from the nodes in core.py, which compiled code never needs."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from dweomer.ir.types import UNKNOWN, Category, Type
from dweomer.syntax.source import Span

if TYPE_CHECKING:
    from dweomer.ir.core import Block


class Function:
    """One body of code. Its arguments fill the first slots; a member's first argument is `self`."""

    # A program has thousands, mostly from tables, so each stores only what differs from these defaults.
    arguments = 0
    is_member = False
    is_value = False
    """Whether it is the expression of a constant or default. For a member, `self` is then the kind."""
    is_leaf = False
    """Whether it can call nothing and cannot loop. A call of it then counts toward no limit."""
    read_back = 0
    """How many of its first slots the caller reads afterwards: a `before` reaction can change its arguments."""
    edited_slots: frozenset[int] = frozenset()
    """The locals that it edits in place, which may therefore hold drafts (see runtime/drafts.py)."""
    borrowed_parameters: frozenset[int] = frozenset()
    """The parameters for which a caller may pass a draft, since it never edits them and freezes whatever it keeps."""
    default: Routine | None = None
    """Its result if it ends without `return`."""
    stat = ""
    """For a modifier, the name of the stat that it changes."""
    extent: Span | None = None
    """All of its text, where `span` is only its name."""
    sweeps: tuple[Sweep, ...] = ()
    """For a scenario or test, its `vary const` lines."""
    givens: tuple[Span, ...] = ()
    """Its `given` lines."""
    is_sweep_patch = False
    """Whether it is the patch that gives a constant its swept value (see checker/sweeps.py)."""

    def __init__(self, title: str, span: Span, body: Block, slots: int) -> None:
        self.title = title
        self.span = span
        self.body = body
        self.slots = slots


class Sweep(NamedTuple):
    """A `vary const` line."""

    name: str
    """As it is written."""
    key: str
    """The same for every line that names this constant."""
    values: Function
    span: Span


Chain = tuple[Function, ...]
"""A function and those that it overrides or patches. The first is called, and `inherited` calls the next."""


class Routine:
    """A top-level function, or the expression of a constant."""

    chain: Chain = ()
    default: Routine | None = None
    """What an action returns when it is halted."""

    def __init__(self, name: str, *, is_action: bool = False) -> None:
        self.name = name
        self.is_action = is_action


class Variable:
    """A top-level `var`. Its key is unique in the game, where two libraries may use one name."""

    type: Type = UNKNOWN

    def __init__(self, name: str, key: str, initial: Routine) -> None:
        self.name = name
        self.key = key
        self.initial = initial


class Event:
    def __init__(self, name: str, receiver: Category, default: Routine | None) -> None:
        self.name = name
        self.receiver = receiver
        self.default = default


class Parameter(NamedTuple):
    name: str
    type: Type
    default: Routine | None
    span: Span


class Signature(NamedTuple):
    parameters: tuple[Parameter, ...]
    result: Type
    like: int | None = None
    """The parameter whose type the result takes."""

    def __str__(self) -> str:
        shown = ", ".join(f"{parameter.name}: {parameter.type}" for parameter in self.parameters)
        return f"({shown})" + ("" if str(self.result) == "nothing" else f" -> {self.result}")
