"""What a plot shows, as plain numbers. plots.py draws it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeVar

from attrs import define, field

from dweomer.odds.figures import View, bands_of, before_the_tail, chance_of, outcomes_in_view
from dweomer.odds.readings import Figure
from dweomer.odds.results import Odds, wilson
from dweomer.reports.report import Report

T = TypeVar("T")

MOST_SERIES = 12
_MOST_BARS = 64
_MOST_CATEGORIES = 30
_MOST_POINTS = 120
"""A number with more values than this is drawn in bands."""
_ROOM_AFTER_AN_ANSWER = 8
"""The chart of a goal goes at most this many times as far as its answer."""


class Point(NamedTuple):
    x: float
    y: float
    low: float
    high: float


@define(eq=False)
class Series:
    label: str
    number: int
    """Picks its colour and marker. A case keeps its number in both versions."""
    version: str
    points: list[Point] = field(factory=list)
    is_sampled: bool = False


class Mark(NamedTuple):
    """A straight line across a panel."""

    label: str
    at: float
    line: str
    is_upright: bool = True


@define
class Panel:
    title: str
    x_label: str
    y_label: str
    y_is_chance: bool = True
    series: list[Series] = field(factory=list)
    marks: list[Mark] = field(factory=list)
    categories: list[str] = field(factory=list)
    """If the x axis is not of numbers, each x is a position among these."""
    x_is_percentage: bool = False
    has_bars: bool = False
    step: float = 1
    """The least distance from one x to the next."""
    is_thinned: bool = False
    """Whether some series are left out."""


def brief(number: float) -> str:
    """To four digits, but with no exponent for a large one."""
    return f"{number:.4g}" if abs(number) < 1000 else f"{number:.0f}"


# A figure against a `vary` line


def sweep_panel(report: Report, figure: Figure) -> Panel:
    """Along the x axis goes the `vary` of numbers that has the most values. Each case of the others is a series."""
    cases = report.cases
    labels = {name: list(dict.fromkeys(odds.labels[name] for odds in cases)) for name in report.varied}
    numeric = [name for name in labels if len(labels[name]) > 1 and all(_is_number(odds.vary[name]) for odds in cases)]
    knob = max(reversed(numeric or list(labels)), key=lambda name: len(labels[name]))
    panel = Panel(f"{figure.title} by {knob}", knob, figure.title, figure.is_chance)
    panel.x_is_percentage = all(label.endswith("%") for label in labels[knob])
    if not numeric:
        panel.categories = labels[knob]
        panel.has_bars = True

    def others(odds: Odds) -> tuple[str, ...]:
        return tuple([f"{name} = {label}" for name, label in odds.labels.items() if name != knob])

    for number, group in enumerate(_thinned(panel, list(dict.fromkeys(map(others, cases))), len(report.versions))):
        for version in report.versions:
            series = Series(", ".join(filter(None, [*group, version.label])), number, version.label)
            for odds in (odds for odds in version.cases if others(odds) == group):
                if reading := figure.read(odds):
                    x = _as_float(odds.vary[knob]) if numeric else float(labels[knob].index(odds.labels[knob]))
                    series.points.append(Point(x, float(reading.value), reading.low, reading.high))
                    series.is_sampled |= bool(odds.samples)
            series.points.sort()
            panel.series.append(series)
    _mark_goals(panel, report, knob)
    if numeric and any(version.solution and version.solution.untried for version in report.versions):
        _crop_to_the_answers(panel)
    return panel


def _mark_goals(panel: Panel, report: Report, knob: str) -> None:
    for version, line in zip(report.versions, (":", "-."), strict=False):
        if solution := version.solution:
            if not panel.marks:
                panel.marks.append(Mark(f"target {solution.goal.written}", float(solution.goal.target), "--", False))
            label = solution.best.labels[knob]
            at = panel.categories.index(label) if panel.categories else _as_float(solution.best.vary[knob])
            panel.marks.append(Mark(", ".join(filter(None, [f"{knob} = {label}", version.label])), at, line))


def _crop_to_the_answers(panel: Panel) -> None:
    """Drawn whole, a search of 1..10000 that ends at 47 would be an upright line at the left edge."""
    start = min(series.points[0].x for series in panel.series)
    answer = max(mark.at for mark in panel.marks if mark.is_upright)
    if answer == start:
        return
    end = start + _ROOM_AFTER_AN_ANSWER * (answer - start)
    if any(series.points[-1].x > end for series in panel.series):
        panel.x_label += " (larger values were tried too)"
    for series in panel.series:
        series.points = [point for point in series.points if point.x <= end]


def _is_number(value: object) -> bool:
    return type(value) in (int, float)


def _as_float(value: object) -> float:
    assert isinstance(value, int | float)
    return float(value)


def _thinned(panel: Panel, groups: list[T], versions: int) -> list[T]:
    """As many as can be told apart, evenly spread."""
    most = MOST_SERIES // versions
    if len(groups) <= most:
        return groups
    panel.is_thinned = True
    return [groups[round(place * (len(groups) - 1) / (most - 1))] for place in range(most)]


# The outcomes of one observation


def distribution_panel(report: Report, name: str) -> Panel:
    panel = Panel(f"chance of each value of {name}", name, "chance")
    drawn: list[tuple[Series, Odds]] = []
    for number, (setting, versions) in enumerate(
        _thinned(panel, [*report.side_by_side().items()], len(report.versions))
    ):
        for version, odds in zip(report.versions, versions, strict=True):
            if odds:
                label = ", ".join(filter(None, [*(" = ".join(pair) for pair in setting), version.label]))
                drawn.append((Series(label, number, version.label, is_sampled=bool(odds.samples)), odds))
    panel.series = [series for series, _ in drawn]
    if not all(name in odds.summaries for _, odds in drawn):
        _fill_categories(panel, name, drawn, report.view)
    elif report.view is View.EXACTLY:
        _fill_numbers(panel, name, drawn)
    else:
        _fill_cumulative(panel, name, drawn, report.view)
    return panel


def _point(x: float, chance: Fraction | float, odds: Odds) -> Point:
    y = min(float(chance), 1)
    return Point(float(x), y, *(wilson(Fraction(y), odds.runs) if odds.runs else (y, y)))


def _fill_categories(panel: Panel, name: str, drawn: Sequence[tuple[Series, Odds]], view: View) -> None:
    """If there are too many values, the likeliest."""
    bands = bands_of(name, [odds for _, odds in drawn], view)
    chances = [[chance_of(odds, name, band) for _, odds in drawn] for band in bands]
    kept = sorted(sorted(range(len(bands)), key=lambda row: -max(chances[row]))[:_MOST_CATEGORIES])
    if len(kept) < len(bands):
        panel.x_label = f"{name}: the {len(kept)} likeliest of {len(bands):,} values"
    panel.categories = [bands[row].label for row in kept]
    panel.has_bars = True
    for column, (series, odds) in enumerate(drawn):
        series.points = [_point(x, chances[row][column], odds) for x, row in enumerate(kept)]


def _fill_numbers(panel: Panel, name: str, drawn: Sequence[tuple[Series, Odds]]) -> None:
    low, high = _extent(panel, name, [odds for _, odds in drawn])
    listed = [[each for each in odds.observations[name] if low <= each.observed.number <= high] for _, odds in drawn]
    values = sorted({outcome.observed.number for outcomes in listed for outcome in outcomes})
    width = _band_width(high - low) if len(values) > _MOST_POINTS else None
    are_whole = all(value.denominator == 1 for value in values)
    if width:
        panel.title = f"chance of {name}, in bands of {width if width >= 1 else float(width):,}"
    for (series, odds), outcomes in zip(drawn, listed, strict=True):
        chances: dict[Fraction | int, float] = defaultdict(float)
        for outcome in outcomes:
            value = outcome.observed.number
            chances[value // width * width + Fraction(width - are_whole, 2) if width else value] += float(outcome.p)
        series.points = [_point(float(x), chance, odds) for x, chance in chances.items()]
    gaps = (float(later - value) for value, later in pairwise(values))
    panel.step = float(width or min(gaps, default=1))
    panel.has_bars = len(drawn) == 1 or len(drawn) * (high - low) / panel.step <= _MOST_BARS
    if len(drawn) == 1 and len(values) > 1:
        panel.step = max(panel.step, float(high - low) / _MOST_POINTS)  # or far-flung values would have no width
        summary = drawn[0][1].summaries[name]
        panel.marks.append(Mark(f"mean {brief(float(summary.mean))}", float(summary.mean), "--"))
        panel.marks.append(Mark(f"95th percentile {summary.percentiles[95]}", float(summary.percentiles[95]), ":"))


def _band_width(span: Fraction | int) -> Fraction | int:
    """A round number that makes at most `_MOST_BARS` bands."""
    unit = Fraction(10) ** math.floor(math.log10(span / _MOST_BARS))
    width = next(unit * digit for digit in (1, 2, 5, 10, 20) if unit * digit * _MOST_BARS >= span)
    return width.numerator if width.denominator == 1 else width


def _fill_cumulative(panel: Panel, name: str, drawn: Sequence[tuple[Series, Odds]], view: View) -> None:
    words = "at least" if view is View.AT_LEAST else "at most"
    panel.title = f"chance that {name} is {words} each value"
    panel.y_label = f"chance of {words} this"
    low, high = _extent(panel, name, [odds for _, odds in drawn])
    for series, odds in drawn:
        outcomes = [each for each in outcomes_in_view(odds, name, view) if low <= each.observed.number <= high]
        kept = dict.fromkeys([*outcomes[:: len(outcomes) // (10 * _MOST_POINTS) + 1], *outcomes[-1:]])
        series.points = [_point(float(each.observed.number), each.p, odds) for each in kept]


def _extent(panel: Panel, name: str, cases: Sequence[Odds]) -> tuple[Fraction | int, Fraction | int]:
    """The least and greatest values to draw."""
    lows = []
    highs = []
    for odds in cases:
        summary = odds.summaries[name]
        outcomes = odds.observations[name]
        lows.append(
            before_the_tail(outcomes[::-1], outcomes[0].observed).number if summary.low is None else summary.low
        )
        highs.append(before_the_tail(outcomes, outcomes[-1].observed).number if summary.high is None else summary.high)
        if summary.low is None or summary.high is None:
            panel.x_label = f"{name} (the rarest 0.1% go on, off the chart)"
    return min(lows), max(highs)
