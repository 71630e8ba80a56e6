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
from dweomer.odds import steps
from dweomer.odds.facts import MANY, Facts
from dweomer.odds.rewriting import as_additions, as_totals
from dweomer.odds.steps import HALTED, Graph, Step, Way, mark_live_locals
from dweomer.runtime.interpreter import Exit
from dweomer.syntax.source import Span


class Options(NamedTuple):
    marks_coverage: bool = False
    skips_unread_totals: bool = True


class _Label:
    """A place in the graph that may not have been built yet."""

    target: "_Label | Step"

    def step(self) -> Step:
        target = self.target
        while isinstance(target, _Label):
            target = target.target
        return target


class _Loop(NamedTuple):
    head: _Label
    after: _Label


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


class _Builder:
    def __init__(self, function: Function, facts: Facts, options: Options) -> None:
        self._function = function
        self._facts = facts
        self._options = options
        self._steps: list[Step] = []
        self._edges: list[dict[Way, _Label]] = []
        self._open: list[_Label] = []
        """The labels that lead to whatever step comes next."""
        self._loops: list[_Loop] = []
        self._whiles: list[tuple[core.While, int, int]] = []
        """Each with the indexes at which its steps start and end."""
        self._ends: dict[Way, _Label] = {way: _Label() for way in (None, Exit.RETURN, Exit.PREVENT, HALTED)}
        self._slots = function.slots + 1  # the first past its own holds the result

    def build(self, body: Sequence[core.Statement | Step]) -> Graph:
        for part in body:
            if isinstance(part, Step):
                self._emit(part)
            else:
                self._statement(part)
        for way, label in self._ends.items():
            self._open.append(label)
            self._emit(steps.End(self._function.span, way), {})
        for step, edges in zip(self._steps, self._edges, strict=True):
            step.next = {way: label.step() for way, label in edges.items()}
        graph = Graph(self._function, self._steps, dict(self._while_loops()), self._function.slots)
        mark_live_locals(graph, skips_unread_totals=self._options.skips_unread_totals)
        return graph

    def _while_loops(self) -> Iterator[tuple[Step, steps.WhileLoop]]:
        for node, start, end in self._whiles:
            members = {start}
            size = 0
            while size < len(members):
                size = len(members)
                for step in reversed(self._steps[start:end]):
                    if any(each.index in members for each in step.next.values()):
                        members.add(step.index)
            self._steps[start].is_head = True
            yield self._steps[start], steps.WhileLoop(node.condition.span, node.span, frozenset(members))

    # Steps and labels

    def _emit(self, step: Step, edges: dict[Way, _Label] | None = None) -> None:
        """With no edges given, it leads to the next step."""
        for label in self._open:
            label.target = step
        self._open = []
        if edges is None:
            self._open.append(_Label())
            edges = {None: self._open[0], **self._exits(step)}
        step.index = len(self._steps)
        step.in_loop = bool(self._loops)
        self._steps.append(step)
        self._edges.append(edges if isinstance(step, steps.End) else {**edges, HALTED: self._ends[HALTED]})

    def _exits(self, step: Step) -> dict[Way, _Label]:
        exits: dict[Way, _Label] = {}
        for node in core.walk(*step.code()):
            match node:
                case core.Return():
                    exits[Exit.RETURN] = self._ends[Exit.RETURN]
                case core.Jump(word="prevent"):
                    exits[Exit.PREVENT] = self._ends[Exit.PREVENT]
                case core.Jump(word="break") if self._loops:
                    exits[Exit.BREAK] = self._loops[-1].after
                case core.Jump(word="continue") if self._loops:
                    exits[Exit.CONTINUE] = self._loops[-1].head
        return exits

    def _jump(self, destination: _Label) -> None:
        for label in self._open:
            label.target = destination
        self._open = []

    def _run(self, statement: core.Statement) -> None:
        step = steps.Run(statement.span, statement)
        always_leaves = isinstance(statement, core.Return | core.Jump) and self._exits(step)
        self._emit(step, always_leaves or None)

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
            case core.For():
                with self._each(node.span, node.slot, node.source):
                    self._block(node.body)
            case core.Evaluate():
                if not isinstance(value := self._value(node.value), core.Local):
                    self._run(evolve(node, value=value))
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

    def _assignment(self, node: core.Assign) -> None:
        place = node.place
        if node.may_roll and self._facts.draws(node) >= MANY:
            if isinstance(place, core.Get):
                owner, *path, value = self._operands([place.owner, *node.path, node.value])
                place = evolve(place, owner=owner)
            else:
                *path, value = self._operands([*node.path, node.value])
            node = evolve(node, place=place, path=tuple(path), value=value)
        self._run(node)

    def _if(self, node: core.If) -> None:
        done = _Label()
        for way, branch in enumerate(node.branches, 1):
            otherwise = _Label()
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
        arms = [_Label() for _ in bodies]
        done = _Label()
        self._emit(steps.Choose(node.span, node), dict(enumerate(arms, 1)))
        for arm, body in zip(arms, bodies, strict=True):
            self._open.append(arm)
            self._block(body)
            self._jump(done)
        self._open.append(done)

    @contextmanager
    def _looping(self) -> Iterator[_Loop]:
        loop = _Loop(_Label(), _Label())
        self._open.append(loop.head)
        self._loops.append(loop)
        yield loop
        self._loops.pop()
        self._jump(loop.head)
        self._open.append(loop.after)

    def _while(self, node: core.While) -> None:
        start = len(self._steps)
        with self._looping() as loop:
            self._require(node.condition, loop.after)
            self._block(node.body)
        self._whiles.append((node, start, len(self._steps)))

    @contextmanager
    def _each(self, span: Span, slot: int, source: core.Expr) -> Iterator[_Loop]:
        head = steps.NextItem(span, self._temporary(source).slot, slot)
        head.is_head = True
        with self._looping() as loop:
            body = _Label()
            self._emit(head, {True: body, False: loop.after})
            self._open.append(body)
            yield loop
        head.end = len(self._steps)

    def _require(self, condition: core.Expr, otherwise: _Label) -> None:
        """Go on if it holds, and else jump."""
        onward = _Label()
        self._branch(condition, onward, otherwise)
        self._open.append(onward)

    def _branch(self, condition: core.Expr, yes: _Label, no: _Label) -> None:
        """Each side of an `and` or `or` is a test of its own."""
        match condition:
            case core.Builtin(name="not", arguments=(inner,)):
                self._branch(inner, no, yes)
            case core.Conditional(then=then, otherwise=core.Literal(value=False)):
                self._require(condition.condition, no)
                self._branch(then, yes, no)
            case core.Conditional(then=core.Literal(value=True), otherwise=other):
                second = _Label()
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
                items = self._temporary(core.Literal(node.span, (), type=node.type))
                self._gather(items, node.element, node.clauses)
                return items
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
        otherwise = _Label()
        done = _Label()
        self._require(node.condition, otherwise)
        self._run(core.Assign(node.span, local, (), None, self._value(node.then)))
        self._jump(done)
        self._open.append(otherwise)
        self._run(core.Assign(node.span, local, (), None, self._value(node.otherwise)))
        self._open.append(done)
        return local

    def _fold(self, node: core.Builtin) -> core.Local:
        first, *others = node.arguments
        so_far = evolve(self._temporary(first), type=node.type)
        for other in others:
            value = self._value(other)
            if node.name in ("min", "max"):
                self._run(core.Assign(node.span, so_far, (), None, evolve(node, arguments=(so_far, value))))
            else:
                self._run(core.Assign(node.span, so_far, (), node.name, value))
        return so_far

    def _append(self, items: core.Local, item: core.Expr) -> None:
        single = core.Builtin(item.span, "make_list", (self._value(item),), type=items.type)
        self._run(core.Assign(item.span, items, (), "concatenate", single))

    def _gather(self, items: core.Local, element: core.Expr, clauses: Sequence[core.Clause]) -> None:
        if not clauses:
            self._append(items, element)
        elif clauses[0].slot is not None:
            with self._each(items.span, clauses[0].slot, clauses[0].source):
                self._gather(items, element, clauses[1:])
        else:
            skipped = _Label()
            self._require(clauses[0].source, skipped)
            self._gather(items, element, clauses[1:])
            self._open.append(skipped)

    def _looping_call(self, node: core.Call) -> core.Local:
        call = evolve(node, arguments=tuple([self._atom(argument) for argument in node.arguments]))
        local = self._new_local(node)
        self._emit(steps.LoopingCall(node.span, core.Assign(node.span, local, (), None, call), call, local.slot))
        return local
