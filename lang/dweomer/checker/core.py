"""The small language that scripts are reduced to. Every name is resolved, and every operator is a builtin."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import define, field, fields

from dweomer.checker.types import Category, RecordType
from dweomer.syntax.source import Span

# Things that nodes refer to


@define(eq=False, repr=False)
class Function:
    """One body of code. Its arguments fill the first slots; a member's first argument is `self`."""

    title: str
    span: Span
    body: Block
    slots: int
    is_value: bool = False
    """Whether it is the expression of a constant or default. For a member, `self` is then the kind."""
    is_member: bool = False
    read_back: int = 0
    """How many of its first slots the caller reads afterwards: a `before` reaction can change its arguments."""
    default: Routine | None = None
    """What it gives when it runs off its end."""


Chain = tuple[Function, ...]
"""The bodies that answer to one name. The first is called, and `inherited` calls the next."""


@define(eq=False, repr=False)
class Routine:
    """A top-level function, or the expression of a constant."""

    name: str
    chain: Chain = ()
    is_action: bool = False
    default: Routine | None = None
    """What an action returns when it is halted."""


@define(eq=False, repr=False)
class Variable:
    """A top-level `var`."""

    name: str
    key: str
    """Unique in the game, where two libraries may use one name."""
    initial: Routine


@define(eq=False, repr=False)
class Event:
    name: str
    receiver: Category
    default: Routine | None


@define(eq=False)
class Node:
    span: Span = field(repr=False)


# Expressions


@define(eq=False)
class Expr(Node):
    pass


@define(eq=False)
class Literal(Expr):
    value: object


@define(eq=False)
class Local(Expr):
    slot: int


@define(eq=False)
class Bind(Expr):
    """Gives the value, and also keeps it in a slot, so that sugar evaluates an operand only once."""

    slot: int
    value: Expr


@define(eq=False)
class Constant(Expr):
    routine: Routine


@define(eq=False)
class Global(Expr):
    variable: Variable
    borrowed: bool = False
    """Whether the reader only looks inside a collection, and so needs no copy of it."""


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
    """Loops over the source, or with no slot tests it."""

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
    """`expect value with odds target`, or `with mean`."""

    value: Expr
    statistic: str
    target: Expr
    tolerance: Expr


def walk(*roots: Node) -> Iterator[Node]:
    """Every node in or under these, without following calls."""
    for node in roots:
        yield node
        for part in (getattr(node, attribute.name) for attribute in fields(type(node))):
            yield from walk(*(each for each in (part if isinstance(part, tuple) else [part]) if isinstance(each, Node)))


def record(span: Span, type_: RecordType, values: tuple[Expr, ...]) -> Builtin:
    return Builtin(span, "make_record", (Literal(span, type_), *values))
