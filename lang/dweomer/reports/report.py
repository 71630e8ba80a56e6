"""The answer to one question about a scenario: the odds of its cases, under one set of rules or two."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from attrs import frozen

from dweomer.ir.program import Scenario
from dweomer.odds.analysis import Analysis, Method
from dweomer.odds.figures import View, settings_of
from dweomer.odds.goals import Goal, GoalError, Solution, seek
from dweomer.odds.readings import Figure, figures_of
from dweomer.odds.results import Odds

Setting = tuple[tuple[str, str], ...]
"""The name and label of each `vary` value of a case."""


class Version(NamedTuple):
    """The odds under one set of rules."""

    label: str
    """`before` or `after`. Empty if there is only one."""
    cases: Sequence[Odds]
    solution: Solution | None = None


@frozen
class Report:
    versions: Sequence[Version]
    title: str = ""
    overlay: str = ""
    """What the second version is under."""
    conditions: Sequence[str] = ()
    """The scenario's `given` lines."""
    seed: int | None = None
    view: View = View.EXACTLY
    is_summary: bool = False
    """Whether each case is to be shown as a line of figures, and not as all of its outcomes."""

    @property
    def cases(self) -> list[Odds]:
        return [odds for version in self.versions for odds in version.cases]

    @property
    def varied(self) -> list[str]:
        return list(self.cases[0].vary)

    @property
    def observed(self) -> list[str]:
        return list(dict.fromkeys(name for odds in self.cases for name in odds.observations))

    @property
    def figures(self) -> list[Figure]:
        return figures_of(self.cases)

    def side_by_side(self) -> dict[Setting, list[Odds | None]]:
        """For each case, its odds in each version. An overlay can change which cases there are."""
        by_setting = [{tuple(odds.labels.items()): odds for odds in version.cases} for version in self.versions]
        return {setting: [each.get(setting) for each in by_setting] for cases in by_setting for setting in cases}

    def columns(self) -> Iterator["Column"]:
        """One for each case and version."""
        for versions in self.side_by_side().values():
            for version, odds in zip(self.versions, versions, strict=True):
                if odds:
                    baseline = None if odds is versions[0] else versions[0]
                    yield Column([*settings_of(odds), *filter(None, [version.label])], odds, baseline)


class Column(NamedTuple):
    titles: list[str]
    odds: Odds
    baseline: Odds | None = None
    """What it is compared with."""


class Question:
    """Its cases are found at once, so that a caller can tell how much work there is. Raises ScriptError."""

    def __init__(self, analyses: Sequence[Analysis], goal: Goal | None = None) -> None:
        """There is a second analysis if the odds are to be set against those under an overlay."""
        self._analyses = analyses
        self._goal = goal
        self._cases = [[] if goal else analysis.cases() for analysis in analyses]

    @property
    def size(self) -> int | None:
        """How many cases it will work out. With a goal that is not known."""
        return None if self._goal else sum(map(len, self._cases))

    def answer(self, method: Method, overlay: str = "") -> Report:
        """Raises GoalError too."""
        versions = []
        labels = ["before", "after"] if len(self._analyses) > 1 else [""]
        for label, analysis, cases in zip(labels, self._analyses, self._cases, strict=True):
            try:
                solution = seek(analysis, self._goal, method) if self._goal else None
            except GoalError as error:
                raise GoalError(f"under {overlay}, {error}" if label == "after" else str(error)) from None
            versions.append(Version(label, solution.tried if solution else analysis.sweep(cases, method), solution))
        scenario = self._analyses[0].program.scenario
        conditions = [span.text for span in scenario.function.givens]
        return Report(versions, _title(scenario), overlay, conditions, method.seed)


def _title(scenario: Scenario) -> str:
    """The first line of its docstring, or else its file's name. One line of typed code is its own title."""
    if scenario.doc.strip():
        return scenario.doc.strip().splitlines()[0].removesuffix(".")
    source = scenario.function.span.source
    if source.path == "<input>":
        return source.text.strip() if len(source.text.strip().splitlines()) == 1 else ""
    return PurePath(scenario.title).stem.replace("_", " ")
