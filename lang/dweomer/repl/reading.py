"""Where one input ends, and what a typed answer means."""

import re
from contextlib import suppress
from typing import Any

from dweomer import Game, Name, Prompt, ScriptError

_NOT_CODE = re.compile(r'"""[\s\S]*?"""|"(?:\{[^{}\n]*\}|\\.|[^"\\\n])*"|#.*')
_YES_NO = {"y": True, "yes": True, "n": False, "no": False}


def is_open(text: str) -> bool:
    """Whether a bracket or a docstring is still open at the end of the text."""
    code = _NOT_CODE.sub("", text) if text.count('"""') % 2 == 0 else "("
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}"))


def opens_block(line: str) -> bool:
    code = _NOT_CODE.sub("", line).rstrip()
    has_rows = re.match(r"(patch\s+)?table\s+\w", code) and not re.search(r"\sfrom$", code)
    return code.endswith(":") or code == ":odds" or bool(has_rows)


def is_finished(text: str) -> bool:
    """Whether an input at a terminal is complete. There, a block ends with an empty line."""
    first, *others = text.split("\n")
    return not is_open(text) and (not opens_block(first) or bool(others and not others[-1].strip()))


def belongs_to(text: str, line: str) -> bool:
    """Whether a line of piped input continues the text. There, a block ends at the next line that is not indented."""
    return is_open(text) or not line[:1].strip() or bool(re.match(r"(elif|else)\b", line))


def answer_from(typed: str, prompt: Prompt, game: Game) -> Any:
    """An option's number or name, text where text is wanted, or any expression."""
    options = prompt.options if isinstance(prompt.options, list) else []
    if not typed:
        return None
    if typed in prompt.keys:
        return prompt.keys[typed]
    if prompt.takes_text and not typed.startswith('"'):
        return typed
    if is_numbered(prompt) and typed.isdecimal() and len(typed) < 9 and 1 <= int(typed) <= len(options):
        return options[int(typed) - 1]
    for option, label in zip(options, prompt.labels, strict=True):
        if typed.lower() == label.lower() or (isinstance(option, str) and typed == option):
            return option
    if options == [True, False] and typed.lower() in _YES_NO:
        return _YES_NO[typed.lower()]
    with suppress(ScriptError):
        return game.peek(f"[{typed}]" if re.fullmatch(r"[-\d\s]+,[-\d\s,]+", typed) else typed)
    return typed


def is_numbered(prompt: Prompt) -> bool:
    """Whether the options are chosen by their place in a menu. Numbers and texts are typed as themselves."""
    options = prompt.options if isinstance(prompt.options, list) and not prompt.takes_text else []
    return any(isinstance(option, Name) or not isinstance(option, int | str) for option in options)
