"""Highlighted code, in which each name links to its definition and carries its signature."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from pygments.token import STANDARD_TYPES, Name, Whitespace

from dweomer.highlighting import DweomerLexer
from dweomer.site import markup
from dweomer.site.links import Links, tip_of
from dweomer.site.names import Names
from dweomer.syntax.source import Source, Span


class _Token(NamedTuple):
    start: int
    sort: Any
    text: str


class Listings:
    """For one page, since it numbers the anchors that it makes."""

    def __init__(self, links: Links) -> None:
        self._links = links
        self._numbers = count(1)

    def block(self, names: Names | None, parts: Sequence[Span], caption: str = "") -> str:
        """The parts are whole lines of one script, and lose the indent of the first. The caption is HTML."""
        indent = len(parts[0].text) - len(parts[0].text.lstrip(" \t"))
        prefix = f"n{next(self._numbers)}-"
        lines = (_without_indent(line, indent) for part in parts for line in _lines(part))
        return _frame(["".join(self._pieces(names, line, parts, prefix)) for line in lines], caption)

    def whole_file(self, names: Names, source: Source) -> str:
        """Each line has an anchor, `L1` and so on."""
        lines = enumerate(_lines(Span(source, 0, len(source.text.rstrip()))), 1)
        return _frame([f'<span id="L{at}">{"".join(self._pieces(names, line))}</span>' for at, line in lines], "")

    def inline(self, names: Names, span: Span) -> str:
        """For code within a sentence."""
        pieces = (" " if not piece.strip() else piece for piece in self._pieces(names, span))
        return f'<code class="highlight">{"".join(pieces)}</code>'

    def _pieces(self, names: Names | None, span: Span, own: Sequence[Span] = (), prefix: str = "") -> Iterator[str]:
        """A local name that is declared in one of the spans of `own` links to that place in this very listing."""
        for token in _tokens_in(span):
            html = markup.verbatim(token.text)
            if token.sort not in (Whitespace, Name):
                html = f'<span class="{_class_of(token.sort)}">{html}</span>'
            name = Span(span.source, token.start, token.start + len(token.text))
            meaning = names.meaning(name) if names and token.text[0].isidentifier() else None
            declared = meaning and meaning.declared
            if meaning is None:
                yield html
            elif names and declared and self._is_declared_in(own, names, declared):
                anchor = f"{prefix}{declared.start}"
                link = markup.link(html, f"#{anchor}", tip_of(meaning))
                yield f'<span id="{anchor}">{link}</span>' if declared.start == name.start else link
            else:
                yield self._links.to_meaning(html, token.text, meaning)

    def _is_declared_in(self, own: Sequence[Span], names: Names, declared: Span) -> bool:
        """Not so for what has a page or a heading of its own."""
        if not any(each.contains(declared) for each in own) or not (there := names.meaning(declared)):
            return False
        return there.declared == declared and "#L" in (self._links.address(declared) or "#L")


def whole_lines(span: Span) -> Span:
    text = span.source.text
    end = text.find("\n", span.start + len(span.text.rstrip()))
    return Span(span.source, text.rfind("\n", 0, span.start) + 1, len(text) if end < 0 else end)


def all_of(text: str) -> Span:
    """For code that stands in no script."""
    source = Source("", text)
    return Span(source, 0, len(source.text))


def _frame(lines: list[str], caption: str) -> str:
    title = f'<span class="filename">{caption}</span>' if caption else ""
    # Without the outer span, the theme would take each anchor for a line of its own.
    return f'<div class="highlight">{title}<pre><code><span>{"&#10;".join(lines)}</span></code></pre></div>'


def _lines(span: Span) -> Iterator[Span]:
    start = span.start
    for line in span.text.split("\n"):
        yield Span(span.source, start, start + len(line))
        start += len(line) + 1


def _without_indent(line: Span, indent: int) -> Span:
    return line._replace(start=line.start + min(indent, len(line.text) - len(line.text.lstrip(" \t"))))


def _tokens_in(span: Span) -> Iterator[_Token]:
    """Those that cross an end of the span, as a docstring may, are cut there."""
    tokens = _tokens_of(span.source)
    for at in range(max(bisect_left(tokens, span.start, key=lambda token: token.start) - 1, 0), len(tokens)):
        start, sort, text = tokens[at]
        if start >= span.end:
            break
        if inside := text[max(span.start - start, 0) : span.end - start]:
            yield _Token(max(start, span.start), sort, inside)


@lru_cache(maxsize=256)
def _tokens_of(source: Source) -> list[_Token]:
    return [_Token(*token) for token in DweomerLexer().get_tokens_unprocessed(source.text) if token[2]]


def _class_of(sort: Any) -> str:
    """Pygments' short name, which the theme has a colour for."""
    return STANDARD_TYPES.get(sort) or _class_of(sort.parent)
