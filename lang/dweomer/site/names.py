"""What each name in a script stands for, as the checker resolved it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dweomer.checker.check import Checked, examine_despite_errors
from dweomer.checker.loader import Package
from dweomer.checker.scope import Local
from dweomer.checker.symbols import EnumMemberSymbol, FunctionSymbol, Layer, Member, RecordSymbol, Shape, Symbol
from dweomer.editing.summaries import doc_of, heading_of
from dweomer.ir.callables import Parameter
from dweomer.reference.builtins import BUILTIN_DOCS, builtin_headings
from dweomer.reference.definitions import Catalogue
from dweomer.reference.figures import Figures
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError
from dweomer.syntax.source import Source, Span

Place = tuple[str, int, int]
"""A path, a hash of the text, and an offset. Unlike a Span, it is the same however often its file has been read."""
Named = Symbol | Member | Local | Parameter | Package


def place_of(span: Span) -> Place:
    return span.source.path, hash(span.source.text), span.start


class Meaning(NamedTuple):
    heading: str
    doc: str
    declared: Span | None
    """None for a builtin."""


class Names:
    def __init__(self, checked: Checked) -> None:
        """For a program that was checked with `note_uses`."""
        self.checked = checked
        self.catalogue = Catalogue(checked)
        self.figures = Figures(self.catalogue)
        self._files = {
            file.parsed.module.span.source: file for each in checked.package.in_order() for file in each.files
        }
        self._named: dict[Source, dict[int, Named]] = {}
        for span, named in self._places():
            # The checker also makes up names, such as the `self` of a bare `holder`, and lends them a real one's span.
            if isinstance(named, Named) and (span.text == named.name or span.source not in self._files):
                self._named.setdefault(span.source, {})[span.start] = named
        self._written = cache(self._written_names)
        self.used_by = cache(self._used_by)
        self._doc = cache(lambda symbol: self.figures.filled_in(doc_of(symbol), symbol))
        self._heading = cache(heading_of)

    @classmethod
    def of(cls, package: Package) -> Names:
        """Raises CheckError."""
        checked, problems = examine_despite_errors(package, note_uses=True)
        if problems or checked is None:
            raise CheckError(problems)
        return cls(checked)

    def _places(self) -> Iterator[tuple[Span, object]]:
        symbols = self.checked.bodies.symbols
        members = [each for found in symbols.members.values() for each in found]
        for called in (*symbols.declared, *members):
            if isinstance(called, FunctionSymbol | RecordSymbol | Member) and hasattr(called, "signature"):
                yield from ((_name_of(each), each) for each in called.signature.parameters)
        yield from ((_name_of(each), each) for each in (symbols.uses or {}).values() if isinstance(each, Local))
        yield from ((layer.span, symbol) for symbol in symbols.declared for layer in symbol.layers)
        yield from ((layer.span, member) for member in members for _, layer in member.declarations)
        yield from (symbols.uses or {}).items()

    def _used_by(self, layer: Layer) -> list[Symbol | Member]:
        """What its code names, in the order written."""
        named = self._named.get(layer.span.source, {})
        starts = sorted(each.span.start for each in ast.walk(layer.node) if isinstance(each, ast.Name))
        return [each for each in map(named.get, starts) if isinstance(each, Symbol | Member)]

    def used_in(self, source: Source) -> list[Named]:
        return list(self._named.get(source, {}).values())

    def at(self, name: Span) -> Named | None:
        return self._named.get(name.source, {}).get(name.start)

    def meaning(self, name: Span) -> Meaning | None:
        named = self.at(name)
        around = self._written(name.source).get(name.start)
        if named and name.text != "self":
            return self.meaning_of(named, around)
        if isinstance(around, ast.Use):
            used = (each for each in self._files[name.source].package.reach if each.name == name.text and each.files)
            return next((_library(each) for each in used), None)
        if around and name.text == "holder":  # as in `after holder.damage`, where the checker takes it as a word
            return self.meaning_of(self.checked.bodies.symbols.members["holder"][0])
        if around and name.text in BUILTIN_DOCS:
            return builtin(name.text)
        return None

    def meaning_of(self, named: Named, around: ast.Node | None = None) -> Meaning:
        """`around` is the top-level declaration in which the name is used."""
        if isinstance(named, Package):
            return _library(named)
        if isinstance(named, Local | Parameter):
            return Meaning(f"{named.name}: {named.type}", "", _name_of(named))
        if isinstance(named, Member):
            layer = self._declaration(named, around)
            return Meaning(self._heading(named), layer.node.doc or doc_of(named), layer.span)
        doc = "" if isinstance(named, EnumMemberSymbol) else self._doc(named)
        return Meaning(self._heading(named), doc, named.span)

    def _declaration(self, member: Member, around: ast.Node | None) -> Layer:
        """Unrelated kinds may each declare one name, so the kind that the code is in has first claim."""
        entity = around.change if isinstance(around, ast.Overlay) else around
        shape = isinstance(entity, ast.Entity) and self._named.get(entity.span.source, {}).get(entity.name.span.start)
        for ancestor in shape.order if isinstance(shape, Shape) else ():
            for owner, layer in member.declarations:
                if owner is ancestor:
                    return layer
        nearby = (layer for _, layer in member.declarations if around and layer.span.source is around.span.source)
        return next(nearby, member.original[1])

    def _written_names(self, source: Source) -> dict[int, ast.Node]:
        """The top-level item around each name, by its offset. Labels are not here, so none is taken for a builtin."""
        if source not in self._files:
            return {}
        module = self._files[source].parsed.module
        found: dict[int, ast.Node] = {}
        for item in (*module.declarations, *module.statements):
            nodes = list(ast.walk(item))
            labels = (each.name for each in nodes if isinstance(each, ast.Observe | ast.Argument) and each.name)
            headings = (
                cell for each in nodes if isinstance(each, ast.Table) for row in each.rows[:1] for cell in row.cells
            )
            unresolved = {each.span.start for each in (*labels, *headings) if each}
            starts = (each.span.start for each in nodes if isinstance(each, ast.Name))
            found |= {start: item for start in starts if start not in unresolved}
        return found


def _name_of(variable: Local | Parameter) -> Span:
    """Its own span may be wider, as that of `for x in xs` is."""
    span = variable.span
    found = re.search(rf"(?<!\w){re.escape(variable.name)}(?!\w)", span.text)
    return Span(span.source, span.start + found.start(), span.start + found.end()) if found else span


def builtin(name: str) -> Meaning:
    return Meaning("\n".join(builtin_headings(name)), BUILTIN_DOCS[name], None)


def _library(package: Package) -> Meaning:
    front = next((file for file in package.files if file.name == f"{package.name}/{package.name}.dw"), package.files[0])
    module = front.parsed.module
    return Meaning(f"use {package.name}", module.doc, module.span._replace(start=-1, end=0))
