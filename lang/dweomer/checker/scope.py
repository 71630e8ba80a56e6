"""The checker's state within one body: its locals, the types narrowed by conditions, and its effects so far."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager

from attrs import define, field, frozen

from dweomer.checker.chances import Chances
from dweomer.checker.coercion import convert, mismatch
from dweomer.checker.effects import Effects, Restriction, Use
from dweomer.checker.loader import File
from dweomer.checker.members import find_member
from dweomer.checker.signatures import resolve_type
from dweomer.checker.symbols import Inferred, Layer, Member, Problems, Shape, Symbols, ValueSymbol, member_key
from dweomer.ir import core
from dweomer.ir.callables import Signature
from dweomer.ir.types import (
    INT,
    NEVER,
    NONE,
    NOTHING,
    UNKNOWN,
    Category,
    EntityType,
    KindOf,
    Type,
    TypeName,
    join,
    mentions,
    widen,
)
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark
from dweomer.syntax.source import Span

Path = tuple[Hashable, ...]
"""A variable, and then the fields followed from it."""
Narrowings = Mapping[Path, Type]
"""The narrower types that conditions have proved."""


@frozen
class Typed:
    node: core.Expr
    type: Type
    if_true: Narrowings = field(factory=dict)
    if_false: Narrowings = field(factory=dict)

    def __attrs_post_init__(self) -> None:
        self.node.type = self.node.type or self.type


def unknown(span: Span) -> Typed:
    return Typed(core.Literal(span, None), UNKNOWN)


@define(eq=False)
class Local:
    name: str
    slot: int
    type: Type
    span: Span
    fixed: bool = False
    is_copy: bool = True
    """Whether it is a parameter or a loop's variable, and not made by `let`."""


@frozen
class Inheritance:
    """What `inherited` stands for in a body."""

    signature: Signature
    effects: Hashable
    has_self: bool


@frozen
class Findings:
    """The errors, effects and chances that are collected from all bodies."""

    problems: Problems = field(factory=Problems)
    effects: Effects = field(factory=Effects)
    chances: Chances = field(factory=Chances)
    warnings: Problems = field(factory=Problems)

    def conclusions(self, problems: Problems) -> Findings:
        """Once all is resolved, a copy of the part that more code can be checked against."""
        effects = Effects(causes=dict(self.effects.causes))
        return Findings(problems, effects, Chances(field_values=self.chances.field_values))

    def absorb(self, other: Findings) -> None:
        self.problems.extend(other.problems)
        self.effects.restricted += other.effects.restricted
        self.effects.statements += other.effects.statements
        self.effects.tests += other.effects.tests
        self.chances.singles += other.chances.singles
        self.chances.sets += other.chances.sets
        self.chances.maps += other.chances.maps


class Scope(ABC):
    def __init__(self, symbols: Symbols, findings: Findings, file: File) -> None:
        self.symbols = symbols
        self.findings = findings
        self.report = findings.problems.report
        self.file = file
        self.blocks: list[dict[str, Local]] = [{}]
        self.slots = 0
        self.narrowings: Narrowings = {}
        self.uses: list[Use] = []
        self.givens: list[Span] = []
        self.in_test = file.name.rpartition("/")[2].startswith("test_")
        self.changes_a_copy = False
        self.inheritance: Inheritance | None = None
        self.becoming: ast.Expr | None = None
        """What follows the latest `become`. It need not give the fields that the entity may have already."""
        self.replaceable: set[str] = set()
        """The names from earlier input, which a `let` may take over."""
        self.inferred_locals: dict[Span, Type] = {}
        """The types that later assignments gave to locals such as `let xs = []`, by where each is declared."""

    @abstractmethod
    def infer(self, node: ast.Expr, expected: Type | None = None) -> Typed:
        """Check an expression. `expected` only guides it, such as to the right enum; it is not enforced."""

    def value(self, node: ast.Expr, expected: Type | None = None) -> Typed:
        """Like `infer`, for something that must be an ordinary value."""
        typed = self.infer(node, expected)
        if typed.type is NOTHING:
            self.report("no-value", "this gives no value", node.span, hint="call it on a line of its own")
        elif isinstance(typed.type, TypeName):
            self.report("no-value", f"`{node.span.text}` is a type, not a value", node.span)
        else:
            return typed
        return unknown(node.span)

    def check(self, node: ast.Expr, want: Type, what: str) -> core.Expr:
        """Check an expression that must have a type. `what` names it in the error: "a condition"."""
        return self.coerce(self.value(node, want), want, what)

    def coerce(self, typed: Typed, want: Type, what: str) -> core.Expr:
        converted = convert(typed.node, typed.type, want, self.findings.chances)
        if converted is None:
            self.findings.problems.append(mismatch(typed.node.span, typed.type, want, what))
        return converted or typed.node

    # Locals

    def new_slot(self) -> int:
        self.slots += 1
        return self.slots - 1

    def declare(self, name: str, type_: Type, span: Span, *, fixed: bool = False) -> Local:
        local = self.blocks[-1][name] = Local(name, self.new_slot(), type_, span, fixed)
        if self.symbols.uses is not None and span.text == name and span not in self.symbols.uses:
            self.symbols.note(span, local)
        return local

    def declare_new(self, name: ast.Name, type_: Type) -> Local:
        if len(self.blocks) == 1 and name.text in self.replaceable:
            self.replaceable.remove(name.text)
        elif existing := self.local(name.text):
            hint = f"to change it, write `{name.text} = ...`"
            self.report("duplicate", f"`{name.text}` already exists", name.span, hint=hint, see=declared_here(existing))
        local = self.declare(name.text, type_, name.span)
        local.is_copy = False
        return local

    def complete_type(self, local: Local, assigned: Type) -> Type:
        """Complete the type of a local that began as `[]`, `{}` or `none`."""
        if mentions(local.type, NEVER, NONE) and not mentions(assigned, NEVER, NONE, UNKNOWN):
            local.type = self.inferred_locals[local.span] = join(local.type, widen(assigned)) or local.type
        return local.type

    def local(self, name: str) -> Local | None:
        return next((block[name] for block in reversed(self.blocks) if name in block), None)

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.blocks.append({})
        yield
        self.blocks.pop()

    # Narrowing

    def path(self, node: ast.Expr) -> Path | None:
        if isinstance(node, ast.Attribute):
            owner = self.path(node.owner)
            return owner and (*owner, node.name.text)
        if not isinstance(node, ast.Name):
            return None
        if local := self.local(node.text):
            return (local,)
        if node.text == "holder" and (owner_local := self.local("self")):
            return (owner_local, "holder")
        return (node.text,)

    @contextmanager
    def assuming(self, narrowings: Narrowings) -> Iterator[None]:
        before = self.narrowings
        self.narrowings = {**before, **narrowings}
        yield
        self.narrowings = before

    def forget(self, path: Path | None) -> None:
        if path:
            self.narrowings = {known: type_ for known, type_ in self.narrowings.items() if known[: len(path)] != path}

    # Effects

    def record_use(self, what: Hashable, span: Span) -> None:
        self.uses.append(Use(what, span))

    @contextmanager
    def restricted(self, restriction: Restriction) -> Iterator[None]:
        start = len(self.uses)
        yield
        self.findings.effects.restricted.append((restriction, self.uses[start:]))

    # Members and top-level values

    def member(self, category: Category, name: ast.Name, role: str | None = None) -> Member | None:
        key = member_key(name.text, self.file)
        return find_member(self.symbols, self.findings.problems, category, name, key, role)

    def type_of(self, named: ValueSymbol | Member) -> Type:
        owner, layer = (None, named.layers[0]) if isinstance(named, ValueSymbol) else named.original
        return self.declared_type(layer, owner, named.inferred)

    def declared_type(self, layer: Layer, owner: Shape | None, inferred: Inferred) -> Type:
        """The type that a declaration states, or else the type of its value."""
        if inferred.in_progress and inferred.type is None:
            message = f"`{layer.node.name.text}` is defined in terms of itself"
            self.symbols.problems.report("circular", message, layer.span, hint="break the circle with a plain value")
            inferred.type = UNKNOWN
        if inferred.type is None:
            inferred.in_progress = True
            found = self._infer_type(layer, owner)
            inferred.type = inferred.type or found
        return inferred.type

    def _infer_type(self, layer: Layer, owner: Shape | None) -> Type:
        node = layer.node
        if isinstance(node, ast.Timer):
            return INT
        assert isinstance(node, ast.Value | ast.Function)
        if written := node.annotation if isinstance(node, ast.Value) else node.result:
            return resolve_type(self.symbols, layer.file, written)
        if isinstance(node, ast.Value) and node.initial:
            # A trial run. The real one comes later, and reports any errors.
            trial = type(self)(self.symbols, Findings(), layer.file)
            if owner:
                trial.declare("self", KindOf(EntityType(owner.category)), node.span)
            found = widen(trial.value(node.initial).type)
            if not mentions(found, NEVER, NONE):
                return found
        example = f"def {node.name.text} -> Int:" if isinstance(node, ast.Function) else f"{node.name.text}: List[Int]"
        message = f"`{node.name.text}` needs a type"
        hint = f"write one, as in `{example}`"
        self.symbols.problems.report("missing-type", message, layer.span, hint=hint)
        return UNKNOWN


def declared_here(named: Member | ValueSymbol | Local) -> Remark:
    return Remark(named.span, "declared here")
