"""What an overlay changes: all of it, or the part that bears on one type or kind."""

from collections.abc import Iterable, Iterator, Sequence

from dweomer.checker.symbols import EnumMemberSymbol, Layer, Member, Shape, Symbol
from dweomer.reference.definitions import Definition, source_of
from dweomer.reference.differences import Difference
from dweomer.site import markup
from dweomer.site.links import Links
from dweomer.site.listings import Listings, whole_lines
from dweomer.site.modifiers import Modifiers
from dweomer.site.names import Names, Place, place_of
from dweomer.site.prose import Prose
from dweomer.site.sections import Section, specific_lineage
from dweomer.syntax import ast

_VERBS = {"+": "Adds", "-": "Removes", "~": "Changes"}
_LONGEST_FIGURE = 150


class Changes:
    """Of one overlay, against its base."""

    def __init__(self, overlay: Section, links: Links) -> None:
        self.overlay = overlay
        self._links = links
        self.prose = Prose(overlay, links)
        self._shapes: dict[Place, Shape] = {
            place_of(each.symbol.span): each.symbol for each in overlay.everything if isinstance(each.symbol, Shape)
        }

    def counterpart(self, shape: Shape) -> Definition:
        """The same type or kind, as it stands after the overlay."""
        return self.prose.definition_of(self._shapes[place_of(shape.span)])

    def bearing_on(self, shape: Shape) -> list[Difference]:
        """Changes to the shape, to its types, to what their code uses, and to code that names it or its parts."""
        shape = self._shapes[place_of(shape.span)]
        overridden = overridden_in(self.prose.definition_of(shape))
        parts, used = parts_of(specific_lineage(shape), overridden, self.overlay.names)
        own = {each.name for each in parts}
        functions = {each.name for each in used if isinstance(each, Symbol) and not isinstance(each, Shape)}
        methods = {each.name for each in used if isinstance(each, Member) and _is_special_def(each)}
        kinds = {each for each in parts if isinstance(each, Shape) and _is_kind(each)}
        inherited = {layer for layers in shape.inherited_parts().values() for layer in layers}
        own_members = {layer.node.name.text for layer in inherited}

        def is_used(change: Difference) -> bool:
            node = change.layer.node
            if change.name in own or (change.name in functions and not isinstance(node, ast.Enum)):
                return True
            is_anothers_version = node.name.text in own_members and change.layer not in inherited
            return isinstance(node, ast.Function) and node.name.text in methods and not is_anothers_version

        def names_it(change: Difference) -> bool:
            return not change.figures and not kinds.isdisjoint(self.overlay.names.used_by(change.layer))

        changes = self.overlay.changes
        return [each for each in changes if (is_used(each) and each.layer not in overridden) or names_it(each)]

    def table(self, changes: Iterable[Difference], listings: Listings, about: Definition | None = None) -> str:
        rows = ([self._details(change, listings, about), self._subject(change)] for change in changes)
        return markup.table(["what is different", "where"], rows, "changes")

    def _subject(self, change: Difference) -> str:
        address = self._links.line_address(change.layer.node.span)
        return f"{_VERBS[change.mark].lower()} {markup.link(markup.code(change.subject), address)}"

    def _details(self, change: Difference, listings: Listings, about: Definition | None) -> str:
        symbols = self.overlay.catalogue.symbols.by_name.get(change.name, [])
        owner = next((self.prose.definition_of(each) for each in symbols if isinstance(each, Shape)), None)
        is_code = change.why == source_of(change.layer)
        subject = _nearest(about, owner)
        words = "" if is_code else self.prose.summary(change.why, subject, change.layer)
        lines = [words, *self._figures(change)]
        if any(lines):
            return "<br>".join(filter(None, lines))
        if isinstance(change.layer.node, ast.Modifier):
            return Modifiers(self.overlay.names, self.prose, listings, subject).sentence(change.layer.node)
        listing = listings.block(self.overlay.names, [whole_lines(change.layer.node.span)])
        return markup.folded(f"{_VERBS[change.mark]} the rule for {change.layer.node.name.text}", listing)

    def _figures(self, change: Difference) -> Iterator[str]:
        field = change.layer.node.name.text.replace("_", " ")
        for figure in change.figures:
            label = "" if isinstance(change.layer.node, ast.Table | ast.Entity) else f"{markup.text(field)}: "
            shown = markup.code(figure)
            yield label + shown if len(figure) <= _LONGEST_FIGURE else markup.folded(f"The old and new {field}", shown)


def overridden_in(definition: Definition) -> set[Layer]:
    """The members of a shape and its types that have no effect on it, since a nearer one takes their place."""
    assert isinstance(definition.symbol, Shape)
    written = {layer for layers in definition.symbol.inherited_parts().values() for layer in layers}
    return written - {layer for piece in definition.pieces for layer in piece.layers}


def parts_of(
    types: Sequence[Shape], overridden: set[Layer], names: Names
) -> tuple[list[Symbol], list[Symbol | Member]]:
    """What a shape is made of, and all that this code names. `types` starts with the shape itself.

    It is made of its types, and of whatever their code names that is defined beside that code, in the same file.
    Code that is `overridden` does not count.
    """
    parts: list[Symbol] = [*types]
    used: dict[Symbol | Member, None] = {}
    layers = [layer for each in types for layer in _members_of(each) if layer not in overridden]
    for layer in layers:  # the list grows as it is read
        for named in names.used_by(layer):
            used[named] = None
            if isinstance(named, Member | EnumMemberSymbol) or named in parts or _are_kin(types[0], named):
                continue
            if beside := [each for each in named.layers if each.file is layer.file]:
                parts.append(named)
                layers += beside
    return parts, list(used)


def _members_of(shape: Shape) -> list[Layer]:
    """Its own, in the order written."""
    layers = (layer for layers in shape.parts.values() for layer in layers)
    return sorted(layers, key=lambda layer: (layer.file is not shape.layers[0].file, layer.file.name, layer.span.start))


def _nearest(about: Definition | None, owner: Definition | None) -> Definition | None:
    """What `self` means in a change's docstring: the page's own kind, if the change is to one of its types."""
    is_inherited = about and owner and isinstance(about.symbol, Shape) and owner.symbol in about.symbol.order
    return about if is_inherited else owner


def _is_kind(shape: Shape) -> bool:
    return isinstance(shape.layers[0].node, ast.Entity) and shape.layers[0].node.word == "kind"


def _are_kin(shape: Shape, other: Symbol) -> bool:
    """Code that names a neighbour of the same family is not made of it, as a lid is not made of its jar."""
    return isinstance(other, Shape) and other.category.family is shape.category.family


def _is_special_def(member: Member) -> bool:
    """A `def` that a whole family has, and that each kind overrides, would tie every kind to every other."""
    owner, layer = member.original
    return isinstance(layer.node, ast.Function) and not owner.package.is_standard and member.name != "name"
