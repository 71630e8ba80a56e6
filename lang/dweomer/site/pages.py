"""The reference pages of one ruleset, as Markdown."""

from collections.abc import Iterator

from dweomer.checker.loader import File
from dweomer.checker.symbols import Shape
from dweomer.reference.builtins import GROUPS, builtin_headings
from dweomer.reference.definitions import Definition
from dweomer.site import markup
from dweomer.site.catalogue import Group, kinds_table
from dweomer.site.changes import Changes
from dweomer.site.links import title_of
from dweomer.site.listings import all_of, whole_lines
from dweomer.site.scenarios import FENCE
from dweomer.site.sections import anchor_of
from dweomer.site.shape_page import ShapePage
from dweomer.site.writer import Writer
from dweomer.syntax import ast


def pages_of(writer: Writer) -> dict[str, str]:
    """By their addresses in the site. Raises ScriptError for a scenario that is at fault."""
    section = writer.section
    pages = {"index": markup.page(section.title, [writer.links.to_page("Home", "index.html")], _overview(writer))}
    for group in writer.groups:
        pages[group.page] = writer.page(group.title, [kinds_table(group.entries, writer.links)])
    for definition, shape in section.shapes:
        pages[section.page_name(shape)] = ShapePage(writer, definition, shape).markdown()
    for file in section.files:
        scripts = writer.links.to_page("Scripts", f"{section.address()}#scripts")
        pages[section.page_name(file)] = writer.page(file.name, _file(writer, file), scripts)
    if section.is_standard:
        pages["builtins"] = writer.page("Builtins", _builtins(writer))
    return {section.address(name): page for name, page in pages.items()}


def _overview(writer: Writer) -> Iterator[str]:
    section = writer.section
    links = writer.links
    if section.front_file:
        yield from writer.docstring(section.introduction, section.front_file.parsed.module.span, section.title)
    if section.is_standard:
        builtins = links.to_page("builtins", section.address("builtins"))
        yield f"<p>Libraries for any game. A script gets one with <code>use</code>, and has the {builtins} without.</p>"
    if computed := [each for each in writer.entries if FENCE.search(each.definition.doc) and not each.only_in]:
        names = (links.to_shape(each.shape, title_of(each.definition)) for each in computed)
        yield f"<p>With computed odds: {', '.join(names)}.</p>"
    if section.overlays:
        yield f"<p>Variants: {', '.join(map(links.to_section, section.overlays))}.</p>"
    if writer.groups:
        yield "## Catalogues"
        yield markup.table(["group", "kinds"], (_group_row(writer, group) for group in writer.groups), "groups")
    if section.base:
        yield f"## What it changes in {markup.text(section.base.title)}"
        yield Changes(section, links).table(section.changes, writer.listings)
    yield "## Scripts"
    rows = (
        [markup.with_note(links.to_file(file), writer.prose.summary(section.doc_of(file)))] for file in section.files
    )
    yield markup.table(["script"], rows, "rules")


def _group_row(writer: Writer, group: Group) -> list[str]:
    kinds = (writer.links.to_shape(each.shape, title_of(each.definition)) for each in group.entries)
    return [writer.links.to_page(group.title, writer.section.address(group.page)), ", ".join(kinds)]


def _file(writer: Writer, file: File) -> Iterator[str]:
    module = file.parsed.module
    yield from writer.docstring(writer.section.doc_of(file), module.span, file.name)
    own = [each for each in writer.section.definitions if each.layers[0].file is file]
    if shapes := [writer.links.to_shape(each.symbol) for each in own if isinstance(each.symbol, Shape)]:
        yield f"<p>Types and kinds: {', '.join(shapes)}.</p>"
    if others := [each for each in own if not isinstance(each.symbol, Shape)]:
        yield "## Definitions"
    for each in others:
        yield f"### {markup.code(each.name)} {{ #{anchor_of(each)} }}"
        yield _signature(writer, each)
        if FENCE.search(each.doc):
            yield from writer.docstring(each.doc, each.layers[0].span, each.name)
        else:
            yield from writer.words(each.doc, None, each.layers[0])
        yield writer.table(each)
    yield from ("## Source", writer.listings.whole_file(writer.section.names, module.span.source))


def _signature(writer: Writer, definition: Definition) -> str:
    """As it is written, up to its docstring or its body, so its defaults are there and its types are links."""
    layer = definition.layers[0]
    span = whole_lines(layer.node.span)
    if isinstance(layer.node, ast.Function | ast.Event):
        parts = (*(layer.node.parameters or ()), layer.node.result, layer.node.default, layer.node.name)
        span = whole_lines(span._replace(end=max(each.span.end for each in parts if each)))
        if isinstance(layer.node, ast.Function) and layer.node.body:
            span = span._replace(end=min(span.end, layer.node.body[0].span.start))
        span = span._replace(end=span.start + len(span.text.rstrip().removesuffix(":")))
    elif definition.word == "table":
        span = whole_lines(layer.span)
    elif layer.node.doc and '"""' in span.text and not isinstance(layer.node, ast.Enum | ast.Record):
        span = span._replace(end=span.start + len(span.text.partition('"""')[0].rstrip()))
    source = markup.link("source", writer.links.line_address(layer.span))
    listing = writer.listings.block(writer.section.names, [span])
    return f'<div class="signature">{listing}<small data-search-exclude>{source}</small></div>'


def _builtins(writer: Writer) -> Iterator[str]:
    yield "<p>Every script has these. In a signature, <code>T</code> and <code>V</code> stand for any type.</p>"
    for title, group in GROUPS.items():
        yield f"## {title}"
        for name, doc in group.items():
            yield f"### {markup.code(name)} {{ #builtin-{name} }}"
            if (headings := builtin_headings(name)) != [name]:
                yield writer.listings.block(None, [all_of("\n".join(headings))])
            yield from writer.words(doc)
