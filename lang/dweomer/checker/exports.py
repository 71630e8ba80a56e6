"""The names that outlive the check: what a host can call, and what a saved game can mention."""

from dweomer.checker.loader import File
from dweomer.checker.symbols import EnumSymbol, FunctionSymbol, RecordSymbol, Shape, Symbol, Symbols
from dweomer.ir.program import Names, Verb
from dweomer.support.wording import did_you_mean
from dweomer.syntax import ast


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
    records = [symbol for symbol in symbols.declared if isinstance(symbol, RecordSymbol)]
    enums = [symbol.type for symbol in symbols.declared if isinstance(symbol, EnumSymbol)]
    defaults = {
        (record.type, field.name): field.default
        for record in records
        for field in record.signature.parameters
        if field.default
    }
    types = (*symbols.shapes, *enums, *(record.type for record in records))
    return Names(verbs, externs, tuple(needs_host), types, defaults, _renames(symbols, files))


def _renames(symbols: Symbols, files: list[File]) -> dict[tuple[str, str], str]:
    renames = {}
    for file in files:
        for node in file.parsed.module.declarations:
            if isinstance(node, ast.Renamed):
                _require_target(symbols, file, node)
                renames[node.owner.text if node.owner else "", node.old.text] = node.new.text
    return renames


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
