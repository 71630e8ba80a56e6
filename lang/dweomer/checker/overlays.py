"""The order in which patches apply, and when two of them conflict."""

from itertools import combinations

from dweomer.checker.symbols import Layer, Problems
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark


def wraps(layer: Layer) -> bool:
    return any(isinstance(node, ast.Name) and node.text == "inherited" for node in ast.walk(layer.node))


def stack_layers(layers: list[Layer], problems: Problems) -> list[Layer]:
    """The originals, then the patches from the innermost out. Expects them in package order.

    A patch comes after those of the packages that its own package uses. Between unrelated packages a replacement goes
    inside a wrapper, so that both have their effect.
    """
    patches = [layer for layer in layers if layer.is_patch]
    replacing = [layer for layer in patches if not wraps(layer)]
    standing = [layer for layer in patches if not any(_builds_on(other, layer) for other in replacing)]
    for first, second in combinations(standing, 2):
        if first in replacing and second in replacing and not _accumulate(first, second):
            _report_conflict(first, second, f"`{first.node.name.text}`", problems)
        for key in sorted(first.replaces & second.replaces):
            if not any(key in other.replaces and _builds_on(other, first) for other in standing):
                _report_conflict(first, second, f"`{key}` in `{first.node.name.text}`", problems)
    originals = [layer for layer in layers if not layer.is_patch]
    return originals + sorted(patches, key=lambda layer: (layer in standing, layer in standing and wraps(layer)))


def replaces(upper: Layer, lower: Layer) -> bool:
    """A patch applies only to what its package can see, never to what an unrelated overlay adds."""
    is_own_original = lower.file.package is upper.file.package and not lower.is_patch
    return upper.is_patch and (is_own_original or _builds_on(upper, lower))


def _builds_on(upper: Layer, lower: Layer) -> bool:
    return lower.file.package in upper.file.package.reach


def _accumulate(first: Layer, second: Layer) -> bool:
    """One package may replace a reaction or modifier with several."""
    return first.file.package is second.file.package and isinstance(first.node, ast.Reaction | ast.Modifier)


def _report_conflict(first: Layer, second: Layer, what: str, problems: Problems) -> None:
    one = first.file.package.name
    other = second.file.package.name
    message = f"`{one}` and `{other}` both replace {what}"
    hint = "make one of them use the other, or patch it again in a ruleset that uses both"
    if first.file.package is second.file.package:
        message = f"`{one}` replaces {what} twice"
        hint = "keep one of the two"
    problems.report("patch-conflict", message, second.span, hint=hint, see=Remark(first.span, "the other patch"))
