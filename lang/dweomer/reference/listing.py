"""A definition as text, in the language's own spelling."""

from collections.abc import Iterator, Sequence
from textwrap import indent

from dweomer.checker.symbols import Shape, ValueSymbol
from dweomer.reference.definitions import Catalogue, Definition, Piece, origin, source_of
from dweomer.runtime.dice import Dice
from dweomer.runtime.values import Record, describe
from dweomer.support.wording import did_you_mean, percentage
from dweomer.syntax import ast

_INDENT = "    "
_COMMENT_COLUMN = 56


def listing_of(catalogue: Catalogue, path: str) -> str:
    """`path` is `name` or `name.member`, and may start with a library. Raises LookupError, worded for the user."""
    name, _, member = path.partition(".")
    found = list(catalogue.definitions(name))
    if not found and any(each.package.name == name for each in catalogue.symbols.declared) and member:
        library = name
        name, _, member = member.partition(".")
        found = [each for each in catalogue.definitions(name) if each.layers[0].file.package.name == library]
        if not found:
            raise LookupError(f"`{library}` has nothing called `{name}`")
    if not found:
        raise _unknown(f"nothing is called `{name}`", name, [each.name for each in catalogue.symbols.declared])
    if not member:
        return "\n\n".join("\n".join(_lines(definition)) for definition in found)
    pieces = [piece for definition in found if definition.word in ("kind", "type") for piece in definition.pieces]
    if wanted := [piece for piece in pieces if piece.name == member]:
        return "\n".join(line for piece in wanted for line in (_data(piece) or _code(piece))).strip()
    raise _unknown(f"{name} has no member `{member}`", member, [piece.name for piece in pieces])


def grid_of(definition: Definition) -> list[list[str]] | None:
    """The cells of a table after its patches, headings first."""
    symbol = definition.symbol
    known = definition.pieces[0].known if definition.pieces else None
    if not (isinstance(symbol, ValueSymbol) and symbol.table and symbol.table.types and known):
        return None
    entries = known.value
    if symbol.table.types.word == "by":
        columns = [dice.chances() for dice in entries.values() if isinstance(dice, Dice)]
        outcomes = dict.fromkeys(outcome for column in columns for outcome in column)
        rows = [[describe(each), *(percentage(column.get(each, 0)) for column in columns)] for each in outcomes]
        return [["", *map(describe, entries)], *rows]
    headings = [cell.span.text if cell else "" for cell in symbol.table.rows[0].cells]
    first = next(iter(entries.values()), None)
    if type(first) is Record and len(headings) > 2:
        rows = [[describe(key), *map(describe, record)] for key, record in entries.items()]
        return [[headings[0], *first.type.fields], *rows]
    return [headings, *([describe(key), describe(value)] for key, value in entries.items())]


def _unknown(message: str, name: str, known: Sequence[str]) -> LookupError:
    close = did_you_mean(name, known)
    return LookupError(f"{message}; {close}" if close else message)


def _lines(definition: Definition) -> Iterator[str]:
    if isinstance(definition.symbol, Shape):
        yield from _shape(definition, definition.symbol)
        return
    (piece,) = definition.pieces
    places = ", over ".join(map(origin, piece.layers))
    if grid := grid_of(definition):
        yield _noted(source_of(definition.layers[0]).split("\n")[0], places)
        yield from _doc(definition)
        widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
        for key, *cells in grid:
            padded = [key.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]
            yield f"{_INDENT}| {' | '.join(padded)} |"
    elif piece.known:
        yield _noted(f"const {definition.name} = {describe(piece.known.value)}", places)
        yield from _doc(definition)
    else:
        yield from _code(piece)[1:]


def _shape(definition: Definition, shape: Shape) -> Iterator[str]:
    entities = [layer.node for layer in definition.layers if isinstance(layer.node, ast.Entity)]
    parents = ", ".join(parent.text for entity in entities for parent in entity.parents)
    yield _noted(f"{definition.word} {definition.name}{parents and f' is {parents}'}:", origin(definition.layers[0]))
    yield from _doc(definition)
    # What the whole family shares would bury what is special here, so its code is only named.
    roots = [each for each in shape.order if each.category is each.category.family and each is not shape]
    pieces = [piece for piece in definition.pieces if piece.owner is shape or not piece.name.startswith("_")]
    pieces.sort(key=lambda piece: shape.order.index(piece.owner or shape))
    code = [piece for piece in pieces if not _data(piece)]
    lines = [line for piece in pieces for line in _data(piece)]
    lines += [line for piece in code if piece.owner not in roots for line in _code(piece)]
    if common := [piece.label for piece in code if piece.owner in roots]:
        lines += ["", f"# As for any {roots[0].name}: {', '.join(common)}"]
    yield from (indent(line, _INDENT) for line in lines)


def _doc(definition: Definition) -> list[str]:
    return [indent(f'"""{definition.doc}"""', _INDENT)] if definition.doc else []


def _data(piece: Piece) -> list[str]:
    places = ", over ".join(map(origin, piece.layers))
    if piece.known:
        return [_noted(f"{piece.name}: {describe(piece.known.value)}", places)]
    is_field = isinstance(piece.layers[0].node, ast.Value | ast.Setting)
    return [_noted(source_of(piece.layers[0]).split("\n")[0], places)] if is_field else []


def _code(piece: Piece) -> list[str]:
    """Reactions and modifiers are in the order that they run. Of anything else, the layer that wins is first."""
    adds_up = isinstance(piece.layers[0].node, ast.Reaction | ast.Modifier)
    layers = reversed(piece.layers) if adds_up else piece.layers
    return [line for layer in layers for line in ("", f"# {origin(layer)}", source_of(layer))]


def _noted(code: str, note: str) -> str:
    return f"{code:{_COMMENT_COLUMN - 2}}  # {note}"
