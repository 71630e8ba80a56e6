"""Source to tree, reporting every line that has a syntax error.

Each top-level item is parsed alone. When one fails, the guilty line and its block are replaced by a filler and the
item is parsed again, so one error neither hides the next nor causes others.
"""

import io
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

import lark
from attrs import frozen
from lark import Lark, Token, UnexpectedToken
from lark.lexer import BasicLexer, LexerThread
from lark.parsers.lalr_interactive_parser import InteractiveParser

from dweomer.support.stack import retried_with_more_stack
from dweomer.syntax import ast, stored
from dweomer.syntax.builder import Builder, Context, context
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.explain import explain_empty_block, explain_indented, explain_stray, explain_unexpected, token_span
from dweomer.syntax.keywords import LONE, settle_keywords
from dweomer.syntax.layout import Line, outline
from dweomer.syntax.source import Source, Span

_MAX_ERRORS_IN_ONE_ITEM = 25
_DECLARE_NOTHING = (
    "IF",
    "ELIF",
    "ELSE",
    "WHILE",
    "FOR",
    "MATCH",
    "RETURN",
    "SAY",
    "REFUSE",
    "EXPECT",
    "ANSWER",
    "OBSERVE",
    "GIVEN",
)
"""No name on such a line, or in its block, can be seen from outside."""


@frozen
class Parsed:
    module: ast.Module
    problems: tuple[Diagnostic, ...]
    damaged: tuple[Span, ...]
    """The top-level items that lost a line."""
    lost_words: frozenset[str]
    """The words on the lost lines that might have been declarations."""


@retried_with_more_stack
def parse(source: Source) -> Parsed:
    problems: list[Diagnostic] = []
    pieces: list[ast.Module] = []
    damaged: list[Span] = []
    lost_words: set[str] = set()
    whole = Span(source, 0, len(source.text))
    restore = context.set(Context(source, _parse_hole))
    try:
        for item in _items(outline(source, lex(whole), problems)):
            pieces += _parse_item(source, item, problems)
            lines = [line for top in item for line in top.walk()]
            if broken := [line for line in lines if line.broken]:
                damaged.append(token_span(source, lines[0].tokens[0]).to(token_span(source, lines[-1].tokens[-1])))
                lost = (each for line in broken if line.tokens[0].type not in _DECLARE_NOTHING for each in line.walk())
                lost_words.update(token.value for line in lost for token in line.tokens if token.value.isidentifier())
    finally:
        context.reset(restore)
    module = ast.Module(
        whole,
        pieces[0].doc if pieces else "",
        tuple(declaration for piece in pieces for declaration in piece.declarations),
        tuple(statement for piece in pieces for statement in piece.statements),
    )
    return Parsed(module, tuple(problems), tuple(damaged), frozenset(lost_words))


@cache
def _lark() -> Lark:
    """Building the tables takes ten times as long as loading them."""
    tables = stored.fetch(tables_name())
    if tables is None:
        tables = build_tables()
        stored.store(tables_name(), tables)
    return Lark.load(io.BytesIO(tables))


def tables_name() -> str:
    return stored.name_for("tables", lark.__version__)


def build_tables() -> bytes:
    saved = io.BytesIO()
    Lark(
        (files("dweomer.syntax") / "grammar.lark").read_text(encoding="utf-8"),
        parser="lalr",
        lexer="basic",
        start=["module", "hole", "unparsed"],
        keep_all_tokens=True,
        transformer=Builder(),
    ).save(saved)
    return saved.getvalue()


@cache
def _lexer() -> BasicLexer:
    return BasicLexer(_lark().lexer_conf)


def lex(span: Span) -> list[Token]:
    thread: Any = LexerThread.from_text(_lexer(), span.text)
    tokens = list(thread.lex(None))
    if span.start:
        for token in tokens:
            token.start_pos += span.start
            token.end_pos += span.start
    return tokens


def _items(top: list[Line]) -> list[list[Line]]:
    items: list[list[Line]] = []
    for line in top:
        if items and line.tokens[0].value in ("elif", "else"):
            items[-1].append(line)
        else:
            items.append([line])
    return items


def _marker(kind: str, at: int | None, end: int | None = None) -> Token:
    return Token(kind, "", start_pos=at, end_pos=at if end is None else end)


def _stream(lines: list[Line]) -> Iterator[tuple[Line, Token]]:
    """Each token that the grammar sees, with the line that it is on."""
    for previous, line in zip([None, *lines], lines, strict=False):
        start = line.tokens[0].start_pos
        end = line.tokens[-1].end_pos
        if previous and previous.broken and line.tokens[0].value in ("elif", "else"):
            line.broken = True
        if line.broken:
            yield line, _marker("BROKEN", start)
        else:
            yield from ((line, token) for token in line.tokens)
        yield line, _marker("NEWLINE", end)
        if line.children and not line.broken:
            opening = line.children[0].tokens[0]
            yield line.children[0], _marker("INDENT", opening.start_pos, opening.end_pos)
            yield from _stream(line.children)
            yield line, _marker("DEDENT", [*line.walk()][-1].tokens[-1].end_pos)


def _parse_item(source: Source, item: list[Line], problems: list[Diagnostic]) -> list[ast.Module]:
    lines = [line for top in item for line in top.walk()]
    for _ in range(_MAX_ERRORS_IN_ONE_ITEM):
        parser = _lark().parse_interactive(start="module")
        line = item[0]
        try:
            for line, token in _stream(item):  # noqa: B007
                parser.feed_token(token)
            return [parser.feed_token(_marker("$END", lines[-1].tokens[-1].end_pos)).value]
        except UnexpectedToken as error:
            found = error.token
            wanted = _wanted(parser)
            if found.value in LONE and found.type != "NAME" and "NAME" in wanted and "TIMER" not in wanted:
                found.type = "NAME"  # such as the enum member in `result: pass`, where no statement can stand
                continue
            line, problem = _blame(source, lines, line, found, wanted)
            problems += [problem] if problem else []
        except CheckError as error:
            problems += error.diagnostics
            line = _line_at(lines, error.diagnostics[0].span.start)
        if line.broken:
            break
        line.broken = True
    item[0].broken = True
    return []


def _blame(
    source: Source, lines: list[Line], line: Line, found: Token, wanted: set[str]
) -> tuple[Line, Diagnostic | None]:
    """The line to give up on, and what is wrong with it unless that is already reported."""
    if wanted == {"INDENT"}:
        opener = _line_at(lines, (found.start_pos or 0) - 1)
        return opener, explain_empty_block(source, opener.tokens)
    parent = next((each for each in lines if line in each.children), line)
    if found.type == "BROKEN":
        return parent, None
    if found.type == "INDENT" or (found is line.tokens[0] and wanted <= {"DOCSTRING", "DEDENT"}):
        return parent, explain_indented(source, parent.tokens, line.tokens[0])
    return line, explain_unexpected(source, line.tokens, found, wanted)


def _line_at(lines: list[Line], offset: int) -> Line:
    return [line for line in lines if (line.tokens[0].start_pos or 0) <= offset][-1]


def _wanted(parser: InteractiveParser) -> set[str]:
    """The tokens that could come next. The tables alone list some that would fail after a reduction."""
    state = parser.parser_state
    table = state.parse_conf.states
    wanted = set()
    for name in filter(str.isupper, map(str, table[state.position])):
        stack = list(state.state_stack)
        while name in table[stack[-1]]:
            action, rule = table[stack[-1]][name]
            if action.name == "Shift" or name == "$END":
                wanted.add(name)
                break
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(table[stack[-1]][rule.origin.name][1])
    return wanted


def parse_expression(span: Span) -> ast.Expr:
    """Part of a statement that has already been parsed, read as an expression by itself. Raises CheckError."""
    restore = context.set(Context(span.source, _parse_hole))
    try:
        return _expression(span, [token for token in lex(span) if token.type not in ("COMMENT", "LINE_BREAK")])
    finally:
        context.reset(restore)


def _parse_hole(span: Span) -> ast.Expr:
    return _expression(span, lex(span))


def _expression(span: Span, tokens: list[Token]) -> ast.Expr:
    opening = Token("LBRACE", "{", start_pos=span.start - 1, end_pos=span.start)
    line = [opening, *tokens]
    settle_keywords(line)
    parser = _lark().parse_interactive(start="hole")
    try:
        for token in tokens:
            parser.feed_token(token)
        hole: ast.Expr = parser.feed_token(Token("$END", "}", start_pos=span.end, end_pos=span.end + 1)).value
    except UnexpectedToken as error:
        if error.token.type == "STRAY":
            raise CheckError([explain_stray(span.source, error.token)]) from None
        wanted = {"RBRACE" if name == "$END" else name for name in _wanted(parser)}
        raise CheckError([explain_unexpected(span.source, line, error.token, wanted)]) from None
    return hole
