"""What an action gives back. All of it is plain data."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from dweomer.syntax.diagnostics import Diagnostic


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


class Change(NamedTuple):
    """The net change to one field. `kind`, `holder` and `exists` count as fields."""

    entity: Any
    """None for a top-level variable, and for `turn`."""
    field: str
    old: Any
    new: Any
    key: Any = None
    """Set if only this entry of a list or map changed."""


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
    is_kept = False
    """Whether there is now something for `undo` to take back."""
    messages: Sequence[str] = ()
    """Each is handed over once, however many prompts the action has."""
    prompt: Prompt | None = None
    error: Diagnostic | None = None
    effects: Sequence[Effect] = ()
    observations: Sequence[tuple[str, Any]] = ()
    _changes: Sequence[Change] = ()
    _work: tuple[Callable[..., Sequence[Change]], tuple[Any, ...]] | None = None

    @property
    def done(self) -> bool:
        return self.prompt is None and self.error is None

    @property
    def changes(self) -> Sequence[Change]:
        if self._work:  # most callers never look, so this waits until one does
            self._changes, self._work = self._work[0](*self._work[1]), None
        return self._changes

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_changes": self.changes, "_work": None}

    def __repr__(self) -> str:
        parts = ((name, getattr(self, name)) for name in ("value", "messages", "prompt", "error", "effects"))
        return f"Result({', '.join(f'{name}={part!r}' for name, part in parts if part is not None and part != ())})"
