"""What an action gives back.

A result works out its `changes` only when they are first read. Until then it refers to the game that made it.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from dweomer.api.bridge import Bridge
from dweomer.api.changes import Change, net_changes, values_now
from dweomer.api.values import Effect, Message, Prompt
from dweomer.runtime.values import Value
from dweomer.runtime.world import Journal, TaggedText
from dweomer.syntax.diagnostics import Diagnostic


class Result:
    """Done; or waiting for an answer to `prompt`; or failed with `error`, and then nothing has changed.

    After a wrong answer it has both: the error says what is wrong, and the prompt is still open.
    """

    value: Any = None
    has_value = False
    """For `run`: whether the last line gave a value, even `none`."""
    is_undoable = False
    """Whether there is now something for `undo` to take back."""
    prompt: Prompt | None = None
    error: Diagnostic | None = None
    effects: Sequence[Effect] = ()
    observations: Sequence[tuple[str, Any]] = ()
    _said: Sequence[str] = ()
    """The messages, as the machine keeps them."""
    _changes: Sequence[Change] = ()
    _pending: tuple[Bridge, Journal] | None = None
    """What `changes` will be worked out from. The journal has only the old values."""
    _new_values: list[Value] | None = None
    """Set by `_freeze`. Until then, the new values are those that the world has now."""

    @property
    def done(self) -> bool:
        return self.prompt is None and self.error is None

    @cached_property
    def messages(self) -> Sequence[Message]:
        """Each is handed over once, however many prompts the action has."""
        return self._said and [Message._of(each) for each in self._said]  # type: ignore[return-value]

    @cached_property
    def refusal(self) -> Message | None:
        """The text of the `refuse` that ended the action. It is among the messages too."""
        refusals = [each for each in self._said if type(each) is TaggedText and each.is_refusal]
        return Message._of(refusals[-1]) if refusals else None

    @property
    def changes(self) -> Sequence[Change]:
        if self._pending:
            bridge, journal = self._pending
            self._set_changes(net_changes(bridge, journal, self._new_values or values_now(bridge, journal)))
        return self._changes

    def _set_changes(self, changes: Sequence[Change]) -> None:
        self._changes = changes
        self._pending = None
        self._new_values = None

    def _freeze(self) -> None:
        """Copies all that `changes` needs, since the world is about to change again."""
        if self._pending and self._new_values is None:
            bridge, journal = self._pending
            self._pending = bridge, journal.copy()
            self._new_values = values_now(bridge, journal)

    def __getstate__(self) -> dict[str, object]:
        self._set_changes(self.changes)
        return {**vars(self), "messages": self.messages, "refusal": self.refusal, "_said": ()}

    def __repr__(self) -> str:
        parts = ((name, getattr(self, name)) for name in ("value", "messages", "prompt", "error", "effects"))
        return f"Result({', '.join(f'{name}={part!r}' for name, part in parts if part is not None and part != ())})"
