"""What an action gives back. All of it is plain data."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from dweomer.api.changes import Change, net_changes, values_now
from dweomer.runtime.values import Value
from dweomer.runtime.world import Journal
from dweomer.syntax.diagnostics import Diagnostic

if TYPE_CHECKING:
    from dweomer.api.bridge import Bridge


class Prompt(NamedTuple):
    question: str
    options: Sequence[Any] | None
    """A list or range of the answers. None when any value of the type in `wants` will do."""
    labels: Sequence[str]
    """What to show the player for each option of a list."""
    wants: str
    """The answers that it allows, in words."""
    style: str
    """The script's tag for a user interface, such as "direction"."""
    may_cancel: bool
    """Whether None is an answer."""


class Effect(NamedTuple):
    """A call of an `extern def` that has no result."""

    name: str
    arguments: tuple[Any, ...]


class Result:
    """Done; or waiting for an answer to `prompt`; or failed with `error`, and then nothing has changed.

    After a wrong answer it has both: the error says what is wrong, and the prompt is still open.
    """

    value: Any = None
    has_value = False
    """For `run`: whether the last line gave a value, even `none`."""
    is_undoable = False
    """Whether there is now something for `undo` to take back."""
    messages: Sequence[str] = ()
    """Each is handed over once, however many prompts the action has."""
    prompt: Prompt | None = None
    error: Diagnostic | None = None
    effects: Sequence[Effect] = ()
    observations: Sequence[tuple[str, Any]] = ()
    _changes: Sequence[Change] = ()
    _unread: tuple["Bridge", Journal, list[Value] | None] | None = None
    """What the changes are worked out from. Most callers never look, so that waits until one does."""

    @property
    def done(self) -> bool:
        return self.prompt is None and self.error is None

    @property
    def changes(self) -> Sequence[Change]:
        if self._unread:
            bridge, journal, now = self._unread
            self._changes, self._unread = net_changes(bridge, journal, now or values_now(bridge, journal)), None
        return self._changes

    def _fix(self) -> None:
        if self._unread:
            bridge, journal, _ = self._unread
            self._unread = bridge, journal, values_now(bridge, journal)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_changes": self.changes, "_unread": None}

    def __repr__(self) -> str:
        parts = ((name, getattr(self, name)) for name in ("value", "messages", "prompt", "error", "effects"))
        return f"Result({', '.join(f'{name}={part!r}' for name, part in parts if part is not None and part != ())})"
