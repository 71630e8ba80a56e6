"""A table of kinds for each family, with the data that tells them apart."""

from collections import Counter
from collections.abc import Iterator

from dweomer.checker.symbols import Shape
from dweomer.reference.definitions import Definition
from dweomer.runtime.values import describe
from dweomer.site import markup
from dweomer.site.sections import Section, lineage

_MOST_COLUMNS = 6
_WIDEST_CELL = 24
_SMALLEST_GROUP = 4


def catalogue_of(section: Section) -> Iterator[str]:
    families: dict[str, list[tuple[Definition, Shape]]] = {}
    for definition, shape in section.shapes:
        if definition.word == "kind":
            family = lineage(shape)[-1].name if lineage(shape)[1:] else "Others"
            families.setdefault(family, []).append((definition, shape))
    for family, kinds in sorted(families.items(), key=lambda each: -len(each[1])):
        yield f"## {markup.text(family)}"
        groups = _grouped(kinds)
        for title, group in groups.items():
            if len(groups) > 1:
                yield f"### {markup.text(title or f'Other kinds of {family}')}"
            yield kinds_table(section, group)


def _grouped(kinds: list[tuple[Definition, Shape]]) -> dict[str, list[tuple[Definition, Shape]]]:
    """Each goes with the type, short of the family itself, that most kinds share."""
    sizes = Counter(each.name for _, shape in kinds for each in lineage(shape)[1:-1])
    groups: dict[str, list[tuple[Definition, Shape]]] = {}
    for definition, shape in kinds:
        types = [each.name for each in lineage(shape)[1:-1] if sizes[each.name] >= _SMALLEST_GROUP]
        groups.setdefault(max(types, key=sizes.__getitem__, default=""), []).append((definition, shape))
    return dict(sorted(groups.items(), key=lambda each: (not each[0], -len(each[1]))))


def kinds_table(section: Section, kinds: list[tuple[Definition, Shape]]) -> str:
    data = [
        {piece.name: describe(piece.known.value) for piece in each.pieces if piece.known and piece.name[0] != "_"}
        for each, _ in kinds
    ]
    columns = _telling_columns(data)
    rows = (
        [
            markup.link(definition.name, section.address(shape) or ""),
            *(markup.text(values.get(column, "").strip('"')) for column in columns),
        ]
        for (definition, shape), values in zip(kinds, data, strict=True)
    )
    return markup.table(["kind", *map(markup.text, columns)], rows)


def _telling_columns(data: list[dict[str, str]]) -> list[str]:
    """The short fields in which the most kinds are unlike the rest, in the order that they are declared."""
    unusual = {}
    for name in dict.fromkeys(name for values in data for name in values):
        cells = Counter(values.get(name, "") for values in data)
        if len(cells) > 1 and max(map(len, cells)) <= _WIDEST_CELL and cells[""] <= len(data) / 2:
            unusual[name] = len(data) - max(cells.values())
    best = sorted(unusual, key=lambda name: -unusual[name])[:_MOST_COLUMNS]
    return [name for name in unusual if name in best]
