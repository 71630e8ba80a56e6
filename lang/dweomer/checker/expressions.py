"""Expressions: the one place that dispatches on their form, with literals, text and indexing."""

from collections.abc import Sequence
from contextlib import ExitStack
from fractions import Fraction

from dweomer.checker.calls import infer_call, infer_inherited
from dweomer.checker.cells import infer_cell, report_repeated_cells
from dweomer.checker.chances import Chances
from dweomer.checker.coercion import convert, maybe_none
from dweomer.checker.effects import TEMPLATE
from dweomer.checker.names import infer_attribute, infer_name, infer_owner, written_dice
from dweomer.checker.operators import condition, element_type, infer_binary, infer_compare, infer_is, infer_unary
from dweomer.checker.scope import Scope, Typed
from dweomer.ir import core
from dweomer.ir.types import (
    BOOL,
    INT,
    NEVER,
    NONE,
    RANGE,
    RATIO,
    TEXT,
    UNKNOWN,
    DiceOf,
    EntityType,
    ListOf,
    MapOf,
    Optional,
    Type,
    fits,
    has_map,
    join,
    mentions,
    required,
)
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark

_LITERAL_TYPES: dict[type, Type] = {int: INT, Fraction: RATIO, bool: BOOL, type(None): NONE}


class ExpressionChecker(Scope):
    def infer(self, node: ast.Expr, expected: Type | None = None) -> Typed:
        typed = self._infer(node, expected)
        return Typed(typed.node, UNKNOWN) if mentions(typed.type, UNKNOWN) else typed

    def _infer(self, node: ast.Expr, expected: Type | None) -> Typed:
        span = node.span
        match node:
            case ast.Name(text="inherited") if not self.local("inherited"):
                return infer_inherited(self, span, None)
            case ast.Name():
                return infer_name(self, node, expected)
            case ast.Attribute():
                return infer_attribute(self, node)
            case ast.Call():
                return infer_call(self, node, expected)
            case ast.Unary():
                return infer_unary(self, node)
            case ast.Binary():
                return infer_binary(self, node, expected)
            case ast.Compare():
                return infer_compare(self, node)
            case ast.Is():
                return infer_is(self, node)
            case ast.Literal(value=value):
                plain = int(value) if isinstance(value, Fraction) and value.denominator == 1 else value
                return Typed(core.Literal(span, plain), _LITERAL_TYPES[type(value)])
            case ast.Dice(text=text):
                return written_dice(self, span, text)
            case ast.Text():
                return Typed(self._text(node), TEXT)
            case ast.Cell():
                return infer_cell(self, node, expected)
            case ast.Index():
                return self._index(node)
            case ast.Conditional():
                return self._conditional(node, expected)
            case ast.ListLiteral():
                hint = _item_hint(expected)
                items, type_ = self._unify([self.value(item, hint) for item in node.items], hint, "item of a list")
                return Typed(core.Builtin(span, "make_list", items), ListOf(type_))
            case ast.MapLiteral():
                self._report_repeated_keys(node)
                entries, map_type = self._entries(node.pairs, expected)
                report_repeated_cells(self, node.pairs, entries[::2])
                return Typed(core.Builtin(span, "make_map", entries), map_type)
            case _:
                assert isinstance(node, ast.Comprehension)
                return self._comprehension(node, expected)

    def loop_source(self, node: ast.Expr) -> tuple[core.Expr, Type]:
        """What to loop over, and the type of each item."""
        source = self.value(node)
        item = element_type(source.type)
        if isinstance(source.type, Optional):
            self.findings.problems.append(maybe_none(node.span, source.type))
        elif item is None:
            hint = f"to count, write `1..{node.span.text}`" if source.type is INT else ""
            message = "a loop goes over a list, a range or the keys of a map"
            self.report("wrong-type", message, node.span, label=f"this is {source.type}", hint=hint)
        if isinstance(source.type, MapOf):
            return core.Builtin(node.span, "keys", (source.node,)), source.type.key
        return source.node, item or UNKNOWN

    def subscript(self, owner: Typed, key: ast.Expr) -> tuple[core.Expr, Type]:
        """The key of one entry in a list or map, and the entry's type."""
        if isinstance(owner.type, MapOf):
            return self.check(key, owner.type.key, "the key"), owner.type.value
        if isinstance(owner.type, ListOf):
            return self.check(key, INT, "an index"), owner.type.of
        if owner.type not in (UNKNOWN, NEVER):
            self.report("wrong-type", "this has no entries", owner.node.span, label=f"this is {owner.type}")
        return owner.node, UNKNOWN

    def _index(self, node: ast.Index) -> Typed:
        owner = infer_owner(self, node.owner)
        if not (owner.type is TEXT or isinstance(owner.type, ListOf)):
            key, type_ = self.subscript(owner, node.key)
            return Typed(core.Builtin(node.span, "item", (owner.node, key)), type_)
        position = self.value(node.key)
        if position.type is RANGE:
            return Typed(core.Builtin(node.span, "slice", (owner.node, position.node)), owner.type)
        arguments = (owner.node, self.coerce(position, INT, "an index"))
        return Typed(core.Builtin(node.span, "item", arguments), element_type(owner.type) or TEXT)

    def _text(self, node: ast.Text) -> core.Expr:
        if all(isinstance(part, str) for part in node.parts):
            return core.Literal(node.span, "".join(map(str, node.parts)))
        with self.restricted(TEMPLATE):
            parts = [core.Literal(node.span, p) if isinstance(p, str) else self.value(p).node for p in node.parts]
        return core.Template(node.span, tuple(parts))

    def _conditional(self, node: ast.Conditional, expected: Type | None) -> Typed:
        test = condition(self, node.condition)
        with self.assuming(test.if_true):
            then = self.value(node.then, expected)
        with self.assuming(test.if_false):
            otherwise = self.value(node.otherwise, expected or then.type)
        (first, second), type_ = self._unify([then, otherwise], expected, "side of `if ... else`")
        narrowest = join(then.type, otherwise.type)
        if isinstance(narrowest, EntityType) and fits(narrowest, type_):  # a `like` result should not lose its family
            type_ = narrowest
        return Typed(core.Conditional(node.span, test.node, first, second), type_)

    def _unify(self, items: list[Typed], hint: Type | None, what: str) -> tuple[tuple[core.Expr, ...], Type]:
        """Bring several values to one type: the hinted one if they all convert to it, else the narrowest."""
        common: Type = NEVER
        if hint and not mentions(hint, NEVER, UNKNOWN) and all(convert(i.node, i.type, hint, Chances()) for i in items):
            common = hint
        else:
            for item in items:
                rolled = {common, item.type} <= {INT, RANGE, DiceOf(INT)}
                common = join(common, item.type) or (DiceOf(INT) if rolled else common)
        return tuple(self.coerce(item, common, f"like the first, each {what}") for item in items), common

    def _entries(self, pairs: Sequence[ast.Pair], expected: Type | None) -> tuple[tuple[core.Expr, ...], MapOf]:
        """Keys and values in turn."""
        wanted = expected and required(expected)
        wanted = MapOf(wanted.of, RATIO) if isinstance(wanted, DiceOf) else wanted
        key_hint, value_hint = (wanted.key, wanted.value) if isinstance(wanted, MapOf) else (None, None)
        keys, key_type = self._unify([self.value(pair.key, key_hint) for pair in pairs], key_hint, "key")
        if has_map(key_type):
            self.report("wrong-type", "a map cannot be part of a key", pairs[0].key.span, hint="use a record")
        values, value_type = self._unify([self.value(pair.value, value_hint) for pair in pairs], value_hint, "value")
        return tuple(side for entry in zip(keys, values, strict=True) for side in entry), MapOf(key_type, value_type)

    def _report_repeated_keys(self, node: ast.MapLiteral) -> None:
        seen: dict[ast.Expr, ast.Expr] = {}
        for key in (pair.key for pair in node.pairs if isinstance(pair.key, ast.Name | ast.Literal | ast.Text)):
            if seen.setdefault(key, key) is not key:
                self.report("duplicate", "this key is given twice", key.span, see=Remark(seen[key].span, "first here"))

    def _comprehension(self, node: ast.Comprehension, expected: Type | None) -> Typed:
        clauses = []
        with self.nested(), ExitStack() as assumptions:
            for clause in node.clauses:
                if clause.name:
                    source, item = self.loop_source(clause.source)
                    clauses.append(
                        core.Clause(clause.span, self.declare(clause.name.text, item, clause.span).slot, source)
                    )
                else:
                    test = condition(self, clause.source)
                    assumptions.enter_context(self.assuming(test.if_true))
                    clauses.append(core.Clause(clause.span, None, test.node))
            if isinstance(node.element, ast.Pair):
                entry, map_type = self._entries([node.element], expected)
                pairs = core.Comprehension(node.span, core.Builtin(node.span, "make_list", entry), tuple(clauses))
                return Typed(core.Builtin(node.span, "map_of_pairs", (pairs,)), map_type)
            hint = _item_hint(expected)
            (element,), type_ = self._unify([self.value(node.element, hint)], hint, "item")
        return Typed(core.Comprehension(node.span, element, tuple(clauses)), ListOf(type_))


def _item_hint(expected: Type | None) -> Type | None:
    wanted = expected and required(expected)
    return wanted.of if isinstance(wanted, ListOf) else None
