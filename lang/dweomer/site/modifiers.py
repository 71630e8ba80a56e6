"""A modifier as a sentence, with the figures of the kind whose page it is on."""

from collections.abc import Iterator

from dweomer.checker.symbols import Shape
from dweomer.ir.program import STORED, Kind, Sort
from dweomer.reference.definitions import Definition
from dweomer.reference.figures import Figure
from dweomer.site import markup
from dweomer.site.listings import Listings
from dweomer.site.names import Names
from dweomer.site.prose import Prose
from dweomer.syntax import ast
from dweomer.syntax.modifiers import is_implied

_EFFECTS = {
    "+=": "adds {amount} to {stat}",
    "-=": "takes {amount} from {stat}",
    "*=": "multiplies {stat} by {amount}",
    "=": "sets {stat} to {amount}",
    "at least": "keeps {stat} at {amount} or more",
    "at most": "keeps {stat} at {amount} or less",
}
_OWNERS = {"self": "its own", "holder": "its holder's"}


class Modifiers:
    """`self` is the definition that they are `about`. An expression that has no plain wording stays as linked code."""

    def __init__(self, names: Names, prose: Prose, listings: Listings, about: Definition | None) -> None:
        self._names = names
        self._prose = prose
        self._listings = listings
        self._shape = about.symbol if about and isinstance(about.symbol, Shape) else None

    def sentence(self, node: ast.Modifier) -> str:
        """As in "While worn, it adds 2 to its holder's might"."""
        effect = _EFFECTS[node.operator].format(amount=self._amount(node.amount), stat=self._stat(node))
        tag = f", as {self._code(node.tag)}" if node.tag else ""
        words = ", ".join([*self._conditions(node), f"it {effect}{tag}."])
        return words[0].upper() + words[1:]

    def does_nothing(self, node: ast.Modifier) -> bool:
        """A type may add a field that this kind leaves at 0, or empty."""
        figure = self._constant(node.amount)
        if figure is None:
            return False
        return figure.value == 1 if node.operator == "*=" else node.operator in ("+=", "-=") and not figure.value

    def _conditions(self, node: ast.Modifier) -> Iterator[str]:
        first, *others = node.clauses
        assert isinstance(first, ast.Clause)
        if first.source.span.text != "true":
            yield f"while {self._name(first.source) if _own_field(first.source) else self._code(first.source)}"
        for each in others:
            if isinstance(each, ast.Let):
                yield f"with {self._code(each)}"
            elif each.name:
                yield f"for each {self._code(each.name)} in {self._code(each.source)}"
            else:
                yield f"{'unless' if is_implied(each.source) else 'if'} {self._code(each.source)}"

    def _stat(self, node: ast.Modifier) -> str:
        owner = _OWNERS.get(node.subject.span.text) or f"{self._code(node.subject)}'s"
        return f"{owner} {'base ' if node.is_on_base else ''}{self._name(node.name)}"

    def _amount(self, amount: ast.Expr) -> str:
        if figure := self._constant(amount):
            words = self._prose.figure(figure)
        elif isinstance(amount, ast.Literal):
            words = markup.text(amount.span.text)
        elif isinstance(amount, ast.ListLiteral) and amount.items:
            return ", ".join(map(self._amount, amount.items))
        elif isinstance(amount, ast.Name) and (kind := self._prose.kind(amount.span)):
            words = kind
        elif self._sorts(_own_field(amount)).intersection(STORED):
            return f"its {self._name(amount)}"
        else:
            return self._code(amount)
        return f'<span class="figure">{words}</span>'

    def _constant(self, amount: ast.Expr) -> Figure | None:
        """Of `self.field`. A `var` has none, since the value that it starts with may not last."""
        field = _own_field(amount)
        if field and self._sorts(field) == {Sort.CONST}:
            return self._names.figures.named(f"self.{field}", self._shape)
        return None

    def _sorts(self, field: str) -> set[Sort]:
        """What the field is in each of the shape's kinds."""
        if self._shape is None:
            return set()
        member = self._names.catalogue.symbols.member(self._shape.category, field)
        kinds = (each for each in self._shape.category.descendants if isinstance(each, Kind))
        return {kind.fields[member.key].sort for kind in kinds if member and member.key in kind.fields}

    def _name(self, node: ast.Expr) -> str:
        """A field in words, which link to its declaration."""
        return self._prose.words_for((node.name if isinstance(node, ast.Attribute) else node).span)

    def _code(self, node: ast.Node) -> str:
        return self._listings.inline(self._names, node.span)


def _own_field(node: ast.Expr) -> str:
    """The name in `self.name`, and empty for any other expression."""
    return node.name.text if isinstance(node, ast.Attribute) and node.owner.span.text == "self" else ""
