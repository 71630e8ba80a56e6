"""Constructors for Python's `ast` nodes. Code is built as a tree, so no script text passes through Python's parser."""

import ast
from collections.abc import Sequence
from typing import Any

Expr = ast.expr
Stmt = ast.stmt
_LOAD = ast.Load()
_STORE = ast.Store()
_COMPARISONS: dict[str, ast.cmpop] = {
    "==": ast.Eq(),
    "<": ast.Lt(),
    "<=": ast.LtE(),
    ">": ast.Gt(),
    ">=": ast.GtE(),
    "in": ast.In(),
    "is": ast.Is(),
    "is not": ast.IsNot(),
}
_OPERATORS: dict[str, ast.operator] = {
    "+": ast.Add(),
    "-": ast.Sub(),
    "*": ast.Mult(),
    "//": ast.FloorDiv(),
    "%": ast.Mod(),
}


class Nodes:
    """Each node gets the line number in `location`, which is an index into the module's table of script spans."""

    location: dict[str, Any] = {"lineno": 1, "end_lineno": 1, "col_offset": 0, "end_col_offset": 0}  # noqa: RUF012

    def name(self, text: str) -> ast.Name:
        return ast.Name(text, _LOAD, **self.location)

    def target(self, text: str) -> ast.Name:
        return ast.Name(text, _STORE, **self.location)

    def literal(self, value: int | str | None) -> Expr:
        return ast.Constant(value, **self.location)

    def dot(self, owner: Expr, attribute: str) -> Expr:
        return ast.Attribute(owner, attribute, _LOAD, **self.location)

    def index(self, owner: Expr, key: Expr | str) -> Expr:
        return ast.Subscript(owner, self.literal(key) if isinstance(key, str) else key, _LOAD, **self.location)

    def call(self, callee: Expr | str, *arguments: Expr) -> Expr:
        return ast.Call(self.name(callee) if isinstance(callee, str) else callee, list(arguments), [], **self.location)

    def compare(self, left: Expr, comparison: str, right: Expr) -> Expr:
        return ast.Compare(left, [_COMPARISONS[comparison]], [right], **self.location)

    def arithmetic(self, left: Expr, operator: str, right: Expr) -> Expr:
        return ast.BinOp(left, _OPERATORS[operator], right, **self.location)

    def and_(self, *tests: Expr) -> Expr:
        return ast.BoolOp(ast.And(), list(tests), **self.location)

    def or_(self, *tests: Expr) -> Expr:
        return ast.BoolOp(ast.Or(), list(tests), **self.location)

    def not_(self, test: Expr) -> Expr:
        return ast.UnaryOp(ast.Not(), test, **self.location)

    def if_expr(self, test: Expr, then: Expr, otherwise: Expr) -> Expr:
        return ast.IfExp(test, then, otherwise, **self.location)

    def named_expr(self, name: str, value: Expr) -> Expr:
        return ast.NamedExpr(self.target(name), value, **self.location)

    def tuple_of(self, items: Sequence[Expr]) -> Expr:
        return ast.Tuple(list(items), _LOAD, **self.location)

    def list_of(self, items: Sequence[Expr]) -> Expr:
        return ast.List(list(items), _LOAD, **self.location)

    def assign(self, name: str, value: Expr) -> Stmt:
        return ast.Assign([self.target(name)], value, **self.location)

    def set_item(self, owner: Expr, key: str, value: Expr) -> Stmt:
        return ast.Assign([ast.Subscript(owner, self.literal(key), _STORE, **self.location)], value, **self.location)

    def set_attribute(self, owner: Expr, attribute: str, value: Expr) -> Stmt:
        return ast.Assign([ast.Attribute(owner, attribute, _STORE, **self.location)], value, **self.location)

    def expr_stmt(self, value: Expr) -> Stmt:
        return ast.Expr(value, **self.location)

    def if_(self, test: Expr, then: list[Stmt], otherwise: list[Stmt] | None = None) -> Stmt:
        return ast.If(test, self.or_pass(then), otherwise or [], **self.location)

    def for_(self, name: str, source: Expr, body: list[Stmt]) -> Stmt:
        return ast.For(self.target(name), source, self.or_pass(body), [], **self.location)

    def or_pass(self, body: list[Stmt]) -> list[Stmt]:
        """Python does not allow an empty block."""
        return body or [ast.Pass(**self.location)]
