"""The names that outlive the check: what a host can call, and what a saved game can mention."""

import hashlib
from collections.abc import Iterator

from dweomer.checker.loader import File, Package
from dweomer.checker.symbols import (
    EnumSymbol,
    FunctionSymbol,
    Problems,
    RecordSymbol,
    Shape,
    Symbol,
    Symbols,
    ValueSymbol,
    member_key,
)
from dweomer.ir.program import Names, Rename, ScriptFile, Verb, is_within, plain_name
from dweomer.ir.types import Category
from dweomer.support.wording import did_you_mean
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark


def public_names(symbols: Symbols, files: list[File]) -> Names:
    verbs: dict[str, list[Verb]] = {}
    externs = {}
    needs_host = []
    for symbol in reversed(symbols.declared):
        if isinstance(symbol, FunctionSymbol):
            if not symbol.name.startswith("_"):
                verbs.setdefault(symbol.name, []).append(Verb(symbol.routine, symbol.signature))
            original = symbol.layers[0].node
            if isinstance(original, ast.Function) and original.is_extern:
                externs[symbol.name] = symbol.signature
                if original.result and not original.body and len(symbol.layers) == 1:
                    needs_host.append(symbol.name)
    for member in (each for members in symbols.members.values() for each in members):
        if member.role != "field" and not member.name.startswith("_"):
            target = member.event if member.role == "event" else member.key
            verbs.setdefault(member.name, []).append(Verb(target, member.signature, member.family))
    for symbol in symbols.declared:
        if isinstance(symbol, FunctionSymbol) and symbol.package in symbols.mods and not symbol.name.startswith("_"):
            _settle_verb(symbols, symbol, verbs)
    records = [symbol for symbol in symbols.declared if isinstance(symbol, RecordSymbol)]
    enums = [symbol.type for symbol in symbols.declared if isinstance(symbol, EnumSymbol)]
    defaults = {
        (record.type, field.name): field.default
        for record in records
        for field in record.signature.parameters
        if field.default
    }
    types = (*symbols.shapes, *enums, *(record.type for record in records))
    scripts = tuple(_script_files(symbols, files))
    return Names(verbs, externs, tuple(needs_host), types, defaults, scripts, _categories(symbols))


def _categories(symbols: Symbols) -> dict[str, Category]:
    """A library's name is hidden by that of its user, but a player's mod hides none of the game's."""
    shapes = sorted(symbols.shapes.values(), key=lambda shape: shape.package not in symbols.mods)
    return {name: shape.category for shape in shapes for name in (shape.category.key, shape.name)}


def _settle_verb(symbols: Symbols, function: FunctionSymbol, verbs: dict[str, list[Verb]]) -> None:
    """A mod's own function gives way to the game's verb of that name, or to a later mod's. `mod.name` reaches it."""
    name = function.name
    functions = [each.layers[0] for each in symbols.by_name[name] if isinstance(each, FunctionSymbol)]
    members = [each.declarations[0][1] for each in symbols.members.get(name, ()) if each.role != "field"]
    games = [layer for layer in (*members, *functions) if layer.file.package not in symbols.mods]
    winner = (games or functions)[-1]
    qualified = f"{function.package.name}.{name}"
    verb = Verb(function.routine, function.signature)
    if games or len(functions) > 1:
        verbs[qualified] = [verb]
    if winner is function.layers[0]:
        return
    verbs[name].remove(verb)
    message = f"`{function.package.name}` has its own `{name}`, but the game calls that of `{winner.file.package.name}`"
    hint = f"rename it, or call it as `{qualified}`"
    if winner.file.package in function.package.reach and winner in functions:
        hint = f"to change that one, write `patch def {name}`; else {hint}"
    symbols.warnings.report("mod-conflict", message, function.span, hint=hint, see=Remark(winner.span, "the other"))


def _script_files(symbols: Symbols, files: list[File]) -> Iterator[ScriptFile]:
    libraries: dict[Package, str] = {}
    for package in dict.fromkeys(file.package for file in files):
        name = package.name
        while name in libraries.values():
            name += "'"
        libraries[package] = name
    declares: dict[File, list[str]] = {file: [] for file in files}
    for symbol in symbols.declared:
        if key := _key(symbol):
            declares[symbol.layers[0].file].append(key)
    for file in files:
        module = file.parsed.module
        words = " ".join(module.span.source.text.split())
        moves = [node for node in module.declarations if isinstance(node, ast.RenamedPath)]
        for node in moves:
            _require_path(symbols, files, node)
        lines = [node for node in module.declarations if isinstance(node, ast.Renamed)]
        yield ScriptFile(
            path=file.name,
            library=libraries[file.package],
            digest=hashlib.sha256(words.encode(errors="replace")).hexdigest()[:12],
            declares=tuple(declares[file]),
            renames=tuple(rename for node in lines for rename in _renames(symbols, file, node)),
            moves=tuple((node.old, node.new) for node in moves),
            uses=tuple(name for package, name in libraries.items() if package in file.package.reach),
        )


def _key(symbol: Symbol | None) -> str | None:
    """What a save calls it. None if a save cannot mention it."""
    match symbol:
        case Shape():
            return symbol.category.key
        case EnumSymbol() | RecordSymbol():
            return symbol.type.key
        case ValueSymbol() if symbol.variable:
            return symbol.variable.key
    return None


def _renames(symbols: Symbols, file: File, node: ast.Renamed) -> Iterator[Rename]:
    _require_target(symbols, file, node)
    old = node.old.text
    new = node.new.text
    if node.owner is None:
        if key := _key(symbols.lookup(node.new, file, Problems())):
            yield Rename("", old, key)
        return
    owner = symbols.lookup(node.owner, file, Problems())
    if isinstance(owner, EnumSymbol | RecordSymbol):
        yield Rename(owner.type.key, old, new)
    elif isinstance(owner, Shape):
        # A private field's key names its file, which need not be the one that has this line.
        found = (symbols.member(owner.category, key) for key in symbols.members if plain_name(key) == new)
        members = [member for member in found if member]
        members = [member for member in members if member.key == member_key(new, file)] or members
        for member in members:
            homes = [at.file for _, at in member.declarations]
            for old_key in dict.fromkeys(member_key(old, each) for each in (file, *homes)):
                yield Rename(owner.category.key, old_key, member.key)


def _require_path(symbols: Symbols, files: list[File], node: ast.RenamedPath) -> None:
    if not any(is_within(file.name, node.new) for file in files):
        label = did_you_mean(node.new, [file.name for file in files])
        hint = 'the old path goes first, and each starts with its library: `renamed "mod/old.dw" -> "mod/new.dw"`'
        message = f"there is no script or folder `{node.new}` for this to mean"
        symbols.problems.report("unknown-target", message, node.span, label=label, hint=hint)


def _require_target(symbols: Symbols, file: File, node: ast.Renamed) -> None:
    missing = node.new
    known = list(symbols.names(file, Symbol))
    if node.owner:
        match symbols.lookup(node.owner, file, symbols.problems):
            case Shape(category=category):
                known = list(symbols.member_names(category, "field"))
            case EnumSymbol(type=enum):
                known = list(enum.members)
            case RecordSymbol(type=record):
                known = list(record.fields)
            case _:
                missing = node.owner
                known = list(symbols.names(file, Shape, EnumSymbol, RecordSymbol))
    if missing.text not in known:
        message = f"there is no `{missing.text}` for this to mean"
        label = did_you_mean(missing.text, known)
        hint = "the old name goes first: `renamed old -> new`"
        symbols.problems.report("unknown-target", message, missing.span, label=label, hint=hint)
