"""From a definition to a link that leads to it."""

import re
from collections.abc import Sequence

from dweomer.checker.loader import File
from dweomer.checker.symbols import Shape
from dweomer.reference.definitions import Definition
from dweomer.site import markup
from dweomer.site.names import Meaning, place_of
from dweomer.site.scenarios import FENCE
from dweomer.site.sections import Section
from dweomer.syntax.source import Span

_LONGEST_TIP = 240


class Links:
    """For the pages of one folder. Where two sections hold one definition, the earlier one gets the link."""

    def __init__(self, sections: Sequence[Section], root: str) -> None:
        self.sections = sections
        self.root = root
        """The way up from that folder to the root of the site, such as `../../`."""
        self.standard = next(each for each in sections if each.is_standard)

    def to_page(self, label: str, address: str) -> str:
        return markup.link(markup.text(label), self.root + address)

    def to_section(self, section: Section) -> str:
        return self.to_page(section.title, section.address())

    def to_shape(self, shape: Shape, label: str = "") -> str:
        return markup.link(markup.text(label or shape.name), self.address(shape.span))

    def to_file(self, file: File) -> str:
        return markup.link(markup.text(file.name), self._file_address(file.parsed.module.span))

    def to_meaning(self, label: str, name: str, meaning: Meaning) -> str:
        """Of a label that is already HTML."""
        address = self.address(meaning.declared) if meaning.declared else self.builtin_address(name)
        return markup.link(label, address, tip_of(meaning))

    def builtin_address(self, name: str) -> str:
        return f"{self.root}{self.standard.address('builtins')}#builtin-{name}"

    def address(self, declared: Span) -> str | None:
        """Of the page or heading of the definition whose name is there, or else of that line of its script."""
        for section in self.sections:
            if found := section.addresses.get(place_of(declared)):
                return self.root + found
        return self.line_address(declared)

    def line_address(self, span: Span) -> str | None:
        """A span that starts before its script does stands for the whole script."""
        page = self._file_address(span)
        return f"{page}#L{span.line}" if page and span.start >= 0 else page

    def _file_address(self, span: Span) -> str | None:
        pages = (section.file_addresses.get(place_of(span._replace(start=0))) for section in self.sections)
        return next((self.root + page for page in pages if page), None)


def first_paragraph(doc: str) -> str:
    return " ".join(FENCE.sub("", doc).strip().split("\n\n")[0].split())


def tip_of(meaning: Meaning) -> str:
    """The signature, and then after an empty line the start of the docstring."""
    doc = first_paragraph(meaning.doc).replace("`", "")
    shortened = doc if len(doc) <= _LONGEST_TIP else re.sub(r"\s\S*$", "", doc[:_LONGEST_TIP]) + "..."
    return f"{meaning.heading}\n\n{shortened}".strip()


def title_of(definition: Definition) -> str:
    """A kind goes by the name that a player knows."""
    if definition.word != "kind":
        return definition.name
    name = next((piece.known.value for piece in definition.pieces if piece.name == "name" and piece.known), None)
    return name if isinstance(name, str) and name.strip() else definition.name.replace("_", " ")
