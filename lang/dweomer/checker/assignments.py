"""Statements that change a place: `=`, compound assignments such as `+=`, and `become`."""

from collections.abc import Iterator
from typing import NamedTuple

from dweomer.checker.calls import is_assignable
from dweomer.checker.coercion import maybe_none
from dweomer.checker.effects import Effect
from dweomer.checker.expressions import ExpressionChecker
from dweomer.checker.names import infer_owner, is_known, own_field, qualified, read_attribute, report_unknown
from dweomer.checker.operators import arithmetic
from dweomer.checker.scope import Typed
from dweomer.ir import core
from dweomer.ir.types import (
    INT,
    NEVER,
    NONE,
    RATIO,
    UNKNOWN,
    EntityType,
    KindOf,
    MapOf,
    Optional,
    RecordType,
    Type,
    fits,
    required,
    widen,
)
from dweomer.syntax import ast

_FIXED = {"self": "to change its kind, write `self become some_kind`", "holder": "to move this, assign `self.holder`"}


class Place(NamedTuple):
    """A variable or field, the path to an entry inside it, and the declared type of what is there."""

    root: core.Local | core.Global | core.Get
    path: tuple[core.Expr, ...]
    type: Type
    is_stat: bool = False

    def entry(self, key: core.Expr, type_: Type) -> "Place":
        return self._replace(path=(*self.path, key), type=type_)


def check_assign(scope: ExpressionChecker, node: ast.Assign) -> core.Statement:
    place = _place(scope, node.target)
    if place is None:
        return core.Evaluate(node.span, scope.infer(node.value, UNKNOWN).node)
    root, path, declared, _ = place
    root.type = root.type if path else declared
    if not isinstance(root, core.Local):
        scope.record_use(Effect.WRITES, node.span)
    what = f"`{node.target.span.text}`"
    value = scope.value(node.value, declared)
    if isinstance(node.target, ast.Name) and (local := scope.local(node.target.text)):
        declared = scope.complete_type(local, value.type)
    known = scope.path(node.target)
    if node.operator == "=":
        if place.is_stat:
            _report_baked_modifiers(scope, node)
        scope.forget(known)
        if known and isinstance(declared, Optional) and value.type is not NONE and not isinstance(value.type, Optional):
            scope.narrowings = {**scope.narrowings, known: declared.of}
        return core.Assign(node.span, root, path, None, scope.coerce(value, declared, what))
    current = Typed(core.Literal(node.target.span, None), scope.narrowings.get(known or (), declared))
    if found := arithmetic(scope, node.span, node.operator[:-1], current, value):
        operation, operand_type, result = found
        operand = scope.coerce(value, operand_type, what)
        if node.operator == "*=" and required(declared) is INT and result is RATIO:
            _report_fractional_product(scope, node, place.is_stat)
        elif not fits(result, declared):
            operand = scope.coerce(Typed(operand, result), required(declared), what)
        return core.Assign(node.span, root, path, operation, operand)
    return core.Evaluate(node.span, value.node)


def _place(scope: ExpressionChecker, node: ast.Expr) -> Place | None:
    """None, after reporting an error, if the expression cannot be assigned."""
    if isinstance(node, ast.Name) and (local := scope.local(node.text)):
        scope.symbols.note(node.span, local)
        if local.fixed:
            hint = _FIXED.get(node.text, "to redirect the event, send it to the other entity, and `prevent` this one")
            scope.report("read-only", f"`{node.text}` cannot be assigned here", node.span, hint=hint)
            return None
        scope.changes_a_copy |= local.is_copy
        return Place(core.Local(node.span, local.slot, type=local.type), (), local.type)
    if isinstance(node, ast.Name) and node.text == "holder" and scope.local("self"):
        node = own_field(node)
    if isinstance(node, ast.Name) and not is_known(scope, node.text):
        report_unknown(scope, node, is_assigned=True)
        scope.declare(node.text, UNKNOWN, node.span)  # so that one forgotten `let` is one error
        return None
    if isinstance(node, ast.Index):
        return _entry(scope, node)
    if isinstance(node, ast.Attribute) and not qualified(scope, node):
        return _field(scope, node)
    narrowings = scope.narrowings
    scope.narrowings = {}
    typed = scope.infer(node)
    scope.narrowings = narrowings
    if isinstance(typed.node, core.Global):
        return Place(typed.node, (), typed.type)
    if typed.type is not UNKNOWN:
        hint = "declare it with `var` to change it" if isinstance(typed.node, core.Constant) else ""
        hint = "`advance()` moves it on" if node.span.text == "turn" else hint
        scope.report("read-only", "this cannot be assigned", node.span, hint=hint)
    return None


def _entry(scope: ExpressionChecker, node: ast.Index) -> Place | None:
    outer = _container(scope, node.owner)
    if outer is None:
        return None
    if outer.type == MapOf(NEVER, NEVER) and isinstance(node.owner, ast.Name):
        hint = f"give it a type, as in `let {node.owner.text}: Map[Text, Int] = {{}}`"
        scope.report("missing-type", "the type of this map is not known", node.owner.span, hint=hint)
        return None
    return outer.entry(*scope.subscript(Typed(core.Literal(node.owner.span, None), outer.type), node.key))


def _field(scope: ExpressionChecker, node: ast.Attribute) -> Place | None:
    owner = infer_owner(scope, node.owner)
    if isinstance(owner.type, EntityType) and node.name.text != "kind":
        member = scope.member(owner.type.category, node.name, "field")
        if member and is_assignable(scope, member, owner.type.category, node.name):
            is_stat = "stat" in member.words(owner.type.category)
            return Place(core.Get(node.span, owner.node, member.key), (), scope.type_of(member), is_stat)
    elif isinstance(owner.type, RecordType) and node.name.text in owner.type.fields:
        scope.symbols.note_field(node.name, owner.type)
        if outer := _container(scope, node.owner):
            position = core.Literal(node.name.span, list(owner.type.fields).index(node.name.text))
            return outer.entry(position, owner.type.fields[node.name.text])
    elif read_attribute(scope, node, owner).type is not UNKNOWN:
        hint = "change an entity's kind with `become`" if node.name.text == "kind" else "a kind's data never changes"
        scope.report("read-only", "this cannot be assigned", node.span, hint=hint)
    return None


def _container(scope: ExpressionChecker, node: ast.Expr) -> Place | None:
    place = _place(scope, node)
    if place and isinstance(place.type, Optional):
        if scope.path(node) not in scope.narrowings:
            scope.findings.problems.append(maybe_none(node.span, place.type))
        return place._replace(type=place.type.of)
    return place


def _report_fractional_product(scope: ExpressionChecker, node: ast.Assign, is_stat: bool) -> None:
    """It is the product that must be rounded. The usual advice would round the factor."""
    target = node.target.span.text
    current = f"base({target})" if is_stat else target
    is_compound = isinstance(node.value, ast.Binary | ast.Conditional)
    factor = f"({node.value.span.text})" if is_compound else node.value.span.text
    hint = f"write `{target} = round_down({current} * {factor})`, or use `round` or `round_up`"
    scope.report("wrong-type", f"`{target}` must be Int", node.value.span, label="this is Ratio", hint=hint)


def _report_baked_modifiers(scope: ExpressionChecker, node: ast.Assign) -> None:
    if any(read == node.target for read in _reads(node.value)):
        stat = node.target.span.text
        hint = f"write `{stat} += ...`, or read `base({stat})`"
        scope.report("stat-rewrite", "this would make the stat's modifiers permanent", node.span, hint=hint)


def _reads(value: ast.Expr) -> Iterator[ast.Node]:
    """The parts of an expression outside any `base(...)`."""
    calls = (node for node in ast.walk(value) if isinstance(node, ast.Call))
    bases = [call.span for call in calls if isinstance(call.callee, ast.Name) and call.callee.text == "base"]
    return (node for node in ast.walk(value) if not any(base.contains(node.span) for base in bases))


def check_become(scope: ExpressionChecker, node: ast.Become) -> core.Statement:
    subject = scope.value(node.subject)
    scope.becoming = node.kind
    target = scope.value(node.kind, UNKNOWN)
    scope.record_use(Effect.WRITES, node.span)
    scope.record_use(scope.symbols.hook("before_become"), node.span)
    scope.record_use(scope.symbols.hook("after_become"), node.span)
    if isinstance(target.type, KindOf):
        target = Typed(core.New(node.kind.span, target.node, (), ()), target.type.of)
    if isinstance(target.node, core.New):
        family = widen(target.type)
        if isinstance(subject.type, EntityType) and not fits(subject.type, family):
            message = f"this cannot become a kind of the {family} family"
            hint = "give both kinds a common parent type"
            scope.report("wrong-type", message, node.subject.span, label=f"this is {subject.type}", hint=hint)
        entity = scope.coerce(subject, family, "what changes its kind")
        if path := scope.path(node.subject):
            scope.narrowings = {**scope.narrowings, path: family}
        return core.Become(node.span, entity, target.node)
    if target.type is not UNKNOWN:
        hint = "write `become some_kind`, or `become some_kind(field=value)`"
        scope.report("wrong-type", "`become` takes a kind", node.kind.span, label=f"this is {target.type}", hint=hint)
    return core.Evaluate(node.span, subject.node)
