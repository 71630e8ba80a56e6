"""Fusing the two hottest loops of a game: over the modifiers of a stat, and over the rules of a timer.

Each becomes one function, with the small bodies that it would call inlined. In the generated code, `v0` is `self` in
the inlined body, `v1` is the entity whose stat is being read, and `r` is the body's result.
"""

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from dweomer.compiler.builtins import INT_OPERATORS, overflow_checked
from dweomer.compiler.nodes import Expr, Stmt
from dweomer.compiler.statements import FunctionEmitter
from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import Field, Kind, Modifier, Program, Sort, Subject, Timer, reach_key
from dweomer.ir.types import INT, Category, ListOf
from dweomer.runtime.values import EXISTS, HELD

if TYPE_CHECKING:
    from dweomer.compiler.modules import ModuleBuilder

_MAX_GROUPS = 100
Groups = dict[tuple[Modifier, ...], list[Kind]]
"""The kinds that modify one stat, grouped by their modifiers."""
Marks = tuple[object, ...]
"""For each rule of a timer, the counts at which it runs, or None for every turn."""


class _Inlined(FunctionEmitter):
    """Lowers a body for inlining. Each `return` must be in tail position, since it becomes an assignment."""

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
    def _call_or_inline(self, function: Function, kinds: Sequence[Kind]) -> list[Stmt]:
        """Statements that leave the function's result in `r`, given that `v0` is of one of these kinds."""
        if not (function.is_leaf and function.default is None and _returns_last(function.body)):
            given = (self.name(f"v{slot}") for slot in range(function.arguments))
            return [self.assign("r", self.call_compiled(self.name(self.module.entry((function,))), *given))]
        inlined = _Inlined(self.module, function, lambda result: [self.assign("r", result)])
        inlined.self_kinds = kinds
        inlined.hoists = self.hoists
        return [self.assign("r", self.literal(None)), inlined.with_stack_entry(inlined.block(function.body))]

    def stat(self, name: str, key: str, field: Field, by_subject: dict[Subject, Groups]) -> Stmt:
        """`EntityRules.stat`, specialised for one stat. Only plain sums are applied inline; `finish` does the rest."""
        cells = self.name("cells")
        total = self.name("total")
        is_list = isinstance(field.type, ListOf)
        loaded = self.call(self.machine("load"), cells, self.literal(key))
        stored = self.index(cells, key)
        if not self.facts.field(field.family, key).is_always_present:
            stored = self.if_expr(self.compare(self.literal(key), "in", cells), stored, loaded)
        self.out += [
            self.assign("cells", self.dot(self.name("v1"), "cells")),
            self.assign("total", loaded if is_list else stored),
        ]
        self.charge_for(self.index(cells, HELD), is_sized=True)
        if Subject.ANY in by_subject:
            listed = self.call(self.dot(self.machine("cells"), "get"), self.literal(reach_key(key)), self.tuple_of([]))
            self.out.append(self.assign("reaching", listed))
            self.charge_for(self.name("reaching"), is_sized=True)
        self.out.append(self.if_(self.not_(self.index(cells, EXISTS)), [ast.Return(total, **self.location)]))
        result: Expr = total
        if not all(modifier.is_plain_sum for modifier in _modifiers_in(by_subject)):
            later = self.name("later")
            self.out.append(self.assign("later", self.tuple_of([])))
            result = self.if_expr(later, self.call("finish", total, later), total)
        if groups := by_subject.get(Subject.SELF):
            self.out.append(self.assign("v0", self.name("v1")))
            self.out += self._apply_modifiers(groups, is_in_a_group=False)
        if groups := by_subject.get(Subject.HOLDER):
            modifying_kinds = self.constant(_kinds_in(groups))
            held = self.held_of_kinds(self.name("v1"), modifying_kinds, modifying_kinds)
            self.out.append(self.for_("v0", held, self._apply_modifiers(groups, is_in_a_group=True)))
        if groups := by_subject.get(Subject.ANY):
            self.out.append(self.for_("v0", self.name("reaching"), self._apply_modifiers(groups, is_in_a_group=False)))
        return self.define(name, ["v1"], [*self.out, ast.Return(result, **self.location)])

    def _apply_modifiers(self, groups: Groups, *, is_in_a_group: bool) -> list[Stmt]:
        """An if-chain on the kind of `v0`. With `is_in_a_group`, it is known to match, so the last test is left out."""
        kind = self.kind_of(self.name("v0"))
        # With many groups, it is quicker to rule them all out with one test first.
        tests_all_first = not is_in_a_group and len(groups) > 2
        chain: list[Stmt] = []
        for modifiers, kinds in sorted(groups.items(), key=lambda group: len(group[1])):  # built from its end
            body = []
            for modifier in modifiers:
                body += self._call_or_inline(modifier.function, kinds)
                body.append(self._apply(modifier))
            if not chain and (is_in_a_group or tests_all_first):
                chain = body
            else:
                chain = [self.if_(self.compare(kind, "in", self.constant(frozenset(kinds))), body, chain)]
        if tests_all_first:
            return [self.if_(self.compare(kind, "in", self.constant(_kinds_in(groups))), chain)]
        return chain

    def _apply(self, modifier: Modifier) -> Stmt:
        amount = self.name("r")
        total = self.name("total")
        operator = modifier.operator
        if not modifier.is_plain_sum:
            found = self.call("unpacked", self.constant(modifier), amount, self.name("v0"))
            change = self.assign("later", self.arithmetic(self.name("later"), "+", found))
            applies = amount if modifier.gives_list else self.compare(amount, "is not", self.literal(None))
            return self.if_(applies, [change])
        if operator in INT_OPERATORS:
            new_total = self.arithmetic(total, INT_OPERATORS[operator], amount)
            return self.if_(amount, [self.assign("total", overflow_checked(self, new_total))])
        check = self.capture(lambda: self.check_list_length(self.call("len", total)))[0]
        return self.if_(amount, [self.assign("total", self.arithmetic(total, "+", amount)), *check])

    def tick(self, name: str, timer: Timer, marks: Marks, kinds: Sequence[Kind]) -> Stmt:
        """`EntityRules.tick_if_set`, over a list of entities that were of these kinds when the turn began."""
        skip = ast.Continue(**self.location)
        cells = self.name("cells")
        left = self.name("left")
        entity = self.name("v0")
        kind = self.named_expr("kind", self.kind_of(entity))
        has_same_kind = self.compare(kind, "in", self.constant(frozenset(kinds)))
        slow_path = self.expr_stmt(self.call_machine("tick_if_set", entity, self.literal(timer.key)))
        is_set = self.compare(self.named_expr("count", self.index(cells, timer.key)), ">", self.literal(0))
        self.out += [
            self.if_(self.not_(has_same_kind), [slow_path, skip]),
            self.assign("cells", self.dot(entity, "cells")),
            self.if_(self.not_(self.and_(is_set, self.index(cells, EXISTS))), [skip]),
        ]
        for condition in timer.conditions:
            self.out += [*self._call_or_inline(condition, kinds), self.if_(self.not_(self.name("r")), [skip])]
        count = self.name("count")
        self.write(cells, timer.key, count, self.named_expr("left", self.arithmetic(count, "-", self.literal(1))))
        self.out.append(self.if_(self.not_(left), [self.expr_stmt(self.call(self.machine("note_timers"), entity))]))
        is_unchanged = [self.index(cells, EXISTS), self.compare(self.kind_of(entity), "is", self.name("kind"))]
        for place, (rule, due) in enumerate(zip(timer.rules, marks, strict=True)):
            is_due = self.literal(True) if due is None else self.compare(left, "in", self.constant(due))
            if place > 0:  # an earlier rule may have destroyed or transformed the entity
                is_due = self.and_(is_due, *is_unchanged)
            self.out.append(self.if_(is_due, self._call_or_inline(rule.function, kinds)))
        return self.define(name, ["due"], [self.for_("v0", self.name("due"), self.out)])


def modified_stats(program: Program) -> Iterator[tuple[tuple[Category, str], Field, dict[Subject, Groups]]]:
    """Each stat that can be fused, with the kinds that modify it."""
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
            yield (family, key), field, by_subject


def _can_fuse(field: Field, by_subject: dict[Subject, Groups]) -> bool:
    """Any other stat is left to runtime/stats.py."""
    has_inline_sums = field.type is INT or isinstance(field.type, ListOf)
    changes_base = any(modifier.changes_base for modifier in _modifiers_in(by_subject))
    return has_inline_sums and not changes_base and sum(map(len, by_subject.values())) <= _MAX_GROUPS


def _modifiers_in(by_subject: dict[Subject, Groups]) -> Iterator[Modifier]:
    return (modifier for groups in by_subject.values() for modifiers in groups for modifier in modifiers)


def marks_of(program: Program, kind: Kind, timer: Timer) -> Marks | None:
    """When each rule is due. None if that could not be worked out."""
    if any(rule.marks and (rule.marks, kind) not in program.constants for rule in timer.rules):
        return None
    return tuple(program.constants[rule.marks, kind] if rule.marks else None for rule in timer.rules)
