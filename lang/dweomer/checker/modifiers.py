"""One modifier, checked and lowered to a function of `self` and the entity whose stat is being read.

    while self.worn:                              if self.worn:
        for ally in allies():          becomes        for ally in allies():
            ally.might += 2                               if ally == owner: found += [[2, none]]

`ir.program.Modifier` says what the function gives.
"""

from collections.abc import Iterator

from attrs import evolve

from dweomer.checker import effects
from dweomer.checker.auras import without_subject_loop
from dweomer.checker.clauses import OWNER, SELF, Clause, For, If, Let, nested
from dweomer.checker.coercion import unguarded
from dweomer.checker.operators import arithmetic, condition
from dweomer.checker.scope import Findings, Typed
from dweomer.checker.self_reads import CheckedModifier
from dweomer.checker.statements import BodyChecker
from dweomer.checker.symbols import Member, Shape, Symbols, member_key
from dweomer.ir import core
from dweomer.ir.program import Stage, Subject, plain_name
from dweomer.ir.types import (
    INT,
    RANGE,
    RATIO,
    UNKNOWN,
    Category,
    DiceOf,
    EntityType,
    ListOf,
    Optional,
    Type,
    fits,
    required,
)
from dweomer.support.wording import listing
from dweomer.syntax import ast

_BOUNDS = {"at least": "max", "at most": "min", "=": "set"}
"""The operators that are not arithmetic, and how the runtime names each."""
_STAGES = {"at least": Stage.FLOOR, "at most": Stage.CAP, "=": Stage.SET, "*=": Stage.PRODUCT}
_BASE_STAGES = {"at least": Stage.BASE_FLOOR, "at most": Stage.BASE_CAP, "=": Stage.BASE_SET}
_ENTRIES = ListOf(UNKNOWN)


class ModifierChecker:
    checked: CheckedModifier
    """Set by `lower`."""

    def __init__(self, shape: Shape, node: ast.Modifier, subject: Subject, stat: Member) -> None:
        self._shape = shape
        self._node = node
        self._subject = subject
        self.stat = stat
        """With `Subject.ANY` this is a guess until `lower` has found the subject's type."""
        self._subject_value: core.Expr = core.Local(node.span, SELF if subject is Subject.SELF else OWNER)
        self.operation = "add"
        self.gives_list = False

    @property
    def stage(self) -> Stage:
        if self._node.is_on_base:
            return _BASE_STAGES[self._node.operator]
        return Stage.REMOVAL if self.operation == "remove" else _STAGES.get(self._node.operator, Stage.SUM)

    def lower(self, scope: BodyChecker) -> core.Block:
        """The scope's first two slots are `self` and the stat's owner."""
        with scope.restricted(effects.MODIFIER):
            clauses, amount, tag = self._check(scope, self._holder_needed(scope))
        self.checked = CheckedModifier(self.stat, self._subject_value, clauses, [amount, tag])
        span = self._node.span
        clauses = without_subject_loop(scope, clauses)
        has_loop = any(isinstance(clause, For) for clause in clauses)
        self.gives_list = has_loop or self._node.tag is not None or self._node.operator == "="
        entry = core.Builtin(span, "make_list", (core.Builtin(span, "make_list", (amount, tag)),))
        if not has_loop:
            return nested(span, clauses, (core.Return(span, entry if self.gives_list else amount),))
        slot = scope.new_slot()

        def found() -> core.Local:
            return core.Local(span, slot, type=_ENTRIES)

        return (
            core.Assign(span, found(), (), None, core.Builtin(span, "make_list", ())),
            *nested(span, clauses, (core.Assign(span, found(), (), "concatenate", entry),)),
            core.Return(span, found()),
        )

    def _check(self, scope: BodyChecker, holder: Category | None) -> tuple[list[Clause], core.Expr, core.Expr]:
        clauses = _require_holder(scope, holder, self._node) if holder else []
        if self._subject is Subject.ANY:
            clauses += self._far_clauses(scope)
        else:
            clauses += [check_clause(scope, each) for each in self._node.clauses]
        return clauses, self._amount(scope), self._tag(scope)

    # Reaching any entity

    def _holder_needed(self, scope: BodyChecker) -> Category | None:
        """What `holder` must be for the modifier to make sense. It does nothing while its holder is anything else."""
        mentions_holder = any(isinstance(each, ast.Name) and each.text == "holder" for each in ast.walk(self._node))
        if self._subject is not Subject.ANY or not mentions_holder:
            return None
        symbols = scope.symbols
        errors: dict[Category | None, int] = {}
        for family in (None, symbols.entity.category, self.stat.family):
            errors[family] = self._errors_with(scope, family)
            if not errors[family]:
                return family
        others = dict.fromkeys(category.family for category in symbols.shapes if category.family not in errors)
        errors.update({family: self._errors_with(scope, family) for family in others})
        possible = [family.name for family in others if not errors[family]]
        if len(possible) > 1:
            message = f"`holder` could be {listing(possible, 'or')} here"
            hint = f"say which, as in `while holder is {possible[0]}:`"
            scope.report("ambiguous-name", message, self._node.span, hint=hint)
        # Its errors are then those of the likeliest reading.
        return min(errors, key=lambda family: (errors[family], family is None))

    def _errors_with(self, scope: BodyChecker, holder: Category | None) -> int:
        trial = BodyChecker(scope.symbols, Findings(), scope.file)
        trial.declare("self", EntityType(self._shape.category), self._node.span, fixed=True)
        trial.new_slot()
        ModifierChecker(self._shape, self._node, self._subject, self.stat)._check(trial, holder)
        return len(trial.findings.problems)

    def _far_clauses(self, scope: BodyChecker) -> Iterator[Clause]:
        """The clauses, and among them the test of whether the subject is the entity whose stat is being read.

        This function runs at each read of the stat, on any entity. So a condition that itself reads the stat waits
        until after that test, or it would never end.
        """
        subject = self._node.subject
        written = list(_split_conditions(self._node.clauses))
        conditions = (each for each in written if isinstance(each, ast.Clause) and each.name is None)
        waiting = [each for each in conditions if _may_read(scope.symbols, each, self._node.name.text)]
        is_tested = False
        for clause in written:
            if clause not in waiting:
                yield check_clause(scope, clause)
            if isinstance(clause, ast.Clause) and clause.name == subject:
                yield from self._subject_tests(scope)
                is_tested = True
        if not is_tested:
            yield from self._subject_tests(scope)
        yield from (check_clause(scope, each) for each in waiting)

    def _subject_tests(self, scope: BodyChecker) -> Iterator[Clause]:
        """In `a.b.stat`, nothing is modified if `a` or `a.b` is none."""
        *links, written = _prefixes(self._node.subject)
        for link in links:
            path = scope.path(link)
            typed = _silent_copy(scope).infer(link)
            if path and isinstance(typed.type, Optional):
                present = ast.Compare(link.span, (link, ast.Literal(link.span, None)), ("!=",))
                yield check_clause(scope, ast.Clause(link.span, None, present))
        subject = scope.value(written)
        self._subject_value = subject.node
        self._find_stat(scope, required(subject.type))
        if (path := scope.path(written)) and isinstance(known := required(subject.type), EntityType):
            is_vaguer = known.category in self.stat.family.ancestors
            scope.narrowings = {**scope.narrowings, path: EntityType(self.stat.family) if is_vaguer else known}
        owner = core.Local(written.span, OWNER, type=EntityType(scope.symbols.entity.category))
        yield If(core.Builtin(written.span, "equal", (unguarded(subject.node), owner)), is_subject_test=True)

    def _find_stat(self, scope: BodyChecker, subject: Type) -> None:
        name = self._node.name
        if not isinstance(subject, EntityType):
            if subject is not UNKNOWN:
                hint = "to reach each of a list, write `for each in ...:` above it" if type(subject) is ListOf else ""
                span = self._node.subject.span
                scope.report("wrong-type", "only an entity has stats", span, label=f"this is {subject}", hint=hint)
            return
        family = subject.category.family
        named = [each for each in scope.symbols.members[member_key(name.text, scope.file)] if each.is_stat]
        found = [each for each in named if each.family.is_related_to(family)]
        if len(found) > 1:
            found = [each for each in found if each.family is not self._shape.category.family]
        if len(found) == 1:
            self.stat = found[0]
            scope.symbols.note(name.span, self.stat)
            return
        families = listing(each.family.name for each in found or named)
        if found:
            hint = "test the subject first, with `is`"
            scope.report("ambiguous-name", f"{families} each have `{name.text}`", name.span, hint=hint)
        else:
            scope.report("not-a-stat", f"{family} has no stat `{name.text}`", name.span, hint=f"{families} has one")

    # The change itself

    def _amount(self, scope: BodyChecker) -> core.Expr:
        node = self._node
        type_ = scope.type_of(self.stat)
        what = f"a change to `{self.stat.name}`"
        amount = scope.value(node.amount, type_)
        is_number = fits(type_, RATIO)
        if is_number and type_ is not UNKNOWN and amount.type in (DiceOf(INT), RANGE):
            hint = "a modifier cannot roll: declare the stat as Dice, or keep a roll in a `var` and read that"
            label = f"this is {amount.type}"
            scope.report("wrong-type", f"{what} must be {type_}", node.amount.span, label=label, hint=hint)
            return amount.node
        if node.operator in _BOUNDS:
            self.operation = _BOUNDS[node.operator]
            if node.operator != "=" and not is_number:
                self._report_operator(scope, type_)
                return amount.node
            return scope.coerce(amount, type_, what)
        if not (is_number or isinstance(type_, ListOf) or (type_ == DiceOf(INT) and node.operator != "*=")):
            self._report_operator(scope, type_)
            return amount.node
        found = arithmetic(scope, node.span, node.operator[0], Typed(amount.node, type_), amount)
        if found is None:
            return amount.node
        self.operation = found[0]
        if type_ is INT and node.operator == "*=":
            return scope.coerce(amount, RATIO, what)
        if type_ is INT and amount.type is RATIO:
            hint = "to scale it, write `*= 110%`, say; or else `round_down(...)` the amount"
            scope.report("wrong-type", f"{what} must be Int", node.amount.span, hint=hint)
            return amount.node
        return scope.coerce(amount, type_, what)

    def _report_operator(self, scope: BodyChecker, type_: Type) -> None:
        takes_sums = isinstance(type_, ListOf) or type_ == DiceOf(INT)
        hint = f"{type_} takes {'`+=`, `-=` and `=`' if takes_sums else 'only `=`'}"
        message = f"`{self.stat.name}` is {type_}, and cannot take `{self._node.operator}`"
        scope.report("wrong-type", message, self._node.span, hint=hint)

    def _tag(self, scope: BodyChecker) -> core.Expr:
        node = self._node
        if node.tag is None:
            return core.Literal(node.span, None)
        if node.operator in _BOUNDS or isinstance(scope.type_of(self.stat), ListOf):
            message = "a tag is only for `+=`, `-=` and `*=` on a number or dice"
            scope.report("misplaced", message, node.tag.span, hint="remove the `as`")
        tag = scope.value(node.tag)
        problems = scope.findings.problems
        if problems and problems[-1].code == "unknown-name" and problems[-1].span == node.tag.span:
            hint = f'write `"{node.tag.span.text}"`, or make it a member of an enum'
            problems[-1] = problems[-1]._replace(hint=hint)
        return tag.node


def _require_holder(scope: BodyChecker, family: Category, node: ast.Modifier) -> list[Clause]:
    span = node.span
    type_ = EntityType(family)
    slot = scope.declare("holder", type_, span, fixed=True).slot
    self_ = scope.local("self")
    assert self_
    anything = Optional(EntityType(scope.symbols.entity.category))
    holder = core.Get(span, core.Local(span, SELF, type=self_.type), "holder", type=anything)
    test = core.Builtin(span, "is_a", (core.Local(span, slot, type=anything), core.Literal(span, type_)))
    return [Let(slot, holder), If(test)]


def check_clause(scope: BodyChecker, node: ast.Clause | ast.Let) -> Clause:
    if isinstance(node, ast.Let):
        (assignment,) = scope.body((node,))
        assert isinstance(assignment, core.Assign) and isinstance(assignment.place, core.Local)
        return Let(assignment.place.slot, assignment.value)
    if node.name:
        source, item = scope.loop_source(node.source)
        return For(scope.declare_new(node.name, item).slot, source)
    test = condition(scope, node.source)
    scope.narrowings = {**scope.narrowings, **test.if_true}
    return If(test.node)


def _silent_copy(scope: BodyChecker) -> BodyChecker:
    """For finding a type without reporting errors a second time."""
    trial = BodyChecker(scope.symbols, Findings(), scope.file)
    trial.blocks = [dict(block) for block in scope.blocks]
    trial.narrowings = scope.narrowings
    return trial


def _split_conditions(clauses: tuple[ast.Clause | ast.Let, ...]) -> Iterator[ast.Clause | ast.Let]:
    """`if a and b` as `if a`, and then `if b`."""
    for clause in clauses:
        match clause:
            case ast.Clause(name=None, source=ast.Binary(operator="and") as both):
                yield from _split_conditions((evolve(clause, source=both.left), evolve(clause, source=both.right)))
            case _:
                yield clause


def _may_read(symbols: Symbols, condition: ast.Clause, field: str) -> bool:
    """Whether the field is named there or in any `def` that it uses. It goes by names, as those may be unchecked."""
    pending: list[ast.Node] = [condition]
    seen = set()
    while pending:
        for node in ast.walk(pending.pop()):
            match node:
                case ast.Attribute(name=ast.Name(text=name)) if name == field:
                    return True
                case ast.Attribute(name=ast.Name(text=name)) | ast.Call(callee=ast.Name(text=name)) if name not in seen:
                    seen.add(name)
                    pending += _functions_called(symbols, name)
    return False


def _functions_called(symbols: Symbols, name: str) -> list[ast.Function]:
    """Every top-level function, method and computed field of this name, with their patches."""
    keys = [key for key in symbols.members if plain_name(key) == name] if name.startswith("_") else [name]
    members = (member for key in keys for member in symbols.members.get(key, ()))
    layers = [layer for member in members for _, layer in member.declarations]
    layers += [layer for symbol in symbols.by_name.get(name, ()) for layer in symbol.layers]
    return [layer.node for layer in layers if isinstance(layer.node, ast.Function)]


def _prefixes(node: ast.Expr) -> list[ast.Expr]:
    """For `a.b.c`: `a`, `a.b` and `a.b.c`."""
    return [*_prefixes(node.owner), node] if isinstance(node, ast.Attribute) else [node]
