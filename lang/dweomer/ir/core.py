"""The nodes of the IR, a small typed tree. Every name is resolved, and every operator is a builtin."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import define, field

from dweomer.ir.callables import Event, Routine, Variable
from dweomer.ir.types import RecordType, Type
from dweomer.syntax.source import Span


@define(eq=False)
class Node:
    span: Span = field(repr=False)


# Expressions


@define(eq=False)
class Expr(Node):
    type: Type | None = field(default=None, kw_only=True, repr=False)
    """Its static type, where the checker noted it. The compiler uses this to pick faster code, and both back ends
    to know which values may be nested."""


@define(eq=False)
class Literal(Expr):
    value: object


@define(eq=False)
class Local(Expr):
    slot: int


@define(eq=False)
class Bind(Expr):
    """Like Python's `:=`. It lets desugared code evaluate an operand once and use it twice."""

    slot: int
    value: Expr

    def __attrs_post_init__(self) -> None:
        self.type = self.value.type


@define(eq=False)
class Constant(Expr):
    routine: Routine


@define(eq=False)
class Global(Expr):
    variable: Variable
    borrowed: bool = False
    """Whether it may give a draft, because its reader only looks inside the value (see checker/borrowing.py)."""


@define(eq=False)
class Get(Expr):
    """A field of an entity or kind: stored, constant, computed or a stat."""

    owner: Expr
    key: str
    borrowed: bool = False


@define(eq=False)
class Builtin(Expr):
    name: str
    arguments: tuple[Expr, ...]


@define(eq=False)
class Conditional(Expr):
    condition: Expr
    then: Expr
    otherwise: Expr


@define(eq=False)
class Clause(Node):
    """A `for` of a comprehension, or with no slot, an `if`."""

    slot: int | None
    source: Expr


@define(eq=False)
class Comprehension(Expr):
    element: Expr
    clauses: tuple[Clause, ...]


@define(eq=False)
class Template(Expr):
    parts: tuple[Expr, ...]


@define(eq=False)
class Call(Expr):
    routine: Routine
    arguments: tuple[Expr, ...]


@define(eq=False)
class Inherited(Expr):
    arguments: tuple[Expr, ...]


@define(eq=False)
class Invoke(Expr):
    """Calls a `def` of the first argument."""

    key: str
    arguments: tuple[Expr, ...]


@define(eq=False)
class Send(Expr):
    """Sends an event to the first argument."""

    event: Event
    arguments: tuple[Expr, ...]


@define(eq=False)
class New(Expr):
    kind: Expr
    keys: tuple[str, ...]
    values: tuple[Expr, ...]


# Statements


@define(eq=False)
class Statement(Node):
    may_roll: bool = field(default=False, kw_only=True)
    """Whether it, or anything that it can call, draws on the dice."""


Block = tuple[Statement, ...]


@define(eq=False)
class Assign(Statement):
    """`place[path...] = value`, or with an operator `place[path...] op= value`."""

    place: Local | Global | Get
    path: tuple[Expr, ...]
    """Keys, indexes and record positions, from the outside in."""
    operator: str | None
    value: Expr


@define(eq=False)
class Evaluate(Statement):
    value: Expr


@define(eq=False)
class Become(Statement):
    subject: Expr
    target: New


@define(eq=False)
class Branch(Node):
    test: Expr
    """A condition in an If, a chance in a Choose."""
    body: Block


@define(eq=False)
class If(Statement):
    branches: tuple[Branch, ...]
    otherwise: Block | None
    """None when the branches are known to cover every case."""


@define(eq=False)
class Choose(Statement):
    branches: tuple[Branch, ...]
    otherwise: Block | None


@define(eq=False)
class Loop(Statement):
    body: Block


@define(eq=False)
class While(Loop):
    condition: Expr


@define(eq=False)
class For(Loop):
    slot: int
    source: Expr


@define(eq=False)
class Return(Statement):
    value: Expr


@define(eq=False)
class Jump(Statement):
    word: str


@define(eq=False)
class Say(Statement):
    text: Expr
    tag: Expr | None = None
    """It only reads."""
    refuses: bool = False
    """Whether it then ends the action, as `halt` does."""


@define(eq=False)
class Observe(Statement):
    name: str
    value: Expr


@define(eq=False)
class Vary(Statement):
    name: str
    slot: int
    values: Expr


@define(eq=False)
class Expect(Statement):
    """Must hold every time. A comparison keeps its operands in slots, so that a failure can show them."""

    condition: Expr
    operands: tuple[Local, ...]


@define(eq=False)
class Measure(Statement):
    """`expect value with odds target`. The statistic may also be `mean`, `median`, `deviation` or `percentile N`."""

    value: Expr
    statistic: str
    target: Expr
    tolerance: Expr


def children(node: Node) -> Iterator[Node]:
    """The nodes directly under one, in the order of its fields."""
    if not isinstance(node, Literal):
        for name in node.__match_args__:
            part = getattr(node, name)
            yield from (each for each in (part if type(part) is tuple else (part,)) if isinstance(each, Node))


def walk(*roots: Node) -> Iterator[Node]:
    """Every node in or under these, without following calls."""
    pending: list[object] = [roots]
    while pending:
        item = pending.pop()
        if isinstance(item, Node):
            yield item
            if type(item) is not Literal:
                for name in reversed(item.__match_args__[1:]):  # the first is its span
                    pending.append(getattr(item, name))
        elif type(item) is tuple:
            pending += item[::-1]


def record(span: Span, type_: RecordType, values: tuple[Expr, ...]) -> Builtin:
    return Builtin(span, "make_record", (Literal(span, type_), *values))
