"""Taking the loop out of an aura.

A modifier runs for one entity, whose stat is being read. So `for ally in near(centre): ally.might += 2` need not
build the list: it need only ask whether that entity would be in it. Where the list is `held(…)` with filters on it,
even behind calls, those filters are applied to the one entity. The cost of a read then does not grow with the crowd.
"""

from attrs import evolve

from dweomer.checker.clauses import OWNER, Clause, For, If, Let
from dweomer.checker.scope import Scope
from dweomer.ir import core
from dweomer.ir.types import BOOL, EntityType, Optional
from dweomer.syntax.source import Span

_MAX_CALLS = 8
"""How many calls deep to look for the `held`. It also ends the search in a function that calls itself."""


def without_subject_loop(scope: Scope, clauses: list[Clause]) -> list[Clause]:
    """Top-level functions are checked before any kind is, so their bodies are there to be read."""
    for place, clause in enumerate(clauses[1:]):
        match clauses[place], clause:
            case For(slot, source), If(core.Builtin(arguments=(core.Local() as subject, _)), is_subject_test=True):
                membership = _Membership(scope)
                if subject.slot == slot and (tests := membership.clauses(source, _MAX_CALLS)):
                    return [*clauses[:place], *tests, Let(slot, membership.owner(subject.span)), *clauses[place + 2 :]]
    return clauses


class _Membership:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._entity = EntityType(scope.symbols.entity.category)

    def clauses(self, source: core.Expr, calls_left: int) -> list[Clause] | None:
        """Clauses that all hold if the entity is in the list. None unless the list is sure to have no repeats."""
        span = source.span
        match source:
            case core.Builtin(name="held", arguments=(holder, pattern)):
                own_holder = core.Get(span, self.owner(span), "holder", type=Optional(self._entity))
                return [_test(span, "equal", own_holder, holder), _test(span, "is_a", self.owner(span), pattern)]
            case core.Builtin(name="remove", arguments=(whole, taken)) if first := self.clauses(whole, calls_left):
                return [*first, _test(span, "not", _test(span, "is_in", self.owner(span), taken).value)]
            case core.Comprehension(element=core.Local(slot=slot), clauses=(loop, *filters)):
                is_a_filter = loop.slot == slot and all(each.slot is None for each in filters)
                if is_a_filter and (first := self.clauses(loop.source, calls_left)):
                    return [*first, Let(slot, self.owner(span)), *(If(each.source) for each in filters)]
            case core.Call() if calls_left:
                return self._inside_call(source, calls_left - 1)
        return None

    def _inside_call(self, call: core.Call, calls_left: int) -> list[Clause] | None:
        callee = call.routine.chain[0]
        if not callee.body or any(isinstance(node, core.Inherited) for node in core.walk(*callee.body)):
            return None
        first_slot = self._scope.slots
        self._scope.slots += callee.slots
        clauses: list[Clause] = [Let(first_slot + place, value) for place, value in enumerate(call.arguments)]
        for statement in callee.body:
            match _moved(statement, first_slot, call.span):
                case core.Assign(place=core.Local(slot=slot), path=(), operator=None, value=value):
                    clauses.append(Let(slot, value))
                case core.If(branches=(branch,), otherwise=()) if _is_short_cut(branch.test):
                    continue
                case core.Return(value=value) if last := self.clauses(value, calls_left):
                    return [*clauses, *last]
                case _:
                    break
        return None

    def owner(self, span: Span) -> core.Local:
        return core.Local(span, OWNER, type=self._entity)


def _is_short_cut(test: core.Expr) -> bool:
    """See `_can_bypass` in calls.py."""
    while isinstance(test, core.Conditional):  # the left side of `and`
        test = test.condition
    return isinstance(test, core.Builtin) and test.name == "short_cut"


def _test(span: Span, name: str, *arguments: core.Expr) -> If:
    return If(core.Builtin(span, name, arguments, type=BOOL))


def _moved(node: core.Node, first_slot: int, span: Span) -> core.Node:
    """A copy of a callee's code for its caller's frame. Its errors are reported at the call."""

    def copy(value: object) -> object:
        if isinstance(value, core.Node):
            return _moved(value, first_slot, span)
        return tuple(map(copy, value)) if type(value) is tuple else value

    names: tuple[str, ...] = () if isinstance(node, core.Literal) else node.__match_args__[1:]
    changes: dict[str, object] = {name: copy(getattr(node, name)) for name in names}
    if isinstance(slot := changes.get("slot"), int):
        changes["slot"] = first_slot + slot
    return evolve(node, span=span, **changes)
