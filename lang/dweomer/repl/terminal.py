"""The REPL at a terminal: highlighting, blocks, history and completion."""

from collections.abc import Iterator
from contextlib import suppress

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from dweomer.highlighting import DweomerLexer
from dweomer.repl.reading import is_finished, opens_block
from dweomer.repl.shell import Shell

_INDENT = "    "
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
        typed, candidates = self._shell.game.complete(before)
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


def read_answer(label: str) -> str:
    return PromptSession[str]().prompt(label)


def converse(shell: Shell) -> None:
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
    with suppress(EOFError):
        while True:
            with suppress(KeyboardInterrupt):
                shell.handle(session.prompt())
