"""The command line, run with a pretend terminal, so that the page shows just what a real one would."""

import io
import re
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from dweomer.cli import main

_MOST_PIECES = 4000
"""Of output. Only the last are kept, since an endless loop can say a million things."""
_LONGEST_PIECE = 10_000
_NUMBERED_OPTION = re.compile(r" +(\d+)  (.*)")


class _Unanswered(BaseException):
    """Not an Exception, which the command line would report as a bug."""


class _Screen:
    def __init__(self) -> None:
        self.pieces: deque[tuple[str, str]] = deque(maxlen=_MOST_PIECES)
        """Each is a text, after the name of its style."""
        self.dialogue = ""
        """What has gone to stderr since anything else was shown or typed."""

    def show(self, style: str, text: str) -> None:
        self.pieces.append((style, text if len(text) <= _LONGEST_PIECE else f"{text[:_LONGEST_PIECE]}..."))
        self.dialogue = self.dialogue + text if style == "notice" else ""


class _Output(io.TextIOBase):
    def __init__(self, screen: _Screen, style: str) -> None:
        self._screen = screen
        self._style = style

    def write(self, text: str) -> int:
        if text:
            self._screen.show(self._style, text)
        return len(text)


class _Keyboard(io.StringIO):
    def __init__(self, screen: _Screen, answers: Sequence[str]) -> None:
        super().__init__()
        self._screen = screen
        self._answers = deque(answers)

    def isatty(self) -> bool:
        return True

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if not self._answers:
            raise _Unanswered
        line = self._answers.popleft() + "\n"
        self._screen.show("typed", line)
        return line


def transcript_of(arguments: Sequence[str], answers: Sequence[str]) -> dict[str, Any]:
    """The `answers` are typed one to a prompt. If they run out, the result has the `choices` for the open prompt."""
    screen = _Screen()
    result: dict[str, Any] = {}
    real_keyboard = sys.stdin
    sys.stdin = _Keyboard(screen, answers)
    try:
        with redirect_stdout(_Output(screen, "output")), redirect_stderr(_Output(screen, "notice")):
            main(arguments)
    except _Unanswered:
        result["choices"] = _choices(screen.dialogue)
    finally:
        sys.stdin = real_keyboard
    pieces = [
        ("error" if text.startswith("error") and style == "notice" else style, text) for style, text in screen.pieces
    ]
    cut = [("notice", "(Earlier output is left out.)\n")] if len(pieces) == _MOST_PIECES else []
    return {**result, "transcript": [*cut, *pieces]}


def _choices(dialogue: str) -> list[tuple[str, str]]:
    """A label for each button that can save typing, with the line that it types."""
    *lines, cue = dialogue.split("\n")
    choices = [(found[2], found[1]) for line in lines if (found := _NUMBERED_OPTION.fullmatch(line))]
    if cue.startswith("(y or n"):
        choices += [("Yes", "y"), ("No", "n")]
    return [*choices, ("Cancel", "")] if "Enter cancels" in cue else choices
