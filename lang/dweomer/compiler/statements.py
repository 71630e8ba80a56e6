"""Each statement of the core, and a whole function, as Python."""

import ast
from collections.abc import Callable, Sequence
from functools import partial, reduce

from dweomer.compiler.emitter import DEPTH_LEFT, MACHINE, UNKNOWN_VALUE
from dweomer.compiler.expressions import ExpressionEmitter
from dweomer.compiler.nodes import Expr, Stmt
from dweomer.compiler.places import assign
from dweomer.ir import core
from dweomer.ir.types import RANGE, ListOf
from dweomer.runtime.dice import arms
from dweomer.runtime.faults import Fault

_MOST_BRANCHES = 200


class TooIntricate(Exception):
    """Python cannot nest this deep."""


class FunctionEmitter(ExpressionEmitter):
    def function(self, name: str) -> Stmt:
        function = self.chain[0]
        with self.placed(function.span):
            if not function.is_leaf:
                self._count_call()
            self.out += (
                self.let(f"v{slot}", self.plain(None)) for slot in range(function.arguments, function.read_back)
            )
            body = self.block(function.body)
            if not isinstance(function.body and function.body[-1], core.Return):
                body.append(self._leaving(self.constant(function.default)))
            self.out.append(self.guarded(body))
            return self.define(name, [f"v{slot}" for slot in range(function.arguments)], self.out)

    def guarded(self, body: list[Stmt]) -> Stmt:
        """So that a fault learns which call it passed through."""
        function = self.chain[0]
        subject = [self.name("v0")] if function.is_member else []
        note = self.do(self.call("leave", self.name("fault"), self.known(function), *subject))
        handler = ast.ExceptHandler(self.name("Fault"), "fault", [note, ast.Raise(**self.at)], **self.at)
        return ast.Try(self.filled(body), [handler], [], [], **self.at)

    def define(self, name: str, arguments: list[str], body: list[Stmt]) -> Stmt:
        names = [ast.arg(each, **self.at) for each in (MACHINE, DEPTH_LEFT, *arguments)]
        fetches = [
            self.let(part, reduce(self.dot, rest, self.machine(first))) for part, (first, *rest) in self.at_hand.items()
        ]
        return ast.FunctionDef(name, ast.arguments([], names, None, [], [], None, []), fetches + body, [], **self.at)

    def _count_call(self) -> None:
        self.out.append(self.let(DEPTH_LEFT, self.arithmetic(self.name(DEPTH_LEFT), "-", self.plain(1))))
        is_unusual = self.either(
            self.steps_run_low(self.plain(1)), self.compare(self.name(DEPTH_LEFT), "<", self.machine("deep"))
        )
        self.out.append(
            self.when(is_unusual, [self.do(self.call(self.machine("enter_slowly"), self.name(DEPTH_LEFT)))])
        )

    def _leaving(self, result: Expr) -> Stmt:
        function = self.chain[0]
        if not function.read_back:
            return ast.Return(result, **self.at)
        slots = [
            self.frozen(self.name(f"v{slot}")) if slot in function.edited_slots else self.name(f"v{slot}")
            for slot in range(function.read_back)
        ]
        return ast.Return(self.tuple_of(slots), **self.at)

    def block(self, statements: core.Block) -> list[Stmt]:
        outer, self.out, at = self.out, [], self.at
        for statement in statements:
            self.at = self.module.site(statement.span)
            getattr(self, f"lower_{type(statement).__name__.lower()}")(statement)
        added, self.out, self.at = self.out, outer, at
        return added

    lower_assign = assign

    def lower_evaluate(self, node: core.Evaluate) -> None:
        self._do(self.value(node.value))

    def _do(self, value: Expr) -> None:
        self.out.append(self.do(value))

    def lower_become(self, node: core.Become) -> None:
        subject, kind, *values = self.atoms((node.subject, node.target.kind, *node.target.values))
        self._do(self.ask_machine("become", subject, kind, self.given_fields(node.target, values)))

    def lower_if(self, node: core.If) -> None:
        self._cascade(node, lambda _, branch: self.value(branch.test))

    def lower_choose(self, node: core.Choose) -> None:
        way = self.to_temporary(
            self._draw_arm(self.values([branch.test for branch in node.branches]), node.otherwise is not None)
        )
        self._cascade(node, lambda number, _: self.compare(way, "==", self.plain(number)))

    def _draw_arm(self, chances: Sequence[Expr], has_else: bool) -> Expr:
        known = [self.value_of(chance) for chance in chances]
        try:
            if all(chance is not UNKNOWN_VALUE for chance in known):
                return self.call(self.machine("draw"), self.known(arms(known, has_else)))
        except Fault:
            pass  # it is an error only if it is reached
        return self.call(self.machine("choose"), self.list_of(chances), self.plain(has_else))

    def _cascade(self, node: core.If | core.Choose, test_of: Callable[[int, core.Branch], Expr]) -> None:
        if len(node.branches) > _MOST_BRANCHES:
            raise TooIntricate
        outer = self.out
        for number, branch in enumerate(node.branches, 1):
            test = test_of(number, branch)
            fork = ast.If(test, self.filled(self.block(branch.body)), [], **self.at)
            self.out.append(fork)
            self.out = fork.orelse
        self.out += self.block(node.otherwise or ())
        self.out = outer

    def lower_while(self, node: core.While) -> None:
        def one_pass() -> None:
            test = self.value(node.condition)
            self.out.append(self.when(self.negated(test), [ast.Break(**self.at)]))
            self.step(self.plain(1))
            self.out += self.block(node.body)

        self.out.append(ast.While(self.plain(True), self.capture(one_pass)[0], [], **self.at))

    def lower_for(self, node: core.For) -> None:
        source, type_ = self.to_temporary(self.just_to_read(self.value(node.source))), node.source.type
        is_range = self.compare(self.call("type", source), "is", self.name("range"))
        per_pass: Expr | None = self.plain(1)
        if isinstance(type_, ListOf):
            self.step(self.call("len", source))
            per_pass = None
        elif type_ is not RANGE:
            self.step(self.choice(is_range, self.plain(0), self.call("len", source)))
            per_pass = is_range
        head = self.capture(partial(self.step, per_pass))[0] if per_pass else []
        self.out.append(self.each(f"v{node.slot}", source, head + self.block(node.body)))

    def lower_return(self, node: core.Return) -> None:
        result = self.value(node.value)
        self.out.append(self._leaving(result))

    def lower_jump(self, node: core.Jump) -> None:
        if node.word == "halt":
            self._do(self.call(self.machine("halt")))
        elif node.word == "prevent":
            self.out.append(ast.Return(self.name("PREVENTED"), **self.at))
        elif node.word != "pass":
            self.out.append((ast.Break if node.word == "break" else ast.Continue)(**self.at))

    def lower_say(self, node: core.Say) -> None:
        self._do(self.call(self.machine("say"), self.value(node.text)))

    def lower_vary(self, node: core.Vary) -> None:
        chosen = self.call(self.machine("vary"), self.plain(node.name), self.value(node.values))
        self.out.append(self.let(f"v{node.slot}", chosen))

    def lower_observe(self, node: core.Observe) -> None:
        self._do(self.call(self.machine("observe"), self.plain(node.name), self.value(node.value)))

    def lower_expect(self, node: core.Expect) -> None:
        self.out.append(self.set_attribute(self.name(MACHINE), "met_expect", self.plain(True)))
        fails = self.negated(self.value(node.condition))
        operands = (self.tuple_of([self.plain(each.span.text), self.value(each)]) for each in node.operands)
        self.out.append(self.when(fails, [ast.Raise(self.call("unmet", *operands), **self.at)]))

    def lower_measure(self, node: core.Measure) -> None:
        reading = self.values((node.value, node.target, node.tolerance))
        self._do(self.call(self.machine("measure"), self.known(node), *reading))
