"""The two rounds that a game makes most: over the modifiers of a stat, and over the rules of a timer.

Each is one function, with the small bodies that it would call written into it. `v0` is the entity whose body that is.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from dweomer.compiler.builtins import SIGNS, in_range
from dweomer.compiler.nodes import Expr, Stmt
from dweomer.compiler.statements import FunctionEmitter
from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import Field, Kind, Modifier, Program, Sort, Subject, Timer
from dweomer.ir.types import INT, Category, ListOf
from dweomer.runtime.values import EXISTS, HELD

if TYPE_CHECKING:
    from dweomer.compiler.modules import ModuleBuilder

_FUSED_SUBJECTS = frozenset({Subject.SELF, Subject.HOLDER})
_FUSED_INT_OPERATORS = frozenset({"add", "subtract"})
_FUSED_LIST_OPERATORS = frozenset({"concatenate", "remove"})
_MOST_GROUPS = 100
Groups = dict[tuple[Modifier, ...], list[Kind]]
Marks = tuple[object, ...]


class _Inlined(FunctionEmitter):
    """A body whose `return` is always the last thing that it does."""

    def __init__(self, module: "ModuleBuilder", function: Function, use: Callable[[Expr], list[Stmt]]) -> None:
        super().__init__(module, (function,))
        self._use = use

    def lower_return(self, node: core.Return) -> None:
        result = self.value(node.value)
        self.out += self._use(result)


def _returns_last(block: core.Block) -> bool:
    def returns(*statements: core.Statement) -> bool:
        return any(type(node) is core.Return for node in core.walk(*statements))

    if not returns(*block):
        return True
    *earlier, last = block
    if isinstance(last, core.If) and not returns(*earlier):
        return all(map(_returns_last, [*(branch.body for branch in last.branches), last.otherwise or ()]))
    return isinstance(last, core.Return) and not returns(*earlier)


def _kinds_in(groups: Groups) -> frozenset[Kind]:
    return frozenset(kind for kinds in groups.values() for kind in kinds)


class FusedEmitter(FunctionEmitter):
    def _run(self, function: Function, kinds: Sequence[Kind]) -> list[Stmt]:
        """Leaves its result in `r`. The entity is of one of these kinds."""
        if not (function.is_leaf and function.default is None and _returns_last(function.body)):
            given = (self.name(f"v{slot}") for slot in range(function.arguments))
            return [self.let("r", self.enter(self.name(self.module.entry((function,))), *given))]
        inlined = _Inlined(self.module, function, lambda result: [self.let("r", result)])
        inlined.own_kinds, inlined.at_hand = kinds, self.at_hand
        return [self.let("r", self.plain(None)), inlined.guarded(inlined.block(function.body))]

    def stat(self, name: str, key: str, field: Field, own: Groups, lent: Groups) -> Stmt:
        cells, total, is_list = self.name("cells"), self.name("total"), isinstance(field.type, ListOf)
        loaded = self.call(self.machine("load"), cells, self.plain(key))
        stored = self.index(cells, key)
        if not self.facts.field(field.family, key).is_everywhere:
            stored = self.choice(self.compare(self.plain(key), "in", cells), stored, loaded)
        self.out += [
            self.let("cells", self.dot(self.name("v1"), "cells")),
            self.let("total", loaded if is_list else stored),
        ]
        self.charge_for(self.index(cells, HELD), is_sized=True)
        self.out.append(self.when(self.negated(self.index(cells, EXISTS)), [ast.Return(total, **self.at)]))
        self.out += [self.let("removed", self.tuple_of([]))] if is_list else []
        self.out += [self.let("v0", self.name("v1")), *self._modify(own, is_in_a_group=False)] if own else []
        if lent:
            lenders = self.known(_kinds_in(lent))
            held = self.held_of_kinds(self.name("v1"), lenders, lenders)
            self.out.append(self.each("v0", held, self._modify(lent, is_in_a_group=True)))
        removed = self.name("removed")
        result = self.choice(removed, self.call("without", total, removed), total) if is_list else total
        return self.define(name, ["v1"], [*self.out, ast.Return(result, **self.at)])

    def _modify(self, groups: Groups, *, is_in_a_group: bool) -> list[Stmt]:
        """With `is_in_a_group`, the entity is known to be in some group."""
        kind, forks = self.kind_of(self.name("v0")), list[Stmt]()
        is_in_one = is_in_a_group or len(groups) > 2
        for modifiers, kinds in sorted(groups.items(), key=lambda group: len(group[1])):
            body = [line for m in modifiers for line in (*self._run(m.function, kinds), self._apply(m.operator))]
            is_its = self.compare(kind, "in", self.known(frozenset(kinds)))
            forks = body if is_in_one and not forks else [self.when(is_its, body, forks)]
        if is_in_one and not is_in_a_group:
            return [self.when(self.compare(kind, "in", self.known(_kinds_in(groups))), forks)]
        return forks

    def _apply(self, operator: str) -> Stmt:
        amount, total = self.name("r"), self.name("total")
        if operator == "remove":
            change = self.let("removed", self.arithmetic(self.name("removed"), "+", amount))
        elif operator in SIGNS:
            change = self.let("total", in_range(self, self.arithmetic(total, SIGNS[operator], amount)))
        else:
            check = self.capture(lambda: self.check_list_length(self.call("len", total)))[0]
            return self.when(amount, [self.let("total", self.arithmetic(total, "+", amount)), *check])
        return self.when(amount, [change])

    def tick(self, name: str, timer: Timer, marks: Marks, kinds: Sequence[Kind]) -> Stmt:
        """As `EntityRules.tick_if_set`, for each of some entities that were of these kinds when the turn began."""
        skip = ast.Continue(**self.at)
        cells, left, entity = self.name("cells"), self.name("left"), self.name("v0")
        is_ours = self.compare(self.keeping("kind", self.kind_of(entity)), "in", self.known(frozenset(kinds)))
        slowly = self.do(self.ask_machine("tick_if_set", entity, self.plain(timer.key)))
        is_set = self.compare(self.keeping("count", self.index(cells, timer.key)), ">", self.plain(0))
        self.out += [
            self.when(self.negated(is_ours), [slowly, skip]),
            self.let("cells", self.dot(entity, "cells")),
            self.when(self.negated(self.both(is_set, self.index(cells, EXISTS))), [skip]),
        ]
        for condition in timer.conditions:
            self.out += [*self._run(condition, kinds), self.when(self.negated(self.name("r")), [skip])]
        count = self.name("count")
        self.write(cells, timer.key, count, self.keeping("left", self.arithmetic(count, "-", self.plain(1))))
        self.out.append(self.when(self.negated(left), [self.do(self.call(self.machine("note_timers"), entity))]))
        is_unchanged = [self.index(cells, EXISTS), self.compare(self.kind_of(entity), "is", self.name("kind"))]
        for place, (rule, due) in enumerate(zip(timer.rules, marks, strict=True)):
            is_due = self.plain(True) if due is None else self.compare(left, "in", self.known(due))
            self.out.append(
                self.when(self.both(is_due, *is_unchanged) if place else is_due, self._run(rule.function, kinds))
            )
        return self.define(name, ["due"], [self.each("v0", self.name("due"), self.out)])


def modified_stats(program: Program) -> Iterator[tuple[tuple[Category, str], Field, Groups, Groups]]:
    """Each stat that can be fused, with the kinds that modify it in themselves and in a holder."""
    kinds = (*program.kinds, program.placeholder)
    found: dict[tuple[Category, str], dict[Subject, Groups]] = {}
    for kind in kinds:
        for (subject, family, key), modifiers in kind.modifiers.items():
            groups = found.setdefault((family, key), {}).setdefault(subject, {})
            groups.setdefault(tuple(modifiers), []).append(kind)
    for (family, key), by_subject in found.items():
        fields = (kind.fields[key] for kind in kinds if family in kind.ancestors and key in kind.fields)
        field = next((each for each in fields if each.sort is Sort.STAT), None)
        if field and _can_fuse(field, by_subject):
            yield (family, key), field, by_subject.get(Subject.SELF, {}), by_subject.get(Subject.HOLDER, {})


def _can_fuse(field: Field, by_subject: dict[Subject, Groups]) -> bool:
    """Any other stat is left to runtime/stats.py."""
    groups = [modifiers for groups in by_subject.values() for modifiers in groups]
    operators = {modifier.operator for modifiers in groups for modifier in modifiers}
    if isinstance(field.type, ListOf):
        has_known_operators = operators <= _FUSED_LIST_OPERATORS
    else:
        has_known_operators = field.type is INT and operators <= _FUSED_INT_OPERATORS
    return has_known_operators and by_subject.keys() <= _FUSED_SUBJECTS and len(groups) <= _MOST_GROUPS


def marks_of(program: Program, kind: Kind, timer: Timer) -> Marks | None:
    """When each rule is due. None if that could not be worked out."""
    if any(rule.marks and (rule.marks, kind) not in program.constants for rule in timer.rules):
        return None
    return tuple(program.constants[rule.marks, kind] if rule.marks else None for rule in timer.rules)
