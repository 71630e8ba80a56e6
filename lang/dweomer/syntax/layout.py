"""Tokens to an outline of logical lines: comments dropped, bracketed lines joined, blocks nested by indentation.

A line with a fault here is reported and marked as broken, so that the lines around it can still be parsed.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from attrs import define, field
from lark import Token

from dweomer.syntax.diagnostics import Diagnostic
from dweomer.syntax.explain import explain_stray, token_span
from dweomer.syntax.habits import FOREIGN_COMMENT
from dweomer.syntax.keywords import settle_keywords
from dweomer.syntax.source import Source, Span

MAX_NESTING = 50
"""Of blocks, and of brackets: far beyond readable code, and well within Python's own stack."""

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_NEVER_IN_BRACKETS = ("let", "def", "elif", "while", "return")
_STRAYS = ("STRAY", "OPEN_DOCSTRING")
_TABLE_RULE = re.compile(r"\|[ \t:|]*--[-: \t|]*")


@define(eq=False)
class Line:
    tokens: list[Token]
    indent: str
    broken: bool = False
    children: list["Line"] = field(factory=list)

    def walk(self) -> Iterator["Line"]:
        yield self
        for child in self.children:
            yield from child.walk()


def outline(source: Source, tokens: list[Token], problems: list[Diagnostic]) -> list[Line]:
    """The file's top-level lines, each with its block."""
    lines = list(_logical_lines(source, _physical_lines(source, tokens), problems))
    for line in lines:
        settle_keywords(line.tokens)
    return _nest(source, lines, problems)


def _physical_lines(source: Source, tokens: list[Token]) -> list[Line]:
    groups: list[list[Token]] = [[]]
    for token in tokens:
        if token.type == "LINE_BREAK":
            groups.append([])
        elif token.type != "COMMENT":
            groups[-1].append(token)
    lines = []
    for group in filter(None, groups):
        span = token_span(source, group[0]).to(token_span(source, group[-1]))
        if not _TABLE_RULE.fullmatch(span.text):
            # A no-break space is an error, but it still shows which block the line was meant for.
            indent = takewhile(str.isspace, source.line_text(span.line))
            lines.append(Line(group, "".join(space if space == "\t" else " " for space in indent)))
    return lines


def _logical_lines(source: Source, physical: list[Line], problems: list[Diagnostic]) -> Iterator[Line]:
    start = 0
    while start < len(physical):
        end, problem = _join(source, physical, start)
        if problem is not None:
            problems.append(problem)
            end = _guess_end(physical, start)
        tokens = [token for line in physical[start:end] for token in line.tokens]
        yield Line(tokens, physical[start].indent, broken=problem is not None)
        start = end


def _join(source: Source, physical: list[Line], start: int) -> tuple[int, Diagnostic | None]:
    """Where the logical line that starts here ends, or what is wrong with it."""
    at = physical[start].tokens[0].start_pos or 0
    if comment := FOREIGN_COMMENT.match(source.text, at):
        message = f"`{comment[0]}` does not start a comment"
        return start, Diagnostic("syntax", message, Span(source, *comment.span()), hint="write `#`")
    opened: list[Token] = []
    for index in range(start, len(physical)):
        if opened and physical[index].tokens[0].value in _NEVER_IN_BRACKETS:
            break
        outermost = opened[:1]
        if problem := _follow_brackets(source, physical[index].tokens, opened):
            has_run_on = index >= _guess_end(physical, start)
            return index, _unclosed(source, outermost[0]) if has_run_on else problem
        if not opened:
            return index + 1, None
    return len(physical), _unclosed(source, opened[0])


def _follow_brackets(source: Source, tokens: list[Token], opened: list[Token]) -> Diagnostic | None:
    for token in tokens:
        if token.type in _STRAYS:
            return explain_stray(source, token)
        if token.value in _CLOSERS:
            opened.append(token)
            if len(opened) > MAX_NESTING:
                return _too_deep(token_span(source, token), "brackets")
        elif token.value in _CLOSERS.values():
            if not opened:
                message = f"this `{token}` closes nothing"
                return Diagnostic("syntax", message, token_span(source, token), hint="remove it")
            if _CLOSERS[opened[-1].value] != token.value:
                return _unclosed(source, opened[-1])
            opened.pop()
    return None


def _guess_end(physical: list[Line], start: int) -> int:
    """Where a broken line ends, going by indentation since its brackets cannot be trusted."""
    end = start + 1
    while end < len(physical) and (
        len(physical[end].indent) > len(physical[start].indent) or physical[end].tokens[0].value in _CLOSERS.values()
    ):
        if physical[end - 1].tokens[-1].value == ":":
            break
        end += 1
    return end


def _unclosed(source: Source, opener: Token) -> Diagnostic:
    hint = f"add the matching `{_CLOSERS[opener.value]}`"
    return Diagnostic("syntax", f"this `{opener}` is never closed", token_span(source, opener), hint=hint)


def _too_deep(span: Span, what: str) -> Diagnostic:
    message = f"{what} are nested more than {MAX_NESTING} deep"
    return Diagnostic("limit", message, span, hint="move the inner part into a function")


def _nest(source: Source, lines: list[Line], problems: list[Diagnostic]) -> list[Line]:
    top: list[Line] = []
    levels = [("", top)]
    misplaced: str | None = None
    for line in lines:
        indent, siblings = levels[-1]
        if siblings and line.indent != indent and line.indent.startswith(indent) and len(levels) <= MAX_NESTING:
            levels.append((line.indent, siblings[-1].children))
        elif any(line.indent == known for known, _ in levels):
            while levels[-1][0] != line.indent:
                levels.pop()
        else:
            if not line.broken and (misplaced is None or not line.indent.startswith(misplaced)):
                problems.append(_misplaced(source, line, indent, first=not top))
                misplaced = line.indent
            line.broken = True
            if siblings and siblings[-1].tokens[-1].value == ":":  # or its block would be missed too
                siblings[-1].children.append(line)
                continue
        if not line.broken:
            misplaced = None
        levels[-1][1].append(line)
    return top


def _misplaced(source: Source, line: Line, previous: str, *, first: bool) -> Diagnostic:
    end = token_span(source, line.tokens[0]).start
    span = Span(source, end - len(line.indent), end)
    if first:
        return Diagnostic("indentation", "the first line is indented", span, hint="start it at the left margin")
    if line.indent.startswith(previous):
        return _too_deep(span, "blocks")
    if previous.startswith(line.indent):
        hint = "line it up with the block that it belongs to"
        return Diagnostic("indentation", "this line does not line up with any line above it", span, hint=hint)
    message = "this line mixes tabs and spaces differently from the line above"
    return Diagnostic("indentation", message, span, hint="indent the whole block with spaces only, or tabs only")
