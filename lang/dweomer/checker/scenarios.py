"""The statements that scenarios and tests add: `vary`, `answer`, `given`, `observe` and `expect`."""

import re

from dweomer.checker.effects import TARGET, VARY, Effect
from dweomer.checker.expressions import ExpressionChecker
from dweomer.checker.implied_rolls import trial_type, with_rolls
from dweomer.checker.names import is_known
from dweomer.checker.operators import condition
from dweomer.ir import core
from dweomer.ir.types import (
    NOTHING,
    RATIO,
    DiceOf,
    EntityType,
    KindOf,
    MapOf,
    RecordType,
    Type,
    Wrapper,
    widen,
)
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError
from dweomer.syntax.parser import parse_expression


def check_vary(scope: ExpressionChecker, node: ast.Vary) -> core.Statement:
    with scope.restricted(VARY):
        values, item = scope.loop_source(node.values)
    # Dice cannot be observed, but they are the same in every run, so they can name a case.
    _require_reportable(scope, item.of if isinstance(item, DiceOf) else item, node.values, "varied")
    local = scope.declare_new(node.name, widen(item))
    return core.Vary(node.span, local.name, local.slot, values)


def check_answer(scope: ExpressionChecker, node: ast.Answer) -> core.Statement:
    scope.record_use(Effect.WRITES, node.span)
    values = tuple(scope.value(value).node for value in node.values)
    return core.Evaluate(node.span, core.Builtin(node.span, "answer", values))


def check_given(scope: ExpressionChecker, node: ast.Given) -> core.Statement:
    scope.givens.append(node.span)
    test = condition(scope, node.condition, "what is given")
    scope.narrowings = {**scope.narrowings, **test.if_true}
    return core.Evaluate(node.span, core.Builtin(node.span, "given", (test.node,)))


def as_given(scope: ExpressionChecker, node: ast.Evaluate) -> ast.Given | None:
    """`given (a or b)` is parsed as a call. If nothing is called `given`, it is the statement."""
    opening = re.match(r"given\s*(?=[-+(\[])", node.span.text)
    if not opening or is_known(scope, "given"):
        return None
    try:
        return ast.Given(node.span, parse_expression(node.span._replace(start=node.span.start + opening.end())))
    except CheckError:
        return None


def check_observe(scope: ExpressionChecker, node: ast.Observe) -> core.Statement:
    scope.record_use(Effect.WRITES, node.span)
    if node.is_implied and trial_type(scope, node.value) is NOTHING:
        return core.Evaluate(node.span, scope.infer(node.value).node)
    value = scope.value(with_rolls(scope, node.value) if node.is_implied else node.value)
    _require_reportable(scope, value.type, node.value, "observed")
    return core.Observe(node.span, node.name.text, value.node)


def check_expect(scope: ExpressionChecker, node: ast.Expect) -> core.Statement:
    scope.record_use(Effect.EXPECTS, node.span)
    if node.measure:
        return _measure(scope, node, node.measure)
    test = condition(scope, node.value, "what is expected")
    scope.narrowings = {**scope.narrowings, **test.if_true}
    comparison = test.node
    if isinstance(comparison, core.Builtin) and comparison.name == "not":
        comparison = comparison.arguments[0]
    if not (isinstance(node.value, ast.Compare) and isinstance(comparison, core.Builtin)):
        return core.Expect(node.span, test.node, ())
    kept = [core.Bind(side.span, scope.new_slot(), side) for side in comparison.arguments]
    comparison.arguments = tuple(kept)
    shown = (core.Local(side.span, side.slot) for side in kept if not isinstance(side.value, core.Literal))
    return core.Expect(node.span, test.node, tuple(shown))


def _measure(scope: ExpressionChecker, node: ast.Expect, measure: ast.Measure) -> core.Statement:
    if measure.statistic.startswith("percentile") and not 0 < int(measure.statistic.split()[1]) < 100:
        hint = "write it like `with percentile 95 = 12`"
        scope.report("wrong-type", "a percentile is from 1 to 99", measure.span, hint=hint)
    if measure.statistic == "odds":
        value = condition(scope, node.value, "what has odds").node
    else:
        value = scope.check(node.value, RATIO, f"what has a {measure.statistic.split()[0]}")
    with scope.restricted(TARGET):
        target = scope.check(measure.target, RATIO, f"the {measure.statistic}")
        tolerance = measure.tolerance and scope.check(measure.tolerance, RATIO, "the tolerance")
    if measure.statistic == "odds":
        scope.findings.chances.singles.append(target)
    return core.Measure(node.span, value, measure.statistic, target, tolerance or core.Literal(node.span, 0))


def _require_reportable(scope: ExpressionChecker, type_: Type, node: ast.Expr, how: str) -> None:
    if not _is_reportable(type_, set()):
        hint = "use `roll`" if isinstance(type_, DiceOf) else "use something about it, such as its `.kind` or a field"
        hint = "use its `keys(...)`, its `values(...)` or one entry" if isinstance(type_, MapOf) else hint
        scope.report("wrong-type", f"{type_} cannot be {how}", node.span, hint=hint)


def _is_reportable(type_: Type, seen: set[Type]) -> bool:
    """Whether its values mean the same thing from one run to the next."""
    if isinstance(type_, RecordType) and type_ not in seen:
        return all(_is_reportable(part, {*seen, type_}) for part in type_.fields.values())
    if isinstance(type_, EntityType | DiceOf | MapOf):
        return False
    return isinstance(type_, KindOf) or not isinstance(type_, Wrapper) or _is_reportable(type_.of, seen)
