"""`dweomer repl`"""

import argparse
import io
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path

from dweomer.cli.loading import loader_for, require_ruleset
from dweomer.cli.usage import FINE, SCRIPT_AT_FAULT, search_path
from dweomer.console.printing import show
from dweomer.repl.reading import belongs_to, is_open, opens_block
from dweomer.repl.shell import Shell
from dweomer.support.system import is_terminal


def command(options: argparse.Namespace) -> int:
    loader = loader_for(options)
    for ruleset in (*options.rulesets, *options.mods):
        require_ruleset(loader, ruleset)
    rulesets = options.rulesets or [*(["rules"] if Path("rules").is_dir() else []), "sandbox"]
    if not (is_terminal(sys.stdin) and is_terminal(sys.stdout)):
        return _follow_pipe(rulesets, options)
    from dweomer.repl.terminal import converse

    shell = converse(rulesets, search_path(options), options.seed, options.mods)
    return FINE if shell.has_game else SCRIPT_AT_FAULT


class _Lines:
    """Standard input, with a look ahead that is taken only when a block needs it."""

    def __init__(self) -> None:
        self._ahead: deque[str] = deque()
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")

    def peek(self) -> str | None:
        if not self._ahead and sys.stdin and (line := sys.stdin.readline()):
            self._ahead.append(line.rstrip("\r\n"))
        return self._ahead[0] if self._ahead else None

    def take(self) -> str:
        if self.peek() is None:
            raise EOFError
        return self._ahead.popleft()


def _follow_pipe(rulesets: list[str], options: argparse.Namespace) -> int:
    lines = _Lines()

    def read_answer(cue: str) -> str:
        show(f"{cue}{lines.peek() or ''}".rstrip())
        return lines.take()

    shell = Shell(rulesets, search_path(options), options.seed, read_answer, options.mods)
    with suppress(EOFError, SystemExit):
        while True:
            text = first = lines.take()
            while (
                (opens_block(first) or is_open(text)) and (line := lines.peek()) is not None and belongs_to(text, line)
            ):
                text += "\n" + lines.take()
            shell.handle(text)
            sys.stdout.flush()
    return SCRIPT_AT_FAULT if shell.has_failed else FINE
