"""Finding a modifier that reads the very stat that it changes, and so would call itself without end."""

from collections.abc import Container, Iterator, Sequence

from dweomer.checker.clauses import OWNER, SELF, Clause, If, Let
from dweomer.checker.coercion import unguarded
from dweomer.checker.scope import Scope
from dweomer.checker.symbols import Member
from dweomer.ir import core
from dweomer.ir.types import EntityType


def report_self_read(
    scope: Scope, stat: Member, clauses: Sequence[Clause], results: Sequence[core.Expr], subject: core.Expr
) -> None:
    """An error if the modifier can never take effect without such a read. A warning if it can."""
    reads = list(_self_reads(stat, clauses, results, subject))
    if not reads:
        return
    guards = [clause.value for clause in clauses if not isinstance(clause, Let)]
    others = [*(clause.value for clause in clauses if isinstance(clause, Let)), *results]
    must_fail = any(_reads_to_pass(each, reads) for each in guards) or any(_reads(each, reads) for each in others)
    read = reads[0].span
    (scope.findings.problems if must_fail else scope.findings.warnings).report(
        "modifier-cycle",
        f"this modifier {'reads' if must_fail else 'may read'} `{stat.name}`, the very stat that it changes",
        read,
        label="to work this out, the modifier would have to run again",
        hint=f"for a floor or a cap, write `at least` or `at most`; to leave out modifiers, read `base({read.text})`",
    )


def _self_reads(
    stat: Member, clauses: Sequence[Clause], results: Sequence[core.Expr], subject: core.Expr
) -> Iterator[core.Get]:
    tests = [place for place, clause in enumerate(clauses) if isinstance(clause, If) and clause.is_subject_test]
    for place, value in enumerate([*(clause.value for clause in clauses), *results]):
        # What comes before the test of the subject runs again at a read of the stat on any entity at all.
        is_for_any_entity = bool(tests) and place <= tests[0]
        for node in core.walk(value):
            if not isinstance(node, core.Get) or not _is_read_of(node, stat):
                continue
            if is_for_any_entity or _path(node.owner) == _path(subject) != ():
                yield node


def _is_read_of(node: core.Get, stat: Member) -> bool:
    owner = node.owner.type
    return node.key == stat.key and isinstance(owner, EntityType) and stat.family in owner.category.ancestors


def _path(node: core.Expr) -> tuple[object, ...]:
    """A variable and the fields followed from it. Empty for any other expression."""
    match unguarded(node):
        case core.Local(slot=slot):
            return (SELF, "holder") if slot == OWNER else (slot,)
        case core.Global(variable=variable):
            return (variable,)
        case core.Get(owner=owner, key=key) if start := _path(owner):
            return (*start, key)
    return ()


def _reads(node: core.Node, reads: Container[core.Node]) -> bool:
    """Whether evaluating it is sure to make one of these reads."""
    match node:
        case _ if node in reads:
            return True
        case core.Conditional():
            return _reads(node.condition, reads) or (_reads(node.then, reads) and _reads(node.otherwise, reads))
        case core.Comprehension():
            return _reads(node.clauses[0].source, reads)
    return any(_reads(child, reads) for child in core.children(node))


def _reads_to_pass(node: core.Expr, reads: Container[core.Node]) -> bool:
    """Whether a condition cannot hold, or a list have an item, without making one. `a and b` is `b if a else false`."""
    match node:
        case core.Literal(value=False):
            return True
        case core.Comprehension():
            return any(_reads_to_pass(clause.source, reads) for clause in node.clauses) or _reads(node.element, reads)
        case core.Conditional(condition=test, then=then, otherwise=otherwise):
            when_true = _reads_to_pass(test, reads) or _reads_to_pass(then, reads)
            return _reads(test, reads) or (when_true and _reads_to_pass(otherwise, reads))
    return _reads(node, reads)
