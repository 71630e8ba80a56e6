"""The state of lowering one function, and the code sequences that many nodes share.

Names in the generated code:

    m           the machine
    d           how many more calls may be nested
    v0, v1...   the script's locals, by slot; w0, w1... are those of an inlined body
    t1, t2...   temporaries
    k0, k1...   links: objects that `runtime/linking.py` supplies, such as constants and operations
    f0, f1...   the functions of this module
"""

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
from dweomer.runtime.values import Value, length
from dweomer.syntax.source import Span

if TYPE_CHECKING:
    from dweomer.compiler.modules import ModuleBuilder

T = TypeVar("T")
MACHINE = "m"
DEPTH_LEFT = "d"
NOT_CONSTANT = object()


class Emitter(Nodes, ABC):
    """An expression lowers to a Python expression, and may first add statements, as a comprehension does."""

    def __init__(self, module: "ModuleBuilder", chain: Chain) -> None:
        self.module = module
        self.facts = module.facts
        self.chain = chain
        self.out: list[Stmt] = []
        self.inline_arguments: Sequence[Expr] | None = None
        """The arguments of the call that is being inlined."""
        self.self_kinds: Sequence[Kind] = ()
        """The kinds that `self` can have, if they are known."""
        self.hoists: dict[str, tuple[str, ...]] = {}
        """Attributes of the machine that are loaded into locals when the function starts: each name and its path."""
        self._temporaries = 0

    @abstractmethod
    def value(self, node: core.Expr) -> Expr: ...

    @contextmanager
    def located_at(self, span: Span) -> Iterator[None]:
        outer = self.location
        self.location = self.module.site(span)
        yield
        self.location = outer

    def capture(self, lower: Callable[[], T]) -> tuple[list[Stmt], T]:
        """Run `lower`, and return the statements that it emits, with its result, instead of adding them to `out`."""
        outer = self.out
        self.out = []
        result = lower()
        added = self.out
        self.out = outer
        return added, result

    def temporary(self) -> str:
        self._temporaries += 1
        return f"t{self._temporaries}"

    def to_temporary(self, value: Expr) -> Expr:
        """Evaluate an expression now, so that its value can be used later or more than once."""
        if isinstance(value, ast.Name | ast.Constant):
            return value
        name = self.temporary()
        self.out.append(self.assign(name, value))
        return self.name(name)

    def reusable(self, value: Expr) -> tuple[Expr, Expr]:
        """Two expressions: one that evaluates the value and saves it with `:=`, and one that reads it again."""
        if isinstance(value, ast.Name | ast.Constant):
            return value, value
        name = self.temporary()
        return self.named_expr(name, value), self.name(name)

    def values(self, nodes: Sequence[core.Expr]) -> list[Expr]:
        """Lower expressions left to right. If one emits statements, the earlier ones are evaluated before those."""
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

    def without_tuple_copy(self, value: Expr) -> Expr:
        """A comprehension's Python list need not become a tuple if it only feeds a loop or a sum."""
        match value:
            case ast.Call(func=ast.Name(id="tuple"), args=[gathered]):
                return gathered
        return value

    def atoms(self, nodes: Sequence[core.Expr]) -> list[Expr]:
        """Lower expressions to names and literals, which can be repeated freely."""
        return [self.to_temporary(value) for value in self.values(nodes)]

    # Links

    def constant(self, value: Value) -> Expr:
        if value is None or type(value) in (int, bool, str):
            return self.literal(value)
        return self.link("value", value)

    def link(self, sort: str, what: object) -> Expr:
        return self.name(self.module.link(sort, what))

    def constant_value(self, lowered: Expr) -> Value:
        """The value of an expression that is a constant, or else NOT_CONSTANT."""
        if isinstance(lowered, ast.Constant):
            return lowered.value
        link = self.module.links.get(lowered.id) if isinstance(lowered, ast.Name) else None
        return link.what if link and link.sort == "value" else NOT_CONSTANT

    # The machine

    def machine(self, attribute: str) -> Expr:
        return self.dot(self.name(MACHINE), attribute)

    def machine_at_depth(self) -> Expr:
        """The machine, told the current call depth. Needed by any of its methods that can call a script."""
        return self.call(self.machine("at"), self.name(DEPTH_LEFT))

    def call_machine(self, method: str, *arguments: Expr) -> Expr:
        return self.call(self.dot(self.machine_at_depth(), method), *arguments)

    def call_compiled(self, code: Expr, *arguments: Expr) -> Expr:
        return self.call(code, self.name(MACHINE), self.name(DEPTH_LEFT), *arguments)

    def call_chain(self, chain: Chain, *arguments: Expr) -> Expr:
        """Call a function. A body that is one expression, and can neither call nor fail, is inlined."""
        function = chain[0]
        is_short = function.is_leaf and len(function.body) == 1 and function not in self.module.not_inlinable
        are_atoms = all(isinstance(each, ast.Name | ast.Constant) for each in arguments)
        if is_short and are_atoms and isinstance(line := function.body[0], core.Return):
            self.inline_arguments = arguments
            added, value = self.capture(lambda: self.value(line.value))
            self.inline_arguments = None
            if not added and not any(map(_may_fail, ast.walk(value))):
                return value
            self.module.not_inlinable.add(function)
        return self.call_compiled(self.name(self.module.entry(chain)), *arguments)

    def local(self, slot: int) -> str:
        return f"v{slot}" if self.inline_arguments is None else f"w{slot}"

    def frozen(self, value: Expr) -> Expr:
        """The test is inline, since most values are not drafts."""
        first, again = self.reusable(value)
        is_draft = self.compare(self.dot(first, "__class__"), "in", self.constant(DRAFT_TYPES))
        return self.if_expr(is_draft, self.call("frozen", again), again)

    def kind_of(self, entity: Expr) -> Expr:
        return self.dot(entity, "kind")

    def held_of_kinds(self, holder: Expr, key: Expr, kinds: Expr) -> Expr:
        """`Entity.held_of_kinds`, with the cache hit inline. `holder` and `key` are each evaluated twice."""
        first, again = self.reusable(self.call(self.dot(self.dot(holder, "held_by_kinds"), "get"), key))
        is_known = self.compare(first, "is not", self.literal(None))
        return self.if_expr(is_known, again, self.call(self.dot(holder, "held_of_kinds"), key, kinds))

    def hoisted(self, *path: str) -> Expr:
        self.hoists[path[-1]] = path
        return self.name(path[-1])

    def write(self, cells: Expr, key: str, old: Expr, new: Expr) -> None:
        """`World.put`, inline. Three calls of `append` are quicker than one of `extend`."""
        for each in (cells, self.literal(key), old):
            self.out.append(self.expr_stmt(self.call(self.dot(self.hoisted("journal"), "append"), each)))
        self.out.append(self.set_item(cells, key, new))
        if key in self.facts.indexed:
            self.out.append(self.expr_stmt(self.call("note_change", cells, self.literal(key))))
        if key in self.facts.stat_inputs.readers:
            invalidate = self.dot(self.machine("world"), "invalidate")
            self.out.append(self.expr_stmt(self.call(invalidate, cells, self.literal(key))))

    def take_steps(self, steps: Expr) -> Expr:
        """Subtract from the steps left. Returns the test of whether the limits are due to be checked."""
        left = self.arithmetic(self.machine("steps_left"), "-", steps)
        self.out.append(self.set_attribute(self.name(MACHINE), "steps_left", self.named_expr("s", left)))
        return self.compare(self.name("s"), "<", self.machine("next_check"))

    def step(self, steps: Expr) -> None:
        test = self.take_steps(steps)
        self.out.append(self.if_(test, [self.expr_stmt(self.call(self.machine("check_limits")))]))

    def check_list_length(self, size: Expr) -> None:
        too_long = self.expr_stmt(self.call("check_length", size, self.literal("list")))
        self.out.append(self.if_(self.compare(size, ">", self.dot(self.machine("limits"), "length")), [too_long]))

    def bounded(self, built: Expr, type_: Type | None) -> Expr:
        return self.call(self.machine("bounded"), built) if is_nested(type_) else built

    def charge_for(self, atom: Expr, *, is_sized: bool) -> None:
        """`Machine.charge_for`. If the value is sure to have a `len`, short ones skip the call."""
        known = self.constant_value(atom)
        if known is not NOT_CONSTANT and not is_long(known):
            return
        charge = self.expr_stmt(self.call(self.machine("charge_for"), atom))
        is_needed = self.compare(self.call("len", atom), ">=", self.literal(ITEMS_TO_A_STEP))
        self.out.append(self.if_(is_needed, [charge]) if is_sized else charge)


def _may_fail(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and not (isinstance(node.func, ast.Name) and node.func.id == "frozen")


def is_long(value: Value) -> bool:
    """Whether going through a constant takes any steps."""
    return isinstance(value, tuple | str | dict | range) and length(value) >= ITEMS_TO_A_STEP
