"""Finding the value of a scenario's one `vary` line that brings a figure closest to a target.

A few values are tried across the whole line, which shows whether the figure moves one way. Then each gap in which it
passes the target is halved, until the two values at its ends are neighbours.
"""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from dweomer.ir import core
from dweomer.odds.analysis import Analysis, Method
from dweomer.odds.figures import settings_of
from dweomer.odds.readings import Figure, Reading, figures_of
from dweomer.odds.results import Odds
from dweomer.runtime.cases import Knob, knob, vary_lines
from dweomer.runtime.scenarios import Case
from dweomer.runtime.values import Value, length
from dweomer.support.wording import did_you_mean, listing

FEW_VALUES = 24
"""A line with no more than this has every value tried. A longer one needs about as many tries."""
_MOST_CROSSINGS = 4
"""How many gaps are halved at a time, where the figure passes the target again and again."""
_FORM = re.compile(r"\s*(\w+)\s*==?\s*([-+]?[0-9_]*\.?[0-9]+(?:\s*/\s*0*[1-9][0-9]*)?)\s*(%?)\s*")
_EXAMPLES = "as in `won = 50%` or `dealt = 7.5`"


class GoalError(ValueError):
    """The goal cannot be sought, or cannot be reached. The message gives the cause and the fix."""


class Goal(NamedTuple):
    name: str
    """Of an observation."""
    target: Fraction
    written: str
    """The target, as it was typed."""

    @classmethod
    def parse(cls, text: str) -> "Goal":
        """Raises GoalError."""
        if not (found := _FORM.fullmatch(text)):
            raise GoalError(f"`{text}` is not a goal; write an observation, `=` and a number, {_EXAMPLES}")
        name, number, sign = found.groups()
        return cls(name, Fraction(re.sub(r"[\s_]", "", number)) / (100 if sign else 1), number + sign)


class Solution(NamedTuple):
    goal: Goal
    figure: Figure
    tried: list[Odds]
    """In the order of their values."""
    best: Odds
    is_monotonic: bool
    """Whether the figure moves only one way among those, so far as their margins can tell."""
    untried: int


def seek(analysis: Analysis, goal: Goal, method: Method) -> Solution:
    """Raises GoalError, or ScriptError."""
    _require_observed(analysis, goal)
    line = _only_knob(analysis)
    order = _in_order(line.values)
    count = length(order)
    tried: dict[int, Odds] = {}

    def case(place: int) -> Case:
        return (line.setting(order[place]),)

    def try_all(places: Sequence[int]) -> None:
        tried.update(zip(places, analysis.sweep([case(place) for place in places], method), strict=True))

    if count <= FEW_VALUES:
        try_all(range(count))
    for place in _first_places(count) if count > FEW_VALUES else ():
        # Once the figure leads away from the target, a value only checks that. Large ones are too slow to be worth it.
        odds = (analysis.odds_if_cheap if _leads_away(goal, tried) else analysis.odds)(case(place), method)
        if odds is None:
            break
        tried[place] = odds
    while wanted := _next_places(_readings(goal, tried), goal.target):
        try_all(wanted)
    figure = _figure(goal, list(tried.values()))
    readings = _readings(goal, tried)
    best = tried[_closest(readings, goal.target)]
    solution = Solution(
        goal,
        figure,
        [tried[place] for place in readings],
        best,
        _is_monotonic([*readings.values()]),
        count - len(tried),
    )
    _require_reached(solution, [*readings.values()])
    return solution


def _require_observed(analysis: Analysis, goal: Goal) -> None:
    program = analysis.program
    nodes = (*core.walk(*program.scenario.function.body), *program.reporters)
    names = list(dict.fromkeys(node.name for node in nodes if isinstance(node, core.Observe)))
    if goal.name not in names:
        fix = f"it observes {listing(names)}" if names else f"add a line such as `observe {goal.name} = ...`"
        raise GoalError(f"the scenario does not observe `{goal.name}`; {did_you_mean(goal.name, names) or fix}")


def _only_knob(analysis: Analysis) -> Knob:
    scenario = analysis.program.scenario
    lines = sorted(vary_lines(scenario), key=lambda line: line.span.start)
    if not lines:
        raise GoalError("there is no `vary` line to solve for; add one, such as `vary const bonus in 0..20`")
    if len(lines) > 1:
        places = ", ".join(f"`{line.name}` at {line.span}" for line in lines)
        fix = "keep the one to solve for, and fix the others with `let`, or remove them"
        raise GoalError(f"only one `vary` line can be solved for, and there are {len(lines)}: {places}; {fix}")
    return knob(analysis.program, scenario, lines[0])


def _in_order(values: Sequence[Value]) -> Sequence[int]:
    """Their positions: by size if they are numbers, and else as they are written."""
    if isinstance(values, range) or not all(type(value) in (int, Fraction) for value in values):
        return range(length(values))
    return sorted(range(len(values)), key=values.__getitem__)


def _first_places(count: int) -> list[int]:
    """The ends and the quarters, and more near the start, since a range is often far longer than it need be."""
    near_start = [4**power for power in range(1, count.bit_length()) if 4 ** (power + 1) < count]
    return sorted({*near_start, *((count - 1) * quarter // 4 for quarter in range(5))})


def _readings(goal: Goal, tried: dict[int, Odds]) -> dict[int, Reading]:
    figure = _figure(goal, list(tried.values()))
    return {place: _read(figure, tried[place]) for place in sorted(tried)}


def _leads_away(goal: Goal, tried: dict[int, Odds]) -> bool:
    """Whether the figure has passed the target, or has only moved further from it."""
    if not any(goal.name in odds.observations for odds in tried.values()):
        return False
    readings = [*_readings(goal, tried).values()]
    values = [reading.value for reading in readings]
    first, last = readings[0], readings[-1]
    has_receded = last.low > first.high if first.value > goal.target else last.high < first.low
    return min(values) <= goal.target <= max(values) or (has_receded and _is_monotonic(readings))


def _next_places(readings: dict[int, Reading], target: Fraction) -> list[int]:
    best = _closest(readings, target)
    gaps = list(pairwise(readings))
    is_above = {place: reading.value > target for place, reading in readings.items()}
    crossings = [(low, high) for low, high in gaps if is_above[low] != is_above[high]][:_MOST_CROSSINGS]
    # With no crossing, a peak beside the closest value might reach the target. At the far end, one try rules that out.
    beside = [gap for gap in gaps if best in gap and best != max(readings)]
    promising = [] if readings[best].value == target else crossings or beside
    middles = [(low + high) // 2 for low, high in promising if high - low > 1]
    return middles or _toward_the_first(readings, best)


def _toward_the_first(readings: dict[int, Reading], best: int) -> list[int]:
    """Many values in a row may have the same figure, and the answer is the first of them."""
    before = max([place for place in readings if place < best], default=best)
    if best - before <= 1:
        return []
    is_repeated = any(place != best and each.value == readings[best].value for place, each in readings.items())
    return [(before + best) // 2 if is_repeated else best - 1]


def _closest(readings: dict[int, Reading], target: Fraction) -> int:
    """The first, of several that are as close."""
    return min(readings, key=lambda place: abs(readings[place].value - target))


def _figure(goal: Goal, cases: Sequence[Odds]) -> Figure:
    if not any(goal.name in odds.observations for odds in cases):
        fix = "is it in a branch that is never taken?"
        raise GoalError(f"no value that was tried comes to `observe {goal.name}`; {fix}")
    figure = next((each for each in figures_of(cases) if each.heading == goal.name), None)
    if figure is None:
        fix = f"observe a test of it, as in `observe good = {goal.name} == ...`"
        raise GoalError(f"`{goal.name}` is neither always a number nor a Bool, so it has no figure to aim at; {fix}")
    if figure.is_chance and not 0 <= goal.target <= 1:
        lacks_its_sign = 1 < goal.target <= 100 and not goal.written.endswith("%")
        fix = f"write `{goal.name} = {goal.written}%`" if lacks_its_sign else "give one in that range"
        raise GoalError(f"the figure of `{goal.name}` is a chance, from 0% to 100%, and not {goal.written}; {fix}")
    return figure


def _read(figure: Figure, odds: Odds) -> Reading:
    if reading := figure.read(odds):
        return reading
    fix = "observe it on every outcome, or leave the others out with `given`"
    raise GoalError(f"`{figure.name}` has no mean when {_setting(odds)}, since it is not always a number; {fix}")


def _is_monotonic(readings: Sequence[Reading]) -> bool:
    pairs = [(one, later) for position, one in enumerate(readings) for later in readings[position + 1 :]]
    return not any(later.low > one.high for one, later in pairs) or not any(
        later.high < one.low for one, later in pairs
    )


def _require_reached(solution: Solution, readings: Sequence[Reading]) -> None:
    goal = solution.goal
    if min(each.low for each in readings) <= float(goal.target) <= max(each.high for each in readings):
        return
    figure = solution.figure
    (name,) = solution.best.vary
    values = {each.value for each in readings}
    least, most = figure.shown(min(values)), figure.shown(max(values))
    if len(values) == 1:
        found = f"it is {least} for every value tried; check that `{name}` plays a part in it"
    else:
        way = "" if solution.is_monotonic else ", and does not move one way"
        reach = f" in {len(readings)} tries up to {_setting(solution.tried[-1])}" if solution.untried else ""
        found = f"it goes from {least} to {most}{reach}{way}. The closest is at {_setting(solution.best)}"
        found += "; give the `vary` line more values, or change the target"
    raise GoalError(f"no value of `{name}` brings the {figure.title} to {goal.written}: {found}")


def _setting(odds: Odds) -> str:
    return ", ".join(settings_of(odds))
