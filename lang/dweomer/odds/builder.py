"""Putting steps together into a graph, with labels for jumps to what has not been built yet."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.odds import steps
from dweomer.odds.steps import HALTED, Graph, Step, Way
from dweomer.runtime.interpreter import Exit
from dweomer.syntax.source import Span


class Label:
    """A place in the graph that may not have been built yet."""

    target: "Label | Step"

    def step(self) -> Step:
        target = self.target
        while isinstance(target, Label):
            target = target.target
        return target


class Loop(NamedTuple):
    head: Label
    after: Label


class GraphBuilder:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._steps: list[Step] = []
        self._edges: list[dict[Way, Label]] = []
        self._open: list[Label] = []
        """The labels that lead to whatever step comes next."""
        self._loops: list[Loop] = []
        self._whiles: list[tuple[Span, Span, int, int]] = []
        """The span of each one's condition and its own, and the indexes at which its steps start and end."""
        self._ends: dict[Way, Label] = {way: Label() for way in (None, Exit.RETURN, Exit.PREVENT, HALTED)}

    def _emit(self, step: Step, edges: dict[Way, Label] | None = None) -> None:
        """With no edges given, it leads to the next step."""
        for label in self._open:
            label.target = step
        self._open = []
        if edges is None:
            self._open.append(Label())
            edges = {None: self._open[0], **self._exits(step)}
        step.index = len(self._steps)
        step.in_loop = bool(self._loops)
        self._steps.append(step)
        self._edges.append(edges if isinstance(step, steps.End) else {**edges, HALTED: self._ends[HALTED]})

    def _exits(self, step: Step) -> dict[Way, Label]:
        exits: dict[Way, Label] = {}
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

    def _jump(self, destination: Label) -> None:
        for label in self._open:
            label.target = destination
        self._open = []

    def _run(self, statement: core.Statement) -> None:
        step = steps.Run(statement.span, statement)
        always_leaves = isinstance(statement, core.Return | core.Jump) and self._exits(step)
        self._emit(step, always_leaves or None)

    @contextmanager
    def _looping(self) -> Iterator[Loop]:
        loop = Loop(Label(), Label())
        self._open.append(loop.head)
        self._loops.append(loop)
        yield loop
        self._loops.pop()
        self._jump(loop.head)
        self._open.append(loop.after)

    def _linked(self) -> Graph:
        for step, edges in zip(self._steps, self._edges, strict=True):
            step.next = {way: label.step() for way, label in edges.items()}
        return Graph(self._function, self._steps, dict(self._while_loops()), self._function.slots)

    def _while_loops(self) -> Iterator[tuple[Step, steps.WhileLoop]]:
        for condition, span, start, end in self._whiles:
            members = {start}
            size = 0
            while size < len(members):
                size = len(members)
                for step in reversed(self._steps[start:end]):
                    if any(each.index in members for each in step.next.values()):
                        members.add(step.index)
            self._steps[start].is_head = True
            yield self._steps[start], steps.WhileLoop(condition, span, frozenset(members))
