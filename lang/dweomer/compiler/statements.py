"""Lowering the IR's statements, and whole functions. Each `lower_x` must agree with the interpreter's `run_x`."""

import ast
from collections.abc import Callable, Sequence
from functools import partial, reduce

from dweomer.compiler.emitter import DEPTH_LEFT, MACHINE, NOT_CONSTANT
from dweomer.compiler.expressions import ExpressionEmitter
from dweomer.compiler.nodes import Expr, Stmt
from dweomer.compiler.places import assign
from dweomer.ir import core
from dweomer.ir.types import RANGE, ListOf
from dweomer.runtime.dice import arms
from dweomer.runtime.faults import Fault

_MAX_BRANCHES = 200


class TooDeeplyNested(Exception):
    """The generated code would nest deeper than Python can compile."""


class FunctionEmitter(ExpressionEmitter):
    def function(self, name: str) -> Stmt:
        function = self.chain[0]
        with self.located_at(function.span):
            if not function.is_leaf:
                self._count_call()
            self.out += (
                self.assign(f"v{slot}", self.literal(None)) for slot in range(function.arguments, function.read_back)
            )
            body = self.block(function.body)
            if not isinstance(function.body and function.body[-1], core.Return):
                body.append(self._return(self.value_of_routine(function.default)))
            self.out.append(self.with_stack_entry(body))
            return self.define(name, [f"v{slot}" for slot in range(function.arguments)], self.out)

    def with_stack_entry(self, body: list[Stmt]) -> Stmt:
        """Wrap a body in a handler that adds this call to a fault's stack trace."""
        function = self.chain[0]
        subject = [self.name("v0")] if function.is_member else []
        note = self.expr_stmt(self.call("leave", self.name("fault"), self.constant(function), *subject))
        handler = ast.ExceptHandler(self.name("Fault"), "fault", [note, ast.Raise(**self.location)], **self.location)
        return ast.Try(self.or_pass(body), [handler], [], [], **self.location)

    def define(self, name: str, arguments: list[str], body: list[Stmt]) -> Stmt:
        names = [ast.arg(each, **self.location) for each in (MACHINE, DEPTH_LEFT, *arguments)]
        prologue = []
        for local, (first, *rest) in self.hoists.items():
            prologue.append(self.assign(local, reduce(self.dot, rest, self.machine(first))))
        signature = ast.arguments([], names, None, [], [], None, [])
        return ast.FunctionDef(name, signature, prologue + body, [], **self.location)

    def _count_call(self) -> None:
        self.out.append(self.assign(DEPTH_LEFT, self.arithmetic(self.name(DEPTH_LEFT), "-", self.literal(1))))
        needs_check = self.or_(
            self.take_steps(self.literal(1)), self.compare(self.name(DEPTH_LEFT), "<", self.machine("deep"))
        )
        self.out.append(
            self.if_(needs_check, [self.expr_stmt(self.call(self.machine("check_call"), self.name(DEPTH_LEFT)))])
        )

    def _return(self, result: Expr) -> Stmt:
        function = self.chain[0]
        if not function.read_back:
            return ast.Return(result, **self.location)
        slots = [
            self.frozen(self.name(f"v{slot}")) if slot in function.edited_slots else self.name(f"v{slot}")
            for slot in range(function.read_back)
        ]
        return ast.Return(self.tuple_of(slots), **self.location)

    def block(self, statements: core.Block) -> list[Stmt]:
        outer = self.out
        self.out = []
        at = self.location
        for statement in statements:
            self.location = self.module.site(statement.span)
            getattr(self, f"lower_{type(statement).__name__.lower()}")(statement)
        added = self.out
        self.out = outer
        self.location = at
        return added

    lower_assign = assign

    def lower_evaluate(self, node: core.Evaluate) -> None:
        self._evaluate(self.value(node.value))

    def _evaluate(self, value: Expr) -> None:
        self.out.append(self.expr_stmt(value))

    def lower_become(self, node: core.Become) -> None:
        subject, kind, *values = self.atoms((node.subject, node.target.kind, *node.target.values))
        self._evaluate(self.call_machine("become", subject, kind, self.given_fields(node.target, values)))

    def lower_if(self, node: core.If) -> None:
        self._if_chain(node, lambda _, branch: self.value(branch.test))

    def lower_choose(self, node: core.Choose) -> None:
        way = self.to_temporary(
            self._draw_arm(self.values([branch.test for branch in node.branches]), node.otherwise is not None)
        )
        self._if_chain(node, lambda number, _: self.compare(way, "==", self.literal(number)))

    def _draw_arm(self, chances: Sequence[Expr], has_else: bool) -> Expr:
        known = [self.constant_value(chance) for chance in chances]
        try:
            if all(chance is not NOT_CONSTANT for chance in known):
                return self.call(self.machine("draw"), self.constant(arms(known, has_else)))
        except Fault:
            pass  # it is an error only if it is reached
        return self.call(self.machine("choose"), self.list_of(chances), self.literal(has_else))

    def _if_chain(self, node: core.If | core.Choose, test_of: Callable[[int, core.Branch], Expr]) -> None:
        if len(node.branches) > _MAX_BRANCHES:
            raise TooDeeplyNested
        outer = self.out
        for number, branch in enumerate(node.branches, 1):
            test = test_of(number, branch)
            fork = ast.If(test, self.or_pass(self.block(branch.body)), [], **self.location)
            self.out.append(fork)
            self.out = fork.orelse
        self.out += self.block(node.otherwise or ())
        self.out = outer

    def lower_while(self, node: core.While) -> None:
        def one_pass() -> None:
            test = self.value(node.condition)
            self.out.append(self.if_(self.not_(test), [ast.Break(**self.location)]))
            self.step(self.literal(1))
            self.out += self.block(node.body)

        self.out.append(ast.While(self.literal(True), self.capture(one_pass)[0], [], **self.location))

    def lower_for(self, node: core.For) -> None:
        source = self.to_temporary(self.without_tuple_copy(self.value(node.source)))
        type_ = node.source.type
        is_range = self.compare(self.call("type", source), "is", self.name("range"))
        per_pass: Expr | None = self.literal(1)
        if isinstance(type_, ListOf):
            self.step(self.call("len", source))
            per_pass = None
        elif type_ is not RANGE:
            self.step(self.if_expr(is_range, self.literal(0), self.call("len", source)))
            per_pass = is_range
        head = self.capture(partial(self.step, per_pass))[0] if per_pass else []
        self.out.append(self.for_(f"v{node.slot}", source, head + self.block(node.body)))

    def lower_return(self, node: core.Return) -> None:
        result = self.value(node.value)
        self.out.append(self._return(result))

    def lower_jump(self, node: core.Jump) -> None:
        if node.word == "halt":
            self._evaluate(self.call(self.machine("halt")))
        elif node.word == "prevent":
            self.out.append(ast.Return(self.name("PREVENTED"), **self.location))
        elif node.word != "pass":
            self.out.append((ast.Break if node.word == "break" else ast.Continue)(**self.location))

    def lower_say(self, node: core.Say) -> None:
        if node.tag or node.refuses:
            parts = self.values((node.text, node.tag or core.Literal(node.span, None)))
            self._evaluate(self.call(self.machine("say_as"), *parts, self.literal(node.refuses)))
        else:
            self._evaluate(self.call(self.machine("say"), self.value(node.text)))

    def lower_vary(self, node: core.Vary) -> None:
        chosen = self.call(self.machine("vary"), self.literal(node.name), self.value(node.values))
        self.out.append(self.assign(f"v{node.slot}", chosen))

    def lower_observe(self, node: core.Observe) -> None:
        self._evaluate(self.call(self.machine("observe"), self.literal(node.name), self.value(node.value)))

    def lower_expect(self, node: core.Expect) -> None:
        self.out.append(self.set_attribute(self.name(MACHINE), "met_expect", self.literal(True)))
        fails = self.not_(self.value(node.condition))
        operands = (self.tuple_of([self.literal(each.span.text), self.value(each)]) for each in node.operands)
        self.out.append(self.if_(fails, [ast.Raise(self.call("unmet_expectation", *operands), **self.location)]))

    def lower_measure(self, node: core.Measure) -> None:
        reading = self.values((node.value, node.target, node.tolerance))
        self._evaluate(self.call(self.machine("measure"), self.constant(node), *reading))
