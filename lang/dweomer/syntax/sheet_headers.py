"""Telling a spreadsheet's header from the titles above it."""

from itertools import pairwise

from dweomer.syntax.diagnostics import CheckError, Diagnostic, Remark
from dweomer.syntax.sheets import SheetRow, loosely

_TITLE_ROWS = 30
"""The header is looked for among this many rows."""


def header_position(rows: list[SheetRow], expected: set[str], key: str) -> int:
    """The first row that has the most of the expected headings, or else the first that has more than a title.

    `key` is the expected heading of the column that names the rows.
    All above the header is left out, so this raises CheckError if that looks like a table too.
    """
    top = [[cell for cell in row if cell.text] for row in rows[:_TITLE_ROWS]]
    left = min(row[0].column for row in top)
    # At the left, a field's name may well be a title, the name of a row, or the start of a note on that field.
    has_heading = [
        any(loosely(cell.text) in (expected if cell.column > left else [key]) for cell in row) for row in top
    ]
    matches = [
        len(expected & {loosely(cell.text) for cell in row}) if len(row) > 1 or has_heading[at] else 0
        for at, row in enumerate(top)
    ]
    best = _likeliest(top, matches, left)
    for at, (row, below) in enumerate(pairwise(top[:best])):
        heads_data = has_heading[at] or (matches[at] and not matches[at + 1])
        if len(row) > 1 and len(below) > 1 and (heads_data or matches[best] < 2):
            message = f"either row {row[0].row} or row {top[best][0].row} could be the header"
            hint = "keep one table in a sheet, with one header, and put each title above that in a single cell"
            other = Remark(top[best][0].span, "the other")
            raise CheckError([Diagnostic("sheet", message, row[0].span, hint=hint, related=(other,))])
    return best


def _likeliest(rows: list[SheetRow], matches: list[int], left: int) -> int:
    """The rows have only their filled cells. `left` is the first column that has any."""
    is_a_list = 2 * sum(len(row) > 1 for row in rows) < len(rows)
    could_be_header = [
        is_a_list or len(row) > 1 or row[0].column > left or loosely(row[0].text) == "name" for row in rows
    ]
    first = could_be_header.index(True)
    best = max(range(len(rows)), key=lambda at: (could_be_header[at], matches[at]))
    # A single match far down may be a row that happens to have a field's name, below headings that are all unknown.
    has_no_gap = best - first == rows[best][0].row - rows[first][0].row
    is_chance = matches[best] == 1 and has_no_gap and len(rows[first]) >= max(len(rows[best]), 2)
    return first if is_chance else best
