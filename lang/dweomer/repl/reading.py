"""Where one input ends."""

import re

from dweomer.repl.references import without_handles

_NOT_CODE = re.compile(r'"""[\s\S]*?"""|"(?:\{[^{}\n]*\}|\\.|[^"\\\n])*"|#.*')


def _bare_code(text: str) -> str:
    return _NOT_CODE.sub("", without_handles(text))


def _is_plain_command(text: str) -> bool:
    """Such a line may be any words, so its brackets and colons mean nothing."""
    return text.startswith(":") and not re.match(r":o(d|dd|dds)?\b", text)


def is_open(text: str) -> bool:
    """Whether a bracket or a docstring is still open at the end of the text."""
    code = _bare_code(text) if text.count('"""') % 2 == 0 else "("
    return sum(map(code.count, "([{")) > sum(map(code.count, ")]}")) and not _is_plain_command(text)


def opens_block(line: str) -> bool:
    code = _bare_code(line).rstrip()
    has_rows = re.match(r"(patch\s+)?table\s+\w", code) and not re.search(r"\sfrom$", code)
    return (code.endswith(":") or code == ":odds" or bool(has_rows)) and not _is_plain_command(line)


def is_finished(text: str) -> bool:
    """Whether an input at a terminal is complete. There, a block ends with an empty line.

    So does a bracket that was never closed, which would otherwise swallow all that is typed after it.
    """
    first, *others = text.split("\n")
    if others and not others[-1].strip() and text.count('"""') % 2 == 0:
        return True
    return not is_open(text) and not opens_block(first)


def belongs_to(text: str, line: str) -> bool:
    """Whether a line of piped input continues the text. There, a block ends at the next line that is not indented."""
    return is_open(text) or not line[:1].strip() or bool(re.match(r"(elif|else)\b", line))
