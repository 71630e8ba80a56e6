"""Lowering the IR's expressions. Each `lower_x` must agree with the interpreter's `run_x`."""

import ast

from dweomer.compiler.builtins import lower_builtin, overflow_checked
from dweomer.compiler.emitter import NOT_CONSTANT, Emitter
from dweomer.compiler.nodes import Expr
from dweomer.compiler.places import read_field, read_variable
from dweomer.compiler.searches import Search, indexed_search
from dweomer.ir import core
from dweomer.ir.callables import Chain, Routine
from dweomer.ir.program import Kind
from dweomer.ir.types import INT, RANGE, TEXT, EntityType, ListOf
from dweomer.runtime.indexes import FEWEST_INDEXED
from dweomer.runtime.limits import LETTERS_TO_A_STEP

_MAX_INLINE_DISPATCH = 2
"""A method with no more bodies than this is chosen by tests of the kind, and not through a table."""
_MAX_FSTRING_PARTS = 12
"""A template with more parts has its length checked before it is joined, since it could be huge."""


class ExpressionEmitter(Emitter):
    def value(self, node: core.Expr) -> Expr:
        outer = self.location
        self.location = self.module.site(node.span)
        lowered: Expr = getattr(self, f"lower_{type(node).__name__.lower()}")(node)
        self.location = outer
        return lowered

    lower_get = read_field
    lower_global = read_variable

    def lower_builtin(self, node: core.Builtin) -> Expr:
        match node.name, node.arguments:
            case "sum", (core.Comprehension(clauses=(clause,)) as items,):
                if items.element.type is INT and isinstance(clause.source.type, ListOf):
                    return self._running_total(items, clause)
        return lower_builtin(self, node)

    def _running_total(self, items: core.Comprehension, clause: core.Clause) -> Expr:
        """`sum([x for x in xs])` without the list. It takes the same steps as if the list had been built."""
        with self.located_at(items.span):
            source = self.to_temporary(self.without_tuple_copy(self.value(clause.source)))
            total = self.temporary()
            size = self.to_temporary(self.call("len", source))
            self.step(size)
            before, amount = self.capture(lambda: self.value(items.element))
            add = self.assign(total, self.arithmetic(self.name(total), "+", amount))
            self.out += [self.assign(total, self.literal(0)), self.for_(f"v{clause.slot}", source, [*before, add])]
            self.check_list_length(size)
        self.charge_for(source, is_sized=True)
        return overflow_checked(self, self.name(total))

    def lower_literal(self, node: core.Literal) -> Expr:
        return self.constant(node.value)

    def lower_local(self, node: core.Local) -> Expr:
        given = self.inline_arguments or ()
        return given[node.slot] if node.slot < len(given) else self.name(self.local(node.slot))

    def lower_bind(self, node: core.Bind) -> Expr:
        return self.named_expr(self.local(node.slot), self.value(node.value))

    def lower_constant(self, node: core.Constant) -> Expr:
        return self.value_of_routine(node.routine)

    def value_of_routine(self, routine: Routine | None) -> Expr:
        known = self.facts.program.constants.get((routine.chain[0], None), NOT_CONSTANT) if routine else None
        return self.call_machine("default", self.constant(routine)) if known is NOT_CONSTANT else self.constant(known)

    def lower_conditional(self, node: core.Conditional) -> Expr:
        test = self.value(node.condition)
        before_then, then = self.capture(lambda: self.value(node.then))
        before_otherwise, otherwise = self.capture(lambda: self.value(node.otherwise))
        if before_then or before_otherwise:
            name = self.temporary()
            then_block = [*before_then, self.assign(name, then)]
            else_block = [*before_otherwise, self.assign(name, otherwise)]
            self.out.append(self.if_(test, then_block, else_block))
            return self.name(name)
        if self.constant_value(otherwise) is False:
            return self.and_(test, then)
        return self.or_(test, otherwise) if self.constant_value(then) is True else self.if_expr(test, then, otherwise)

    def lower_comprehension(self, node: core.Comprehension) -> Expr:
        items = self.to_temporary(self.list_of([]))

        def gather(clauses: tuple[core.Clause, ...]) -> None:
            if not clauses:
                self.out.append(self.expr_stmt(self.call(self.dot(items, "append"), self.value(node.element))))
                return
            clause = clauses[0]
            source = self.value(clause.source)
            if clause.slot is not None:
                source = self.to_temporary(self.without_tuple_copy(source))
                self.step(self.call("length" if clause.source.type in (RANGE, None) else "len", source))
            if clause is node.clauses[0] and (search := indexed_search(node, self.facts)):
                source = self._narrowed(source, search)
            inner = self.capture(lambda: gather(clauses[1:]))[0]
            if clause.slot is None:
                self.out.append(self.if_(source, inner))
            else:
                self.out.append(self.for_(f"v{clause.slot}", source, inner))

        gather(node.clauses)
        self.check_list_length(self.call("len", items))
        return self.bounded(self.call("tuple", items), node.type)

    def _narrowed(self, entities: Expr, search: Search) -> Expr:
        wanted = self.value(search.wanted)
        values = wanted if search.is_map else self.tuple_of([wanted])
        is_long = self.compare(self.call("len", entities), ">=", self.literal(FEWEST_INDEXED))
        return self.if_expr(is_long, self.call("narrowed", entities, self.literal(search.field.key), values), entities)

    def lower_template(self, node: core.Template) -> Expr:
        pieces = []
        for part, value in zip(node.parts, self.atoms(node.parts), strict=True):
            is_text = part.type is TEXT or type(self.constant_value(value)) is str
            shown = self.call("str", value) if part.type is INT else self.call_machine("show", value)
            pieces.append(value if is_text else shown)
        if len(pieces) > _MAX_FSTRING_PARTS:
            text = self.to_temporary(self.call("joined", self.list_of(pieces)))
        else:
            holes: list[Expr] = [ast.FormattedValue(piece, -1, None, **self.location) for piece in pieces]
            text = self.to_temporary(ast.JoinedStr(holes, **self.location))
        size = self.call("len", text)
        charge = self.call(self.machine("step"), self.arithmetic(size, "//", self.literal(LETTERS_TO_A_STEP)))
        checks = [self.expr_stmt(self.call("check_length", size, self.literal("text"))), self.expr_stmt(charge)]
        self.out.append(self.if_(self.compare(size, ">=", self.literal(LETTERS_TO_A_STEP)), checks))
        return text

    def lower_call(self, node: core.Call) -> Expr:
        routine = node.routine
        if not routine.is_action:
            return self.call_chain(routine.chain, *self.values(node.arguments))
        code = self.name(self.module.entry(routine.chain))
        arguments = self.atoms(node.arguments)
        # The outermost action is a transaction, which the machine must begin.
        outermost = self.call_machine("call_routine", self.constant(routine), self.list_of(arguments))
        return self.if_expr(self.machine("in_action"), self.call_compiled(code, *arguments), outermost)

    def lower_inherited(self, node: core.Inherited) -> Expr:
        arguments = self.atoms(node.arguments)
        current, *rest = self.chain
        if not rest:
            return self.value_of_routine(current.default)
        if rest[0].is_value and current.is_member and not current.is_value:
            arguments[0] = self.kind_of(arguments[0])
        return self.call_compiled(self.name(self.module.entry(tuple(rest))), *arguments)

    def lower_invoke(self, node: core.Invoke) -> Expr:
        type_ = node.arguments[0].type
        owner, *arguments = self.atoms(node.arguments)
        if not isinstance(type_, EntityType):
            return self._dispatch(node.key, {}, owner, arguments)
        called = self._dispatch(node.key, self.facts.method(type_.category.family, node.key), owner, arguments)
        if not (results := self.facts.constant_results(type_.category.family, node.key)):
            return called
        first, again = self.reusable(self.index(self.constant(results), self.kind_of(owner)))
        return self.if_expr(self.compare(first, "is not", self.literal(None)), again, called)

    def _dispatch(self, key: str, bodies: dict[Chain, frozenset[Kind]], owner: Expr, arguments: list[Expr]) -> Expr:
        if not 0 < len(bodies) <= _MAX_INLINE_DISPATCH or () in bodies:
            return self.call_compiled(self.index(self.link("methods", key), self.kind_of(owner)), owner, *arguments)
        commonest, *others = sorted(bodies, key=lambda chain: -len(bodies[chain]))
        lowered = self.call_chain(commonest, owner, *arguments)
        for chain in others:
            is_in_group = self.compare(self.kind_of(owner), "in", self.constant(bodies[chain]))
            lowered = self.if_expr(is_in_group, self.call_chain(chain, owner, *arguments), lowered)
        return lowered

    def lower_send(self, node: core.Send) -> Expr:
        return self.call_compiled(self.link("sender", node.event), *self.values(node.arguments))

    def lower_new(self, node: core.New) -> Expr:
        kind, *values = self.atoms((node.kind, *node.values))
        return self.call_machine("create", kind, self.given_fields(node, values))

    def given_fields(self, node: core.New, values: list[Expr]) -> Expr:
        return ast.Dict([self.literal(key) for key in node.keys], values, **self.location)
