"""Odds as Python callers get them: with rows for a data frame, a plot, and a chart in a notebook."""

from __future__ import annotations

from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from attrs import asdict, evolve

from dweomer.odds import results
from dweomer.odds.figures import View
from dweomer.reports import data
from dweomer.reports.report import Report, Version

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Shown:
    __slots__ = ()

    def _report(self) -> Report:
        raise NotImplementedError

    def rows(self) -> list[dict[str, Any]]:
        """One for each outcome, with the columns of `--csv`."""
        return data.as_records(data.outcome_rows(self._report()))

    def summary_rows(self) -> list[dict[str, Any]]:
        """One for each case, with the mean of each number and the chance of each `true`."""
        return data.as_records(data.summary_rows(self._report()))

    def plot(self, view: str | None = None) -> Figure:
        """What `--plot` draws, as a Matplotlib figure. `view` may be "at_least" or "at_most"."""
        report = self._report()
        if find_spec("matplotlib") is None:
            raise ImportError('a plot needs matplotlib; install it with: pip install "dweomer[plot]"')
        if view not in (None, *View):
            raise ValueError(f'`view` must be "at_least" or "at_most", and not {view!r}')
        if not report.observed:
            raise ValueError("there is nothing to draw; add an `observe` line")
        from dweomer.reports.plots import draw

        return draw(evolve(report, view=View(view or report.view)))

    def _repr_html_(self) -> str:
        from dweomer.reports.pages import as_html

        return as_html(self._report())

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        """For IPython at a terminal. It is also saved in the notebook, where a list of every outcome would be long."""
        from dweomer.reports.summaries import summary_lines

        printer.text("\n".join(summary_lines(self._report(), width=100)))


class Odds(_Shown, results.Odds):
    """The odds of one case of a scenario."""

    __slots__ = ()

    @classmethod
    def _of(cls, odds: results.Odds) -> Odds:
        return cls(**asdict(odds, recurse=False))

    def _report(self) -> Report:
        return Report([Version("", [self])])


class Cases(_Shown, list[Odds]):
    """A list with the `Odds` of each case of a scenario."""

    def __init__(self, report: Report) -> None:
        before, *after = report.versions
        super().__init__(map(Odds._of, before.cases))
        self._whole = report
        self.solved = before.solution.best.vary if before.solution else None
        """With a goal, the name of the `vary` line and the value that is closest."""
        self.against = Cases(evolve(report, versions=[after[0]._replace(label="")], overlay="")) if after else None
        """The same cases under the overlay, if there is one."""

    def _report(self) -> Report:
        return self._whole
