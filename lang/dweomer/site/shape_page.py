"""The page of one kind or type: what it does, its figures, what overlays change, and last its source."""

from collections.abc import Iterator
from typing import NamedTuple

from dweomer.checker.symbols import Layer, Shape, ValueSymbol
from dweomer.reference.definitions import Definition, Piece, origin, source_of
from dweomer.reference.figures import Figure
from dweomer.site import markup
from dweomer.site.catalogue import kinds_table
from dweomer.site.changes import Changes, overridden_in, parts_of
from dweomer.site.links import title_of
from dweomer.site.listings import all_of, whole_lines
from dweomer.site.modifiers import Modifiers
from dweomer.site.scenarios import FENCE
from dweomer.site.sections import described_by, lineage, specific_lineage
from dweomer.site.writer import Writer, rulesets_of
from dweomer.syntax import ast
from dweomer.syntax.source import Span

_NARROW_TYPE = 20
"""The tables of a type with more kinds than this are on its own page alone."""


class _Rule(NamedTuple):
    heading: str
    note: str
    speaks_for_itself: bool = False


class ShapePage:
    def __init__(self, writer: Writer, definition: Definition, shape: Shape) -> None:
        self._writer = writer
        self._definition = definition
        self._shape = shape
        self._types = specific_lineage(shape)
        pieces = (each for each in definition.pieces if each.owner in self._types and each.name[0] != "_")
        self._pieces = sorted(pieces, key=lambda piece: shape.order.index(piece.owner or shape))
        self._described = [(each, layer) for each in described_by(shape) for layer in each.layers if layer.node.doc]
        narrow = [each for each in self._types if each is shape or len(each.category.descendants) <= _NARROW_TYPE]
        parts, used = parts_of(narrow, overridden_in(definition), writer.section.names)
        self._parts = parts
        values = (writer.prose.definition_of(each) for each in used if isinstance(each, ValueSymbol))
        self._constants = [
            each for each in values if each.pieces[0].known and not each.layers[0].file.package.is_standard
        ]

    def markdown(self) -> str:
        writer = self._writer
        groups = (group for group in writer.groups if any(entry.shape is self._shape for entry in group.entries))
        above = [writer.links.to_page(group.title, writer.section.address(group.page)) for group in groups]
        return writer.page(title_of(self._definition), self._blocks(), *above[:1])

    def _blocks(self) -> Iterator[str]:
        writer = self._writer
        for position, (owner, layer) in enumerate(self._described):
            is_inherited = position > 0 and owner is not self._shape
            lead = f'<span class="note">As any {writer.links.to_shape(owner)}:</span> ' if is_inherited else ""
            yield "\n\n".join(writer.words(layer.node.doc, self._definition)).replace("<p>", f"<p>{lead}", 1)
        scenarios = list(self._scenarios())
        if scenarios:
            yield "## Odds"
        for owner, layer, code in scenarios:
            yield from writer.scenario(code, layer.span, title_of(writer.prose.definition_of(owner)))
        if figures := list(self._figures()):
            yield from ("## Figures", markup.table(["name", "value"], figures, "figures"))
        tables = [(each, writer.table(each)) for each in self._constants if each.word == "table"]
        rows = [(each, row) for each, row in writer.rows_about(self._shape.name) if each not in self._constants]
        for definition, table in (*rows, *tables):
            yield f"### {markup.text(definition.name.replace('_', ' ').strip().capitalize())}"
            yield from writer.words(definition.doc, self._definition)
            yield table
        rules = list(self._rules())
        if explained := [
            [markup.with_note(each.heading, each.note)] for each in rules if each.note or each.speaks_for_itself
        ]:
            yield from ("## Rules", markup.table(["rule"], explained, "rules"))
        kinds = [each for each in writer.entries if _is_below(each.shape, self._shape)]
        if kinds:
            yield from ("## Kinds", kinds_table(kinds, writer.links, self._shape))
        for changes in writer.overlays:
            yield from self._changes(changes)
        yield from self._source([each.heading for each in rules if not (each.note or each.speaks_for_itself)])

    def _scenarios(self) -> Iterator[tuple[Shape, Layer, str]]:
        """Its own, and those of its types that are about it."""
        writer = self._writer
        for owner, layer in self._described:
            for code in FENCE.findall(layer.node.doc):
                done = writer.scenarios.worked_out(code, layer.span, rulesets_of(writer.section))
                if owner is self._shape or self._shape.name in done.subjects:
                    yield owner, layer, code

    def _figures(self) -> Iterator[list[str]]:
        """Its fields, but for the defaults that the whole family has, and the constants beside its code."""
        prose = self._writer.prose
        constants = (each.pieces[0] for each in self._constants if each.word == "const" and each.symbol in self._parts)
        for piece in (*self._pieces, *constants):
            if piece.known and piece.known.value not in (None, ()) and piece.name != "name" and piece.name[0] != "_":
                layer = self._declaration(piece)
                note = prose.summary(piece.layers[0].node.doc or layer.node.doc, self._definition)
                name = markup.link(markup.text(piece.name.replace("_", " ")), self._writer.links.address(layer.span))
                yield [name, markup.with_note(prose.figure(Figure.of(piece)), note)]

    def _declaration(self, piece: Piece) -> Layer:
        member = piece.owner and self._writer.section.catalogue.symbols.member(self._shape.category, piece.name)
        declared = [layer for owner, layer in member.declarations if owner in self._shape.order] if member else []
        return declared[0] if declared else piece.layers[0]

    def _rules(self) -> Iterator[_Rule]:
        """Each piece of its behaviour, with what its docstring says."""
        writer = self._writer
        modifiers = Modifiers(writer.section.names, writer.prose, writer.listings, self._definition)
        for piece in self._pieces:
            for layer in piece.layers:
                node = layer.node
                note = writer.prose.summary(node.doc, self._definition, layer)
                is_field = isinstance(node, ast.Value | ast.Setting | ast.Extern)
                if isinstance(node, ast.Modifier):
                    if not modifiers.does_nothing(node):
                        yield _Rule(modifiers.sentence(node), note, speaks_for_itself=True)
                elif not is_field and not (isinstance(node, ast.Timer) and piece.label == piece.name):
                    yield _Rule(markup.link(markup.code(_heading(layer)), writer.links.line_address(layer.span)), note)

    def _changes(self, changes: Changes) -> Iterator[str]:
        bearing = changes.bearing_on(self._shape)
        odds = list(self._odds_that_differ(changes)) if bearing else []
        if bearing:
            overlay = changes.overlay
            yield f"## In {markup.text(overlay.title)}"
            if overlay.base and overlay.base is not self._writer.section:
                yield f'<p class="note">Beyond what {markup.text(overlay.base.title)} changes.</p>'
            yield changes.table(bearing, self._writer.listings, changes.counterpart(self._shape))
            yield from odds

    def _odds_that_differ(self, changes: Changes) -> Iterator[str]:
        versions = changes.overlay.base or changes.overlay, changes.overlay
        for _, layer, code in self._scenarios():
            before, after = (
                self._writer.scenarios.worked_out(code, layer.span, rulesets_of(each)) for each in versions
            )
            if before.chart != after.chart:
                yield after.chart

    def _source(self, other_rules: list[str]) -> Iterator[str]:
        writer = self._writer
        definition = self._definition
        ancestors = ", ".join(map(writer.links.to_shape, lineage(self._shape)[1:]))
        yield "## Source"
        yield (
            f"<p>{markup.code(definition.name)} is a {definition.word}{ancestors and f' of {ancestors}'}. "
            f"Its whole script is {writer.links.to_file(definition.layers[0].file)}.</p>"
        )
        if other_rules:
            yield f"<p>Rules to read there or in its types: {', '.join(other_rules)}.</p>"
        for layer in definition.layers:
            caption = markup.link(markup.text(origin(layer)), writer.links.line_address(layer.span))
            yield writer.listings.block(writer.section.names, _lines_of(layer), caption)


def _is_below(kind: Shape, type_: Shape) -> bool:
    """The two may be from different checks of the same scripts."""
    return any(each.name == type_.name and each.package is type_.package for each in kind.order[1:])


def _heading(layer: Layer) -> str:
    """Its first line, up to the colon that opens its block."""
    node = layer.node
    block = getattr(node, "body", None) or getattr(node, "rules", None)
    heading = node.span.source.text[node.span.start : block[0].span.start] if block else node.span.text
    return heading.split("\n")[0].strip().removesuffix(":")


def _lines_of(layer: Layer) -> list[Span]:
    """A kind that is one row of a table comes with the table's headings, and one from a sheet with its cells."""
    for node in layer.file.parsed.module.declarations:
        table = node.change if isinstance(node, ast.Overlay) else node
        if isinstance(table, ast.Kinds) and table.span.contains(layer.span):
            starts = (each._replace(end=each.start) for each in (table.span, table.rows[0].span, layer.span))
            return [whole_lines(each) for each in starts]
        if isinstance(table, ast.Kinds) and table.sheet and layer.file.sheets[table.sheet.path] is layer.span.source:
            assert isinstance(layer.node, ast.Entity)
            cells = (f"    {source_of(Layer(layer.file, each))}" for each in layer.node.members)
            return [whole_lines(table.span._replace(end=table.span.start)), *map(all_of, cells)]
    return [whole_lines(layer.node.span)]
