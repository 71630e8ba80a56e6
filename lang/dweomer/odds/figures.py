"""Odds as rows and figures, for a terminal or a page."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from enum import StrEnum
from fractions import Fraction
from itertools import accumulate, count
from math import floor, lcm, log10
from operator import attrgetter
from typing import NamedTuple

from dweomer.odds.results import NOT_OBSERVED, Observed, Odds, Outcome, Summary, around, wilson

_MAX_ROWS = 24
_LONGEST_FRACTION = 15
_LEAST_PERCENTAGE = 1 / 10_000
_LEAST_SHOWN = 1e-9
"""A number that is smaller may be only what bounded odds leave out, so it is shown as 0."""
_FAR_TAIL = 1 / 1000
"""At an open end of a range, values with this much chance between them share one row."""


class View(StrEnum):
    """Which chance is given for each value of a number."""

    EXACTLY = "exactly"
    AT_LEAST = "at_least"
    AT_MOST = "at_most"


class Band(NamedTuple):
    label: str
    values: Sequence[Observed]
    view: View = View.EXACTLY
    """If it is cumulative, the band has one value, and stands for all the numbers from there on."""


def _bands(values: Sequence[Observed]) -> list[Band]:
    """A row for each value. When there are too many numbers, a row for each range of a round width."""
    numbers = [value for value in values if value.is_number]
    others = [Band(value.label, [value]) for value in values if not value.is_number]
    if len(numbers) <= _MAX_ROWS:
        return [*(Band(value.label, [value]) for value in numbers), *others]
    low = numbers[0].number
    high = numbers[-1].number
    widths = (Fraction(digit * 10**power, 1000) for power in count() for digit in (1, 2, 5))
    width = next(width for width in widths if high // width - low // width < _MAX_ROWS)
    groups: dict[int, list[Observed]] = {}
    for value in numbers:
        groups.setdefault(value.number * width.denominator // width.numerator, []).append(value)
    labels = (g[0].label if len(g) == 1 else f"{g[0].label}..{g[-1].label}" for g in groups.values())
    return [*map(Band, labels, groups.values()), *others]


def _outcomes(odds: Odds, name: str) -> tuple[Outcome, ...]:
    return odds.observations.get(name, (Outcome(NOT_OBSERVED, Fraction(1)),))


def chance_of(odds: Odds, name: str, band: Band) -> Fraction:
    outcomes = _outcomes(odds, name)
    start = bisect_left(outcomes, band.values[0], key=attrgetter("observed"))
    end = bisect_right(outcomes, band.values[-1], key=attrgetter("observed"))
    if band.view is View.AT_LEAST:
        end = bisect_right(outcomes, 0, key=attrgetter("observed.rank"))
    elif band.view is View.AT_MOST:
        start = 0
    return _total(outcomes[start:end]) + _unlisted(odds, name, band.view)


def _unlisted(odds: Odds, name: str, view: View) -> Fraction:
    """The chance of what bounded odds leave out, if the view takes in the open end where that lies."""
    summary = odds.summaries.get(name)
    is_open = summary and {View.AT_LEAST: summary.high, View.AT_MOST: summary.low}.get(view, 0) is None
    return 1 - _total(odds.observations[name]) if is_open else Fraction(0)


def outcomes_in_view(odds: Odds, name: str, view: View) -> Sequence[Outcome]:
    """In a cumulative view, each number has the chance of itself and all beyond it. Other values keep their own."""
    outcomes = odds.observations[name]
    if view is View.EXACTLY:
        return outcomes
    order = -1 if view is View.AT_LEAST else 1
    numbers = [outcome for outcome in outcomes if outcome.observed.is_number][::order]
    unlisted = _unlisted(odds, name, view)
    totals = []
    for outcome, listed in zip(numbers, accumulate(outcome.p for outcome in numbers), strict=True):
        interval = wilson(listed, odds.runs) if odds.runs else outcome.interval and around(float(listed), odds.rest)
        totals.append(Outcome(outcome.observed, listed + unlisted, interval))
    return [*totals[::order], *outcomes[len(numbers) :]]


def _total(outcomes: Sequence[Outcome]) -> Fraction:
    chances = [outcome.p for outcome in outcomes]
    total = lcm(*{chance.denominator for chance in chances})
    return Fraction(sum([chance.numerator * (total // chance.denominator) for chance in chances]), total)


def percent(chance: Fraction) -> str:
    """Rounding never turns the possible into 0%, or the uncertain into 100%."""
    if chance in (0, 1):
        return "100%" if chance else "-"
    shown = f"{float(chance):.2%}"
    return {"0.00%": "<0.01%", "100.00%": ">99.99%"}.get(shown, shown)


def detail(chance: Fraction, samples: int | None) -> str:
    """The fraction if it is exact, or the margin if it is sampled."""
    if samples and chance:
        return f"+/-{max(abs(end - float(chance)) for end in wilson(chance, samples)):.2%}"
    return _short_fraction(chance) if samples is None else ""


def _short_fraction(value: Fraction) -> str:
    is_short = 1 < value.denominator < 10**_LONGEST_FRACTION and len(str(value)) <= _LONGEST_FRACTION
    return str(value) if is_short else ""


def decimal(value: Fraction | float, places: int = 3) -> str:
    """With that many places, or with more where those would show fewer than two of its digits."""
    size = abs(float(value))
    if _LEAST_SHOWN <= size < 10 ** (1 - places):
        places = 1 - floor(log10(size))
    return f"{float(value):z.{places}f}"


def _trimmed(value: Fraction | float) -> str:
    return decimal(value).rstrip("0").rstrip(".")


def bands_of(name: str, cases: Sequence[Odds], view: View = View.EXACTLY) -> list[Band]:
    """The rows in which these cases are set side by side."""
    bands = _plain_bands(name, cases)
    if view is View.EXACTLY:
        return bands
    sign, end = (">=", 0) if view is View.AT_LEAST else ("<=", -1)
    numbers = [band for band in bands if band.values[0].is_number]
    # A far tail that would take in everything is left out, since its last value means nothing.
    edges = [band.values[end] for band in numbers if band.label.split("..")[end]]
    return [*(Band(f"{sign} {edge.label}", [edge], view) for edge in edges), *bands[len(numbers) :]]


def _plain_bands(name: str, cases: Sequence[Odds]) -> list[Band]:
    values = sorted({outcome.observed for odds in cases for outcome in _outcomes(odds, name)})
    summaries = [odds.summary(name) for odds in cases if odds.samples == 0 and name in odds.observations]
    numbers = [value for value in values if value.is_number]
    start = 0
    end = len(numbers)
    if any(summary and summary.low is None for summary in summaries):
        start = numbers.index(min(before_the_tail(_outcomes(odds, name)[::-1], numbers[-1]) for odds in cases))
    if any(summary and summary.high is None for summary in summaries):
        end = numbers.index(max(before_the_tail(_outcomes(odds, name), numbers[0]) for odds in cases)) + 1
    below = [Band(f"..{numbers[start - 1].label}", numbers[:start])] if start else []
    above = [Band(f"{numbers[end].label}..", numbers[end:])] if end < len(numbers) else []
    return [*below, *_bands(numbers[start:end]), *above, *_bands(values[len(numbers) :])]


def before_the_tail(outcomes: Sequence[Outcome], default: Observed) -> Observed:
    """The last number that is not in the far tail at the end of these."""
    numbers = [outcome for outcome in reversed(outcomes) if outcome.observed.is_number]
    chances = accumulate(float(outcome.p) for outcome in numbers)
    return next((each.observed for each, chance in zip(numbers, chances, strict=True) if chance > _FAR_TAIL), default)


def settings_of(odds: Odds) -> list[str]:
    return [f"{name} = {label}" for name, label in odds.labels.items()]


def mean_of(summary: Summary, odds: Odds) -> str:
    mean = _trimmed(summary.mean)
    if odds.samples and summary.margin is not None:
        return f"{mean} +/-{_trimmed(summary.margin)}"
    if summary.unsure:
        return f"{mean} (unsure)"
    fraction = _short_fraction(summary.mean) if odds.samples is None else ""
    return f"{mean} ({fraction})" if fraction else mean


def range_of(summary: Summary, odds: Odds) -> str:
    low, high = ("" if end is None else end for end in (summary.low, summary.high))
    may_be_wider = odds.samples or (summary.unsure and "" not in (low, high))
    return f"{low}..{high} seen" if may_be_wider else f"{low}..{high}"


def footer(name: str, cases: Sequence[Odds], bands: Sequence[Band]) -> list[tuple[str, list[str]]]:
    """The lines below an observation's outcomes. Each has a title, and a figure for each case."""
    summaries = [odds.summaries.get(name) for odds in cases]
    summaries = [each if len(bands) > 1 or (each and each.unsure) else None for each in summaries]
    figures = [_figures_of(summary, odds) if summary else {} for summary, odds in zip(summaries, cases, strict=True)]
    lines = [(title, [each.get(title, "") for each in figures]) for title in max(figures, key=len)]
    if any(odds.given for odds in cases):
        lines.append(("given", [given_of(odds) for odds in cases]))
    return lines


def _figures_of(summary: Summary, odds: Odds) -> dict[str, str]:
    ranks = summary.percentiles
    return {
        "mean": mean_of(summary, odds),
        "deviation": _trimmed(summary.deviation) + (" (unsure)" if summary.unsure else ""),
        "median": str(summary.median),
        "25%..75%": f"{ranks[25]}..{ranks[75]}",
        "5%..95%": f"{ranks[5]}..{ranks[95]}",
        "range": range_of(summary, odds),
    }


def given_of(odds: Odds) -> str:
    """The chance of its `given`, with what backs that."""
    if odds.given is None:
        return ""
    chance = odds.given.p
    share = f"{float(chance):.1e}" if chance < _LEAST_PERCENTAGE else percent(chance)
    runs = f"({odds.given.runs:,} of {odds.samples:,} runs)" if odds.samples else ""
    return " ".join(filter(None, [share, detail(chance, odds.samples), runs]))


def method_notes(cases: Sequence[Odds], seed: int | None = None, *, tells_exact: bool = False) -> list[str]:
    """What the reader must know about any figures that are not exact."""
    notes = []
    if any(odds.given for odds in cases):
        notes.append("Odds are among the outcomes that meet the condition. Its own chance is in the row called given.")
    methods = {odds.method for odds in cases}
    if tells_exact and methods == {"exact"}:
        notes.append("All odds are exact.")
    if "bounded" in methods:
        which = "All odds" if methods == {"bounded"} else "Odds with no fraction and no +/-"
        notes.append(f"{which} are bounded: no dice were drawn, and each is within 1e-9 of the truth.")
    if any(summary.unsure for odds in cases for summary in odds.summaries.values()):
        notes.append("A mean marked unsure could be moved by outcomes that are too rare to follow.")
    if "sampled" in methods:
        samples = max(odds.samples or 0 for odds in cases)
        seeded = "" if seed is None else f" with --seed {seed}"
        exact = " Columns without +/- are exact." if methods == {"sampled", "exact"} else ""
        notes.append(f"Sampled {samples:,} times{seeded}; +/- covers a 95% interval.{exact}")
    return notes
