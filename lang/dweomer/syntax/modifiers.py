"""The `while` block of a type or kind, flattened into one `Modifier` for each line that changes a stat."""

from collections.abc import Iterator

from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.source import Span

_OPERATORS = ("+=", "-=", "*=", "=", "at least", "at most")
_OPERATORS_ON_A_BASE = ("=", "at least", "at most")
_Clauses = tuple[ast.Clause | ast.Let, ...]


def flatten(condition: ast.Expr, block: ast.Block, doc: str) -> tuple[ast.Modifier, ...]:
    """Raises CheckError for a line that has no place there."""
    return tuple(_modifiers(block, (_test(condition),), doc))


def is_implied(test: ast.Expr) -> bool:
    """Whether it is the `not` that an `elif` or `else` implies, which nobody wrote."""
    return isinstance(test, ast.Unary) and test.span == test.operand.span


def _test(condition: ast.Expr) -> ast.Clause:
    return ast.Clause(condition.span, None, condition)


def _modifiers(block: ast.Block, clauses: _Clauses, doc: str) -> Iterator[ast.Modifier]:
    for line in block:
        match line:
            case ast.Let() if line is not block[-1]:
                clauses = (*clauses, line)
            case ast.For():
                yield from _modifiers(line.body, (*clauses, ast.Clause(line.span, line.name, line.source)), doc)
            case ast.If():
                earlier = clauses
                for branch in line.branches:
                    yield from _modifiers(branch.body, (*earlier, _test(branch.condition)), doc)
                    earlier = (*earlier, _test(ast.Unary(branch.condition.span, "not", branch.condition)))
                yield from _modifiers(line.otherwise or (), earlier, doc)
            case ast.Assign() | ast.Modify():
                yield _modifier(line, clauses, doc)
            case ast.Evaluate(value=ast.Compare(operands=(stat, bound), operators=(">=" | "<=" as sign,))):
                words = "at least" if sign == ">=" else "at most"
                hint = f"write `{stat.span.text} {words} {bound.span.text}`"
                raise _error(line.span, f"`{sign}` compares, and changes nothing", hint)
            case _:
                raise _not_a_modifier(line.span)


def _modifier(line: ast.Assign | ast.Modify, clauses: _Clauses, doc: str) -> ast.Modifier:
    target = line.target
    is_on_base = False
    match target:
        case ast.Call(callee=ast.Name(text="base"), arguments=(ast.Argument(name=None, value=target),)):
            is_on_base = True
    if not isinstance(target, ast.Attribute):
        raise _not_a_modifier(line.span)
    if line.operator not in _OPERATORS:
        raise _error(line.span, f"a modifier cannot use `{line.operator}`", "to halve a stat, write `*= 1/2`")
    if is_on_base and line.operator not in _OPERATORS_ON_A_BASE:
        message = "the base of a stat takes only `at least`, `at most` and `=`"
        raise _error(line.span, message, f"write `{target.span.text} {line.operator} ...`")
    tag = line.tag if isinstance(line, ast.Modify) else None
    return ast.Modifier(
        line.span, target.name, target.owner, is_on_base, line.operator, line.value, tag, clauses, doc=doc
    )


def _not_a_modifier(span: Span) -> CheckError:
    hint = "change a stat, as in `holder.might += 2`, or with `-=`, `*=`, `=`, `at least` or `at most`"
    return _error(span, "a `while` in a type or kind holds only modifiers", hint)


def _error(span: Span, message: str, hint: str) -> CheckError:
    return CheckError([Diagnostic("syntax", message, span, hint=hint)])
