"""Statements rewritten to others that mean the same, so that how a question is phrased does not decide its cost."""

from collections.abc import Callable, Hashable, Iterator

from attrs import evolve

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.odds.facts import Facts, Reliance
from dweomer.syntax.source import Span

_ADDITIONS = ("add", "subtract", "concatenate")
_EXTREMES = ("min", "max")
_Update = tuple[int, str, core.Comprehension]
"""A local's slot, how it is combined with each item, and the items."""


def as_additions(node: core.Assign, facts: Facts) -> list[core.Assign]:
    """`x = x + a - b` as `x += a` and `x -= b`. The solver can follow those without knowing x."""
    place = node.place
    value = node.value
    if node.operator or node.path or not isinstance(value, core.Builtin) or value.name not in _ADDITIONS:
        return [node]
    if len(value.arguments) != 2:
        return [node]
    # A field is read before the amount is worked out, and the amount might change it.
    if not isinstance(place, core.Local) and facts.reliance(value) > Reliance.READS:
        return [node]
    left, right = value.arguments
    if value.name == "add" and _is_same_place(right, place):
        left, right = right, left
    addition = evolve(node, operator=value.name, value=right)
    if _is_same_place(left, place):
        return [addition]
    if isinstance(place, core.Local) and not any(_is_same_place(each, place) for each in core.walk(right)):
        earlier = as_additions(evolve(node, value=left), facts)
        if earlier[0].operator:
            return [*earlier, addition]
    return [node]


def passing(call: core.Call, new_local: Callable[[core.Expr], core.Local], facts: Facts) -> list[core.Assign]:
    """Assignments that give a function's parameters the arguments of its call of itself."""
    now: list[core.Assign] = []
    afterwards: list[core.Assign] = []
    for slot, argument in enumerate(call.arguments):
        parameter = core.Local(argument.span, slot, type=argument.type)
        if _is_same_place(argument, parameter):
            continue
        assignment = core.Assign(argument.span, parameter, (), None, argument, may_roll=True)
        if any(_is_same_place(node, parameter) for node in core.walk(*call.arguments[slot + 1 :])):
            held = new_local(argument)
            now.append(evolve(assignment, place=held))
            afterwards.append(evolve(assignment, value=held))
        else:
            now += as_additions(assignment, facts)
    return now + afterwards


def as_one_loop(loop: core.For, facts: Facts) -> core.For | None:
    """`for hit in [chance(p) for _ in 1..30]: ...` with each item made just before its pass, so that no list is kept.

    None unless the body leaves alone what the items are made from, and gets to every item, since any might fail.
    """
    source = loop.source
    if not isinstance(source, core.Comprehension) or len(source.clauses) > 1 or not facts.draws(source.element):
        return None
    (clause,) = source.clauses
    if clause.slot is None or facts.reliance(loop) > Reliance.ROLLS:
        return None
    read = {node.slot for node in core.walk(source) if isinstance(node, core.Local)}
    for node in core.walk(*loop.body):
        match node:
            case core.Return() | core.Jump(word="break"):
                return None
            case core.Assign(place=core.Local(slot=slot)) if slot in read:
                return None
    item = core.Local(loop.span, loop.slot, type=source.element.type)
    making = core.Assign(loop.span, item, (), None, source.element, may_roll=True)
    return evolve(loop, slot=clause.slot, source=clause.source, body=(making, *loop.body))


def as_totals(loop: core.For, facts: Facts) -> list[core.Assign] | None:
    """`for d in dice: if d > 6: wins += 1` as `wins += sum([1 for d in dice if d > 6])`, and likewise `max` and `min`.

    Each assignment expects the list in the loop's own slot. None if the loop does anything else.
    """
    if facts.reliance(loop) > Reliance.READS:
        return None
    source = core.Clause(loop.span, loop.slot, core.Local(loop.span, loop.slot))
    updates = list(_updates(loop.body, (source,), facts))
    known = [update for update in updates if update]
    operations = {(slot, name if name in _EXTREMES else "add") for slot, name, _ in known}
    written = {slot for slot, _ in operations}
    read = {node.slot for _, _, items in known for node in core.walk(items) if isinstance(node, core.Local)}
    if len(known) < len(updates) or len(operations) > len(written) or written & read or loop.slot in written:
        return None
    return [_total(loop.span, *update) for update in known]


def _updates(block: core.Block, clauses: tuple[core.Clause, ...], facts: Facts) -> Iterator[_Update | None]:
    """Gives None for a statement that is no such update."""
    for statement in block:
        if isinstance(statement, core.If):
            earlier_failed = clauses
            for branch in statement.branches:
                yield from _updates(branch.body, (*earlier_failed, core.Clause(branch.span, None, branch.test)), facts)
                earlier_failed += (core.Clause(branch.span, None, core.Builtin(branch.span, "not", (branch.test,))),)
            yield from _updates(statement.otherwise or (), earlier_failed, facts)
        elif isinstance(statement, core.Assign):
            yield from (_update(assignment, clauses) for assignment in as_additions(statement, facts))
        else:
            yield None


def _update(node: core.Assign, clauses: tuple[core.Clause, ...]) -> _Update | None:
    place = node.place
    if not isinstance(place, core.Local) or node.path:
        return None
    if node.operator in ("add", "subtract"):
        return place.slot, node.operator, core.Comprehension(node.span, node.value, clauses)
    match node.operator, node.value:
        case None, core.Builtin(name="min" | "max" as name, arguments=(one, other)):
            for kept, new in ((one, other), (other, one)):
                if _is_same_place(kept, place):
                    return place.slot, name, core.Comprehension(node.span, new, clauses)
    return None


def _total(span: Span, slot: int, operation: str, items: core.Comprehension) -> core.Assign:
    place = core.Local(span, slot)
    if operation not in _EXTREMES:
        return core.Assign(span, place, (), operation, core.Builtin(span, "sum", (items,)))
    candidates = core.Builtin(span, "concatenate", (items, core.Builtin(span, "make_list", (place,))))
    return core.Assign(span, place, (), None, core.Builtin(span, f"{operation}_item", (candidates,)))


def one_report_each(scenario: Function, facts: Facts) -> Iterator[Function]:
    """Copies of a scenario, each without all but one of the reports that it could do without."""
    keys = {statement: _report_key(statement, facts) for statement in scenario.body}
    nested = core.walk(*(statement for statement, key in keys.items() if key is None), *facts.reporters)
    made_elsewhere = {node.name for node in nested if isinstance(node, core.Observe)}
    optional = [key for key in dict.fromkeys(keys.values()) if key is not None and key not in made_elsewhere]
    for kept in optional:
        body = tuple(statement for statement, key in keys.items() if key == kept or key not in optional)
        function = Function(scenario.title, scenario.span, body, scenario.slots)
        function.givens = scenario.givens
        yield function


def _report_key(statement: core.Statement, facts: Facts) -> Hashable:
    """None unless all that the statement does is report."""
    if not isinstance(statement, core.Observe | core.Measure) or facts.reliance(statement.value) > Reliance.READS:
        return None
    return statement.name if isinstance(statement, core.Observe) else statement


def _is_same_place(first: core.Node, second: core.Node) -> bool:
    match first, second:
        case core.Local() as one, core.Local() as other:
            return one.slot == other.slot
        case core.Global() as one_global, core.Global() as other_global:
            return one_global.variable is other_global.variable
        case core.Get() as one_field, core.Get() as other_field:
            return one_field.key == other_field.key and _is_same_place(one_field.owner, other_field.owner)
    return False
