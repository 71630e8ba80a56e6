"""What `:help` says of a ruleset, and of one name in it."""

import re
from collections.abc import Iterator

from dweomer import Game, Rules
from dweomer.checker.builtins import BUILTINS
from dweomer.checker.symbols import FunctionSymbol, Member, Shape, Symbol
from dweomer.editing.summaries import doc_of, heading_of
from dweomer.ir.program import Kind
from dweomer.ir.types import RecordType
from dweomer.reference.builtins import BUILTIN_DOCS, builtin_headings
from dweomer.reference.definitions import Catalogue
from dweomer.reference.figures import Figures
from dweomer.support.wording import did_you_mean, listing

_EXAMPLE = re.compile(r"\s*```.*?```", re.DOTALL)


def verbs_of(game: Game) -> list[str]:
    """What a player types: those in `help_verbs`, and the actions of every library that came after that list."""
    symbols = game.rules._scripts.build.checked().bodies.symbols
    lists = [each for each in symbols.by_name.get("help_verbs", []) if each.package.is_standard]
    patchers = [layer.file.package for each in lists for layer in each.layers if layer.is_patch]
    covered = {package for patcher in patchers for package in (patcher, *patcher.reach)}
    verbs = {each.name for each in _public_actions(game.rules) if each.package not in covered}
    return sorted(verbs.union(game.peek("sandbox.help_verbs") if patchers else []))


def is_verb(game: Game, name: str) -> bool:
    """Also true of an action that `:help` does not list."""
    return name in verbs_of(game) or any(each.name == name for each in _public_actions(game.rules))


def _public_actions(rules: Rules) -> Iterator[FunctionSymbol]:
    for each in rules._scripts.build.checked().bodies.symbols.declared:
        if isinstance(each, FunctionSymbol) and each.routine.is_action and not each.name.startswith(("_", "command_")):
            yield each


def fields_of(rules: Rules, record: str) -> list[str]:
    """Empty if there is no such record."""
    types = rules._scripts.build.program.names.types
    return next((list(each.fields) for each in types if isinstance(each, RecordType) and each.name == record), [])


def function_called(rules: Rules, name: str) -> tuple[str, FunctionSymbol]:
    """How to spell it, and what it is. A ruleset's own wins over the sandbox's, even if it does not `use sandbox`."""
    found = rules._scripts.build.checked().bodies.symbols.by_name[name]
    *others, chosen = sorted(
        (each for each in found if isinstance(each, FunctionSymbol)), key=lambda each: not each.package.is_standard
    )
    is_ambiguous = any(each.package not in chosen.package.reach for each in others)
    return f"{chosen.package.name}.{name}" if is_ambiguous else name, chosen


def latest_doc(rules: Rules, function: str) -> str:
    """A patch that has a docstring has the last word."""
    _, symbol = function_called(rules, function)
    return next((layer.node.doc for layer in reversed(symbol.layers) if layer.node.doc), "")


def help_on(rules: Rules, topic: str) -> str:
    """Raises LookupError."""
    symbols = rules._scripts.build.checked().bodies.symbols
    known = {*symbols.by_name, *symbols.members, *BUILTINS}
    name = topic.removesuffix("()").partition("#")[0].rpartition(".")[2]
    name = name if name in known else "_".join(name.lower().split())
    named: list[Symbol | Member] = [*symbols.by_name.get(name, [])[-1:], *symbols.members.get(name, [])]
    figures = Figures(Catalogue(rules._scripts.build.checked()))
    lines = [line for each in named for line in _described(each, figures)]
    if not lines and name in BUILTINS:
        lines += [f"builtin {each.removeprefix('def ')}" for each in builtin_headings(name)]
        lines += _paragraph(BUILTIN_DOCS[name])
    elif name in symbols.by_name:
        lines.append(f"`:show {name}` prints its code.")
    if not lines:
        public = sorted(each for each in known if not each.startswith("_"))
        containing = [each for each in public if f"_{name}_" in f"_{each}_"]
        close = f"did you mean {listing(containing, 'or', 8)}?" if containing else did_you_mean(name, public)
        raise LookupError(f"nothing is called `{topic}`; {close or 'see `:help`'}")
    return "\n".join(lines)


def _described(named: Symbol | Member, figures: Figures) -> Iterator[str]:
    about = named if isinstance(named, Shape) else None
    yield heading_of(named)
    yield from _paragraph(figures.filled_in(doc_of(named), about))
    if isinstance(named, FunctionSymbol):
        for patch in named.layers[1:]:
            yield from _paragraph(figures.filled_in(patch.node.doc, None))
    if not isinstance(named, Shape):
        return
    parents = [each for each in named.order if each is not named and each.category is not each.category.family]
    for parent in parents:
        yield from _paragraph(doc_of(parent) and f"{parent.name}: {figures.filled_in(doc_of(parent), about)}")
    parts = named.inherited_parts().items()
    own = {layer for shape in (named, *parents) for layers in shape.parts.values() for layer in layers}
    events = [part.member.name for part, layers in parts if part.role == "handler" and own.intersection(layers)]
    if events:
        yield f"    It responds to {', '.join(events)}."
    if not isinstance(named.category, Kind):
        kinds = sorted(each.name for each in named.category.descendants if isinstance(each, Kind))
        yield from _paragraph(listing(kinds, most=40) and f"Its kinds are {listing(kinds, most=40)}.")


def _paragraph(doc: str) -> Iterator[str]:
    if prose := " ".join(_EXAMPLE.sub("", doc).split()):
        yield f"    {prose}"
