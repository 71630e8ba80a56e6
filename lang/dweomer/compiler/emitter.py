"""The state of lowering one function: the statements so far, temporaries, places and links."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from dweomer.compiler.nodes import Expr, Nodes, Stmt
from dweomer.ir import core
from dweomer.ir.callables import Chain
from dweomer.ir.program import Kind
from dweomer.ir.types import Type
from dweomer.runtime.drafts import DRAFT_TYPES
from dweomer.runtime.limits import ITEMS_TO_A_STEP
from dweomer.runtime.nesting import is_nested
from dweomer.runtime.values import Value
from dweomer.syntax.source import Span

if TYPE_CHECKING:
    from dweomer.compiler.modules import ModuleBuilder

T = TypeVar("T")
MACHINE, DEPTH_LEFT = "m", "d"
UNKNOWN_VALUE = object()


class Emitter(Nodes, ABC):
    """An expression lowers to a Python expression, and may first add statements, as a comprehension does."""

    def __init__(self, module: "ModuleBuilder", chain: Chain) -> None:
        self.module, self.facts, self.chain = module, module.facts, chain
        self.out: list[Stmt] = []
        self.standing_in: Sequence[Expr] | None = None
        """The arguments of the body that is being written in place."""
        self.own_kinds: Sequence[Kind] = ()
        """All that `self` can be, if that is known."""
        self.at_hand: dict[str, tuple[str, ...]] = {}
        """The parts of the machine that the function fetches once, as it starts: each one's name and path."""
        self._temporaries = 0

    @abstractmethod
    def value(self, node: core.Expr) -> Expr: ...

    @contextmanager
    def placed(self, span: Span) -> Iterator[None]:
        outer, self.at = self.at, self.module.site(span)
        yield
        self.at = outer

    def capture(self, lower: Callable[[], T]) -> tuple[list[Stmt], T]:
        """The statements that it adds, kept apart, and its result."""
        outer, self.out = self.out, []
        result = lower()
        added, self.out = self.out, outer
        return added, result

    def temporary(self) -> str:
        self._temporaries += 1
        return f"t{self._temporaries}"

    def to_temporary(self, value: Expr) -> Expr:
        """Worked out now, so that it can be used later, or twice."""
        if isinstance(value, ast.Name | ast.Constant):
            return value
        name = self.temporary()
        self.out.append(self.let(name, value))
        return self.name(name)

    def reusable(self, value: Expr) -> tuple[Expr, Expr]:
        """Its first use, and any later one within the same expression."""
        if isinstance(value, ast.Name | ast.Constant):
            return value, value
        name = self.temporary()
        return self.keeping(name, value), self.name(name)

    def values(self, nodes: Sequence[core.Expr]) -> list[Expr]:
        """In order: when one needs statements, those before it are worked out first."""
        evaluated: list[Expr] = []
        waiting: list[Expr] = []
        for node in nodes:
            added, value = self.capture(partial(self.value, node))
            if added:
                evaluated += [self.to_temporary(each) for each in waiting]
                waiting = []
                self.out += added
            waiting.append(value)
        return evaluated + waiting

    def just_to_read(self, value: Expr) -> Expr:
        """A list that has only now been gathered need not be frozen for a loop or a sum."""
        match value:
            case ast.Call(func=ast.Name(id="tuple"), args=[gathered]):
                return gathered
        return value

    def atoms(self, nodes: Sequence[core.Expr]) -> list[Expr]:
        return [self.to_temporary(value) for value in self.values(nodes)]

    # Links

    def known(self, value: Value) -> Expr:
        if value is None or type(value) in (int, bool, str):
            return self.plain(value)
        return self.linked("value", value)

    def linked(self, how: str, what: object) -> Expr:
        return self.name(self.module.link(how, what))

    def value_of(self, lowered: Expr) -> Value:
        """What it is known to be, or else UNKNOWN_VALUE."""
        if isinstance(lowered, ast.Constant):
            return lowered.value
        link = self.module.links.get(lowered.id) if isinstance(lowered, ast.Name) else None
        return link.what if link and link.how == "value" else UNKNOWN_VALUE

    # The machine

    def machine(self, attribute: str) -> Expr:
        return self.dot(self.name(MACHINE), attribute)

    def machine_here(self) -> Expr:
        """For anything that may call back into scripts."""
        return self.call(self.machine("at"), self.name(DEPTH_LEFT))

    def ask_machine(self, method: str, *arguments: Expr) -> Expr:
        return self.call(self.dot(self.machine_here(), method), *arguments)

    def enter(self, code: Expr, *arguments: Expr) -> Expr:
        return self.call(code, self.name(MACHINE), self.name(DEPTH_LEFT), *arguments)

    def call_chain(self, chain: Chain, *arguments: Expr) -> Expr:
        """A body that is one expression, and can neither call nor fail, is written in place of the call."""
        function = chain[0]
        is_short = function.is_leaf and len(function.body) == 1 and function not in self.module.called
        are_atoms = all(isinstance(each, ast.Name | ast.Constant) for each in arguments)
        if is_short and are_atoms and isinstance(line := function.body[0], core.Return):
            self.standing_in = arguments
            added, value = self.capture(lambda: self.value(line.value))
            self.standing_in = None
            if not added and not any(map(_may_fail, ast.walk(value))):
                return value
            self.module.called.add(function)
        return self.enter(self.name(self.module.entry(chain)), *arguments)

    def local(self, slot: int) -> str:
        return f"v{slot}" if self.standing_in is None else f"w{slot}"

    def frozen(self, value: Expr) -> Expr:
        """The test is inline, since most values are not drafts."""
        first, again = self.reusable(value)
        is_draft = self.compare(self.dot(first, "__class__"), "in", self.known(DRAFT_TYPES))
        return self.choice(is_draft, self.call("frozen", again), again)

    def kind_of(self, entity: Expr) -> Expr:
        return self.dot(entity, "kind")

    def held_of_kinds(self, holder: Expr, key: Expr, kinds: Expr) -> Expr:
        """What an entity holds that is of some kinds. Both `holder` and `key` are used twice."""
        first, again = self.reusable(self.call(self.dot(self.dot(holder, "held_by_kinds"), "get"), key))
        is_known = self.compare(first, "is not", self.plain(None))
        return self.choice(is_known, again, self.call(self.dot(holder, "held_of_kinds"), key, kinds))

    def hoisted(self, *path: str) -> Expr:
        self.at_hand[path[-1]] = path
        return self.name(path[-1])

    def write(self, cells: Expr, key: str, old: Expr, new: Expr) -> None:
        """As `World.put`. Three calls of `append` are quicker than one of `extend`."""
        for each in (cells, self.plain(key), old):
            self.out.append(self.do(self.call(self.dot(self.hoisted("journal"), "append"), each)))
        self.out.append(self.put(cells, key, new))
        if key in self.facts.stat_inputs.readers:
            self.out.append(self.do(self.call(self.dot(self.machine("world"), "outdate"), self.plain(key))))

    def steps_run_low(self, steps: Expr) -> Expr:
        """Takes the steps, and gives the test of whether it is time to look at the limits."""
        left = self.arithmetic(self.machine("steps_left"), "-", steps)
        self.out.append(self.set_attribute(self.name(MACHINE), "steps_left", self.keeping("s", left)))
        return self.compare(self.name("s"), "<", self.machine("next_check"))

    def step(self, steps: Expr) -> None:
        test = self.steps_run_low(steps)
        self.out.append(self.when(test, [self.do(self.call(self.machine("check_limits")))]))

    def check_list_length(self, size: Expr) -> None:
        too_long = self.do(self.call("check_length", size, self.plain("list")))
        self.out.append(self.when(self.compare(size, ">", self.dot(self.machine("limits"), "length")), [too_long]))

    def bounded(self, built: Expr, type_: Type | None) -> Expr:
        return self.call(self.machine("bounded"), built) if is_nested(type_) else built

    def charge_for(self, atom: Expr, *, is_sized: bool) -> None:
        known = self.value_of(atom)
        if known is not UNKNOWN_VALUE and not is_long(known):
            return
        pay = self.do(self.call(self.machine("charge_for"), atom))
        is_needed = self.compare(self.call("len", atom), ">=", self.plain(ITEMS_TO_A_STEP))
        self.out.append(self.when(is_needed, [pay]) if is_sized else pay)


def _may_fail(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and not (isinstance(node.func, ast.Name) and node.func.id == "frozen")


def is_long(value: Value) -> bool:
    return (
        isinstance(value, tuple | str | dict | range)
        and len(value[:99] if type(value) is range else value) >= ITEMS_TO_A_STEP
    )
