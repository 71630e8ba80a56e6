"""The inside of a text literal: escapes, and the holes that hold expressions."""

import re
from collections.abc import Callable

from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.source import Span

_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "\\": "\\", "{": "{", "}": "}"}
_PIECE = re.compile(r'\\(?P<escape>.)|\{(?P<hole>(?:[^{}"]|"(?:[^"\\]|\\.)*+")*+)\}|(?P<brace>[{}])|[^\\{}]+')


def split_template(literal: Span, parse_hole: Callable[[Span], ast.Expr]) -> tuple[str | ast.Expr, ...]:
    parts: list[str | ast.Expr] = []
    for piece in _PIECE.finditer(literal.source.text, literal.start + 1, literal.end - 1):
        span = Span(literal.source, *piece.span())
        if piece["hole"] is not None:
            if not piece["hole"].strip():
                raise _error(span, "this hole is empty", "put a value in it, or write `\\{\\}` for the braces")
            parts.append(parse_hole(Span(literal.source, *piece.span("hole"))))
            continue
        if piece["brace"]:
            hint = f"write `\\{piece[0]}` for the brace itself; a hole cannot hold more braces"
            raise _error(span, f"this `{piece[0]}` has no partner", hint)
        if piece["escape"] and piece["escape"] not in _ESCAPES:
            raise _error(span, f"`{piece[0]}` is not an escape", "write `\\\\` for a backslash")
        text = _ESCAPES[piece["escape"]] if piece["escape"] else piece[0]
        if parts and isinstance(parts[-1], str):
            parts[-1] += text
        else:
            parts.append(text)
    return tuple(parts)


def _error(span: Span, message: str, hint: str) -> CheckError:
    return CheckError([Diagnostic("syntax", message, span, hint=hint)])
