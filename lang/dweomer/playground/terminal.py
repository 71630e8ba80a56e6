"""The command line, run with a pretend terminal, so that the page shows just what a real one would."""

import io
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from dweomer.cli import main
from dweomer.cli.terminal import Button
from dweomer.syntax.diagnostics import printable

_MOST_PIECES = 4000
"""Of output. Only the last are kept, since an endless loop can say a million things."""
_LONGEST_PIECE = 10_000

Answer = str | int
"""A line that was typed, or the position of a button that was pressed."""


class _Unanswered(BaseException):
    """Not an Exception, which the command line would report as a bug."""

    def __init__(self, buttons: Sequence[Button]) -> None:
        self.buttons = buttons


class _Screen:
    def __init__(self) -> None:
        self.pieces: deque[tuple[str, str]] = deque(maxlen=_MOST_PIECES)
        """Each is a text, after the name of its style."""

    def show(self, style: str, text: str) -> None:
        self.pieces.append((style, text if len(text) <= _LONGEST_PIECE else f"{text[:_LONGEST_PIECE]}..."))


class _Output(io.TextIOBase):
    def __init__(self, screen: _Screen, style: str) -> None:
        self._screen = screen
        self._style = style

    def write(self, text: str) -> int:
        if text:
            self._screen.show(self._style, text)
        return len(text)


class _Keyboard(io.StringIO):
    def __init__(self, screen: _Screen, answers: Sequence[Answer]) -> None:
        super().__init__()
        self._screen = screen
        self._answers = deque(answers)

    def isatty(self) -> bool:
        return True

    def press(self, buttons: Sequence[Button]) -> Button | None:
        if not self._answers:
            raise _Unanswered(buttons)
        if isinstance(self._answers[0], str):
            return None
        button = buttons[int(self._answers.popleft())]
        self._screen.show("typed", f"{_label(button)}\n")
        return button

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = f"{self._answers.popleft()}\n"
        self._screen.show("typed", line)
        return line


def transcript_of(arguments: Sequence[str], answers: Sequence[Answer]) -> dict[str, Any]:
    """The `answers` go one to a prompt. If they run out, the result has `choices`, the labels of the buttons."""
    screen = _Screen()
    result: dict[str, Any] = {}
    real_keyboard = sys.stdin
    sys.stdin = _Keyboard(screen, answers)
    try:
        with redirect_stdout(_Output(screen, "output")), redirect_stderr(_Output(screen, "notice")):
            main(arguments)
    except _Unanswered as prompt:
        result["choices"] = [_label(button) for button in prompt.buttons]
    finally:
        sys.stdin = real_keyboard
    pieces = [
        ("error" if text.startswith("error") and style == "notice" else style, text) for style, text in screen.pieces
    ]
    cut = [("notice", "(Earlier output is left out.)\n")] if len(pieces) == _MOST_PIECES else []
    return {**result, "transcript": [*cut, *pieces]}


def _label(button: Button) -> str:
    return printable(button.label) if button.label.strip() else "(blank)"
