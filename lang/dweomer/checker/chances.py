"""Chances that are constants are checked before anything runs. The runtime checks the rest as they are used."""

import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from attrs import define, field

from dweomer.checker.symbols import Problems
from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.support.wording import range_complaint, total_complaint
from dweomer.syntax.source import Span

_MAX_FOLDS = 500
_ARITHMETIC: dict[str, Callable[..., Fraction]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negate": operator.neg,
}


@define
class Chances:
    """Collected while bodies are checked, and validated once every constant is known."""

    singles: list[core.Expr] = field(factory=list)
    sets: list[tuple[Span, Sequence[core.Expr], bool]] = field(factory=list)
    maps: list[core.Expr] = field(factory=list)
    field_values: dict[str, list[Function]] = field(factory=dict)

    def resolve(self, problems: Problems) -> None:
        for expression in self.singles:
            chance = fold(expression)
            if chance is not None and not 0 <= chance <= 1:
                message, hint = range_complaint(chance)
                problems.report("chance", message, expression.span, hint=hint)
        literals = [literal for expression in self.maps for literal in self._map_literals(expression)]
        for span, expressions, has_else in [*self.sets, *((m.span, m.arguments[1::2], False) for m in literals)]:
            chances = [chance for expression in expressions if (chance := fold(expression)) is not None]
            if len(chances) == len(expressions) and (complaint := total_complaint(chances, has_else=has_else)):
                problems.report("chance", complaint[0], span, hint=complaint[1])

    def _map_literals(self, expression: core.Expr) -> Iterator[core.Builtin]:
        """The maps, as written, that an expression may stand for."""
        candidates = [expression]
        if isinstance(expression, core.Constant):
            candidates = [_value(function) for function in _as_written(expression)]
        elif isinstance(expression, core.Get):
            candidates = [_value(function) for function in self.field_values.get(expression.key, ())]
        elif isinstance(expression, core.Builtin) and expression.name == "item":
            outer = self._map_literals(expression.arguments[0])
            candidates = [value for literal in outer for value in literal.arguments[1::2]]
        return (c for c in candidates if isinstance(c, core.Builtin) and c.name == "make_map")


def fold(expression: core.Expr) -> Fraction | None:
    """The value of arithmetic on figures and top-level constants, or None for anything else."""
    budget = iter(range(_MAX_FOLDS))

    def value(node: core.Expr) -> Fraction:
        next(budget)
        if isinstance(node, core.Literal) and isinstance(node.value, int | Fraction):
            return Fraction(node.value)
        if isinstance(node, core.Constant) and node.routine.chain:
            return value(_value(*_as_written(node)))
        if isinstance(node, core.Builtin) and node.name in _ARITHMETIC:
            return _ARITHMETIC[node.name](*[value(argument) for argument in node.arguments])
        raise LookupError

    try:
        return value(expression)
    except (LookupError, StopIteration, ZeroDivisionError):
        return None


def _as_written(constant: core.Constant) -> list[Function]:
    """The function that gives its value when nothing sweeps it. Empty if it has none."""
    return [function for function in constant.routine.chain if not function.is_sweep_patch][:1]


def _value(function: Function) -> core.Expr:
    (statement,) = function.body
    assert isinstance(statement, core.Return)
    return statement.value
