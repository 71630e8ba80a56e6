"""Results go to stdout, and complaints to stderr. No control character gets through."""

import sys
from collections.abc import Sequence

from dweomer.syntax.diagnostics import Diagnostic, printable, render


def show(text: str = "") -> None:
    print(printable(text))


def show_json(data: object) -> None:
    import json

    print(json.dumps(data))


def complain(text: str) -> None:
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def show_problems(diagnostics: Sequence[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        complain(render(diagnostic) + "\n")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
