"""The syntax tree. Every node is frozen and has a span; two trees are equal when only their spans differ.

Nodes have no slots, because trees are stored, and pickle is much quicker without them.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from attrs import field, fields, frozen

from dweomer.syntax.source import Span


@frozen(slots=False)
class Node:
    span: Span = field(eq=False, repr=False)


def walk(*roots: object) -> Iterator[Node]:
    """Every node in or under these nodes and tuples of nodes."""
    pending = list(roots)
    while pending:
        item = pending.pop()
        if type(item) is tuple:
            pending += item
        elif isinstance(item, Node):
            yield item
            pending += (getattr(item, attribute.name) for attribute in fields(type(item)))


# Expressions


@frozen(slots=False)
class Expr(Node):
    pass


@frozen(slots=False)
class Name(Expr):
    text: str


@frozen(slots=False)
class Literal(Expr):
    """`3`, `1.5`, `13.5%`, `true`, `none`"""

    value: int | Fraction | bool | None


@frozen(slots=False)
class Dice(Expr):
    """`2d6`, `d%`, `4d6kh3`, `1d6!`. A word such as `d20` is a Name, since it may have been declared."""

    text: str


@frozen(slots=False)
class Text(Expr):
    """`"hp {x}"`"""

    parts: tuple[str | Expr, ...]


@frozen(slots=False)
class ListLiteral(Expr):
    items: tuple[Expr, ...]


@frozen(slots=False)
class Pair(Node):
    key: Expr
    value: Expr


@frozen(slots=False)
class MapLiteral(Expr):
    pairs: tuple[Pair, ...]


@frozen(slots=False)
class Clause(Node):
    """`for name in source`, or `if source` when there is no name"""

    name: Name | None
    source: Expr


@frozen(slots=False)
class Comprehension(Expr):
    element: Expr | Pair
    clauses: tuple[Clause, ...]


@frozen(slots=False)
class Unary(Expr):
    operator: str
    operand: Expr


@frozen(slots=False)
class Binary(Expr):
    left: Expr
    operator: str
    right: Expr


@frozen(slots=False)
class Compare(Expr):
    """`a < b <= c`"""

    operands: tuple[Expr, ...]
    operators: tuple[str, ...]


@frozen(slots=False)
class Is(Expr):
    subject: Expr
    negated: bool
    pattern: Expr


@frozen(slots=False)
class Conditional(Expr):
    then: Expr
    condition: Expr
    otherwise: Expr


@frozen(slots=False)
class Attribute(Expr):
    owner: Expr
    name: Name


@frozen(slots=False)
class Index(Expr):
    owner: Expr
    key: Expr


@frozen(slots=False)
class Argument(Node):
    name: Name | None
    value: Expr


@frozen(slots=False)
class Call(Expr):
    callee: Expr
    arguments: tuple[Argument, ...]


# Types


@frozen(slots=False)
class TypeExpr(Node):
    pass


@frozen(slots=False)
class NamedType(TypeExpr):
    """`Int`, `Map[Text, Int]`"""

    name: Name
    arguments: tuple[TypeExpr, ...]


@frozen(slots=False)
class OptionalType(TypeExpr):
    inner: TypeExpr


@frozen(slots=False)
class LikeType(TypeExpr):
    """`like thing`"""

    parameter: Name


# Statements


@frozen(slots=False)
class Statement(Node):
    pass


Block = tuple[Statement, ...]


@frozen(slots=False)
class Let(Statement):
    name: Name
    annotation: TypeExpr | None
    value: Expr


@frozen(slots=False)
class Assign(Statement):
    target: Expr
    operator: str
    value: Expr


@frozen(slots=False)
class Modify(Statement):
    """`x at least 3`, or `x += 2 as tag`, which only a `while` block can hold"""

    target: Expr
    operator: str
    value: Expr
    tag: Expr | None


@frozen(slots=False)
class Become(Statement):
    subject: Expr
    kind: Expr


@frozen(slots=False)
class Evaluate(Statement):
    value: Expr


@frozen(slots=False)
class Return(Statement):
    value: Expr | None


@frozen(slots=False)
class Jump(Statement):
    """`break`, `continue`, `pass`, `halt` or `prevent`"""

    word: str


@frozen(slots=False)
class Say(Statement):
    """`say` or `refuse`"""

    text: Expr
    tag: Expr | None = None
    refuses: bool = False


@frozen(slots=False)
class Fail(Statement):
    text: Expr


@frozen(slots=False)
class Answer(Statement):
    values: tuple[Expr, ...]


@frozen(slots=False)
class Observe(Statement):
    name: Name
    value: Expr
    is_implied: bool = False
    """Whether it stands for the bare expression that ends some typed code. Dice in it are then rolled."""


@frozen(slots=False)
class Vary(Statement):
    name: Name
    values: Expr


@frozen(slots=False)
class VaryConstant(Statement):
    """`vary const price in 1..9`, `vary const axe.weight in [3, 4]`"""

    path: tuple[Name, ...]
    values: Expr


@frozen(slots=False)
class Given(Statement):
    condition: Expr


@frozen(slots=False)
class Measure(Node):
    """`with odds 80%`, `with mean 7/2 within 1/10`"""

    statistic: str
    target: Expr
    tolerance: Expr | None


@frozen(slots=False)
class Expect(Statement):
    value: Expr
    measure: Measure | None


@frozen(slots=False)
class Branch(Node):
    condition: Expr
    body: Block


@frozen(slots=False)
class If(Statement):
    branches: tuple[Branch, ...]
    otherwise: Block | None


@frozen(slots=False)
class While(Statement):
    condition: Expr
    body: Block


@frozen(slots=False)
class For(Statement):
    name: Name
    source: Expr
    body: Block


@frozen(slots=False)
class Arm(Node):
    """One way through a `match` or `choose`. An `else` has no heads."""

    heads: tuple[Expr, ...]
    body: Block


@frozen(slots=False)
class Match(Statement):
    subject: Expr
    arms: tuple[Arm, ...]


@frozen(slots=False)
class Choose(Statement):
    arms: tuple[Arm, ...]


# Declarations, and the members of types and kinds


@frozen(slots=False)
class Declaration(Node):
    pass


@frozen(slots=False)
class Named(Declaration):
    name: Name
    doc: str = field(default="", kw_only=True)


@frozen(slots=False)
class Parameter(Node):
    name: Name
    annotation: TypeExpr | None
    default: Expr | None


@frozen(slots=False)
class Value(Named):
    """`const`, `var` or `stat`"""

    word: str
    annotation: TypeExpr | None
    initial: Expr | None


@frozen(slots=False)
class Function(Named):
    """`def f(x: Int) -> Int:`. With no parameter list it is a computed field."""

    is_action: bool
    parameters: tuple[Parameter, ...] | None
    result: TypeExpr | None
    default: Expr | None
    body: Block
    is_extern: bool = False


@frozen(slots=False)
class Event(Named):
    parameters: tuple[Parameter, ...]
    result: TypeExpr | None
    default: Expr | None
    receiver: Name


@frozen(slots=False)
class Setting(Named):
    """`cost: 50`"""

    value: Expr


@frozen(slots=False)
class Extern(Named):
    """One field of `extern hp, mana: Int`"""

    declares: Value | None = None
    """What it declares, if it has a type or a default and the field is new."""


@frozen(slots=False)
class Setter(Named):
    parameter: Name
    body: Block


@frozen(slots=False)
class Handler(Named):
    """`on damage(amount):`"""

    parameters: tuple[Name, ...]
    body: Block


@frozen(slots=False)
class Reaction(Named):
    """`last before holder.damage(amount) if self.worn:`"""

    rank: str | None
    phase: str
    is_any: bool
    """Whether `any` comes before the subject, which is then a new name for the receiver."""
    subject: Name
    parameters: tuple[Name, ...]
    condition: Expr | None
    body: Block


@frozen(slots=False)
class Modifier(Named):
    """One line of a `while` block, such as `holder.might += 2`"""

    subject: Expr
    is_on_base: bool
    operator: str
    amount: Expr
    tag: Expr | None
    clauses: tuple[Clause | Let, ...]
    """The `while`, and then each `if`, `for` and `let` that it stands under."""


@frozen(slots=False)
class TimerRule(Node):
    """`at 50, 25:`, or `every turn:` when there are no marks"""

    marks: tuple[Expr, ...]
    body: Block


@frozen(slots=False)
class Timer(Named):
    initial: Expr | None
    condition: Expr | None
    rules: tuple[TimerRule, ...]


@frozen(slots=False)
class Entity(Named):
    """`type` or `kind`"""

    word: str
    parents: tuple[Name, ...]
    members: tuple[Named, ...]


@frozen(slots=False)
class Enum(Named):
    members: tuple[Name, ...]


@frozen(slots=False)
class Record(Named):
    fields: tuple[Parameter, ...]


@frozen(slots=False)
class SheetPath(Node):
    """`from "prices.csv"`"""

    path: str


@frozen(slots=False)
class Cell(Expr):
    """One cell of a spreadsheet. What its text means depends on the type that is wanted of it."""

    text: str
    row: int = field(eq=False)
    """From 1, as a spreadsheet numbers them."""
    column: int = field(eq=False)
    """From 0."""
    has_decimal_commas: bool = field(eq=False)
    """Whether its sheet may write 1.5 as `1,5`, and so 1500 as `1.500`."""
    is_under_percent_sign: bool = field(default=False, eq=False)
    """Whether its column's heading has a `%`."""


@frozen(slots=False)
class Row(Node):
    cells: tuple[Expr | None, ...]


@frozen(slots=False)
class TableTypes(Node):
    """`Result by Quality` for chances, `Step for Direction` for look-up"""

    value: TypeExpr
    word: str
    key: TypeExpr


@frozen(slots=False)
class Table(Named):
    types: TableTypes | None
    rows: tuple[Row, ...]
    sheet: SheetPath | None = None


@frozen(slots=False)
class Kinds(Declaration):
    parents: tuple[Name, ...]
    rows: tuple[Row, ...]
    doc: str
    sheet: SheetPath | None = None


@frozen(slots=False)
class Overlay(Declaration):
    """`extend` or `patch`"""

    word: str
    change: Named | Kinds


@frozen(slots=False)
class Renamed(Declaration):
    """`renamed old -> new`, or `renamed Owner.old -> new`"""

    owner: Name | None
    old: Name
    new: Name


@frozen(slots=False)
class RenamedPath(Declaration):
    """`renamed "old.dw" -> "new.dw"`, for a file or a folder"""

    old: str
    new: str


@frozen(slots=False)
class Use(Declaration):
    names: tuple[Name, ...]


@frozen(slots=False)
class Test(Declaration):
    title: str
    body: Block


@frozen(slots=False)
class Module(Node):
    doc: str
    declarations: tuple[Declaration, ...]
    statements: Block
