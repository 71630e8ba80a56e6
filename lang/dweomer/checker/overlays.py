"""The order in which patches apply, and when two of them conflict."""

from collections.abc import Iterator
from itertools import combinations

from dweomer.checker.symbols import Layer, Problems, Symbols
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark


def wraps(layer: Layer) -> bool:
    return any(isinstance(node, ast.Name) and node.text == "inherited" for node in ast.walk(layer.node))


def stack_layers(layers: list[Layer], symbols: Symbols) -> list[Layer]:
    """The originals, then the patches from the innermost out. Expects each of the two in package order.

    A patch comes after those of the packages that its own package uses. Between unrelated packages a replacement goes
    inside a wrapper, so that both have their effect. But a player's mod always goes outside what was loaded before it,
    so its replacement beats an earlier wrapper.
    """
    if len(layers) == 1:
        return layers
    patches = [layer for layer in layers if layer.is_patch or _is_contested(layer, layers, symbols)]
    if mods := symbols.mods:
        patches.sort(key=lambda layer: mods.index(layer.file.package) if layer.file.package in mods else -1)
    replacing = [layer for layer in patches if not wraps(layer)]
    standing = [layer for layer in patches if not any(_builds_on(other, layer) for other in replacing)]
    beaten: dict[tuple[Layer, str], Layer] = {}
    for first, second, key in _conflicts(standing, replacing, symbols):
        if symbols.are_rivals(first, second):
            beaten[first, key] = second
        else:
            _report_conflict(first, second, key, symbols.problems)
    for (loser, key), winner in beaten.items():
        _warn_of_conflict(loser, winner, key, symbols.warnings)
    # Reactions, modifiers and timer rules add up instead of overriding, so a loser has to be taken away.
    dropped = [loser for loser, _ in beaten if isinstance(loser.node, ast.Reaction | ast.Modifier | ast.Timer)]
    originals = [layer for layer in layers if layer not in patches]
    outermost = [layer for layer in standing if wraps(layer) and (layer, "") not in beaten]
    patches.sort(key=lambda layer: (layer in standing, layer in outermost))
    return originals + [layer for layer in patches if layer not in dropped]


def _is_contested(layer: Layer, layers: list[Layer], symbols: Symbols) -> bool:
    """What a mod adds with `extend` is stacked like a patch, if another mod supplies the same member."""
    adds_up = isinstance(layer.node, ast.Reaction | ast.Modifier)
    return not adds_up and any(symbols.are_rivals(layer, other) for other in layers)


def _conflicts(standing: list[Layer], replacing: list[Layer], symbols: Symbols) -> Iterator[tuple[Layer, Layer, str]]:
    """Each pair that cannot both take effect, the earlier first, with the key if that is for one entry of a table."""
    for first, second in combinations(standing, 2):
        stays_inside = first in replacing or symbols.are_rivals(first, second)
        if stays_inside and second in replacing and not _can_both_stand(first, second):
            yield first, second, ""
        for key in sorted(first.replaces.keys() & second.replaces.keys()):
            if not any(key in other.replaces and _builds_on(other, first) for other in standing):
                yield first, second, key


def replaces(upper: Layer, lower: Layer) -> bool:
    """A patch applies only to what its package can see, never to what an unrelated overlay adds."""
    is_own_original = lower.file.package is upper.file.package and not lower.is_patch
    return upper.is_patch and (is_own_original or _builds_on(upper, lower))


def _builds_on(upper: Layer, lower: Layer) -> bool:
    return lower.file.package in upper.file.package.reach


def _can_both_stand(first: Layer, second: Layer) -> bool:
    """One package may replace a reaction or modifier with several, or patch its own. Mods may share a field."""
    one = first.node
    other = second.node
    if first.file.package is second.file.package:
        return isinstance(one, ast.Reaction | ast.Modifier) or not first.is_patch
    if isinstance(one, ast.Value) and isinstance(other, ast.Value) and not (first.is_patch or second.is_patch):
        return None in (one.initial, other.initial) or one.initial == other.initial
    return False


def _warn_of_conflict(loser: Layer, winner: Layer, key: str, warnings: Problems) -> None:
    one = loser.file.package.name
    other = winner.file.package.name
    what = _subject(loser, key)
    message = f"`{one}` and `{other}` both set {what}; `{other}` loads later, so it wins"
    span = loser.replaces[key] if key else loser.span
    warnings.report("mod-conflict", message, span, label="this has no effect", see=Remark(winner.span, "this wins"))


def _report_conflict(first: Layer, second: Layer, key: str, problems: Problems) -> None:
    one = first.file.package.name
    other = second.file.package.name
    what = _subject(first, key)
    message = f"`{one}` and `{other}` both replace {what}"
    hint = "make one of them use the other, or patch it again in a ruleset that uses both"
    if first.file.package is second.file.package:
        message = f"`{one}` replaces {what} twice"
        hint = "keep one of the two"
    problems.report("patch-conflict", message, second.span, hint=hint, see=Remark(first.span, "the other patch"))


def _subject(layer: Layer, key: str) -> str:
    return f"`{key}` in `{layer.node.name.text}`" if key else f"`{layer.node.name.text}`"
