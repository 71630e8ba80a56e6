"""Odds as rows and figures, for a terminal or a page."""

import json
from collections.abc import Iterable, Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from dweomer.odds.results import NOT_OBSERVED, Observed, Odds, Outcome, Summary, wilson

_MAX_ROWS = 24
_LONGEST_FRACTION = 15


class Band(NamedTuple):
    label: str
    values: Sequence[Observed]


def _bands(values: list[Observed]) -> list[Band]:
    """A row for each value. When there are too many numbers, a row for each range of a round width."""
    numbers = [value for value in values if value.is_number]
    others = [Band(value.label, [value]) for value in values if not value.is_number]
    if len(numbers) <= _MAX_ROWS:
        return [*(Band(value.label, [value]) for value in numbers), *others]
    low, high = numbers[0].number, numbers[-1].number
    widths = (Fraction(digit * 10**power, 1000) for power in count() for digit in (1, 2, 5))
    width = next(width for width in widths if high // width - low // width < _MAX_ROWS)
    groups: dict[int, list[Observed]] = {}
    for value in numbers:
        groups.setdefault(value.number // width, []).append(value)
    labels = (g[0].label if len(g) == 1 else f"{g[0].label}..{g[-1].label}" for g in groups.values())
    return [*map(Band, labels, groups.values()), *others]


def _outcomes(odds: Odds, name: str) -> tuple[Outcome, ...]:
    return odds.observations.get(name, (Outcome(NOT_OBSERVED, Fraction(1)),))


def chance_of(odds: Odds, name: str, band: Band) -> Fraction:
    return Fraction(sum(o.p for o in _outcomes(odds, name) if band.values[0] <= o.observed <= band.values[-1]))


def percent(chance: Fraction) -> str:
    """Rounding never turns the possible into 0%, or the uncertain into 100%."""
    if chance in (0, 1):
        return "100%" if chance else "-"
    shown = f"{float(chance):.2%}"
    return {"0.00%": "<0.01%", "100.00%": ">99.99%"}.get(shown, shown)


def detail(chance: Fraction, samples: int | None) -> str:
    if samples and chance:
        return f"+/-{max(abs(end - float(chance)) for end in wilson(chance, samples)):.2%}"
    return _short_fraction(chance)


def _short_fraction(value: Fraction) -> str:
    is_short = 1 < value.denominator < 10**_LONGEST_FRACTION and len(str(value)) <= _LONGEST_FRACTION
    return str(value) if is_short else ""


def _decimal(value: Fraction | float) -> str:
    return f"{float(value):.3f}".rstrip("0").rstrip(".")


def _accuracy(mean: Fraction, margin: float | None) -> str:
    return (
        f" +/-{_decimal(margin)}" if margin is not None else f" ({shown})" if (shown := _short_fraction(mean)) else ""
    )


def bands_of(name: str, cases: Iterable[Odds]) -> list[Band]:
    return _bands(sorted({outcome.observed for odds in cases for outcome in _outcomes(odds, name)}))


def settings_of(odds: Odds) -> list[str]:
    return [f"{name} = {value if isinstance(value, str) else json.dumps(value)}" for name, value in odds.vary.items()]


def mean_of(summary: Summary) -> str:
    return f"{_decimal(summary.mean)}{_accuracy(summary.mean, summary.margin)}"
