"""The statements that speak to the player: `say` and `refuse`."""

from typing import Any

from attrs import evolve, fields

from dweomer.checker.effects import TAG, Effect
from dweomer.checker.expressions import ExpressionChecker
from dweomer.ir import core
from dweomer.ir.types import NONE, TEXT, UNKNOWN, EnumType, required
from dweomer.syntax import ast


def check_say(scope: ExpressionChecker, node: ast.Say) -> core.Statement:
    scope.record_use(Effect.WRITES, node.span)
    text = scope.check(node.text, TEXT, "a message")
    if node.refuses:
        scope.record_use(Effect.HALTS, node.span)
    return core.Say(node.span, text, _tag(scope, node.tag) if node.tag else None, node.refuses)


def _tag(scope: ExpressionChecker, node: ast.Expr) -> core.Expr:
    if isinstance(node, ast.Name) and not _is_declared(scope, node.text) and node.text not in ("holder", "turn"):
        hint = f'write `as "{node.text}"`, or declare it, as in `enum Tone: {node.text}`'
        scope.report("unknown-name", f"there is nothing called `{node.text}`", node.span, hint=hint)
        return core.Literal(node.span, None)
    with scope.restricted(TAG):
        tag = scope.value(node)
    if required(tag.type) not in (TEXT, NONE, UNKNOWN) and not isinstance(required(tag.type), EnumType):
        scope.report("wrong-type", f"a message's tag must be Text or an enum member, and not {tag.type}", node.span)
    return tag.node


def as_refusal(scope: ExpressionChecker, node: ast.Evaluate) -> ast.Say | None:
    """`refuse("no")` and `refuse [a][0]` are parsed as uses of a name. If none is declared, they are the statement."""
    if not node.span.text.startswith("refuse") or _is_declared(scope, "refuse"):
        return None
    text = _without_refuse(node.value)
    return ast.Say(node.span, text, refuses=True) if text else None


def _without_refuse(node: ast.Expr) -> ast.Expr | None:
    match node:
        case ast.Call(callee=ast.Name(text="refuse"), arguments=[ast.Argument(name=None, value=text)]):
            return text
        case ast.Index(_, ast.Name(text="refuse"), item):
            return ast.ListLiteral(node.span, (item,))
    for attribute in fields(type(node)):
        part = getattr(node, attribute.name)
        if isinstance(part, ast.Expr) and part.span.start == node.span.start:
            rest = _without_refuse(part)
            changes: dict[str, Any] = {attribute.name: rest}
            return rest and evolve(node, **changes)
    return None


def _is_declared(scope: ExpressionChecker, name: str) -> bool:
    return bool(scope.local(name) or scope.symbols.visible(name, scope.file))
