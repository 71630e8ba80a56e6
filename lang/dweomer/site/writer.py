"""What all the reference pages of one ruleset are written with."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from dweomer.checker.symbols import Layer
from dweomer.reference.definitions import Definition
from dweomer.reference.listing import grid_of
from dweomer.site import markup
from dweomer.site.catalogue import entries_of, groups_of
from dweomer.site.changes import Changes
from dweomer.site.examples import Examples, usable_name
from dweomer.site.links import Links
from dweomer.site.listings import Listings
from dweomer.site.prose import Prose
from dweomer.site.scenarios import FENCE, Scenarios
from dweomer.site.sections import Section
from dweomer.syntax.source import Span

_ROOT = "../../"


class Writer:
    def __init__(self, section: Section, sections: Sequence[Section], scenarios: Scenarios, examples: Examples) -> None:
        self.section = section
        self.links = Links([section, *section.used, *sections], _ROOT)
        self.prose = Prose(section, self.links)
        self.listings = Listings(self.links)
        self.scenarios = scenarios
        self._examples = examples
        self.overlays = [Changes(each, Links([each, *sections], _ROOT)) for each in section.overlays]
        self.entries = entries_of(
            section, {section: self.prose, **{each.overlay: each.prose for each in self.overlays}}
        )
        self.groups = groups_of(self.entries)

    def page(self, title: str, blocks: Iterable[str], *above: str) -> str:
        """`above` has links to the pages between the ruleset's own and this one."""
        trail = [self.links.to_page("Home", "index.html"), self.links.to_section(self.section), *above]
        return markup.page(title, trail, blocks, self.section.title)

    def words(self, doc: str, about: Definition | None = None, layer: Layer | None = None) -> Iterator[str]:
        """A docstring without its scenarios."""
        paragraphs = filter(str.strip, FENCE.sub("", doc).split("\n\n"))
        return (f"<p>{self.prose.sentences(each, about, layer)}</p>" for each in paragraphs)

    def docstring(self, doc: str, place: Span, title: str) -> Iterator[str]:
        """With each scenario as a chart. `title` is what the playground's menu calls those."""
        for at, part in enumerate(FENCE.split(doc)):
            yield from self.scenario(part, place, title) if at % 2 else self.words(part)

    def scenario(self, code: str, place: Span, title: str) -> Iterator[str]:
        section = self.section
        done = self.scenarios.worked_out(code, place, rulesets_of(section))
        script = f"use {', '.join(map(usable_name, _names_to_use(section)))}\n\n{done.code.text}\n"
        link = self._examples.link(_ROOT, section.title, title, {"scenario.dw": script})
        yield done.chart
        yield markup.folded("The scenario that gives these odds", self.listings.block(done.names, [done.code]))
        yield link

    def table(self, definition: Definition) -> str:
        """Empty if it is no table."""
        grid = grid_of(definition)
        return self._grid(grid) if grid else ""

    def rows_about(self, kind: str) -> Iterator[tuple[Definition, str]]:
        """Each public table that has a row for this kind, with that row alone."""
        for definition, (headings, *rows) in self._grids:
            if own := [row for row in rows if row[0] == kind]:
                yield definition, self._grid([headings[1:], *(row[1:] for row in own)])

    @cached_property
    def _grids(self) -> list[tuple[Definition, list[list[str]]]]:
        return [(each, grid) for each in self.section.definitions if (grid := grid_of(each))]

    def _grid(self, grid: list[list[str]]) -> str:
        headings, *rows = ([self.prose.value("" if cell == "[]" else cell) for cell in row] for row in grid)
        return markup.table(headings, rows, "scrolls")


def rulesets_of(section: Section) -> list[str]:
    return [str(section.path)] if section.path else _names_to_use(section)


def _names_to_use(section: Section) -> list[str]:
    return [section.name] if section.path else sorted(each.name for each in section.packages if each.is_standard)
