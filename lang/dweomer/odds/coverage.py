"""Which statements and branches have run. They are known by their place, so counts add up across programs."""

from collections.abc import Iterable
from typing import NamedTuple

from attrs import define, field

from dweomer.ir import core
from dweomer.ir.program import Program
from dweomer.runtime.interpreter import Exit, Frame, Interpreter


class Place(NamedTuple):
    path: str
    line: int
    offset: int
    way: int
    """Which way out of an `if`, `match` or `choose`, from 1. For the statement itself, 0."""


class FileCoverage(NamedTuple):
    path: str
    lines: int
    missed_lines: list[int]
    branches: int
    missed_branches: list[int]
    """The line of each."""


@define
class Coverage:
    possible: set[Place] = field(factory=set)
    reached: set[tuple[core.Statement, int]] = field(factory=set)

    def include(self, program: Program) -> None:
        for node in core.walk(*(statement for function in program.functions for statement in function.body)):
            if isinstance(node, core.Statement):
                ways = (
                    len(node.branches) + (node.otherwise is not None) if isinstance(node, core.If | core.Choose) else 0
                )
                self.possible.update(_place(node, way) for way in range(ways + 1))

    def by_file(self) -> Iterable[FileCoverage]:
        """A line counts only when every statement that starts on it has run."""
        missed = self.possible - {_place(*entry) for entry in self.reached}
        for path in sorted({place.path for place in self.possible}):
            here = [place for place in self.possible if place.path == path]
            yield FileCoverage(
                path,
                len({place.line for place in here if not place.way}),
                sorted({place.line for place in here if not place.way and place in missed}),
                sum(place.way > 0 for place in here),
                sorted(place.line for place in here if place.way and place in missed),
            )


def _place(node: core.Statement, way: int) -> Place:
    span = node.span
    if isinstance(node, core.If | core.Choose) and 0 < way <= len(node.branches):
        span = node.branches[way - 1].span
    return Place(span.source.path, span.line, span.start, way)


class Covering(Interpreter):
    coverage: Coverage
    is_guessing = False

    def reach(self, statement: core.Statement, way: int = 0) -> None:
        if not self.is_guessing:
            self.coverage.reached.add((statement, way))

    def block(self, statements: core.Block, frame: Frame) -> Exit | None:
        for statement in statements:
            self.reach(statement)
            if exit_ := super().block((statement,), frame):
                return exit_
        return None

    def enter_branch(self, node: core.If | core.Choose, way: int) -> core.Block:
        self.reach(node, way)
        return super().enter_branch(node, way)
