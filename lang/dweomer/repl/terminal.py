"""The REPL at a terminal: highlighting, blocks, history and completion."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, WordCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from dweomer.console.printing import show
from dweomer.highlighting import DweomerLexer
from dweomer.repl.reading import is_finished, opens_block
from dweomer.repl.references import without_handles
from dweomer.repl.shell import Shell

_INDENT = "    "
_SECONDS_BETWEEN_LOOKS = 1
# The terminal's own colours suit both light and dark backgrounds.
_COLOURS = {
    "keyword": "ansimagenta",
    "keyword.constant": "ansicyan",
    "literal.string": "ansigreen",
    "literal.string.interpol": "ansiyellow",
    "literal.number": "ansicyan",
    "name.builtin": "ansiblue",
    "name.class": "ansiyellow",
    "comment": "ansibrightblack",
}


class _NameCompleter(Completer):
    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before = document.text_before_cursor
        if before.startswith(":"):
            command, *rest = before.split(None, 1)
            if before == command:
                names = sorted(name for name in self._shell.commands() if name.startswith(command[1:]))
                yield from (Completion(name, 1 - len(command)) for name in names)
                return
            before = "".join(rest)
        if not self._shell.has_game:
            return
        if word := re.search(r"(?<![\w.#])\w+(#\d*)?$", before):
            handles = (each for each in self._shell.references.handles() if each.startswith(word[0]))
            yield from (Completion(each, -len(word[0])) for each in handles)
        typed, candidates = self._shell.game.complete(without_handles(before))
        yield from (Completion(text, -len(typed), display_meta=detail) for text, detail in candidates)


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter")
    def finish_or_go_on(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        line = buffer.document.current_line_before_cursor
        if is_finished(buffer.text) and (buffer.document.on_last_line or not line.strip()):
            buffer.text = buffer.text.rstrip() + ("\n" if "\n" in buffer.text else "")
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n" + line[: len(line) - len(line.lstrip())] + (_INDENT if opens_block(line) else ""))

    @keys.add("tab")
    def indent_or_complete(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if not buffer.document.current_line_before_cursor.strip():
            buffer.insert_text(_INDENT)
        elif buffer.complete_state:
            buffer.complete_next()
        else:
            buffer.start_completion(insert_common_part=True)

    @keys.add("backspace")
    def dedent_or_delete(event: KeyPressEvent) -> None:
        line = event.current_buffer.document.current_line_before_cursor
        event.current_buffer.delete_before_cursor(len(_INDENT) if line.isspace() and line.endswith(_INDENT) else 1)

    return keys


def _history() -> History:
    with suppress(OSError, RuntimeError):
        file = user_state_path("dweomer", ensure_exists=True) / "history"
        file.touch()
        return FileHistory(file)
    return InMemoryHistory()


async def _watch_for_edits(shell: Shell) -> None:
    while True:
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)
        if shell.is_stale():
            await run_in_terminal(shell.reload_if_edited)


def converse(rulesets: Sequence[str], path: Sequence[Path], seed: int | None, mods: Sequence[str]) -> Shell:
    """Gives the shell, once the player has left it."""

    def read_answer(cue: str) -> str:
        choices = WordCompleter(list(shell.prompter.choices), ignore_case=True, sentence=True, match_middle=True)
        return PromptSession[str](completer=choices, complete_while_typing=False).prompt(cue)

    def start_watching() -> None:
        session.app.create_background_task(_watch_for_edits(shell))

    shell = Shell(rulesets, path, seed, read_answer, mods)
    if shell.has_game:
        show(f"Dweomer, with {', '.join(rulesets)}; seed {shell.game.seed}. Type :help for help.")
    session = PromptSession[str](
        ">>> ",
        multiline=True,
        prompt_continuation="... ",
        lexer=PygmentsLexer(DweomerLexer),
        style=Style.from_dict({f"pygments.{token}": colour for token, colour in _COLOURS.items()}),
        include_default_pygments_style=False,
        completer=_NameCompleter(shell),
        complete_while_typing=False,
        key_bindings=_keys(),
        history=_history(),
    )
    with suppress(EOFError, SystemExit):
        while True:
            with suppress(KeyboardInterrupt):
                shell.handle(session.prompt(pre_run=start_watching))
    return shell
