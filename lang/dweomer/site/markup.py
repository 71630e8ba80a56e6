"""Markdown in which a script's text is only ever text."""

import re
from collections.abc import Iterable, Sequence

from dweomer.syntax.diagnostics import printable

_SPECIAL = re.compile(r"[&<>\\`*\[\]{}|#~^$!\"]|(?<![^\W_])_|_(?![^\W_])|^[-+=:?]|(?<=^\d)\.")


def text(words: str) -> str:
    return _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", " ".join(printable(words).split()))


def code(words: str) -> str:
    return f"<code>{text(words)}</code>"


def sentence(words: str) -> str:
    """Backticks mark code, and nothing else is markup."""
    tick = f"&#{ord('`')};"
    return re.sub(f"{tick}(.+?){tick}", r"<code>\1</code>", text(words))


def listing(source: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", source))])
    return f"{fence}dweomer\n{printable(source)}\n{fence}"


def link(label: str, page: str) -> str:
    return f"[{text(label)}]({page})"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are already Markdown."""
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))
