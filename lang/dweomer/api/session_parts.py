"""The plain data that a session is given, or carries from one save to the next."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from dweomer.api.scripts import Scripts
from dweomer.runtime.limits import Limits
from dweomer.runtime.values import Entity
from dweomer.saves.files import Json


class Options(NamedTuple):
    bind: Mapping[str, object]
    limits: Limits
    undo_depth: int | None
    interpret: bool
    write_through: bool = False
    on_event: Callable[[Any], object] | None = None


class CarriedOver(NamedTuple):
    """What a restored game cannot use, but must put in its next save. Fields are set aside in their owners' cells."""

    manifest: Json = None
    variables: Mapping[str, Json] = {}
    """The names given by `let` that do not fit the rules."""
    mentioned: Sequence[Entity] = ()
    """The entities in those."""
    with_suspended_timers: Sequence[Entity] = ()
    with_suspended_reach: Sequence[Entity] = ()


class HasScripts(Protocol):
    """A `Rules`. A session keeps it only to hand it back and to pickle it."""

    _scripts: Scripts
