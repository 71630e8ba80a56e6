"""Which locals can still be read after each statement. States that differ only in the others are the same state."""

from collections.abc import Sequence

from dweomer.ir import core
from dweomer.ir.callables import Function

Slots = frozenset[int]

DEAD = object()
"""Stands in a local that nothing will read."""


def only_accumulates(operation: str | None) -> bool:
    """Whether `x op= y` may be skipped when nothing reads x. The others can divide by zero, or soon overflow."""
    return operation in ("add", "subtract", "concatenate", "remove", "merge")


def mask(slots: Sequence[object], live: Slots) -> tuple[object, ...]:
    return tuple([value if slot in live else DEAD for slot, value in enumerate(slots)])


class Liveness:
    def __init__(self, function: Function) -> None:
        self.after: dict[core.Statement, Slots] = {}
        self.entering: dict[core.Node, Slots] = {}
        """At the start of a branch, of an `else` (filed under its statement), or of a loop's body."""
        self.at_head: dict[core.Loop, Slots] = {}
        self.at_exit: Slots = frozenset({*range(function.read_back), function.slots})
        """One slot past the last holds the function itself: else one's `true` could be taken for another's 1."""
        self.at_start = self._block(function.body, self.at_exit, None)

    def _block(self, block: core.Block, live: Slots, loop: core.Loop | None) -> Slots:
        for statement in reversed(block):
            self.after[statement] = live
            live = self._before(statement, live, loop)
        return live

    def _before(self, node: core.Statement, live: Slots, loop: core.Loop | None) -> Slots:
        match node:
            case core.Assign(place=core.Local(slot=slot), path=(), operator=None):
                return live - {slot} | _reads(node.value)
            case core.Assign(place=core.Local(), path=()) if only_accumulates(node.operator):
                return live | _reads(node.value)
            case core.Vary():
                return live - {node.slot} | _reads(node.values)
            case core.If() | core.Choose():
                for branch in node.branches:
                    self.entering[branch] = self._block(branch.body, live, loop)
                self.entering[node] = self._block(node.otherwise or (), live, loop)
                ways = (self.entering[way] for way in (node, *node.branches))
                return _reads(*(branch.test for branch in node.branches)).union(*ways)
            case core.While() | core.For():
                return self._loop(node, live)
            case core.Jump(word="break" | "continue" as word) if loop:
                return self.after[loop] if word == "break" else self.at_head[loop]
            case core.Return():
                return self.at_exit | _reads(node)
        return live | _reads(node)

    def _loop(self, node: core.While | core.For, live: Slots) -> Slots:
        head = live | _reads(node.condition) if isinstance(node, core.While) else live
        while True:
            self.at_head[node] = head
            inside = self.entering[node] = self._block(node.body, head, node)
            head = head | (inside - {node.slot} if isinstance(node, core.For) else inside)
            if head == self.at_head[node]:
                return head | _reads(node.source) if isinstance(node, core.For) else head


def _reads(*roots: core.Node) -> Slots:
    """The locals that these read, but for the temporaries that they set themselves."""
    nodes = list(core.walk(*roots))
    own = {node.slot for node in nodes if isinstance(node, core.Bind | core.Clause)}
    return frozenset(node.slot for node in nodes if isinstance(node, core.Local) and node.slot not in own)
