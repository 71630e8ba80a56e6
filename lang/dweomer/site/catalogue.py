"""A ruleset's kinds in groups, and a table for each group that says what they do and how they differ."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from dweomer.checker.symbols import Shape
from dweomer.reference.definitions import Definition
from dweomer.reference.figures import Figure
from dweomer.site import markup
from dweomer.site.links import Links, title_of
from dweomer.site.prose import Prose
from dweomer.site.sections import Section, described_by, lineage

_MOST_COLUMNS = 5
_WIDEST_CELL = 24
_SMALLEST_GROUP = 4
_MOST_OF_A_GROUP = 3 / 4
_MOST_REPEATS = 8
"""A docstring that more rows than this inherit tells none of them apart."""


class Entry(NamedTuple):
    definition: Definition
    shape: Shape
    prose: Prose
    only_in: Sequence[Section] = ()
    """The overlays that add it, if it is not the ruleset's own."""


class Group(NamedTuple):
    family: str
    title: str
    page: str
    entries: list[Entry]


def entries_of(section: Section, prose: dict[Section, Prose]) -> list[Entry]:
    """The section's kinds, and then those that its overlays add."""
    found: dict[tuple[str, str], Entry] = {}
    for each in (section, *section.overlays):
        for definition, shape in each.shapes:
            if definition.word == "kind":
                key = shape.package.name, shape.name
                entry = found.setdefault(key, Entry(definition, shape, prose[each]))
                found[key] = entry if each is section else entry._replace(only_in=[*entry.only_in, each])
    return list(found.values())


def groups_of(entries: Sequence[Entry]) -> list[Group]:
    """One for each widest type short of a family, so a kind may be in several. The best described come first."""
    sizes = Counter(each.name for entry in entries for each in _widest_types(entry.shape))
    grouped: dict[tuple[str, str], list[Entry]] = {}
    for entry in entries:
        family = lineage(entry.shape)[-1].name if lineage(entry.shape)[1:] else ""
        types = [each.name for each in _widest_types(entry.shape) if sizes[each.name] >= _SMALLEST_GROUP]
        for name in types or [""]:
            grouped.setdefault((family, name), []).append(entry)
    families = Counter(family for family, _ in grouped)
    groups = []
    for (family, name), members in grouped.items():
        rest = "Other kinds" if not family else f"Other kinds of {family}" if families[family] > 1 else family
        groups.append(
            Group(family, _title(members, name) if name else rest, f"all-{name or family or 'others'}", members)
        )
    groups.sort(key=lambda each: (each.title.startswith("Other "), -_described(each), -len(each.entries)))
    order = list(dict.fromkeys(each.family for each in groups))
    return sorted(groups, key=lambda each: order.index(each.family))


def _widest_types(shape: Shape) -> list[Shape]:
    return [each for each in lineage(shape)[1:-1] if len(lineage(each)) == 2]


def _described(group: Group) -> int:
    return len({entry.definition.doc for entry in group.entries} - {""})


def _title(entries: list[Entry], widest: str) -> str:
    """Where nearly all of a type's kinds are of one narrower type, readers look for that name."""
    sizes = Counter(each.name for entry in entries for each in lineage(entry.shape)[1:-1] if widest not in each.name)
    narrower = [name for name, size in sizes.items() if _MOST_OF_A_GROUP * len(entries) <= size < len(entries)]
    return f"{widest} (mostly {max(narrower, key=sizes.__getitem__)})" if narrower else widest


def kinds_table(entries: Sequence[Entry], links: Links, known_type: Shape | None = None) -> str:
    """The docstring of a `known_type` is on the same page, so no row repeats it."""
    data = [
        {piece.name: Figure.of(piece) for piece in entry.definition.pieces if piece.known and piece.name[0] != "_"}
        for entry in entries
    ]
    columns = _telling_columns([{name: figure.code for name, figure in row.items()} for row in data])
    summaries = [_summary(entry, known_type) for entry in entries]
    repeats = Counter(summaries)
    rows = []
    for entry, figures, summary in zip(entries, data, summaries, strict=True):
        name = links.to_shape(entry.shape, title_of(entry.definition))
        if entry.only_in:
            name += f" <small>only in {', '.join(map(links.to_section, entry.only_in))}</small>"
        cells = (entry.prose.figure(figures[column]) if column in figures else "" for column in columns)
        rows.append([markup.with_note(name, summary if repeats[summary] <= _MOST_REPEATS else ""), *cells])
    return markup.table(["kind", *(markup.text(each.replace("_", " ")) for each in columns)], rows, "kinds")


def _summary(entry: Entry, known_type: Shape | None) -> str:
    """Its own docstring, or else that of its nearest type."""
    known = known_type and known_type.name
    docs = (each.layers[0].node.doc for each in described_by(entry.shape) if each.name != known)
    return entry.prose.summary(next(filter(None, docs), ""), entry.definition)


def _telling_columns(data: list[dict[str, str]]) -> list[str]:
    """The short fields in which the most kinds are unlike the rest, in the order that they are declared."""
    unusual = {}
    for name in dict.fromkeys(name for values in data for name in values if name != "name"):
        cells = Counter(values.get(name, "") for values in data)
        if len(cells) > 1 and max(map(len, cells)) <= _WIDEST_CELL and cells[""] <= len(data) / 2:
            unusual[name] = len(data) - max(cells.values())
    best = sorted(unusual, key=lambda name: -unusual[name])[:_MOST_COLUMNS]
    return [name for name in unusual if name in best]
