"""The first pass: gather every top-level name, attach each overlay to its target, and work out ancestry."""

from collections.abc import Sequence

from attrs import evolve

from dweomer.checker.loader import File, Package
from dweomer.checker.overlays import stack_layers
from dweomer.checker.sheet_tables import kinds_from_sheet, table_from_sheet
from dweomer.checker.symbols import (
    EnumMemberSymbol,
    EnumSymbol,
    FunctionSymbol,
    Layer,
    RecordSymbol,
    Shape,
    Symbol,
    Symbols,
    ValueSymbol,
)
from dweomer.checker.tables import constant_of, kinds_of
from dweomer.ir.callables import Routine, Variable
from dweomer.ir.program import Kind
from dweomer.ir.types import Category, EnumMember, EnumType, RecordType
from dweomer.support.wording import did_you_mean
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark
from dweomer.syntax.sheets import as_name


class Collector:
    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.events: list[Layer] = []
        self._problems = self.symbols.problems
        self._keys = symbols.keys

    def collect(self, packages: list[Package]) -> list[Symbol]:
        """Gives the symbols that these packages declare."""
        earlier = len(self.symbols.declared)
        for package in packages:
            written = [(file, node) for file in package.files for node in file.parsed.module.declarations]
            for file, node in written:
                self._declare(file, node)
            for file, node in written:
                if isinstance(node, ast.Overlay):
                    for change in self._changes(file, node):
                        self._overlay(file, node.word, change)
        declared = self.symbols.declared[earlier:]
        for symbol in declared:
            if isinstance(symbol, ValueSymbol | FunctionSymbol):
                symbol.layers = stack_layers(symbol.layers, self.symbols)
        self.symbols.entity = next(iter(self.symbols.shapes.values()))
        for shape in self.symbols.shapes.values():
            self._trace_ancestry(shape, [])
        return declared

    def _declare(self, file: File, node: ast.Declaration) -> None:
        match node:
            case ast.Kinds():
                for kind in self._kinds(file, node, is_overlay=False):
                    self._declare(file, kind)
            case ast.Table(types=ast.TableTypes() as types):
                table = self._with_rows(file, node, types)
                self._value(file, constant_of(table, types, self._problems)).table = table
            case ast.Table():
                hint = f"write `table {node.name.text}: Outcome by Column` for chances, or `Value for Key` to look up"
                self._problems.report("table", "this table does not say what it holds", node.name.span, hint=hint)
            case ast.Value():
                self._value(file, node)
            case ast.Function():
                self._add(FunctionSymbol([Layer(file, node)], Routine(node.name.text, is_action=node.is_action)))
            case ast.Entity():
                shape = Shape(
                    [Layer(file, node)], (Kind if node.word == "kind" else Category)(*self._naming(file, node))
                )
                if self._add(shape):
                    self.symbols.shapes[shape.category] = shape
            case ast.Enum():
                enum = EnumSymbol([Layer(file, node)], EnumType(*self._naming(file, node)))
                if self._add(enum):
                    self._add_enum_members(enum, file, node)
            case ast.Record():
                self._add(RecordSymbol([Layer(file, node)], RecordType(*self._naming(file, node))))
            case ast.Event():
                self.events.append(Layer(file, node))

    def _naming(self, file: File, node: ast.Named) -> tuple[str, str]:
        """Its name and its key."""
        name = node.name.text
        key = f"{file.name if name.startswith('_') else file.package.name}.{name}"
        while key in self._keys:  # two packages may share a name
            key += "'"
        self._keys.add(key)
        return name, key

    def _value(self, file: File, node: ast.Value) -> ValueSymbol:
        name = node.name.text
        if node.word == "stat":
            hint = "declare it inside a type, or use `var`"
            self._problems.report("misplaced", "a stat belongs to an entity", node.name.span, hint=hint)
        routine = Routine(name)
        variable = None if node.word == "const" else Variable(*self._naming(file, node), routine)
        symbol = ValueSymbol([Layer(file, node)], routine, variable)
        self._add(symbol)
        return symbol

    def _add(self, symbol: Symbol) -> bool:
        for other in self.symbols.visible(symbol.name, symbol.layers[0].file):
            if other.package is symbol.package and not isinstance(other, EnumMemberSymbol):
                message = f"`{symbol.name}` is declared twice"
                first = Remark(other.span, "first declared here")
                self._problems.report("duplicate", message, symbol.span, hint="rename one of them", see=first)
                return False
        self.symbols.add(symbol)
        return True

    def _add_enum_members(self, enum: EnumSymbol, file: File, node: ast.Enum) -> None:
        for name in node.members:
            layer = Layer(file, ast.Named(name.span, name))
            member = enum.type.members.setdefault(name.text, EnumMember(enum.type, name.text))
            named = self.symbols.by_name.get(name.text, ())
            earlier = (each for each in named if isinstance(each, EnumMemberSymbol) and each.member is member)
            if all(self.symbols.are_rivals(layer, each.layers[0]) for each in earlier):  # mods share a member
                self.symbols.add(EnumMemberSymbol([layer], member))
            else:
                self._problems.report("duplicate", f"{enum.name} already has `{name.text}`", name.span)

    def _kinds(self, file: File, table: ast.Kinds, *, is_overlay: bool) -> list[ast.Entity]:
        if table.sheet:
            return kinds_from_sheet(table, file, self.symbols, is_overlay=is_overlay)
        return kinds_of(table, self._problems)

    def _with_rows(self, file: File, table: ast.Table, types: ast.TableTypes) -> ast.Table:
        return table_from_sheet(table, types, file, self.symbols) if table.sheet else table

    def _changes(self, file: File, overlay: ast.Overlay) -> Sequence[ast.Named]:
        change = overlay.change
        return self._kinds(file, change, is_overlay=True) if isinstance(change, ast.Kinds) else [change]

    def _overlay(self, file: File, word: str, change: ast.Named) -> None:
        is_patch = word == "patch"
        if not isinstance(change, ast.Entity) and is_patch == isinstance(change, ast.Enum):
            hint = "write `extend enum`" if is_patch else "write `patch` to replace or wrap it"
            self._problems.report("misplaced", f"`{word}` does not apply to this", change.name.span, hint=hint)
            return
        target = self.symbols.lookup(change.name, file, self._problems)
        if target is None:
            label = did_you_mean(change.name.text, self.symbols.names(file, Symbol))
            message = f"there is no `{change.name.text}` to {word}"
            self._problems.report("unknown-target", message, change.name.span, label=label)
        elif self._keyword(target) != _keyword(change):
            message = f"`{target.name}` is declared with `{self._keyword(target)}`, not `{_keyword(change)}`"
            hint = f"write `{word} {self._keyword(target)} {target.name}`"
            self._problems.report("wrong-target", message, change.name.span, hint=hint)
        elif isinstance(target, EnumSymbol) and isinstance(change, ast.Enum):
            self._add_enum_members(target, file, change)
            target.layers.append(Layer(file, change))
        elif isinstance(change, ast.Table):
            assert isinstance(target, ValueSymbol) and target.table and target.table.types
            target.layers.append(self._table_patch(file, change, target.table.types))
        else:
            target.layers.append(Layer(file, change, is_patch))

    def _keyword(self, symbol: Symbol) -> str:
        return "table" if isinstance(symbol, ValueSymbol) and symbol.table else _keyword(symbol.layers[0].node)

    def _table_patch(self, file: File, table: ast.Table, types: ast.TableTypes) -> Layer:
        """A patch gives only the columns (of chances) or rows (to look up) that differ."""
        given = constant_of(self._with_rows(file, table, types), types, self._problems)
        assert isinstance(given.initial, ast.MapLiteral)
        span = table.name.span
        merged = ast.Binary(span, ast.Name(span, "inherited"), "+", given.initial)
        keys = {_key_name(pair.key): pair.key.span for pair in given.initial.pairs}
        return Layer(file, evolve(given, annotation=None, initial=merged), is_patch=True, replaces=keys)

    def _trace_ancestry(self, shape: Shape, descendants: list[Shape]) -> None:
        if shape.order:
            return
        entity = self.symbols.entity
        parents: list[Shape] = []
        for layer in shape.layers:
            assert isinstance(layer.node, ast.Entity)
            for name in layer.node.parents:
                parent = self.symbols.shape(name, layer.file)
                if parent and self._may_inherit(shape, parent, name, parents, [*descendants, shape]):
                    parents.append(parent)
                shape.category.is_orphan |= parent is None or parent.category.is_orphan
        # Keeping the last mention of each puts a shared ancestor after all of the types that build on it.
        mentions = [shape, *(ancestor for parent in parents for ancestor in parent.order), entity]
        shape.order = list(dict.fromkeys(reversed(mentions)))[::-1]
        shape.category.family = shape.order[max(-2, -len(shape.order))].category
        shape.category.ancestors = frozenset(ancestor.category for ancestor in shape.order)
        for ancestor in shape.order:
            ancestor.category.descendants.add(shape.category)

    def _may_inherit(self, shape: Shape, parent: Shape, name: ast.Name, others: list[Shape], path: list[Shape]) -> bool:
        if parent in path or shape is self.symbols.entity:
            self._problems.report("inheritance", f"`{shape.name}` would be its own ancestor", name.span)
            return False
        self._trace_ancestry(parent, path)
        if parent is self.symbols.entity:
            return False
        if isinstance(parent.category, Kind):
            hint = f"move what `{shape.name}` and `{parent.name}` share into a type"
            self._problems.report("inheritance", "only a type can be a parent, not a kind", name.span, hint=hint)
        if others and others[0].category.family is not parent.category.family:
            if parent.category.is_orphan or others[0].category.is_orphan:
                return False
            families = f"{others[0].category.family} and {parent.category.family}"
            message = f"`{shape.name}` cannot be in both {families}"
            hint = "all parents must be of one family"
            self._problems.report("inheritance", message, name.span, hint=hint)
            return False
        return True


def _key_name(key: ast.Expr) -> str:
    """As a script would write it, so that a sheet's patch and a typed one are seen to conflict."""
    return as_name(key.text) if isinstance(key, ast.Cell) and key.text[0].isalpha() else key.span.text


def _keyword(node: ast.Named) -> str:
    if isinstance(node, ast.Value | ast.Entity):
        return node.word
    return {ast.Function: "def", ast.Table: "table", ast.Enum: "enum", ast.Record: "record"}[type(node)]
