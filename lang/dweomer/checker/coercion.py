"""Using a value where another type is wanted: the few conversions that are implicit, and the error otherwise."""

import re

from dweomer.checker.chances import Chances
from dweomer.ir import core
from dweomer.ir.types import (
    BOOL,
    INT,
    NEVER,
    NONE,
    RANGE,
    RATIO,
    TEXT,
    DiceOf,
    EntityType,
    KindOf,
    ListOf,
    MapOf,
    Optional,
    Type,
    fits,
    required,
)
from dweomer.syntax.diagnostics import Diagnostic
from dweomer.syntax.source import Span


def guard(node: core.Expr, type_: Type) -> core.Expr:
    """Have the runtime confirm a type that the checker cannot be sure of."""
    return core.Builtin(node.span, "require", (node, core.Literal(node.span, type_)), type=type_)


def unguarded(node: core.Expr) -> core.Expr:
    """Remove the run-time check where any value will do, as in testing a narrowed field again."""
    return node.arguments[0] if isinstance(node, core.Builtin) and node.name == "require" else node


def convert(node: core.Expr, have: Type, want: Type, chances: Chances) -> core.Expr | None:
    if fits(have, want):
        asks_for_less = isinstance(want, Optional | EntityType) and unguarded(node) is not node
        return guard(unguarded(node), want) if asks_for_less else node
    if fits(have, want, maybe=True):
        return guard(node, want)
    want = required(want)
    if have is RANGE and fits(ListOf(INT), want):
        return core.Builtin(node.span, "range_list", (node,))
    if not isinstance(want, DiceOf):
        return None
    if have is RANGE and fits(INT, want.of):
        return core.Builtin(node.span, "range_dice", (node,))
    if isinstance(have, MapOf) and have.value in (RATIO, INT, NEVER) and fits(have.key, want.of):
        chances.maps.append(node)
        return core.Builtin(node.span, "chance_dice", (node,))
    return core.Builtin(node.span, "certain", (node,)) if fits(have, want.of) else None


def maybe_none(span: Span, have: Type) -> Diagnostic:
    hint = f"test it first with `if {_short(span)} != none:`, or give a fallback with `or`"
    if span.text.endswith((")", "]")) and span.text[0] != "(":  # a test proves nothing about a second call or look-up
        hint = "keep it in a `let` and test that with `!= none`, or give a fallback with `or`"
    return Diagnostic("maybe-none", "this may be `none`", span, f"this is {have}", hint)


def mismatch(span: Span, have: Type, want: Type, what: str) -> Diagnostic:
    if isinstance(have, Optional) and want is not BOOL and fits(have.of, want, maybe=True):
        return maybe_none(span, have)
    wanted = "a number" if want is RATIO else want
    return Diagnostic("wrong-type", f"{what} must be {wanted}", span, f"this is {have}", advice(span, have, want))


def advice(span: Span, have: Type, want: Type) -> str:
    code = _short(span)
    want = required(want)
    if want is BOOL and have == Optional(BOOL):
        return f"it may be `none` too, so write `{code} == true`"
    if want is BOOL and (have is INT or isinstance(have, Optional | ListOf)):
        test = f"{code} > 0" if have is INT else f"{code} != none" if isinstance(have, Optional) else f"{code} != []"
        return f"say what to test, as in `{test}`"
    if want is BOOL and have is RATIO:
        return f"to roll for it, write `chance({code})`"
    if fits(INT if have is RANGE else have.of if isinstance(have, DiceOf) else have, want):
        return f"dice are values until they are rolled: write `roll({code})`"
    if have is RATIO and want is INT and re.fullmatch(r"[0-9.]+%", code):
        return f"say what it is a share of, as in `round_down(total * {code})`, or leave out the `%`"
    if have is RATIO and want is INT:
        return f"write `round_down({code})` or `round_up({code})`; `//` divides and rounds down"
    if isinstance(have, KindOf) and fits(have.of, want, maybe=True):
        return f"a kind is not an entity: write `{code}()` to make one"
    if isinstance(want, KindOf) and fits(have, want.of, maybe=True):
        return f"write `{code}.kind` for its kind"
    wider = required(have)
    if isinstance(wider, EntityType) and isinstance(want, EntityType) and wider.category in want.category.ancestors:
        return f"test it first with `if {code} is {want}:`"
    if have is NONE:
        return f"to let it be `none`, declare it as `{want}?`"
    if want is TEXT and not set(code) & set("{}"):
        return f'write `"{{{code}}}"` to show it as text'
    if isinstance(want, ListOf) and fits(have, want.of):
        return f"write `[{code}]` for a list of one"
    return ""


def _short(span: Span) -> str:
    return span.text if len(span.text) <= 40 and "\n" not in span.text else "..."
