"""A report in a few lines, for a terminal or a page: one figure for each observation and case."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dweomer.odds.figures import decimal, given_of, method_notes, settings_of
from dweomer.odds.readings import MOST_VALUES, Figure
from dweomer.odds.results import Odds
from dweomer.reports.report import Report, Version
from dweomer.syntax.diagnostics import width_of

_MISSING = "-"


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    keys: int
    """How many of the first columns name the row. They are repeated if the table has to be split."""


def summary_lines(report: Report, width: int) -> list[str]:
    """As plain text."""
    return [*(line for table in summary_tables(report) for line in _aligned(table, width)), *summary_notes(report)]


def _aligned(table: Table, room: int) -> Iterator[str]:
    """A table that is too wide is split, and each part starts with the columns that name the rows."""
    rows = [[" ".join(cell.split("\n")) for cell in row] for row in (table.headings, *table.rows)]
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]
    keys = list(range(table.keys))
    parts = [keys.copy()]
    for column in range(table.keys, len(widths)):
        if parts[-1] != keys and sum(widths[each] + 2 for each in (*parts[-1], column)) - 2 > room:
            parts.append(keys.copy())
        parts[-1].append(column)
    if table.title:
        yield table.title
    for part in parts:
        yield from ("  ".join(" " * (widths[at] - width_of(row[at])) + row[at] for at in part).rstrip() for row in rows)
        yield ""


def summary_tables(report: Report) -> Iterator[Table]:
    if report.versions[0].solution:
        yield from (_near_the_goal(version) for version in report.versions)
    elif len(report.varied) == 2:
        for figure in report.figures:
            yield from (_grid(figure, version) for version in report.versions)
        yield from (_grid(None, version) for version in report.versions if version.cases[0].given)
    elif report.figures:
        yield _lines(report)


def _lines(report: Report) -> Table:
    figures = report.figures
    labels = [version.label for version in report.versions]
    parts = [*labels, "change"] if len(labels) > 1 else labels
    given = [f"given {label}".rstrip() for label in labels if report.cases[0].given]
    headings = [*report.varied, *(f"{figure.heading} {part}".rstrip() for figure in figures for part in parts), *given]
    rows = []
    for setting, versions in report.side_by_side().items():
        row = [label for _, label in setting]
        for figure in figures:
            row += [_cell(figure, odds) for odds in versions]
            row += [_change(figure, *versions)] if len(versions) > 1 else []
        rows.append(row + [_cell(None, odds) for odds in versions if given])
    return Table("", headings, rows, len(report.varied))


def _grid(figure: Figure | None, version: Version) -> Table:
    """With no figure, it is of the chance of `given`."""
    down, across = version.cases[0].vary
    cases = {(odds.labels[down], odds.labels[across]): odds for odds in version.cases}
    columns = list(dict.fromkeys(column for _, column in cases))
    rows = [
        [row, *(_cell(figure, cases.get((row, column))) for column in columns)]
        for row in dict.fromkeys(row for row, _ in cases)
    ]
    title = ", ".join(filter(None, [figure.title if figure else "chance of `given`", version.label]))
    return Table(title, [f"{down} \\ {across}", *columns], rows, 1)


def _near_the_goal(version: Version) -> Table:
    """The best case, between those that were tried on each side of it."""
    solution = version.solution
    assert solution
    best = solution.best
    at = solution.tried.index(best)
    near = _lines(Report([Version("", solution.tried[max(at - 1, 0) : at + 2])]))
    figure = solution.figure
    title = f"{settings_of(best)[0]} is closest: the {figure.title} is {_cell(figure, best)}"
    title += f", for a target of {solution.goal.written}"
    return near._replace(title=f"{version.label}: {title}" if version.label else title)


def _cell(figure: Figure | None, odds: Odds | None) -> str:
    if odds is None:
        return ""
    if figure is None:
        return given_of(odds)
    reading = figure.read(odds)
    return reading.text if reading else _MISSING


def _change(figure: Figure, *versions: Odds | None) -> str:
    """For a chance, in percentage points."""
    before, after = (figure.read(odds) if odds else None for odds in versions)
    if before is None or after is None:
        return ""
    change = after.value - before.value
    shown = decimal(change * 100, places=2) if figure.is_chance else decimal(change)
    return shown if shown.startswith("-") else f"+{shown}"


def summary_notes(report: Report) -> list[str]:
    figures = report.figures
    notes = []
    if any(not figure.is_chance and not figure.read(odds) for figure in figures for odds in report.cases):
        notes.append(f"A {_MISSING} stands where some outcomes are not numbers. `given` can leave those out.")
    for name in (name for name in report.observed if name not in {figure.name for figure in figures}):
        why = f"it is not always a number, and has more than {MOST_VALUES} values"
        notes.append(f"`{name}` is left out: {why}. `given` can drop the outcomes in which it is not.")
    return [*notes, *method_notes(report.cases, report.seed, tells_exact=True)]


def goal_warnings(versions: Sequence[Version]) -> Iterator[str]:
    """Why the value that was found might not be the one that is wanted."""
    for solution in (version.solution for version in versions if version.solution):
        (name,) = solution.best.vary
        if not solution.is_monotonic:
            others = "one that was not tried may be closer" if solution.untried else "another may be nearly as close"
            yield f"the {solution.figure.title} does not move one way as `{name}` changes, so {others}"
        if solution.best.samples:
            yield f"the figures were sampled, so a nearby value of `{name}` may really be closer"
