"""Finding a modifier that reads the very stat that it changes, and so would call itself without end.

The read may be in the modifier's own text, or inside a function, method or computed field that it uses.
"""

from collections.abc import Container, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from dweomer.checker.clauses import OWNER, SELF, Clause, If, Let
from dweomer.checker.coercion import unguarded
from dweomer.checker.symbols import Member, Symbols
from dweomer.ir import core
from dweomer.ir.callables import Chain
from dweomer.ir.program import Kind, Sort
from dweomer.ir.types import Category, EntityType
from dweomer.syntax.diagnostics import Remark

_MAX_CALLS = 5
"""How many calls deep to look. A read that is deeper is reported when it is met."""

_Path = tuple[object, ...]
"""A local's slot or a top-level variable, and then the fields followed from it."""
_Subjects = frozenset[_Path] | None
"""The ways in which some code can name the modified entity. None if a read on any entity at all is a cycle."""


class CheckedModifier(NamedTuple):
    stat: Member
    subject: core.Expr
    clauses: Sequence[Clause]
    results: Sequence[core.Expr]
    """Its amount and its tag."""


class _Read(NamedTuple):
    """What an expression does about the stat."""

    place: core.Get
    is_certain: bool


def report_self_reads(modifiers: Sequence[CheckedModifier], symbols: Symbols) -> None:
    """An error if a modifier can never take effect without such a read, and a warning if it can.

    Every function and kind must be checked by now.
    """
    searches: dict[Member, _Search] = {}
    for modifier in modifiers:
        if modifier.stat not in searches:
            searches[modifier.stat] = _Search(modifier.stat)
        if reads := searches[modifier.stat].in_modifier(modifier):
            _report(modifier, reads, symbols)


def _report(modifier: CheckedModifier, reads: dict[core.Node, _Read], symbols: Symbols) -> None:
    certain = _certain(reads)
    guards = [clause.value for clause in modifier.clauses if not isinstance(clause, Let)]
    others = [*(clause.value for clause in modifier.clauses if isinstance(clause, Let)), *modifier.results]
    must_fail = any(_reads_to_pass(each, certain) for each in guards) or any(_reads(each, certain) for each in others)
    node = certain[0] if must_fail and certain else next(iter(reads))
    place = reads[node].place
    (symbols.problems if must_fail else symbols.warnings).report(
        "modifier-cycle",
        f"this modifier {'reads' if must_fail else 'may read'} `{modifier.stat.name}`, the very stat that it changes",
        node.span,
        label="to work this out, the modifier would have to run again",
        hint="for a floor or a cap, write `at least` or `at most`; to leave out modifiers, read "
        f"`base({place.span.text if place is node else '...'})`",
        see=None if place is node else Remark(place.span, "it is read here"),
    )


class _Search:
    """For the reads of one stat."""

    def __init__(self, stat: Member) -> None:
        self._stat = stat
        self._in_function = cache(self._search_function)
        self._versions = cache(_versions)

    def in_modifier(self, modifier: CheckedModifier) -> dict[core.Node, _Read]:
        path = _path(modifier.subject)
        subjects = frozenset([path, (SELF, "holder")] if path == (OWNER,) else [path] if path else [])
        # What comes before the test of the subject runs again at a read of the stat on any entity at all.
        is_before_test = any(isinstance(clause, If) and clause.is_subject_test for clause in modifier.clauses)
        reads: dict[core.Node, _Read] = {}
        for clause in modifier.clauses:
            reads |= self._in_code([clause.value], None if is_before_test else subjects, (), _MAX_CALLS)
            if isinstance(clause, If) and clause.is_subject_test:
                is_before_test = False
        return reads | self._in_code(modifier.results, subjects, (), _MAX_CALLS)

    def _in_code(
        self, code: Sequence[core.Node], subjects: _Subjects, inherited: Chain, calls_left: int
    ) -> dict[core.Node, _Read]:
        reads: dict[core.Node, _Read] = {}
        for node in core.walk(*code):
            if isinstance(node, core.Get) and self._is_the_stat(node):
                if subjects is None or _path(node.owner) in subjects:
                    reads[node] = _Read(node, is_certain=True)
            elif calls_left and (read := self._in_call(node, subjects, inherited, calls_left - 1)):
                reads[node] = read
        return reads

    def _is_the_stat(self, node: core.Get) -> bool:
        owner = node.owner.type
        is_of_family = isinstance(owner, EntityType) and self._stat.family in owner.category.ancestors
        return node.key == self._stat.key and is_of_family

    def _in_call(self, node: core.Node, subjects: _Subjects, inherited: Chain, calls_left: int) -> _Read | None:
        if not isinstance(node, core.Call | core.Inherited | core.Invoke | core.Get):
            return None
        arguments = (node.owner,) if isinstance(node, core.Get) else node.arguments
        passed = None if subjects is None else frozenset(_as_seen_by_callee(subjects, arguments))
        if passed == frozenset():
            return None
        if isinstance(node, core.Get | core.Invoke):
            owner = arguments[0].type
            chains = self._versions(owner.category, node.key) if isinstance(owner, EntityType) else []
        else:
            chains = [node.routine.chain if isinstance(node, core.Call) else inherited]
        found = [self._in_function(chain, passed, calls_left) if chain else None for chain in chains]
        first = next(filter(None, found), None)
        return first and _Read(first.place, all(each and each.is_certain for each in found))

    def _search_function(self, chain: Chain, subjects: _Subjects, calls_left: int) -> _Read | None:
        body = chain[0].body
        if subjects is not None:  # a parameter that is assigned may name something else by then
            places = (node.place for node in core.walk(*body) if isinstance(node, core.Assign))
            assigned = {place.slot for place in places if isinstance(place, core.Local)}
            subjects = frozenset(path for path in subjects if path[0] not in assigned)
        reads = self._in_code(body, subjects, chain[1:], calls_left)
        return _Read(next(iter(reads.values())).place, _block_reads(body, _certain(reads))) if reads else None


def _versions(category: Category, key: str) -> list[Chain]:
    """The code that each kind runs for a method or a field. It is empty for a field that is not computed."""
    chains: dict[Chain, None] = {}
    for kind in sorted(category.descendants, key=lambda each: each.name):
        if isinstance(kind, Kind) and key in kind.methods:
            chains[kind.methods[key]] = None
        elif isinstance(kind, Kind) and (field := kind.fields.get(key)):
            chains[field.chain if field.sort is Sort.COMPUTED else ()] = None
    return list(chains)


def _as_seen_by_callee(subjects: frozenset[_Path], arguments: Sequence[core.Expr]) -> Iterator[_Path]:
    for subject in subjects:
        if not isinstance(subject[0], int):  # a top-level variable
            yield subject
        for slot, path in enumerate(map(_path, arguments)):
            if path and subject[: len(path)] == path:
                yield (slot, *subject[len(path) :])


def _path(node: core.Expr) -> _Path:
    """Empty for any expression that is not one."""
    match unguarded(node):
        case core.Local(slot=slot):
            return (slot,)
        case core.Global(variable=variable):
            return (variable,)
        case core.Get(owner=owner, key=key) if start := _path(owner):
            return (*start, key)
    return ()


def _certain(reads: dict[core.Node, _Read]) -> list[core.Node]:
    return [node for node, read in reads.items() if read.is_certain]


def _block_reads(block: core.Block, reads: Container[core.Node]) -> bool:
    """Whether it is sure to make one of these reads before it can return."""
    for statement in block:
        match statement:
            case core.Assign(value=first) | core.Return(value=first) | core.For(source=first) if _reads(first, reads):
                return True
            case core.If(branches=(branch, *_)) if _reads(branch.test, reads):
                return True
        if any(isinstance(node, core.Return) for node in core.walk(statement)):
            break
    return False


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
