"""Short ways to build Python's syntax nodes. No script text ever passes through Python's parser."""

import ast
from collections.abc import Sequence
from typing import Any

Expr = ast.expr
Stmt = ast.stmt
_LOAD, _STORE = ast.Load(), ast.Store()
_COMPARISONS: dict[str, ast.cmpop] = {
    "==": ast.Eq(), "<": ast.Lt(), "<=": ast.LtE(), ">": ast.Gt(), ">=": ast.GtE(), "in": ast.In(), "is": ast.Is(),
    "is not": ast.IsNot(),
}  # fmt: skip
_OPERATORS: dict[str, ast.operator] = {
    "+": ast.Add(),
    "-": ast.Sub(),
    "*": ast.Mult(),
    "//": ast.FloorDiv(),
    "%": ast.Mod(),
}


class Nodes:
    """Each node gets the line number in `at`, which stands for a place in the script."""

    at: dict[str, Any] = {"lineno": 1, "end_lineno": 1, "col_offset": 0, "end_col_offset": 0}  # noqa: RUF012

    def name(self, text: str) -> ast.Name:
        return ast.Name(text, _LOAD, **self.at)

    def target(self, text: str) -> ast.Name:
        return ast.Name(text, _STORE, **self.at)

    def plain(self, value: int | str | None) -> Expr:
        return ast.Constant(value, **self.at)

    def dot(self, owner: Expr, attribute: str) -> Expr:
        return ast.Attribute(owner, attribute, _LOAD, **self.at)

    def index(self, owner: Expr, key: Expr | str) -> Expr:
        return ast.Subscript(owner, self.plain(key) if isinstance(key, str) else key, _LOAD, **self.at)

    def call(self, callee: Expr | str, *arguments: Expr) -> Expr:
        return ast.Call(self.name(callee) if isinstance(callee, str) else callee, list(arguments), [], **self.at)

    def compare(self, left: Expr, comparison: str, right: Expr) -> Expr:
        return ast.Compare(left, [_COMPARISONS[comparison]], [right], **self.at)

    def arithmetic(self, left: Expr, operator: str, right: Expr) -> Expr:
        return ast.BinOp(left, _OPERATORS[operator], right, **self.at)

    def both(self, *tests: Expr) -> Expr:
        return ast.BoolOp(ast.And(), list(tests), **self.at)

    def either(self, *tests: Expr) -> Expr:
        return ast.BoolOp(ast.Or(), list(tests), **self.at)

    def negated(self, test: Expr) -> Expr:
        return ast.UnaryOp(ast.Not(), test, **self.at)

    def choice(self, test: Expr, then: Expr, otherwise: Expr) -> Expr:
        return ast.IfExp(test, then, otherwise, **self.at)

    def keeping(self, name: str, value: Expr) -> Expr:
        return ast.NamedExpr(self.target(name), value, **self.at)

    def tuple_of(self, items: Sequence[Expr]) -> Expr:
        return ast.Tuple(list(items), _LOAD, **self.at)

    def list_of(self, items: Sequence[Expr]) -> Expr:
        return ast.List(list(items), _LOAD, **self.at)

    def let(self, name: str, value: Expr) -> Stmt:
        return ast.Assign([self.target(name)], value, **self.at)

    def put(self, owner: Expr, key: str, value: Expr) -> Stmt:
        return ast.Assign([ast.Subscript(owner, self.plain(key), _STORE, **self.at)], value, **self.at)

    def set_attribute(self, owner: Expr, attribute: str, value: Expr) -> Stmt:
        return ast.Assign([ast.Attribute(owner, attribute, _STORE, **self.at)], value, **self.at)

    def do(self, value: Expr) -> Stmt:
        return ast.Expr(value, **self.at)

    def when(self, test: Expr, then: list[Stmt], otherwise: list[Stmt] | None = None) -> Stmt:
        return ast.If(test, self.filled(then), otherwise or [], **self.at)

    def each(self, name: str, source: Expr, body: list[Stmt]) -> Stmt:
        return ast.For(self.target(name), source, self.filled(body), [], **self.at)

    def filled(self, body: list[Stmt]) -> list[Stmt]:
        return body or [ast.Pass(**self.at)]
