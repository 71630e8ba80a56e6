"""A report for a program or a spreadsheet: JSON, and rows for CSV or a data frame."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any, TextIO

from dweomer.odds.figures import View, outcomes_in_view
from dweomer.odds.readings import Figure
from dweomer.odds.results import NOT_OBSERVED, Given, Odds, Outcome, Summary
from dweomer.reports.report import Report, Version

Row = list[Any]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


# JSON


def as_json(report: Report) -> dict[str, object]:
    before, *after = (_version_as_json(version, report.view) for version in report.versions)
    return {
        **({} if report.view is View.EXACTLY else {"view": report.view}),
        **before,
        **({"against": {"overlay": report.overlay, **after[0]}} if after else {}),
    }


def _version_as_json(version: Version, view: View) -> dict[str, object]:
    cases = [_case_as_json(odds, view) for odds in version.cases]
    if solution := version.solution:
        return {"solved": solution.best.vary, "monotonic": solution.is_monotonic, "cases": cases}
    return {"cases": cases} if version.cases[0].vary else cases[0]


def _case_as_json(odds: Odds, view: View) -> dict[str, object]:
    return {
        **({"vary": odds.vary} if odds.vary else {}),
        "method": odds.method,
        **({} if odds.samples is None else {"samples": odds.samples}),
        **({"rest": odds.rest} if odds.method == "bounded" else {}),
        **({"why_sampled": {**odds.why_sampled.as_json(), "severity": "note"}} if odds.why_sampled else {}),
        **({"given": _given_as_json(odds.given)} if odds.given else {}),
        "observations": {
            name: [*map(_outcome_as_json, outcomes_in_view(odds, name, view))] for name in odds.observations
        },
        "summaries": {name: _summary_as_json(summary) for name, summary in odds.summaries.items()},
    }


def _given_as_json(given: Given) -> dict[str, object]:
    return {
        "p": float(given.p),
        **({"interval": given.interval} if given.interval else {"exact": str(given.p)}),
        **({} if given.runs is None else {"runs": given.runs}),
    }


def _outcome_as_json(outcome: Outcome) -> dict[str, object]:
    return {
        "value": outcome.value,
        "p": float(outcome.p),
        **({"interval": outcome.interval} if outcome.interval else {"exact": str(outcome.p)}),
        **({"observed": False} if outcome.observed == NOT_OBSERVED else {}),
    }


def _summary_as_json(summary: Summary) -> dict[str, object]:
    def number(value: Fraction | None) -> float | None:
        if value is None:
            return None
        return value.numerator if value.denominator == 1 else float(value)

    accuracy = {"exact_mean": str(summary.mean)} if summary.margin is None else {"margin": summary.margin}
    unsure = {"unsure": True} if summary.unsure else {}
    return {
        "mean": float(summary.mean),
        **accuracy,
        **unsure,
        "min": number(summary.low),
        "max": number(summary.high),
        "deviation": summary.deviation,
        "median": number(summary.median),
        "percentiles": {str(rank): number(value) for rank, value in summary.percentiles.items()},
    }


# Rows. The first of each is the headings.


def outcome_rows(report: Report) -> Iterator[Row]:
    """One for each outcome."""
    given = _given_headings(report)
    yield [*_case_headings(report), "observation", "value", "p", "exact", "low", "high", *given]
    for start, odds in _cases(report):
        end = [_given_cell(heading, odds) for heading in given]
        for name in odds.observations:
            for outcome in outcomes_in_view(odds, name, report.view):
                value = outcome.observed.label if _needs_label(outcome) else outcome.value
                accuracy = [None, *outcome.interval] if outcome.interval else [outcome.p, None, None]
                yield [*start, name, value, float(outcome.p), *accuracy, *end]


def _needs_label(outcome: Outcome) -> bool:
    return not outcome.observed.is_number and not isinstance(outcome.value, bool)


def summary_rows(report: Report) -> Iterator[Row]:
    """One for each case. If any was sampled, the ends of each figure's interval come after the figures."""
    figures = report.figures
    ends = _ends(report)
    given = _given_headings(report)
    yield [*_case_headings(report), *(f"{figure.heading}{end}" for end in ends for figure in figures), *given]
    for start, odds in _cases(report):
        cells = [_figure_cell(figure, odds, end) for end in ends for figure in figures]
        yield [*start, *cells, *(_given_cell(heading, odds) for heading in given)]


def grid_rows(report: Report) -> Iterator[Row]:
    """For two `vary` lines: a row for each value of the first, and for each figure, a column for each of the second."""
    down, across = report.varied
    labels = dict.fromkeys(odds.labels[across] for odds in report.cases)
    columns = [(figure, end, label) for end in _ends(report) for figure in report.figures for label in labels]
    headings = (f"{figure.heading}{end} ({across} = {label})" for figure, end, label in columns)
    given = [(heading, label) for heading in _given_headings(report) for label in labels]
    yield [*_case_headings(report)[:-1], *headings, *(f"{heading} ({across} = {label})" for heading, label in given)]
    for version in report.versions:
        cases = {(odds.labels[down], odds.labels[across]): odds for odds in version.cases}
        for row, value in {odds.labels[down]: odds.vary[down] for odds in version.cases}.items():
            cells = (_figure_cell(figure, cases.get((row, label)), end) for figure, end, label in columns)
            chances = (_given_cell(heading, cases.get((row, label))) for heading, label in given)
            yield [*filter(None, [version.label]), value, *cells, *chances]


def _case_headings(report: Report) -> Row:
    return [*(["rules"] if len(report.versions) > 1 else []), *report.varied]


def _cases(report: Report) -> Iterator[tuple[Row, Odds]]:
    """With the cells that name each. Of those that were tried for a goal, only the best."""
    for version in report.versions:
        for odds in [version.solution.best] if version.solution else version.cases:
            yield [*filter(None, [version.label]), *odds.vary.values()], odds


def _ends(report: Report) -> list[str]:
    return ["", " low", " high"] if any(odds.samples for odds in report.cases) else [""]


def _figure_cell(figure: Figure, odds: Odds | None, end: str) -> float | None:
    reading = figure.read(odds) if odds else None
    if reading is None:
        return None
    return {"": float(reading.value), " low": reading.low, " high": reading.high}[end]


def _given_headings(report: Report) -> list[str]:
    givens = [odds.given for odds in report.cases if odds.given]
    if any(given.runs is not None for given in givens):
        return ["given", "given runs"]
    return ["given"] if givens else []


def _given_cell(heading: str, odds: Odds | None) -> float | None:
    if odds is None or odds.given is None:
        return None
    return float(odds.given.p) if heading == "given" else odds.given.runs


def as_records(rows: Iterable[Row]) -> list[dict[str, Any]]:
    """For a data frame. A `vary` that shares its name with a later column, as `p` does, is called `vary p`."""
    headings, *others = rows
    keys = [f"vary {name}" if name in headings[place + 1 :] else name for place, name in enumerate(headings)]
    return [dict(zip(keys, row, strict=True)) for row in others]


def write_csv(rows: Iterable[Sequence[object]], file: TextIO) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    """A spreadsheet must not take a script's text for a formula."""
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
