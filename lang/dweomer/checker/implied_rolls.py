"""The last line of `odds -e`, where dice are rolled with no `roll`: `d20 + 5 >= 15` means `roll(d20 + 5) >= 15`."""

from collections.abc import Callable
from typing import Any

from attrs import evolve, fields

from dweomer.checker.expressions import ExpressionChecker
from dweomer.checker.scope import Findings
from dweomer.ir.types import RANGE, RATIO, DiceOf, MapOf, Type
from dweomer.syntax import ast


def with_rolls(scope: ExpressionChecker, node: ast.Expr) -> ast.Expr:
    """Dice are rolled in its result, and wherever it cannot take them as they are."""
    node = _rolled_inside(scope, node)
    type_ = trial_type(scope, node)
    is_table = type_ is RANGE or (isinstance(type_, MapOf) and type_.value is RATIO)
    return _roll(node) if is_table else _rolled(scope, node)


def trial_type(scope: ExpressionChecker, node: ast.Expr, findings: Findings | None = None) -> Type:
    """Its problems go only to `findings`. The real check comes later."""
    trial = type(scope)(scope.symbols, findings or Findings(), scope.file)
    trial.blocks = list(scope.blocks)
    trial.narrowings = scope.narrowings
    return trial.infer(node).type


def _rolled_inside(scope: ExpressionChecker, node: ast.Expr) -> ast.Expr:
    """Dice that are compared are always rolled. Others are rolled only if that mends a mistake."""
    if not any(isinstance(each, ast.Compare) for each in ast.walk(node)) and _checks(scope, node):
        return node
    node = _with_parts(node, lambda part: _rolled_inside(scope, part))
    is_comparison = isinstance(node, ast.Compare)
    if not is_comparison and _checks(scope, node):
        return node
    rolled = _with_parts(node, lambda part: _rolled(scope, part))
    return rolled if is_comparison or _checks(scope, rolled) else node


def _rolled(scope: ExpressionChecker, node: ast.Expr) -> ast.Expr:
    """If it is dice, their roll. If it is a list of dice, a list of their rolls."""
    if isinstance(node, ast.ListLiteral):
        return _with_parts(node, lambda item: _rolled(scope, item))
    if isinstance(node, ast.Comprehension) and isinstance(node.element, ast.Expr):
        return evolve(node, element=_rolled(scope, node.element))
    return _roll(node) if isinstance(trial_type(scope, node), DiceOf) else node


def _roll(dice: ast.Expr) -> ast.Expr:
    return ast.Call(dice.span, ast.Name(dice.span, "roll"), (ast.Argument(dice.span, None, dice),))


def _checks(scope: ExpressionChecker, node: ast.Expr) -> bool:
    findings = Findings()
    trial_type(scope, node, findings)
    return not findings.problems


def _with_parts(node: ast.Expr, change: Callable[[ast.Expr], ast.Expr]) -> ast.Expr:
    """A copy in which each expression directly inside it is changed."""

    def changed(part: Any) -> Any:
        if isinstance(part, ast.Expr):
            return change(part)
        if isinstance(part, ast.Node):  # an argument, a clause or a pair
            return copied(part)
        return tuple(map(changed, part)) if type(part) is tuple else part

    def copied(whole: Any) -> Any:
        names = [each.name for each in fields(type(whole)) if each.name != "name"]  # a `name` is a label, not a value
        return evolve(whole, **{name: changed(getattr(whole, name)) for name in names})

    copy: ast.Expr = copied(node)
    return copy
