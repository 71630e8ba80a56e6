"""A spreadsheet that was saved as text, to rows of cells that know their place in it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.source import Source, Span

_SEPARATORS = "\t;,"
"""In the order of preference. A comma is last, since it is the most likely to be part of a cell."""
_SAMPLE_ROWS = 50
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9.]+,([0-9]{1,2}|[0-9]{4,}) ?%?|[-+]?0,[0-9]{3} ?%?")
_APOSTROPHES = re.compile("['\u2019]")
_WORD = re.compile(r"(?:[^\W_]|[\u0300-\u036f\u0900-\u0e7f])+")

SheetRow = list[ast.Cell]


def read_sheet(source: Source) -> list[SheetRow]:
    """The rows that are not empty. Raises CheckError."""
    separator = max(_SEPARATORS, key=lambda each: _rows_split_by(each, source.text))
    records = list(_records(source, separator))
    has_decimal_commas = separator == ";" or any(
        _DECIMAL_COMMA.fullmatch(text) for record in records for _, text in record
    )
    return [
        [ast.Cell(span, text, row, column, has_decimal_commas) for column, (span, text) in enumerate(record)]
        for row, record in enumerate(records, 1)
        if any(text for _, text in record)
    ]


def as_name(text: str) -> str:
    """`Giant's Max HP` as `giants_max_hp`."""
    plain = _APOSTROPHES.sub("", unicodedata.normalize("NFKC", text)).lower()
    return "_".join(_WORD.findall(plain))


def loosely(text: str) -> str:
    """What `Two Handed`, `TwoHanded` and `two_handed` have in common."""
    return as_name(text).replace("_", "")


def place_of(cell: ast.Cell) -> str:
    """As a spreadsheet labels it: `row 3, column C`."""
    letters = ""
    number = cell.column + 1
    while number:
        number, letter = divmod(number - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"row {cell.row}, column {letters}"


def _rows_split_by(separator: str, text: str) -> tuple[int, int]:
    """How many of the first rows have a filled cell after this separator, and then how many have it at all.

    `csv.Sniffer` is misled by a title, and by decimal commas.
    """
    filled = 0
    split = 0
    with suppress(csv.Error):
        rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        for row in islice(filter(None, rows), _SAMPLE_ROWS):
            filled += any(cell.strip() for cell in row[1:])
            split += len(row) > 1
    return filled, split


def _records(source: Source, separator: str) -> Iterator[list[tuple[Span, str]]]:
    lines = io.StringIO(source.text)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = 0
    try:
        for fields in reader:
            yield list(_located(source, start, fields))
            start = lines.tell()
    except csv.Error as error:
        span = Span(source, start, start + 1)
        message = "a quotation mark in this row is not closed, or has text after it"
        hint = 'put the whole cell in quotation marks, and double any inside it: "a ""fine"" one"'
        if "limit" in str(error):
            message = f"a cell in this row is longer than {csv.field_size_limit():,} characters"
            hint = "shorten it, or close its quotation mark"
        raise CheckError([Diagnostic("sheet", message, span, hint=hint)]) from None


def _located(source: Source, start: int, fields: list[str]) -> Iterator[tuple[Span, str]]:
    """Each field's place and its trimmed text. The csv module gives no positions, so they follow from the lengths."""
    for field in fields:
        while source.text.startswith(" ", start):
            start += 1
        quotes = 2 + field.count('"') if source.text.startswith('"', start) else 0
        end = start + len(field) + quotes
        yield Span(source, start, end), unicodedata.normalize("NFC", field.strip())
        start = end + 1
