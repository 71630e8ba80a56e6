"""A pass that takes the loop out of an aura.

A modifier runs for one entity, whose stat is being read. So `for ally in near(centre): ally.might += 2` need not
build the list: it need only ask whether that entity would be in it. Where the list is `held(…)` with filters on it,
even behind calls, those filters are applied to the one entity. The cost of a read then does not grow with the crowd.
"""

from attrs import evolve

from dweomer.checker.clauses import OWNER, Clause, If, Let, nested
from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import Program, Subject
from dweomer.ir.types import BOOL, EntityType, Optional
from dweomer.syntax.source import Span

_MAX_CALLS = 8
"""How many calls deep to look for the `held`. It also ends the search in a function that calls itself."""


def remove_aura_loops(program: Program) -> None:
    groups = (entry for kind in program.kinds for entry in kind.modifiers.items())
    far = {modifier.function: None for (subject, *_), group in groups if subject is Subject.ANY for modifier in group}
    for function in far:
        function.body = _without_loops(function.body, function)


def _without_loops(block: core.Block, function: Function) -> core.Block:
    statements: list[core.Statement] = []
    for statement in block:
        if isinstance(statement, core.For) and (replacement := _as_a_test(statement, function)):
            statements += replacement
            continue
        for part in statement.branches if isinstance(statement, core.If) else [statement]:
            if isinstance(part, core.Branch | core.For):
                part.body = _without_loops(part.body, function)
        statements.append(statement)
    return tuple(statements)


def _as_a_test(loop: core.For, function: Function) -> core.Block | None:
    match loop.body:
        case (core.If(branches=(core.Branch(test=core.Builtin(name="equal") as test, body=body),)),):
            match test.arguments:
                case core.Local(slot=loop.slot), core.Local() as owner if owner.slot == OWNER:
                    membership = _Membership(function, owner)
                    if clauses := membership.clauses(loop.source, _MAX_CALLS):
                        function.slots = membership.slots
                        return nested(loop.span, [*clauses, Let(loop.slot, owner)], body)
    return None


class _Membership:
    def __init__(self, function: Function, entity: core.Local) -> None:
        self.slots = function.slots
        self._entity = entity

    def clauses(self, source: core.Expr, calls_left: int) -> list[Clause] | None:
        """Clauses that all hold if the entity is in the list. None unless the list is sure to have no repeats."""
        span = source.span
        match source:
            case core.Builtin(name="held", arguments=(holder, pattern)):
                assert isinstance(self._entity.type, EntityType)
                own_holder = core.Get(span, self._owner(), "holder", type=Optional(self._entity.type))
                return [_test(span, "equal", own_holder, holder), _test(span, "is_a", self._owner(), pattern)]
            case core.Builtin(name="remove", arguments=(whole, taken)) if first := self.clauses(whole, calls_left):
                return [*first, _test(span, "not", _test(span, "is_in", self._owner(), taken).value)]
            case core.Comprehension(element=core.Local(slot=slot), clauses=(loop, *filters)):
                is_a_filter = loop.slot == slot and all(each.slot is None for each in filters)
                if is_a_filter and (first := self.clauses(loop.source, calls_left)):
                    return [*first, Let(slot, self._owner()), *(If(each.source) for each in filters)]
            case core.Call() if calls_left:
                return self._inside_call(source, calls_left - 1)
        return None

    def _inside_call(self, call: core.Call, calls_left: int) -> list[Clause] | None:
        callee = call.routine.chain[0]
        if not callee.body or any(isinstance(node, core.Inherited) for node in core.walk(*callee.body)):
            return None
        first_slot = self.slots
        self.slots += callee.slots
        clauses: list[Clause] = [Let(first_slot + place, value) for place, value in enumerate(call.arguments)]
        for statement in callee.body:
            match _moved(statement, first_slot, call.span):
                case core.Assign(place=core.Local(slot=slot), path=(), operator=None, value=value):
                    clauses.append(Let(slot, value))
                case core.Return(value=value) if last := self.clauses(value, calls_left):
                    return [*clauses, *last]
                case _:
                    break
        return None

    def _owner(self) -> core.Local:
        return evolve(self._entity)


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
