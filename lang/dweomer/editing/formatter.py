"""One style for scripts. It works on tokens, so comments and the author's line breaks are kept."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from lark import Token

from dweomer.syntax.diagnostics import CheckError, Diagnostic, width_of
from dweomer.syntax.encoding import decode
from dweomer.syntax.keywords import ends_operand
from dweomer.syntax.layout import Line, outline
from dweomer.syntax.parser import lex, parse
from dweomer.syntax.source import Source, Span

_INDENT = "    "
_OPENERS = ("(", "[", "{")
_CLOSERS = (")", "]", "}")
_FIGURES = ("INTEGER", "DECIMAL", "PERCENT")


class _Row(NamedTuple):
    """One line of output. A table's row has cells in place of text, and its rule has neither."""

    depth: int
    text: str
    comment: str
    cells: list[tuple[str, bool]] | None = None


def formatted_file(path: str, data: bytes) -> bytes:
    """Format a file's contents, keeping its encoding and its line ending. Raises CheckError."""
    text = formatted(decode(path, data))
    encoding = json.detect_encoding(data)
    before = data.decode(encoding)
    after = text.replace("\n", line_ending(before))
    return data if after == before else after.encode(encoding)


def line_ending(text: str) -> str:
    """That of the first line."""
    first = re.search(r"\r\n?|\n", text)
    return first[0] if first else "\n"


def formatted(source: Source) -> str:
    """Raises CheckError for a script with a syntax error."""
    parsed = parse(source)
    if parsed.problems:
        raise CheckError(parsed.problems)
    rows = list(_Layout(source, lex(Span(source, 0, len(source.text)))).rows())
    lines = [
        line for is_table, group in groupby(rows, _in_table) for line in (_aligned if is_table else _plain)([*group])
    ]
    text = "\n".join(lines).strip("\n") + "\n" if any(lines) else ""
    again = parse(Source(source.path, text))
    if again.problems or again.module != parsed.module:
        message = "formatting would change what this file means"
        hint = "this is a bug in Dweomer; the file is unchanged"
        raise CheckError([Diagnostic("format", message, Span(source, 0, 0), hint=hint)])
    return text


class _Layout:
    def __init__(self, source: Source, tokens: list[Token]) -> None:
        self._source = source
        self._physical = [
            [*group] for is_break, group in groupby(tokens, lambda t: t.type == "LINE_BREAK") if not is_break
        ]
        self._starts: dict[int | None, tuple[int, Line]] = {}
        self._note_depths(outline(source, tokens, []), 0)
        self._open: list[int] = []
        """For each open bracket, the depth of the line that it is on."""
        self._earlier: list[Token] = []

    def _note_depths(self, lines: list[Line], depth: int) -> None:
        for line in lines:
            self._starts[line.tokens[0].start_pos] = depth, line
            self._note_depths(line.children, depth + 1)

    def rows(self) -> Iterator[_Row]:
        levels = {"": 0}
        last_line = 0
        opens_block = True
        for place, tokens in enumerate(self._physical):
            code = [token for token in tokens if token.type != "COMMENT"]
            comment = tokens[-1].value.rstrip() if tokens[-1].type == "COMMENT" else ""
            first_line, column = self._source.position(tokens[0].start_pos or 0)
            indent = self._source.line_text(first_line)[: column - 1]
            if first_line > last_line + 1 and not opens_block:
                yield _Row(0, "", "")
            last_line = self._source.position(tokens[-1].end_pos or 0)[0]
            opens_block = bool(code) and code[-1].value == ":"
            if self._open:
                depth = self._open[-1] + (not code or code[0].value not in _CLOSERS)
            elif tokens[0].start_pos in self._starts:
                depth = self._starts[tokens[0].start_pos][0]
                self._earlier = []
                levels = {**{known: level for known, level in levels.items() if level < depth}, indent: depth}
            else:  # a comment goes with the code below it, unless it is indented as the block above
                depth = max(self._depth_after(place), levels.get(indent, 0))
            if code and code[0].value == "|" and not self._open and code[-1].value == "|":
                yield _Row(depth, "", comment, self._cells(code) if code[0].start_pos in self._starts else [])
            else:
                yield _Row(depth, self._joined(code, depth, indent), comment)

    def _depth_after(self, place: int) -> int:
        later = (self._physical[index][0].start_pos for index in range(place, len(self._physical)))
        return next((self._starts[start][0] for start in later if start in self._starts), 0)

    def _cells(self, code: list[Token]) -> list[tuple[str, bool]]:
        cells: list[list[Token]] = []
        for token in code:
            if token.value == "|":
                cells.append([])
            else:
                cells[-1].append(token)
        return [(self._cell(cell), all(t.type in _FIGURES or t.value in "-+/.." for t in cell)) for cell in cells[:-1]]

    def _cell(self, tokens: list[Token]) -> str:
        self._earlier = []
        return self._joined(tokens, 0, "")

    def _joined(self, code: list[Token], depth: int, old_indent: str) -> str:
        text = ""
        for at, token in enumerate(code):
            in_fraction = _is_fraction_bar(code, at) or _is_fraction_bar(code, at - 1)
            text += " " if text and not in_fraction and _is_spaced(self._earlier, token, bool(self._open)) else ""
            text += _reindented(token.value, old_indent, depth) if token.type == "DOCSTRING" else token.value
            if token.value in _OPENERS:
                self._open.append(depth)
            elif token.value in _CLOSERS:
                self._open.pop()
            self._earlier.append(token)
        return text


def _is_fraction_bar(code: list[Token], at: int) -> bool:
    """As in `1/3`. In `x / 2 / 3` the last two figures do not belong together."""
    if not (0 < at < len(code) - 1 and code[at].value == "/" and code[at - 1].type == code[at + 1].type == "INTEGER"):
        return False
    return at < 2 or code[at - 2].value not in ("/", "//", "mod")


def _is_spaced(earlier: list[Token], token: Token, in_brackets: bool) -> bool:
    def names_argument(at: int) -> bool:
        return in_brackets and len(earlier) >= -at and earlier[at].value in ("(", ",")

    previous = earlier[-1]
    if previous.value in (*_OPENERS, ".", "..") or token.value in (*_CLOSERS, ",", ":", ".", "..", "?"):
        return False
    if token.value == "=" or previous.value == "=":
        return not names_argument(-2 if token.value == "=" else -3)
    if previous.value in ("-", "+"):
        return len(earlier) > 1 and ends_operand(earlier[-2])
    if previous.value == "given" and token.value in ("(", "[") and (len(earlier) == 1 or earlier[-2].value == ":"):
        return previous.end_pos != token.start_pos  # only the checker knows whether it is the keyword
    return not (token.value in ("(", "[") and ends_operand(previous))


def _reindented(docstring: str, old_indent: str, depth: int) -> str:
    first, *others = docstring.split("\n")
    others = [line.expandtabs() for line in others]  # as the parser reads them
    old_indent = old_indent.expandtabs()
    if not all(line.startswith(old_indent) for line in others if line.strip()):
        return docstring
    return "\n".join([first, *(_INDENT * depth + line[len(old_indent) :] if line.strip() else line for line in others)])


def _in_table(row: _Row) -> bool:
    return row.cells is not None


def _plain(rows: list[_Row]) -> list[str]:
    return [(_INDENT * row.depth + "  ".join(filter(None, (row.text, row.comment)))).rstrip() for row in rows]


def _aligned(rows: list[_Row]) -> list[str]:
    """A column of figures goes to the right, and any other to the left."""
    grid = [row.cells for row in rows if row.cells]
    columns = [[cells[at] for cells in grid if at < len(cells)] for at in range(max(map(len, grid), default=0))]
    widths = [max(width_of(text) for text, _ in column) for column in columns]
    to_right = [len(column) > 1 and all(is_figure for _, is_figure in column[1:]) for column in columns]

    def padded(text: str, at: int) -> str:
        gap = " " * (widths[at] - width_of(text))
        return gap + text if to_right[at] else text + gap

    def text_of(row: _Row) -> str:
        cells = [padded(text, at) for at, (text, _) in enumerate(row.cells or ())]
        return f"| {' | '.join(cells or ['-' * max(width, 2) for width in widths or [2]])} |"

    return _plain([row._replace(text=text_of(row)) for row in rows])
