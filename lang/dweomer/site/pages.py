"""The reference pages of one ruleset, as Markdown."""

import json
from collections.abc import Iterable, Iterator

from dweomer.checker.loader import File
from dweomer.checker.symbols import Layer, Shape
from dweomer.editing.summaries import heading_of
from dweomer.reference.definitions import Definition, origin, source_of
from dweomer.reference.differences import Difference
from dweomer.reference.listing import grid_of
from dweomer.runtime.values import describe
from dweomer.site import markup
from dweomer.site.catalogue import catalogue_of, kinds_table
from dweomer.site.scenarios import FENCE, Scenarios
from dweomer.site.sections import Section, lineage
from dweomer.syntax import ast
from dweomer.syntax.source import Span

_LONGEST_VALUE = 200


class Pages:
    def __init__(self, section: Section, scenarios: Scenarios) -> None:
        self._section = section
        self._scenarios = scenarios

    def all(self) -> dict[str, str]:
        """By their paths in the site. Raises ScriptError for a scenario that is at fault."""
        section = self._section
        pages = {"index": _page(section.name, self._index())}
        for definition, shape in section.shapes:
            pages[section.page_name(shape)] = _page(_title(definition), self._shape(definition, shape))
        for file in section.files:
            pages[section.page_name(file)] = _page(file.name, self._file(file))
        return {f"{section.folder}/{name}.md": page for name, page in pages.items()}

    def _index(self) -> Iterator[str]:
        section = self._section
        for file in section.package.files:
            if len(section.package.files) == 1 or file.name == f"{section.name}/{section.name}.dw":
                yield from self._doc(file.parsed.module.doc, file.parsed.module.span)
        if computed := [self._link(shape) for definition, shape in section.shapes if FENCE.search(definition.doc)]:
            yield f"With computed odds: {', '.join(computed)}."
        if section.overlays:
            links = (markup.link(each.name, f"../{each.folder}/index.md") for each in section.overlays)
            yield f"Overlays: {', '.join(links)}."
        if section.base:
            yield f"## What it changes in {markup.text(section.base.name)}"
            yield _changes_table(section, section.changes)
        yield from catalogue_of(section)
        yield "## Scripts"
        rows = ([self._link(file), _summary(file.parsed.module.doc)] for file in section.files)
        yield markup.table(["file", "holds"], rows)

    def _shape(self, definition: Definition, shape: Shape) -> Iterator[str]:
        section = self._section
        first = definition.layers[0]
        ancestors = f" of {', '.join(map(self._link, lineage(shape)[1:]))}" if lineage(shape)[1:] else ""
        yield f"{markup.code(definition.name)} is a {definition.word}{ancestors}, in {self._link(first.file)}."
        described = next((each.layers[0] for each in lineage(shape)[:-1] or [shape] if each.layers[0].node.doc), first)
        yield from self._doc(described.node.doc, described.span)
        if data := list(self._data(definition, shape)):
            yield from ("## Data", markup.table(["field", "value", "from", "notes"], data))
        related = self._related(definition)
        for table in related:
            if grid := grid_of(table):
                yield from (f"## Table {markup.code(table.name)}", *self._doc(table.doc, table.layers[0].span))
                yield markup.table([*map(markup.text, grid[0])], ([*map(markup.text, row)] for row in grid[1:]))
        kinds = [(each, other) for each, other in section.shapes if each.word == "kind" and shape in other.order[1:]]
        if kinds:
            yield from ("## Kinds", kinds_table(section, kinds))
        yield "## Source"
        yield from (markup.listing(f"# {origin(layer)}\n{_source(layer)}") for layer in definition.layers)
        names = {each.name for each in lineage(shape)[:-1] or [shape]} | {each.name for each in related}
        for overlay in section.overlays:
            if changes := [change for change in overlay.changes if change.name in names]:
                yield from (f"## In {markup.text(overlay.name)}", _changes_table(overlay, changes))
                yield from self._odds_that_differ(described, overlay)

    def _data(self, definition: Definition, shape: Shape) -> Iterator[list[str]]:
        """But for the defaults that the whole family has."""
        for piece in sorted(definition.pieces, key=lambda piece: shape.order.index(piece.owner or shape)):
            if piece.known and piece.name[0] != "_" and piece.owner in (lineage(shape)[:-1] or [shape]):
                value = describe(piece.known.value)
                member = self._section.catalogue.symbols.member(shape.category, piece.name)
                shortened = value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}..."
                note = piece.layers[0].node.doc or (member.declarations[0][1].node.doc if member else "")
                source = self._link(piece.owner) if piece.owner and piece.owner is not shape else ""
                yield [markup.code(piece.name), markup.code(shortened), source, _summary(note)]

    def _related(self, definition: Definition) -> list[Definition]:
        """The tables, constants and functions that its code names, and those that they name in its own file."""
        known = {each.name: each for each in self._section.definitions if each.word in ("table", "const", "def")}
        home = definition.layers[0].file
        found = dict[str, Definition]()
        waiting = list(definition.layers)
        while waiting:
            for node in ast.walk(waiting.pop().node):
                if isinstance(node, ast.Name) and node.text in known and node.text not in found:
                    found[node.text] = each = known[node.text]
                    waiting += each.layers if each.layers[0].file is home else ()
        return list(found.values())

    def _file(self, file: File) -> Iterator[str]:
        module = file.parsed.module
        yield from self._doc(module.doc, module.span)
        own = [each for each in self._section.definitions if each.layers[0].file is file]
        if shapes := [self._link(each.symbol) for each in own if isinstance(each.symbol, Shape)]:
            yield f"Types and kinds: {', '.join(shapes)}."
        others = [each for each in own if not isinstance(each.symbol, Shape)]
        if others:
            yield markup.table(["declares", ""], ([markup.code(_heading(each)), _summary(each.doc)] for each in others))
        for each in (each for each in others if FENCE.search(each.doc)):
            yield from (f"## {markup.code(each.name)}", *self._doc(each.doc, each.layers[0].span))
        yield from ("## Source", markup.listing(module.span.source.text.rstrip()))

    def _doc(self, doc: str, place: Span) -> Iterator[str]:
        for at, part in enumerate(FENCE.split(doc)):
            if at % 2:
                yield from (markup.listing(part), self._scenarios.chart(part, place, [str(self._section.path)]))
            else:
                yield from map(markup.sentence, part.split("\n\n"))

    def _odds_that_differ(self, described: Layer, overlay: Section) -> Iterator[str]:
        for code in FENCE.findall(described.node.doc):
            versions = ([str(each.path)] for each in (overlay.base or overlay, overlay))
            before, after = (self._scenarios.chart(code, described.span, rulesets) for rulesets in versions)
            yield "" if before == after else after

    def _link(self, what: Shape | File) -> str:
        return _link(self._section, what, what.name)


def _link(section: Section, what: Shape | File, label: str) -> str:
    address = section.address(what)
    return markup.link(label, address) if address else markup.text(label)


def _changes_table(overlay: Section, changes: Iterable[Difference]) -> str:
    def row(change: Difference) -> list[str]:
        verb = {"+": "adds", "-": "removes", "~": "changes"}[change.mark]
        why = markup.code(change.why) if change.why == source_of(change.layer) else _summary(change.why)
        details = "<br>".join(filter(None, (*map(markup.code, change.figures), why)))
        return [f"{verb} {_link(overlay, change.layer.file, change.subject)}", details]

    return markup.table(["change", "details"], map(row, changes))


def _page(title: str, blocks: Iterable[str]) -> str:
    front = f"---\ntitle: {json.dumps(markup.text(title), ensure_ascii=False)}\n---"
    return "\n\n".join([front, f"# {markup.text(title)}", *filter(None, blocks)]) + "\n"


def _title(definition: Definition) -> str:
    return definition.name.replace("_", " ") if definition.word == "kind" else definition.name


def _summary(doc: str) -> str:
    return markup.sentence(FENCE.sub("", doc).strip().split("\n\n")[0])


def _heading(definition: Definition) -> str:
    return heading_of(definition.symbol) if definition.symbol else source_of(definition.layers[0]).split("\n")[0]


def _source(layer: Layer) -> str:
    """A kind that is one row of a table comes with the table's headings, and one from a sheet with its cells."""
    for node in layer.file.parsed.module.declarations:
        table = node.change if isinstance(node, ast.Overlay) else node
        if isinstance(table, ast.Kinds) and table.span.contains(layer.span):
            lines = (table.span.line, table.rows[0].span.line, layer.span.line)
            return "\n".join(map(layer.span.source.line_text, lines))
        if isinstance(table, ast.Kinds) and table.sheet and layer.file.sheets[table.sheet.path] is layer.span.source:
            assert isinstance(layer.node, ast.Entity)
            cells = (f"    {source_of(Layer(layer.file, each))}" for each in layer.node.members)
            return "\n".join([table.span.source.line_text(table.span.line), *cells])
    return source_of(layer)
