"""From a body of code to a graph of steps, none of which rolls in more than one place.

An expression that rolls several times is taken apart through temporaries, so `f() + g()`, a comprehension and a `for`
statement all come to the same few kinds of step. Code that does not roll is left whole, for the interpreter.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import NamedTuple

from attrs import evolve

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import Program
from dweomer.ir.types import RANGE
from dweomer.odds import steps
from dweomer.odds.builder import GraphBuilder, Label, Loop
from dweomer.odds.facts import MANY, Facts, Reliance
from dweomer.odds.rewriting import as_additions, as_one_loop, as_totals, passing
from dweomer.odds.steps import HALTED, Graph, Step, mark_live_locals
from dweomer.runtime.interpreter import Exit
from dweomer.support.stack import retried_with_more_stack
from dweomer.syntax.source import Span


class Options(NamedTuple):
    marks_coverage: bool = False
    skips_unread_totals: bool = True


class _Restart(NamedTuple):
    """For a function that ends by calling itself."""

    head: Label
    calls: core.Local
    """Counts those calls."""
    added: core.Local | None
    """The sum of what they add to the result, as in `return 1 + f(n)`."""


@retried_with_more_stack
def lower(function: Function, body: Sequence[core.Statement | Step], facts: Facts, options: Options) -> Graph:
    """The body is the function's own, or part of it, with any steps that the caller wants among its statements."""
    return _Builder(function, facts, options).build(body)


class Graphs:
    """The graphs of a program's functions, each made when it is first needed."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.facts = Facts(program)
        self.of = cache(self._of)
        self.totals_of = cache(partial(as_totals, facts=self.facts))

    def _of(self, function: Function, options: Options) -> Graph:
        return lower(function, function.body, self.facts, options)


class _Builder(GraphBuilder):
    def __init__(self, function: Function, facts: Facts, options: Options) -> None:
        super().__init__(function)
        self._facts = facts
        self._options = options
        self._restart: _Restart | None = None
        self._slots = function.slots + 1  # the first past its own holds the result

    def build(self, body: Sequence[core.Statement | Step]) -> Graph:
        if body is self._function.body and any(map(self._is_tail_call, core.walk(*self._function.body))):
            self._repeating_body()
        else:
            for part in body:
                if isinstance(part, Step):
                    self._emit(part)
                else:
                    self._statement(part)
        for way, label in self._ends.items():
            self._open.append(label)
            if self._restart and self._restart.added and way is Exit.RETURN:
                self._add_to_result(self._restart.added)
            if self._restart and way is not HALTED:
                self._emit(steps.CheckDepth(self._function.span, self._restart.calls))
            self._emit(steps.End(self._function.span, way), {})
        graph = self._linked()
        mark_live_locals(graph, skips_unread_totals=self._options.skips_unread_totals)
        return graph

    def _repeating_body(self) -> None:
        """`return f(...)` or `return n + f(...)` in f goes back to the start, so that it is solved as a loop is."""
        span = self._function.span
        calls = self._temporary(core.Literal(span, 0))
        nodes = core.walk(*self._function.body)
        adds = any(isinstance(node, core.Expr) and self._as_sum(node) for node in nodes)
        added = self._temporary(core.Literal(span, 0)) if adds else None
        start = len(self._steps)
        with self._looping() as loop:
            self._restart = _Restart(loop.head, calls, added)
            self._emit(Step(span))
            self._block(self._function.body)
            self._jump(loop.after)
        self._whiles.append((span, span, start, len(self._steps)))

    def _is_tail_call(self, node: core.Node) -> bool:
        match node:
            case core.Return(value=core.Call(routine=routine)):
                return routine.chain[0] is self._function and node.may_roll
            case core.Return(value=core.Conditional() as value):
                return any(self._is_tail_call(evolve(node, value=each)) for each in (value.then, value.otherwise))
            case core.Return(value=value):
                return node.may_roll and self._as_sum(value) is not None
        return False

    def _as_sum(self, value: core.Expr) -> tuple[core.Expr, core.Call] | None:
        """The amount and the call, if it adds to a call of this function, and the amount can be worked out first."""
        if self._function.default or not (isinstance(value, core.Builtin) and value.name == "add"):
            return None
        calls = [node for node in core.walk(value) if isinstance(node, core.Call)]
        match [call for call in calls if call.routine.chain[0] is self._function], value.arguments:
            case [call], (amount, last) if last is call:
                return amount, call
            case [call], (first, amount) if first is call and self._can_go_before(amount, call):
                return amount, call
        return None

    def _can_go_before(self, amount: core.Expr, call: core.Call) -> bool:
        """A call that acts might change what the amount reads, or halt before the amount could fail."""
        if self._facts.reliance(call) < Reliance.ACTS:
            return self._facts.reliance(amount) < Reliance.ACTS
        return isinstance(amount, core.Local | core.Literal | core.Constant)

    def _tail_call(self, node: core.Return) -> None:
        value = node.value
        if not self._is_tail_call(node):
            self._run(evolve(node, value=self._value(value)))
        elif isinstance(value, core.Conditional):
            otherwise = Label()
            self._require(value.condition, otherwise)
            self._tail_call(evolve(node, value=value.then))
            self._open.append(otherwise)
            self._tail_call(evolve(node, value=value.otherwise))
        else:
            assert self._restart
            if self._restart.added and (parts := self._as_sum(value)):
                amount, value = parts
                self._assignment(core.Assign(node.span, self._restart.added, (), "add", amount, may_roll=True))
            assert isinstance(value, core.Call)
            for assignment in passing(value, self._new_local, self._facts):
                self._assignment(assignment)
            self._run(core.Assign(node.span, self._restart.calls, (), "add", core.Literal(node.span, 1)))
            self._jump(self._restart.head)

    def _add_to_result(self, amount: core.Local) -> None:
        result = core.Local(amount.span, self._function.slots)
        self._run(core.Assign(amount.span, result, (), None, core.Builtin(amount.span, "add", (result, amount))))

    def _reach(self, statement: core.Statement, way: int = 0) -> None:
        if self._options.marks_coverage:
            self._emit(steps.Reach(statement.span, statement, way))

    # Statements

    def _block(self, block: core.Block) -> None:
        for statement in block:
            self._statement(statement)

    def _statement(self, node: core.Statement) -> None:
        self._reach(node)
        match node:
            case core.Assign():
                for assignment in as_additions(node, self._facts):
                    self._assignment(assignment)
            # In a loop even an `if` with no dice is split, so that each part reads as little as it can.
            case core.If() if node.may_roll or self._loops:
                self._if(node)
            case core.While() if node.may_roll:
                self._while(node)
            case _ if not node.may_roll:
                self._run(node)
            case core.Choose():
                self._choose(node)
            case core.For() if self._only_adds_up(node):  # then its list can be a bag
                self._run(evolve(node, source=self._temporary(node.source), may_roll=False))
            case core.For() if fused := as_one_loop(node, self._facts):
                self._statement(fused)
            case core.For():
                with self._each(node.span, node.slot, node.source):
                    self._block(node.body)
            case core.Evaluate():
                if not isinstance(value := self._value(node.value), core.Local):
                    self._run(evolve(node, value=value))
            case core.Return() if self._restart:
                self._tail_call(node)
            case core.Return() | core.Observe():
                self._run(evolve(node, value=self._value(node.value)))
            case core.Say():
                self._run(evolve(node, text=self._value(node.text)))
            case core.Expect():
                self._run(evolve(node, condition=self._value(node.condition)))
            case core.Measure():
                self._emit(steps.Measure(node.span, node, self._value(node.value)))
            case _:
                self._run(node)

    def _only_adds_up(self, loop: core.For) -> bool:
        without_source = evolve(loop, source=core.Literal(loop.span, ()))
        return loop.source.type is not RANGE and as_totals(without_source, self._facts) is not None

    def _assignment(self, node: core.Assign) -> None:
        place = node.place
        if node.may_roll and node.operator and isinstance(place, core.Local) and not node.path:
            node = evolve(node, value=self._amount(node.value))
        elif node.may_roll and self._facts.draws(node) >= MANY:
            if isinstance(place, core.Get):
                owner, *path, value = self._operands([place.owner, *node.path, node.value])
                place = evolve(place, owner=owner)
            else:
                *path, value = self._operands([*node.path, node.value])
            node = evolve(node, place=place, path=tuple(path), value=value)
        self._run(node)

    def _if(self, node: core.If) -> None:
        done = Label()
        for way, branch in enumerate(node.branches, 1):
            otherwise = Label()
            self._require(branch.test, otherwise)
            self._reach(node, way)
            self._block(branch.body)
            self._jump(done)
            self._open.append(otherwise)
        self._reach(node, len(node.branches) + 1)
        self._block(node.otherwise or ())
        self._open.append(done)

    def _choose(self, node: core.Choose) -> None:
        bodies = [*(branch.body for branch in node.branches), node.otherwise or ()]
        arms = [Label() for _ in bodies]
        done = Label()
        self._emit(steps.Choose(node.span, node), dict(enumerate(arms, 1)))
        for arm, body in zip(arms, bodies, strict=True):
            self._open.append(arm)
            self._block(body)
            self._jump(done)
        self._open.append(done)

    def _while(self, node: core.While) -> None:
        start = len(self._steps)
        with self._looping() as loop:
            self._require(node.condition, loop.after)
            self._block(node.body)
        self._whiles.append((node.condition.span, node.span, start, len(self._steps)))

    @contextmanager
    def _each(self, span: Span, slot: int, source: core.Expr) -> Iterator[Loop]:
        head = steps.NextItem(span, self._temporary(source).slot, slot)
        head.is_head = True
        with self._looping() as loop:
            body = Label()
            self._emit(head, {True: body, False: loop.after})
            self._open.append(body)
            yield loop
        head.end = len(self._steps)

    def _require(self, condition: core.Expr, otherwise: Label) -> None:
        """Go on if it holds, and else jump."""
        onward = Label()
        self._branch(condition, onward, otherwise)
        self._open.append(onward)

    def _branch(self, condition: core.Expr, yes: Label, no: Label) -> None:
        """Each side of an `and` or `or` is a test of its own."""
        match condition:
            case core.Builtin(name="not", arguments=(inner,)):
                self._branch(inner, no, yes)
            case core.Conditional(then=then, otherwise=core.Literal(value=False)):
                self._require(condition.condition, no)
                self._branch(then, yes, no)
            case core.Conditional(then=core.Literal(value=True), otherwise=other):
                second = Label()
                self._branch(condition.condition, yes, second)
                self._open.append(second)
                self._branch(other, yes, no)
            case _:
                self._emit(steps.Test(condition.span, self._value(condition)), {True: yes, False: no})

    # Expressions

    def _value(self, node: core.Expr) -> core.Expr:
        """Emits steps for all of its rolls but one at most, and gives what is left of it."""
        if self._facts.draws(node) < MANY:
            return node
        match node:
            case core.Comprehension():
                return self._comprehension(node)
            case core.Conditional():
                return self._either(node)
            case core.Builtin(name="make_list"):
                items = self._temporary(core.Literal(node.span, (), type=node.type))
                for argument in node.arguments:
                    self._append(items, argument)
                return items
            case core.Builtin(name="add" | "subtract" | "concatenate" | "min" | "max"):
                return self._fold(node)
            case core.Call() if self._facts.has_rolling_loop(node.routine.chain[0]):
                return self._looping_call(node)
            case core.Builtin() | core.Call() | core.Invoke() | core.Send() | core.Inherited():
                arguments = self._operands(node.arguments, may_roll=not self._facts.draws_itself(node))
                return evolve(node, arguments=tuple(arguments))
            case core.New():
                kind, *values = self._operands([node.kind, *node.values])
                return evolve(node, kind=kind, values=tuple(values))
            case core.Bind():
                return evolve(node, value=self._value(node.value))
            case core.Get():
                return evolve(node, owner=self._value(node.owner))
        return node

    def _operands(self, nodes: Sequence[core.Expr], *, may_roll: bool = True) -> list[core.Expr]:
        """Keeps their order of evaluation. With `may_roll`, one roll may be left among them."""
        rolling = [position for position, node in enumerate(nodes) if self._facts.draws(node)]
        if not rolling:
            return list(nodes)
        last = rolling[-1]
        earlier = [self._atom(node) for node in nodes[:last]]
        return [*earlier, self._value(nodes[last]) if may_roll else self._atom(nodes[last]), *nodes[last + 1 :]]

    def _atom(self, node: core.Expr) -> core.Expr:
        """A local or a literal. No expression can assign a variable, so neither can change before it is used."""
        return node if isinstance(node, core.Local | core.Literal) else self._temporary(node)

    def _new_local(self, like: core.Expr) -> core.Local:
        self._slots += 1
        return core.Local(like.span, self._slots - 1, type=like.type)

    def _temporary(self, node: core.Expr) -> core.Local:
        """A local that holds its value, and that nothing else uses."""
        value = self._value(node)
        if isinstance(value, core.Local) and value is not node:
            return value
        local = self._new_local(node)
        self._run(core.Assign(node.span, local, (), None, value))
        return local

    def _either(self, node: core.Conditional) -> core.Local:
        local = self._new_local(node)
        otherwise = Label()
        done = Label()
        self._require(node.condition, otherwise)
        self._run(core.Assign(node.span, local, (), None, self._value(node.then)))
        self._jump(done)
        self._open.append(otherwise)
        self._run(core.Assign(node.span, local, (), None, self._value(node.otherwise)))
        self._open.append(done)
        return local

    def _amount(self, node: core.Expr) -> core.Expr:
        """As `_value`, for what is added to a total. A call stays in place, so that its result needs no state."""
        if isinstance(node, core.Call):
            return evolve(node, arguments=tuple(self._operands(node.arguments, may_roll=False)))
        return self._value(node)

    def _fold(self, node: core.Builtin) -> core.Local:
        first, *others = node.arguments
        so_far = evolve(self._temporary(first), type=node.type)
        for other in others:
            value = self._amount(other)
            if node.name in ("min", "max"):
                self._run(core.Assign(node.span, so_far, (), None, evolve(node, arguments=(so_far, value))))
            else:
                self._run(core.Assign(node.span, so_far, (), node.name, value))
        return so_far

    def _comprehension(self, node: core.Comprehension) -> core.Expr:
        first, *others = node.clauses
        if first.slot is not None and first.source.type is not RANGE and self._facts.draws(first.source):
            rolled = evolve(first, source=self._temporary(first.source))
            return self._value(evolve(node, clauses=(rolled, *others)))
        items = self._temporary(core.Literal(node.span, (), type=node.type))
        is_range = first.source.type is RANGE
        if first.slot is None or is_range or max(map(self._facts.reliance, (node.element, *others))) is Reliance.ACTS:
            self._gather(items, node.element, node.clauses)
        else:
            unpack = steps.Unpack(node.span, self._temporary(first.source))
            self._emit(unpack)
            unpack.variable = self._gather(items, node.element, (evolve(first, source=unpack.source), *others))
        return items

    def _append(self, items: core.Local, item: core.Expr) -> core.Assign:
        single = core.Builtin(item.span, "make_list", (self._amount(item),), type=items.type)
        append = core.Assign(item.span, items, (), "concatenate", single)
        self._run(append)
        return append

    def _gather(self, items: core.Local, element: core.Expr, clauses: Sequence[core.Clause]) -> core.Assign:
        """Gives the statement that appends to the items."""
        if not clauses:
            return self._append(items, element)
        if clauses[0].slot is not None:
            with self._each(items.span, clauses[0].slot, clauses[0].source):
                return self._gather(items, element, clauses[1:])
        skipped = Label()
        self._require(clauses[0].source, skipped)
        append = self._gather(items, element, clauses[1:])
        self._open.append(skipped)
        return append

    def _looping_call(self, node: core.Call) -> core.Local:
        call = evolve(node, arguments=tuple([self._atom(argument) for argument in node.arguments]))
        local = self._new_local(node)
        self._emit(steps.LoopingCall(node.span, core.Assign(node.span, local, (), None, call), call, local.slot))
        return local
