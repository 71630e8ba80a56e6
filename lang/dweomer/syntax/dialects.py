"""Dice as other dice rollers write them, and the Dweomer for each."""

import re
from collections.abc import Callable

from dweomer.syntax.diagnostics import Diagnostic
from dweomer.syntax.source import Span

_POOL = r"(?<![\w.])(?P<count>[0-9]{0,9})d(?P<sides>[0-9]{1,9})"
_TEST = r"(?P<sign>[<>]=?|=)?(?P<number>[0-9]{1,9})"
_REACH = 80
"""How far from the error the dice may start or end."""


def _count(match: re.Match[str]) -> int:
    return int(match["count"] or 1)


def _pool(match: re.Match[str]) -> str:
    return f"{_count(match)}d{match['sides']}"


def _test(match: re.Match[str]) -> str:
    sign = match["sign"] if match["sign"] not in (None, "=") else "=="
    return f"{sign} {match['number']}"


def _reroll(match: re.Match[str]) -> str:
    die = f"roll(1d{match['sides']})"
    word = "if" if match["once"] else "while"
    return f"for each die, write `let face = {die}` and then `{word} face {_test(match)}: face = {die}`"


def _successes(match: re.Match[str]) -> str:
    return f"write `count([n for n in 1..{_count(match)} if roll(1d{match['sides']}) {_test(match)}])`"


def _keep(match: re.Match[str]) -> str:
    word = match["word"].lower()
    if word == "d" and int(match["number"] or 0) > _count(match):  # `1d4d6` cannot mean to drop six
        return f"write `dice(roll({_pool(match)}), {match['number']})`"
    meant = {"k": "kh", "b": "kh", "h": "kh", "w": "kl", "l": "kl", "d": "dl"}.get(word, word)
    return f"write `{_pool(match)}{meant}{match['number'] or 1}`; `kh` and `kl` keep, and `dh` and `dl` drop"


def _each_at_least(match: re.Match[str]) -> str:
    die = f"highest(1d{match['sides']}, {match['number']})"
    return f"write `{die}` for one die, or `sum([roll({die}) for _ in 1..{_count(match)}])`"


def _computed_count(match: re.Match[str]) -> str:
    count = match["count"].strip()
    count = f"roll({count})" if re.search(r"\b[0-9]*[dD][0-9]", count) else count
    return f"write `dice({count}, {match['sides']})`"


def _explode_and_keep(match: re.Match[str]) -> str:
    die = f"1d{match['sides']}!"
    return f"write `highest({die}, {die})`, or take a slice of `sorted([roll({die}) for _ in 1..{_count(match)}])`"


_DIALECTS: list[tuple[str, Callable[[re.Match[str]], str]]] = [
    (rf"{_POOL}r(?:(?P<once>o)|r)?{_TEST}", _reroll),
    (rf"{_POOL}cs{_TEST}", _successes),
    (rf"{_POOL}min?(?P<number>[0-9]+)", _each_at_least),
    (rf"{_POOL}(?:![kd][hl]?[0-9]*|[kd][hl][0-9]+!)", _explode_and_keep),
    (rf"{_POOL}(?P<word>[kd][hl](?![0-9])|[kdbwhl])(?P<number>[0-9]*)\b", _keep),
    (rf"{_POOL} ?[x\u00d7] ?(?P<number>[0-9]+)", lambda match: f"write `{_pool(match)} * {match['number']}`"),
    (
        rf"{_POOL}(?:!!|![a-z]\b|[xe]\b| +!(?!=))",
        lambda match: f"write `{_pool(match)}!` to roll each top face again and add it; any other rule needs a loop",
    ),
    (r"\b(?P<count>[0-9]{1,9})dF\b", lambda match: f"for Fate dice, write `{_count(match)}d3 - {2 * _count(match)}`"),
    (r"(?<![\w)])\((?P<count>[^()\n]+)\)d(?P<sides>[0-9]+)", _computed_count),
]


def explain_dialect(found: Span) -> Diagnostic | None:
    """For a token that could not be parsed, if it is part of such dice."""
    source = found.source
    for pattern, hint in _DIALECTS:
        nearby = re.compile(pattern, re.IGNORECASE).finditer(
            source.text, max(found.start - _REACH, 0), found.start + _REACH
        )
        for match in nearby:
            if match.start() < found.start < match.end():
                message = f"`{match[0]}` is not how these dice are written here"
                return Diagnostic("syntax", message, Span(source, *match.span()), hint=hint(match))
    return None
