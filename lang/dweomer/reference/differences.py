"""What two rulesets disagree on. A change to a type is listed once, and not again for each of its kinds."""

from collections.abc import Iterator

from attrs import frozen

from dweomer.checker.symbols import Layer, Shape
from dweomer.reference.definitions import Catalogue, Definition, Piece, source_of
from dweomer.reference.listing import grid_of
from dweomer.runtime.values import describe
from dweomer.syntax import ast


@frozen
class Difference:
    mark: str
    """`+` only in the second, `-` only in the first, `~` in both."""
    name: str
    subject: str
    figures: tuple[str, ...]
    """Each value that changed, as `old -> new`."""
    why: str
    """From a docstring, or else the code itself."""
    layer: Layer


def differences(first: Catalogue, second: Catalogue) -> list[Difference]:
    old = _by_name(first)
    new = _by_name(second)
    found: list[Difference] = []
    for key in dict.fromkeys([*old, *new]):
        if key in old and key in new:
            found += _compare(old[key], new[key])
        else:
            only = new.get(key) or old[key]
            subject = f"{only.word} {only.name}"
            found.append(Difference("+" if key in new else "-", only.name, subject, (), only.doc, only.layers[0]))
    return sorted(found, key=lambda each: (each.layer.file.name, each.layer.span.start))


def _by_name(catalogue: Catalogue) -> dict[tuple[str, str], Definition]:
    return {(each.word, each.name): each for each in catalogue.definitions() if not each.name.startswith("_")}


def _compare(old: Definition, new: Definition) -> Iterator[Difference]:
    before, after = ({piece.label: piece for piece in each.pieces} for each in (old, new))
    if _ancestry(old) != _ancestry(new):
        change = f"{_ancestry(old)} -> {_ancestry(new)}"
        yield Difference("~", new.name, f"parents of {new.name}", (change,), "", new.layers[-1])
    for label in dict.fromkeys([*before, *after]):
        was = before.get(label)
        now = after.get(label)
        mine = _own_layers(old, was)
        theirs = _own_layers(new, now)
        if [layer.node for layer in mine] == [layer.node for layer in theirs]:
            continue
        added = [layer for layer in theirs if layer.node not in [each.node for each in mine]]
        layer = (added or [each for each in mine if each.node not in [other.node for other in theirs]] or mine)[0]
        if isinstance(layer.node, ast.Timer) and label == layer.node.name.text:
            continue  # listed as a timer, and so not again as a field
        figures = tuple(_figures(old, new, was, now))
        why = layer.node.doc or _heading_doc(new if added else old, layer) or ("" if figures else source_of(layer))
        mark = "~" if was and now else "+" if now else "-"
        subject = f"{new.name}: {label}" if label else f"{new.word} {new.name}"
        yield Difference(mark, new.name, subject, figures, why, layer)


def _ancestry(definition: Definition) -> str:
    entities = [layer.node for layer in definition.layers if isinstance(layer.node, ast.Entity)]
    return ", ".join(parent.text for entity in entities for parent in entity.parents) or "none"


def _own_layers(definition: Definition, piece: Piece | None) -> list[Layer]:
    if piece is None or not isinstance(definition.symbol, Shape):
        return list(piece.layers if piece else ())
    own = [layer for layers in definition.symbol.parts.values() for layer in layers]
    return [layer for layer in piece.layers if layer in own]


def _heading_doc(definition: Definition, member: Layer) -> str:
    """The docstring of the `patch kind` that a member stands in."""
    for layer in definition.layers[1:]:
        if isinstance(layer.node, ast.Entity) and any(each is member.node for each in layer.node.members):
            return layer.node.doc
    return ""


def _figures(old: Definition, new: Definition, was: Piece | None, now: Piece | None) -> Iterator[str]:
    if (before := grid_of(old)) and (after := grid_of(new)):
        cells = [
            {(row[0], grid[0][at]): row[at] for row in grid[1:] for at in range(1, len(row))}
            for grid in (before, after)
        ]
        for key in dict.fromkeys([*cells[0], *cells[1]]):
            if cells[0].get(key) != cells[1].get(key):
                yield f"{', '.join(key)}: {cells[0].get(key, 'none')} -> {cells[1].get(key, 'none')}"
    elif was and now and (figures := [_figure(was), _figure(now)]) and all(figures):
        yield " -> ".join(figures)


def _figure(piece: Piece) -> str:
    if piece.known:
        return describe(piece.known.value)
    node = piece.layers[0].node
    written = node.value if isinstance(node, ast.Setting) else node.initial if isinstance(node, ast.Value) else None
    return written.span.text if written else ""
