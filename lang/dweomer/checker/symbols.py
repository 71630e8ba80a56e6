"""Everything that a program declares, and how a name in some file finds it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from copy import copy
from typing import NamedTuple

from attrs import define, field, frozen

from dweomer.checker.loader import File, Package
from dweomer.checker.use_hints import where_declared
from dweomer.ir.callables import Event, Routine, Signature, Variable
from dweomer.ir.program import Subject
from dweomer.ir.types import Category, EnumMember, EnumType, RecordType, Type
from dweomer.support.wording import did_you_mean, listing
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Diagnostic, Remark
from dweomer.syntax.source import Span


class Problems(list[Diagnostic]):
    def report(
        self, code: str, message: str, span: Span, *, label: str = "", hint: str = "", see: Remark | None = None
    ) -> None:
        self.append(Diagnostic(code, message, span, label, hint, (see,) if see else ()))


@frozen(eq=False)
class Layer:
    """One file's part of a definition: the original, or a patch."""

    file: File
    node: ast.Named
    is_patch: bool = False
    replaces: Mapping[str, Span] = {}
    """The keys that a table's patch sets, each with its place."""

    @property
    def span(self) -> Span:
        return self.node.name.span


@define(eq=False, slots=False, repr=False)
class Symbol:
    layers: list[Layer]

    @property
    def name(self) -> str:
        return self.layers[0].node.name.text

    @property
    def span(self) -> Span:
        return self.layers[0].span

    @property
    def package(self) -> Package:
        return self.layers[0].file.package


@define(eq=False, slots=False, repr=False)
class Inferred:
    """A type that is worked out when it is first needed, since files have no order."""

    type: Type | None = None
    in_progress: bool = False


@define(eq=False, slots=False, repr=False)
class ValueSymbol(Symbol):
    routine: Routine
    variable: Variable | None
    inferred: Inferred = field(factory=Inferred)
    table: ast.Table | None = None
    """What was written, if the constant stands for a table."""


@define(eq=False, slots=False, repr=False)
class FunctionSymbol(Symbol):
    routine: Routine
    signature: Signature = field(init=False)

    @property
    def is_extern(self) -> bool:
        return isinstance(self.layers[0].node, ast.Function) and self.layers[0].node.is_extern


@define(eq=False, slots=False, repr=False)
class EnumSymbol(Symbol):
    type: EnumType


@define(eq=False, slots=False, repr=False)
class EnumMemberSymbol(Symbol):
    member: EnumMember


@define(eq=False, slots=False, repr=False)
class RecordSymbol(Symbol):
    type: RecordType
    signature: Signature = field(init=False)


class Part(NamedTuple):
    """What a line in a type or kind supplies, which is also what a patch can replace."""

    role: str
    """value, setter, method, handler, timer, modifier, before or after"""
    member: Member
    subject: Subject = Subject.SELF


@define(eq=False, slots=False, repr=False)
class Shape(Symbol):
    """A type or kind."""

    category: Category
    order: list[Shape] = field(factory=list)
    """Itself, then its ancestors from the nearest. `inherited` follows this order."""
    parts: dict[Part, list[Layer]] = field(factory=dict)
    externs: dict[Member, Layer] = field(factory=dict)
    _merged: dict[Part, list[Layer]] | None = field(default=None, init=False)

    def inherited_parts(self) -> dict[Part, list[Layer]]:
        """Its own lines and its ancestors', from the most general to the one that wins. Valid once all are attached."""
        if self._merged is None:
            has_one_parent = len(self.order) > 1 and self.order[1].order == self.order[1:]
            self._merged = dict(self.order[1].inherited_parts()) if has_one_parent else {}
            for shape in [self] if has_one_parent else reversed(self.order):
                for part, layers in shape.parts.items():
                    self._merged[part] = [*self._merged.get(part, ()), *layers]
        return self._merged

    def unset(self, *words: str) -> list[Member]:
        """The fields, declared with one of these words, that nothing gives a value."""
        return [
            part.member
            for part, layers in self.inherited_parts().items()
            if type(layers[-1].node) is ast.Value
            and all(isinstance(at.node, ast.Value) and at.node.word in words and not at.node.initial for at in layers)
        ]


@define(eq=False, slots=False, repr=False)
class Member:
    """One name in a family: a field, a `def` or an event. Unrelated kinds may each declare it, with one type."""

    key: str
    family: Category
    role: str
    """field, method or event"""
    declarations: list[tuple[Shape, Layer]] = field(factory=list)
    has_setter: bool = False
    inferred: Inferred = field(factory=Inferred)
    signature: Signature = field(init=False)
    event: Event = field(init=False)

    @property
    def name(self) -> str:
        return self.declarations[0][1].node.name.text

    @property
    def span(self) -> Span:
        return self.declarations[0][1].span

    @property
    def original(self) -> tuple[Shape, Layer]:
        """The declaration that sets its type. A library's goes first, so that a clash is blamed on its user."""
        return min(self.declarations, key=lambda each: len(each[1].file.package.reach))

    @property
    def is_stat(self) -> bool:
        """On some type or kind."""
        return any("stat" in self.words(shape.category) for shape, _ in self.declarations)

    def words(self, category: Category) -> set[str]:
        """How it is declared, as seen on this type: var, stat, timer, const, def or event. Empty if it is not there."""
        standing = {shape.category: _word(layer.node) for shape, layer in self.declarations}
        if category is category.family and len(category.descendants) > 1:
            return set(standing.values())
        inherited = [word for owner, word in standing.items() if owner in category.ancestors]
        return set(inherited[-1:])


def _word(node: ast.Named) -> str:
    if isinstance(node, ast.Value):
        return node.word
    return {ast.Timer: "timer", ast.Function: "def", ast.Event: "event"}[type(node)]


def member_key(name: str, file: File) -> str:
    return f"{name}@{file.name}" if name.startswith("_") else name


@define(slots=False)
class Symbols:
    problems: Problems = field(factory=Problems)
    warnings: Problems = field(factory=Problems)
    """Likely mistakes that do not stop the program from running."""
    ignored_columns: set[Span] = field(factory=set)
    """The headings in spreadsheets that have had their one warning."""
    declared: list[Symbol] = field(factory=list)
    keys: set[str] = field(factory=set)
    """Those that types and variables have taken."""
    by_name: dict[str, list[Symbol]] = field(factory=dict)
    shapes: dict[Category, Shape] = field(factory=dict)
    members: dict[str, list[Member]] = field(factory=dict)
    """By key, one for each family that has it."""
    mods: list[Package] = field(factory=list)
    """See `Package.mods`."""
    entity: Shape = field(init=False)
    uses: dict[Span, object] | None = None
    """What each name in the scripts stands for. Kept only for an editor."""

    def continued(self) -> Symbols:
        """A copy to which top-level names can be added. It shares the types and their members."""
        more = copy(self)
        more.problems = Problems()
        more.warnings = Problems(self.warnings)
        more.ignored_columns = set(self.ignored_columns)
        more.keys = set(self.keys)
        more.declared = list(self.declared)
        more.by_name = {name: list(symbols) for name, symbols in self.by_name.items()}
        more.uses = None if self.uses is None else dict(self.uses)
        return more

    def note(self, name: Span, named: object) -> None:
        if self.uses is not None and named:
            self.uses[name] = named

    def note_field(self, name: ast.Name, record: RecordType) -> None:
        for symbol in self.by_name.get(record.name, ()) if self.uses is not None else ():
            if isinstance(symbol, RecordSymbol) and symbol.type is record:
                self.note_parameter(name, symbol.signature)

    def note_parameter(self, name: ast.Name | None, signature: Signature) -> None:
        if name and self.uses is not None:
            self.note(name.span, next((each for each in signature.parameters if each.name == name.text), None))

    def add(self, symbol: Symbol) -> None:
        self.declared.append(symbol)
        self.by_name.setdefault(symbol.name, []).append(symbol)

    def hook(self, name: str) -> Routine:
        """A function of the prelude, which the runtime calls. A script's own of that name does not take its place."""
        symbol = self.by_name[name][0]
        assert isinstance(symbol, FunctionSymbol)
        return symbol.routine

    def visible(self, name: str, file: File) -> list[Symbol]:
        """Every symbol of that name that the file can see, shadowed or not."""
        found = self.by_name.get(name, [])
        if name.startswith("_"):
            return [symbol for symbol in found if symbol.layers[0].file is file]
        return [symbol for symbol in found if symbol.package is file.package or symbol.package in file.package.reach]

    def names(self, file: File, *sorts: type[Symbol]) -> Iterator[str]:
        return (name for name in self.by_name if any(isinstance(s, sorts) for s in self.visible(name, file)))

    def lookup(self, name: ast.Name, file: File, problems: Problems, *, enum_members: bool = False) -> Symbol | None:
        """What a name means. A package's own names shadow those of the packages that it uses."""
        found = [s for s in self.visible(name.text, file) if enum_members or not isinstance(s, EnumMemberSymbol)]
        if file.package.mods and file.package not in self.mods:
            found = self._seen_over_mods(found)
        nearest = [symbol for symbol in found if not any(symbol.package in other.package.reach for other in found)]
        nearest = [symbol for symbol in nearest if not isinstance(symbol, EnumMemberSymbol)] or nearest
        if len(nearest) > 1 and len({getattr(symbol, "member", symbol) for symbol in nearest}) > 1:
            problems.report(
                "ambiguous-name",
                f"`{name.text}` could mean more than one thing",
                name.span,
                hint=f"write {listing((f'{_owner(symbol)}.{name.text}' for symbol in nearest), 'or')}",
            )
        self.note(name.span, nearest and nearest[0])
        return nearest[0] if nearest else None

    def _seen_over_mods(self, found: list[Symbol]) -> list[Symbol]:
        """For a host's code or a scenario, a mod's own names hide none of the game's. Among mods, the later wins."""
        named = [symbol for symbol in found if not isinstance(symbol, EnumMemberSymbol)]
        return [symbol for symbol in named if symbol.package not in self.mods] or named[-1:] or found

    def are_rivals(self, one: Layer, other: Layer) -> bool:
        """Whether only a player's load order can settle a conflict between them."""
        first = one.file.package
        second = other.file.package
        are_related = first is second or first in second.reach or second in first.reach
        return not are_related and (first in self.mods or second in self.mods)

    def shape(self, name: ast.Name, file: File) -> Shape | None:
        """The type or kind of that name. Reports when there is none."""
        found = self.lookup(name, file, self.problems)
        if isinstance(found, Shape):
            return found
        label = did_you_mean(name.text, self.names(file, Shape))
        message = f"there is no type or kind called `{name.text}`"
        hint = where_declared(name.text, file.package)
        self.problems.report("unknown-type", message, name.span, label=label, hint=hint)
        return None

    def member(self, category: Category, key: str) -> Member | None:
        """The member of that key in the category's family, whether or not the category itself has it."""
        return next((member for member in self.members.get(key, ()) if member.family in category.ancestors), None)

    def member_names(self, category: Category, role: str | None = None) -> Iterator[str]:
        found = (self.member(category, key) for key in self.members)
        return (m.name for m in found if m and m.words(category) and role in (None, m.role))


def _owner(symbol: Symbol) -> str:
    return symbol.member.enum.name if isinstance(symbol, EnumMemberSymbol) else symbol.package.name
