"""The definition of the language: what each node of the core means, one short method apiece.

Operands are evaluated left to right. A statement gives None to go on, or the Exit by which it leaves its block.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any

from dweomer.ir import core
from dweomer.ir.builtins import BUILDING, BULK, SEARCHING
from dweomer.ir.callables import Chain
from dweomer.ir.program import Program
from dweomer.runtime.entities import PREVENTED
from dweomer.runtime.faults import Fault, out_of_stack
from dweomer.runtime.limits import LETTERS_TO_A_STEP, Limits, check_length
from dweomer.runtime.machine import GAME_OPERATIONS, Machine, unmet_expectation
from dweomer.runtime.nesting import is_nested
from dweomer.runtime.operations import OPERATIONS, changed, joined
from dweomer.runtime.values import HELD, Entity, Value, frozen, length
from dweomer.support.stack import borrowed_stack, came_from_host, is_stack_low


class Exit(Enum):
    BREAK = "break"
    CONTINUE = "continue"
    PREVENT = "prevent"
    RETURN = "return"


class Frame:
    """The locals and result of one call."""

    __slots__ = ("chain", "result", "slots")

    def __init__(self, chain: Chain, slots: list[Value]) -> None:
        self.chain = chain
        self.slots = slots
        self.result: Value = None


class Interpreter(Machine):
    time_factor = 4

    def __init__(self, program: Program, seed: int | str = 0, limits: Limits | None = None) -> None:
        super().__init__(program, seed, limits)
        self.depth = 0
        self._handlers: dict[type, Callable[[Any, Frame], Value]] = {
            node: getattr(self, f"run_{node.__name__.lower()}") for node in _NODES
        }

    def forget_calls(self) -> None:
        super().forget_calls()
        self.depth = 0

    def call(self, chain: Chain, arguments: list[Value]) -> Value:
        if is_stack_low():
            with borrowed_stack():
                return Interpreter.call(self, chain, arguments)
        function = chain[0]
        arguments += [None] * (function.slots - len(arguments))
        frame = Frame(chain, arguments)
        if not function.is_leaf:
            self.step()
            if self.depth >= self.limits.depth:
                raise self.too_deep()
        self.depth += 1
        try:
            exit_ = self.block(function.body, frame)
            if function.read_back:
                arguments[: function.read_back] = map(frozen, arguments[: function.read_back])
            return self.result(frame, exit_)
        except Fault as fault:
            fault.leave(function, arguments and arguments[0])
            raise
        finally:
            self.depth -= 1

    def result(self, frame: Frame, exit_: Exit | None) -> Value:
        if exit_ is None:
            return self.default(frame.chain[0].default)
        return PREVENTED if exit_ is Exit.PREVENT else frame.result

    def run(self, node: core.Node, frame: Frame) -> Value:
        """The value of an expression, or the exit of a statement."""
        try:
            return self._handlers[type(node)](node, frame)
        except Fault as fault:
            fault.span = fault.span or node.span
            raise
        except RecursionError as error:
            if came_from_host(error):
                raise
            raise out_of_stack() from None

    def block(self, statements: core.Block, frame: Frame) -> Exit | None:
        for statement in statements:
            exit_: Exit | None = self.run(statement, frame)
            if exit_ is not None:
                return exit_
        return None

    def run_all(self, nodes: Sequence[core.Expr], frame: Frame) -> list[Value]:
        values = []
        for node in nodes:  # most are locals, and the exact solver spends its time here
            values.append(frame.slots[node.slot] if type(node) is core.Local else self.run(node, frame))
        return values

    # Expressions

    def run_literal(self, node: core.Literal, frame: Frame) -> Value:
        return node.value

    def run_local(self, node: core.Local, frame: Frame) -> Value:
        return frame.slots[node.slot]

    def run_bind(self, node: core.Bind, frame: Frame) -> Value:
        value = frame.slots[node.slot] = self.run(node.value, frame)
        return value

    def run_constant(self, node: core.Constant, frame: Frame) -> Value:
        return self.constant(node.routine.chain)

    def run_global(self, node: core.Global, frame: Frame) -> Value:
        return self.read_global(node.variable, node.borrowed)

    def run_get(self, node: core.Get, frame: Frame) -> Value:
        return self.read(self.run(node.owner, frame), node.key, node.borrowed)

    def run_builtin(self, node: core.Builtin, frame: Frame) -> Value:
        return self.apply_builtin(node, self.run_all(node.arguments, frame))

    def apply_builtin(self, node: core.Builtin, arguments: list[Value]) -> Value:
        name = node.name
        if name in GAME_OPERATIONS:
            return GAME_OPERATIONS[name](self, *arguments)
        if name in BULK:
            for argument in arguments:
                self.charge_for(argument)
        elif name == "is_in" and not isinstance(arguments[1], dict | range):
            self.charge_for(arguments[1])
        elif name == "held":
            self.charge_for(arguments[0].cells[HELD])
        if name in BUILDING and is_nested(node.type):
            return self.bounded(OPERATIONS[name](*arguments))
        if name in SEARCHING and (isinstance(arguments[0], tuple | dict) or isinstance(arguments[1], tuple)):
            self.check_meter()
        return OPERATIONS[name](*arguments)

    def run_conditional(self, node: core.Conditional, frame: Frame) -> Value:
        return self.run(node.then if self.run(node.condition, frame) else node.otherwise, frame)

    def run_comprehension(self, node: core.Comprehension, frame: Frame) -> Value:
        items: list[Value] = []
        self._gather(items, node.element, node.clauses, frame)
        check_length(len(items), "list")
        return self.bounded(tuple(items)) if is_nested(node.type) else tuple(items)

    def _gather(self, items: list[Value], element: core.Expr, clauses: Sequence[core.Clause], frame: Frame) -> None:
        if not clauses:
            items.append(self.run(element, frame))
        elif clauses[0].slot is not None:
            source = self.run(clauses[0].source, frame)
            self.step(length(source))
            for item in source:
                frame.slots[clauses[0].slot] = item
                self._gather(items, element, clauses[1:], frame)
        elif self.run(clauses[0].source, frame):
            self._gather(items, element, clauses[1:], frame)

    def run_template(self, node: core.Template, frame: Frame) -> Value:
        text = joined([self.show(value) for value in self.run_all(node.parts, frame)])
        self.step(len(text) // LETTERS_TO_A_STEP)
        return text

    def run_call(self, node: core.Call, frame: Frame) -> Value:
        return self.call_routine(node.routine, self.run_all(node.arguments, frame))

    def run_inherited(self, node: core.Inherited, frame: Frame) -> Value:
        arguments = self.run_all(node.arguments, frame)
        current, *rest = frame.chain
        if not rest:
            return self.default(current.default)  # a handler with none above it
        if current.is_value and not rest[0].is_value:
            raise Fault("no-field", f"the inherited `{current.title}` is computed, so a constant cannot build on it")
        if rest[0].is_value and arguments and isinstance(arguments[0], Entity):
            arguments[0] = arguments[0].kind
        return self.call(tuple(rest), arguments)

    def run_invoke(self, node: core.Invoke, frame: Frame) -> Value:
        return self.invoke(node.key, self.run_all(node.arguments, frame))

    def run_send(self, node: core.Send, frame: Frame) -> Value:
        receiver, *arguments = self.run_all(node.arguments, frame)
        return self.send(receiver, node.event, arguments)

    def run_new(self, node: core.New, frame: Frame) -> Value:
        return self.create(self.run(node.kind, frame), self.given_fields(node, frame))

    def given_fields(self, node: core.New, frame: Frame) -> dict[str, Value]:
        return dict(zip(node.keys, self.run_all(node.values, frame), strict=True))

    # Statements

    def run_evaluate(self, node: core.Evaluate, frame: Frame) -> None:
        self.run(node.value, frame)

    def run_assign(self, node: core.Assign, frame: Frame) -> None:
        place = node.place
        owner = self.run(place.owner, frame) if isinstance(place, core.Get) else None
        path = self.run_all(node.path, frame)
        value = self.run(node.value, frame)
        if isinstance(place, core.Local):
            if path or node.operator in BULK:
                value = self.assign_local(frame.slots[place.slot], path, node.operator, value, place.type)
            elif node.operator:
                value = changed(frame.slots[place.slot], (), node.operator, value)
            frame.slots[place.slot] = value
        elif isinstance(place, core.Global):
            self.write_global(place.variable, path, node.operator, value)
        else:
            assert owner is not None
            self.write(owner, place.key, path, node.operator, value)

    def run_become(self, node: core.Become, frame: Frame) -> None:
        self.become(
            self.run(node.subject, frame), self.run(node.target.kind, frame), self.given_fields(node.target, frame)
        )

    def run_if(self, node: core.If, frame: Frame) -> Exit | None:
        return self.block(self.enter_branch(node, self.select_branch(node, frame)), frame)

    def run_choose(self, node: core.Choose, frame: Frame) -> Exit | None:
        return self.block(self.enter_branch(node, self.select_branch(node, frame)), frame)

    def select_branch(self, node: core.If | core.Choose, frame: Frame) -> int:
        """The number of the branch to take, counted from 1. One past the last branch is `else`."""
        if isinstance(node, core.If):
            for way, branch in enumerate(node.branches, 1):
                if self.run(branch.test, frame):
                    return way
            return len(node.branches) + 1
        return self.choose([self.run(branch.test, frame) for branch in node.branches], node.otherwise is not None)

    def enter_branch(self, node: core.If | core.Choose, way: int) -> core.Block:
        return node.branches[way - 1].body if way <= len(node.branches) else node.otherwise or ()

    def run_while(self, node: core.While, frame: Frame) -> Exit | None:
        passes = 0
        while self.run(node.condition, frame):
            self.step()
            exit_ = self.block(node.body, frame)
            if exit_ is not None and exit_ is not Exit.CONTINUE:
                return None if exit_ is Exit.BREAK else exit_
            passes += 1
            self.after_pass(node, frame, passes)
        return None

    def after_pass(self, node: core.While, frame: Frame, passes: int) -> None:
        """Called before a `while` tests its condition again. The solver overrides it to look for endless loops."""

    def run_for(self, node: core.For, frame: Frame) -> Exit | None:
        source = self.run(node.source, frame)
        is_range = type(source) is range  # it may be huge and left early, so each pass takes its own step
        self.step(0 if is_range else len(source))
        for item in source:
            frame.slots[node.slot] = item
            self.step(is_range)
            exit_ = self.block(node.body, frame)
            if exit_ is not None and exit_ is not Exit.CONTINUE:
                return None if exit_ is Exit.BREAK else exit_
        return None

    def run_return(self, node: core.Return, frame: Frame) -> Exit:
        frame.result = self.run(node.value, frame)
        return Exit.RETURN

    def run_jump(self, node: core.Jump, frame: Frame) -> Exit | None:
        if node.word == "halt":
            self.halt()
        return None if node.word == "pass" else Exit(node.word)

    def run_say(self, node: core.Say, frame: Frame) -> None:
        self.finish_saying(node, self.run(node.text, frame), frame)

    def finish_saying(self, node: core.Say, text: str, frame: Frame) -> None:
        if node.tag or node.refuses:
            self.say_as(text, node.tag and self.run(node.tag, frame), node.refuses)
        else:
            self.say(text)

    # Scenarios

    def run_vary(self, node: core.Vary, frame: Frame) -> None:
        frame.slots[node.slot] = self.vary(node.name, self.run(node.values, frame))

    def run_observe(self, node: core.Observe, frame: Frame) -> None:
        self.observe(node.name, self.run(node.value, frame))

    def run_expect(self, node: core.Expect, frame: Frame) -> None:
        self.met_expect = True
        if not self.run(node.condition, frame):
            raise unmet_expectation(*((operand.span.text, self.run(operand, frame)) for operand in node.operands))

    def run_measure(self, node: core.Measure, frame: Frame) -> None:
        self.measure(node, *self.run_all((node.value, node.target, node.tolerance), frame))


_NODES = [
    node
    for name, node in vars(core).items()
    if isinstance(node, type) and issubclass(node, core.Node) and hasattr(Interpreter, f"run_{name.lower()}")
]
