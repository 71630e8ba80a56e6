"""What an action gives back.

A result works out its `changes` and `events` only when they are first read, so it refers to the game that made it.
"""

from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any

from dweomer.api.bridge import Bridge
from dweomer.api.changes import Change, each_change, net_changes, values_now
from dweomer.api.values import Effect, Message, Prompt
from dweomer.runtime.values import Value
from dweomer.runtime.world import MESSAGE_COUNT, Journal, TaggedText
from dweomer.syntax.diagnostics import Diagnostic

Event = Message | Effect | Change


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
    _effects_at: Sequence[tuple[int, Effect]] = ()
    """Each with the last place that the journal had when it was emitted."""
    _changes: Sequence[Change] = ()
    """Only a result from an old pickle has these."""
    _pending: tuple[Bridge, Journal] | None = None
    """What `changes` and `events` will be worked out from. The journal has only the old values."""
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

    @cached_property
    def changes(self) -> Sequence[Change]:
        """One for each field whose value differs at the end."""
        if self._pending is None:
            return self._changes
        bridge, journal = self._pending
        return net_changes(bridge, journal, self._new_values or values_now(bridge, journal))

    @cached_property
    def events(self) -> Sequence[Event]:
        """The messages, the effects and each assignment, in the order that the script came to them."""
        return [event for _, event in self._timeline()]

    def _timeline(self) -> list[tuple[int, Event]]:
        """Each event, with its place in the journal."""
        if self._pending is None:
            unordered: list[Event] = [*self.messages, *self.effects, *self.changes]
            return [(0, event) for event in unordered]
        bridge, journal = self._pending
        said_at = [place for place in range(0, len(journal), 3) if journal[place + 1] == MESSAGE_COUNT]
        events: list[tuple[int, Event]] = [
            *self._effects_at,
            *zip(said_at[len(said_at) - len(self._said) :], self.messages, strict=False),
            *each_change(bridge, journal, self._new_values or values_now(bridge, journal)),
        ]
        return sorted(events, key=itemgetter(0))

    def _settle(self) -> None:
        """Works out all that is lazy, and lets go of the game."""
        vars(self).update(messages=self.messages, refusal=self.refusal, changes=self.changes, events=self.events)
        self._said = ()
        self._pending = None
        self._new_values = None

    def _freeze(self) -> None:
        """Copies all that `changes` and `events` need, since the world is about to change again."""
        if self._pending and self._new_values is None:
            bridge, journal = self._pending
            self._pending = bridge, journal.copy()
            self._new_values = values_now(bridge, journal)

    def __getstate__(self) -> dict[str, object]:
        self._settle()
        return vars(self)

    def __repr__(self) -> str:
        parts = ((name, getattr(self, name)) for name in ("value", "messages", "prompt", "error", "effects"))
        return f"Result({', '.join(f'{name}={part!r}' for name, part in parts if part is not None and part != ())})"
