"""Each expression of the core as Python. Compare the interpreter's method of the same name."""

import ast

from dweomer.compiler.builtins import in_range, lower_builtin
from dweomer.compiler.emitter import UNKNOWN_VALUE, Emitter
from dweomer.compiler.nodes import Expr
from dweomer.compiler.places import read_field, read_variable
from dweomer.ir import core
from dweomer.ir.callables import Chain, Routine
from dweomer.ir.program import Kind
from dweomer.ir.types import INT, RANGE, TEXT, EntityType, ListOf
from dweomer.runtime.limits import LETTERS_TO_A_STEP

_FEW_BODIES = 2
_FEW_HOLES = 12
"""With more, a text could be vast before its length was checked."""


class ExpressionEmitter(Emitter):
    def value(self, node: core.Expr) -> Expr:
        outer, self.at = self.at, self.module.site(node.span)
        lowered: Expr = getattr(self, f"lower_{type(node).__name__.lower()}")(node)
        self.at = outer
        return lowered

    lower_get, lower_global = read_field, read_variable

    def lower_builtin(self, node: core.Builtin) -> Expr:
        match node.name, node.arguments:
            case "sum", (core.Comprehension(clauses=(clause,)) as items,):
                if items.element.type is INT and isinstance(clause.source.type, ListOf):
                    return self._running_total(items, clause)
        return lower_builtin(self, node)

    def _running_total(self, items: core.Comprehension, clause: core.Clause) -> Expr:
        """Makes no list, but pays as if it had: that would be as long as the source."""
        with self.placed(items.span):
            source, total = self.to_temporary(self.just_to_read(self.value(clause.source))), self.temporary()
            size = self.to_temporary(self.call("len", source))
            self.step(size)
            before, amount = self.capture(lambda: self.value(items.element))
            add = self.let(total, self.arithmetic(self.name(total), "+", amount))
            self.out += [self.let(total, self.plain(0)), self.each(f"v{clause.slot}", source, [*before, add])]
            self.check_list_length(size)
        self.charge_for(source, is_sized=True)
        return in_range(self, self.name(total))

    def lower_literal(self, node: core.Literal) -> Expr:
        return self.known(node.value)

    def lower_local(self, node: core.Local) -> Expr:
        given = self.standing_in or ()
        return given[node.slot] if node.slot < len(given) else self.name(self.local(node.slot))

    def lower_bind(self, node: core.Bind) -> Expr:
        return self.keeping(self.local(node.slot), self.value(node.value))

    def lower_constant(self, node: core.Constant) -> Expr:
        return self.constant(node.routine)

    def constant(self, routine: Routine | None) -> Expr:
        known = self.facts.program.constants.get((routine.chain[0], None), UNKNOWN_VALUE) if routine else None
        return self.ask_machine("default", self.known(routine)) if known is UNKNOWN_VALUE else self.known(known)

    def lower_conditional(self, node: core.Conditional) -> Expr:
        test = self.value(node.condition)
        before_then, then = self.capture(lambda: self.value(node.then))
        before_otherwise, otherwise = self.capture(lambda: self.value(node.otherwise))
        if before_then or before_otherwise:
            name = self.temporary()
            ways = [*before_then, self.let(name, then)], [*before_otherwise, self.let(name, otherwise)]
            self.out.append(self.when(test, *ways))
            return self.name(name)
        if self.value_of(otherwise) is False:
            return self.both(test, then)
        return self.either(test, otherwise) if self.value_of(then) is True else self.choice(test, then, otherwise)

    def lower_comprehension(self, node: core.Comprehension) -> Expr:
        items = self.to_temporary(self.list_of([]))

        def gather(clauses: tuple[core.Clause, ...]) -> None:
            if not clauses:
                self.out.append(self.do(self.call(self.dot(items, "append"), self.value(node.element))))
                return
            clause, source = clauses[0], self.value(clauses[0].source)
            if clause.slot is not None:
                source = self.to_temporary(self.just_to_read(source))
                self.step(self.call("length" if clause.source.type in (RANGE, None) else "len", source))
            inner = self.capture(lambda: gather(clauses[1:]))[0]
            self.out.append(
                self.when(source, inner) if clause.slot is None else self.each(f"v{clause.slot}", source, inner)
            )

        gather(node.clauses)
        self.check_list_length(self.call("len", items))
        return self.bounded(self.call("tuple", items), node.type)

    def lower_template(self, node: core.Template) -> Expr:
        pieces = []
        for part, value in zip(node.parts, self.atoms(node.parts), strict=True):
            is_text = part.type is TEXT or type(self.value_of(value)) is str
            shown = self.call("str", value) if part.type is INT else self.ask_machine("show", value)
            pieces.append(value if is_text else shown)
        if len(pieces) > _FEW_HOLES:
            text = self.to_temporary(self.call("joined", self.list_of(pieces)))
        else:
            holes: list[Expr] = [ast.FormattedValue(piece, -1, None, **self.at) for piece in pieces]
            text = self.to_temporary(ast.JoinedStr(holes, **self.at))
        size = self.call("len", text)
        pay = self.call(self.machine("step"), self.arithmetic(size, "//", self.plain(LETTERS_TO_A_STEP)))
        checks = [self.do(self.call("check_length", size, self.plain("text"))), self.do(pay)]
        self.out.append(self.when(self.compare(size, ">=", self.plain(LETTERS_TO_A_STEP)), checks))
        return text

    def lower_call(self, node: core.Call) -> Expr:
        routine = node.routine
        if not routine.is_action:
            return self.call_chain(routine.chain, *self.values(node.arguments))
        code, arguments = self.name(self.module.entry(routine.chain)), self.atoms(node.arguments)
        outermost = self.ask_machine("call_routine", self.known(routine), self.list_of(arguments))
        return self.choice(self.machine("in_action"), self.enter(code, *arguments), outermost)

    def lower_inherited(self, node: core.Inherited) -> Expr:
        arguments, (current, *rest) = self.atoms(node.arguments), self.chain
        if not rest:
            return self.constant(current.default)
        if rest[0].is_value and current.is_member:
            arguments[0] = self.kind_of(arguments[0])
        return self.enter(self.name(self.module.entry(tuple(rest))), *arguments)

    def lower_invoke(self, node: core.Invoke) -> Expr:
        type_, (owner, *arguments) = node.arguments[0].type, self.atoms(node.arguments)
        if not isinstance(type_, EntityType):
            return self._dispatch(node.key, {}, owner, arguments)
        called = self._dispatch(node.key, self.facts.method(type_.category.family, node.key), owner, arguments)
        if not (results := self.facts.fixed_results(type_.category.family, node.key)):
            return called
        first, again = self.reusable(self.index(self.known(results), self.kind_of(owner)))
        return self.choice(self.compare(first, "is not", self.plain(None)), again, called)

    def _dispatch(self, key: str, bodies: dict[Chain, frozenset[Kind]], owner: Expr, arguments: list[Expr]) -> Expr:
        if not 0 < len(bodies) <= _FEW_BODIES or () in bodies:
            return self.enter(self.index(self.linked("methods", key), self.kind_of(owner)), owner, *arguments)
        commonest, *others = sorted(bodies, key=lambda chain: -len(bodies[chain]))
        lowered = self.call_chain(commonest, owner, *arguments)
        for chain in others:
            is_its = self.compare(self.kind_of(owner), "in", self.known(bodies[chain]))
            lowered = self.choice(is_its, self.call_chain(chain, owner, *arguments), lowered)
        return lowered

    def lower_send(self, node: core.Send) -> Expr:
        return self.enter(self.linked("sender", node.event), *self.values(node.arguments))

    def lower_new(self, node: core.New) -> Expr:
        kind, *values = self.atoms((node.kind, *node.values))
        return self.ask_machine("create", kind, self.given_fields(node, values))

    def given_fields(self, node: core.New, values: list[Expr]) -> Expr:
        return ast.Dict([self.plain(key) for key in node.keys], values, **self.at)
