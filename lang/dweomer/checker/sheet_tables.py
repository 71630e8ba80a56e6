"""A spreadsheet to the table that could have been typed in the script: its header found, and its rows named.

The cells stay as text here. `cells.py` reads each one later, when the type of its field is known.
"""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import pairwise

from attrs import evolve

from dweomer.checker.loader import File, Package
from dweomer.checker.symbols import Symbols
from dweomer.support.wording import did_you_mean, listing
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Remark
from dweomer.syntax.keywords import RESERVED
from dweomer.syntax.sheet_headers import header_position
from dweomer.syntax.sheets import SheetRow, as_name, loosely, place_of, read_sheet

_TOTALS = ("total", "totals", "subtotal", "grand_total")
_FIGURE = re.compile(r"(?=.*[0-9])([-+0-9.,%/! ]|d|[kd][hl])+|true|false", re.IGNORECASE)
"""A number, dice or a truth value, which no heading would be."""
_SPLIT_NUMBER = re.compile(r"-?[0-9]+,[0-9]+%?")


def kinds_from_sheet(table: ast.Kinds, file: File, symbols: Symbols, *, is_overlay: bool) -> list[ast.Entity]:
    """A kind for each row, with a setting for each cell that is not empty."""
    assert table.sheet
    if not (table.parents or is_overlay):
        hint = f'write `kinds SomeType from "{table.sheet.path}"`'
        symbols.problems.report("sheet", "this does not say what type the kinds are of", table.span, hint=hint)
        return []
    fields = _by_loose_name(["name", *_fields_of(table.parents, file.package)])
    grid = _Grid(table.sheet, file, symbols, fields, "name")
    if not grid.header or not grid.has_named_headings():
        return []
    headings = [_heading(cell, fields) for cell in grid.header]
    names = [heading.text for heading in headings]
    # A first column of some field's values, with a `Name` further on, has only been moved there.
    key = names.index("name") if "name" in names and names[0] in fields.values() else 0
    kinds = []
    for row in grid.rows(key):
        if not _can_name_a_kind(row[key], symbols):
            continue
        settings = {}
        if not is_overlay:
            typed = evolve(row[key], text=" ".join(row[key].text.split()))
            settings["name"] = ast.Setting(typed.span, ast.Name(headings[key].span, "name"), typed)
        for heading, cell in zip(headings, row, strict=True):
            if cell.text and cell is not row[key]:
                settings[heading.text] = ast.Setting(cell.span, heading, cell)
        name = ast.Name(row[key].span, as_name(row[key].text))
        whole = row[0].span.to(row[-1].span)
        kinds.append(ast.Entity(whole, name, "kind", table.parents, tuple(settings.values()), doc=table.doc))
    return kinds


def table_from_sheet(table: ast.Table, types: ast.TableTypes, file: File, symbols: Symbols) -> ast.Table:
    """The same table, with the sheet's rows as its own."""
    assert table.sheet
    value_type = _declarations_of(types.value, file.package)
    record = next((each for each in reversed(value_type) if isinstance(each, ast.Record)), None)
    fields = _by_loose_name(field.name.text for field in record.fields) if record else {}
    keys = _words_of(types.key, file.package)
    key_heading = loosely(types.key.span.text)
    value_headings = [*fields, loosely(table.name.text)]
    expected = keys if types.word == "by" else [*value_headings, key_heading]
    grid = _Grid(table.sheet, file, symbols, expected, key_heading)
    if not grid.header:
        return table
    if len(grid.header) == 1:
        hint = "put the keys in the first column and the values beside them, separated by commas"
        symbols.problems.report("sheet", "this sheet has only one column", grid.header[0].span, hint=hint)
        return table
    if types.word == "by":
        rows = [grid.header, *grid.rows()]
        return evolve(table, rows=tuple(_row(row[0], row[1:]) for row in rows))
    typed = [loosely(cell.text) for cell in grid.header]
    if typed[0] in value_headings and key_heading in typed and key_heading not in value_headings:
        grid.header.insert(0, grid.header.pop(typed.index(key_heading)))
    elif typed[0] in value_headings and types.key.span.text == types.value.span.text:
        # With two types, columns in the wrong order would be bad cells. With one, nothing else would tell.
        message = f"this column is read as the keys of `{table.name.text}`, though it is headed as the values would be"
        hint = "put the keys first, or give this column another heading"
        symbols.warnings.report("sheet", message, grid.header[0].span, hint=hint)
    if not grid.has_named_headings(keys, _words_of(types.value, file.package) - set(expected)):
        return table
    headings = [_heading(cell, fields) for cell in grid.header]
    if record:
        columns = _record_columns(headings, record, symbols)
    else:
        columns = [_value_column(headings, table.name.text, symbols)]
    lines = [_row(headings[0], [headings[at] for at in columns])]
    for row in grid.rows():
        if types.key.span.text == "Text" and _is_total(row[0], symbols):
            continue
        values: list[ast.Expr] = [row[at] for at in columns]
        if record and len(columns) == 1:  # a typed table would take its one cell for the whole record
            given = [ast.Argument(row[at].span, headings[at], row[at]) for at in columns if row[at].text]
            values = [ast.Call(row[0].span, ast.Name(types.value.span, record.name.text), tuple(given))]
        lines.append(_row(row[0], values))
    return evolve(table, rows=tuple(lines))


def warn_of_column(symbols: Symbols, heading: ast.Name, owner: str, fields: Iterable[str]) -> None:
    if heading.span not in symbols.ignored_columns:
        symbols.ignored_columns.add(heading.span)
        message = f"{owner} has no field `{heading.text}`, so this column is left out"
        label = did_you_mean(heading.text, fields)
        hint = "" if label else "declare the field, or start the heading with `_` to mark a column of notes"
        symbols.warnings.report("unknown-column", message, heading.span, label=label, hint=hint)


class _Grid:
    """The part of a sheet that is the table. `header` is empty after an error."""

    def __init__(self, sheet: ast.SheetPath, file: File, symbols: Symbols, expected: Iterable[str], key: str) -> None:
        self._symbols = symbols
        self._report = symbols.problems.report
        self.header: SheetRow = []
        try:
            rows = read_sheet(file.sheets[sheet.path])
            if not rows:
                self._report("sheet", f"`{sheet.path}` is empty", sheet.span, hint="export it again")
                return
            at = header_position(rows, set(expected), key)
        except CheckError as error:
            symbols.problems += error.diagnostics
            return
        self._whole_header = rows[at]
        self._body = rows[at + 1 :]
        # The first column may have no heading, as in a typed table.
        first = min(next(cell.column for cell in row if cell.text) for row in rows[at:])
        header = [rows[at][first], *(cell for cell in rows[at][first + 1 :] if cell.text)]
        self.header = [header[0], *(cell for cell in header[1:] if not cell.text.startswith("_"))]
        self._headed = {cell.column for cell in header}

    def has_named_headings(self, keys: Container[str] = (), values: Container[str] = ()) -> bool:
        """Reports a header that is in truth a row of values, and a heading that is there twice.

        `keys` and `values` are the words that would be data in the first column, and in the others.
        """
        seen: dict[str, ast.Cell] = {}
        for cell in self.header:
            name = loosely(cell.text)
            if name in (keys if cell is self.header[0] else values) or _FIGURE.fullmatch(cell.text):
                message = f"{place_of(cell)}: this is a value, where a column's heading should be"
                self._report("sheet", message, cell.span, hint="start the sheet with a row that names its columns")
                return False
            if seen.setdefault(name, cell) is not cell:
                message = f"{place_of(cell)}: two columns have this heading"
                first = Remark(seen[name].span, "first here")
                self._report("duplicate", message, cell.span, hint="rename or remove one", see=first)
                return False
        return True

    def rows(self, key: int = 0) -> Iterator[SheetRow]:
        """Each row below the header, with one cell for each heading. The cell at `key` is not empty."""
        headings = [cell.text for cell in self.header]
        in_percent = [at for at, heading in enumerate(headings) if "%" in heading]
        for whole in self._body:
            if not self._fits(whole):
                continue
            row = [
                whole[cell.column] if cell.column < len(whole) else evolve(whole[-1], text="", column=cell.column)
                for cell in self.header
            ]
            texts = [cell.text for cell in row]
            if not any(texts) or texts == headings:  # a long sheet may repeat its header
                continue
            if row[key].text:
                for at in in_percent:
                    row[at] = evolve(row[at], is_under_percent_sign=True)
                yield row
            else:
                message = f"{place_of(row[key])}: this cell names its row, so it cannot be empty"
                self._report("sheet", message, row[key].span, hint="fill it in, or remove the row")

    def _fits(self, row: SheetRow) -> bool:
        """A row that is wider than the header has a separator too many, so its cells are in the wrong columns."""
        extra = row[len(self._whole_header) :]
        pairs = (left.span.to(right.span) for left, right in pairwise(row))
        number = next((span for span in pairs if _SPLIT_NUMBER.fullmatch(span.text)), None) if extra else None
        if number or any(cell.text for cell in extra):
            message = f"row {row[0].row} has {len(row)} cells, but the header has {len(self._whole_header)}"
            hint = "put a cell that has the separator in quotation marks, and write a number as `1500` or `1.5`"
            self._report("sheet", message, extra[0].span, hint=hint)
            return False
        for cell in row:
            if cell.text and cell.column not in self._headed:
                self._headed.add(cell.column)
                message = f"{place_of(cell)}: this column has no heading, so it is left out"
                hint = "head it with the name of a field, or with `_` to mark a column of notes"
                self._symbols.warnings.report("unknown-column", message, cell.span, hint=hint)
        return True


def _row(key: ast.Expr, values: Iterable[ast.Expr]) -> ast.Row:
    cells = (None if isinstance(cell, ast.Cell) and not cell.text else cell for cell in values)
    return ast.Row(key.span, (key, *cells))


def _by_loose_name(names: Iterable[str]) -> dict[str, str]:
    return {loosely(name): name for name in names if not name.startswith("_")}


def _heading(cell: ast.Cell, fields: dict[str, str]) -> ast.Name:
    name = as_name(cell.text)
    return ast.Name(cell.span, name if name in fields.values() else fields.get(loosely(name), name))


def _can_name_a_kind(cell: ast.Cell, symbols: Symbols) -> bool:
    name = as_name(cell.text)
    if cell.text.startswith("#") or not name[:1].isalpha() or name in RESERVED:
        why = f"`{name}` is a keyword" if name in RESERVED else "a kind's name starts with a letter"
        message = f"{place_of(cell)}: this cannot name a kind, since {why}"
        hint = "put a column of plain names first; a second column, headed `Name`, can then have any text"
        symbols.problems.report("sheet", message, cell.span, hint=hint)
        return False
    return not _is_total(cell, symbols)


def _is_total(cell: ast.Cell, symbols: Symbols) -> bool:
    if as_name(cell.text) in _TOTALS:
        message = f"{place_of(cell)}: this looks like a row of totals"
        symbols.problems.report("sheet", message, cell.span, hint="remove the row, or give it another name")
        return True
    return False


def _record_columns(headings: list[ast.Name], record: ast.Record, symbols: Symbols) -> list[int]:
    fields = [field.name.text for field in record.fields]
    for heading in headings[1:]:
        if heading.text not in fields:
            warn_of_column(symbols, heading, record.name.text, fields)
    return [at for at in range(1, len(headings)) if headings[at].text in fields]


def _value_column(headings: list[ast.Name], table: str, symbols: Symbols) -> int:
    """The one that is headed by the table's name, or else the second."""
    chosen = next((at for at in range(1, len(headings)) if loosely(headings[at].text) == loosely(table)), 1)
    if others := [heading for heading in headings[1:] if heading is not headings[chosen]]:
        left_out = listing(heading.text for heading in others)
        message = f"`{table}` takes its values from the column `{headings[chosen].text}`, and leaves out {left_out}"
        hint = "make the value a record to keep several columns, or start a heading with `_` to mark a column of notes"
        symbols.warnings.report("unknown-column", message, others[0].span, hint=hint)
    return chosen


# Sheets are read while names are still being declared, so these look at what is written, and not at symbols.


def _written(package: Package) -> Iterator[ast.Named]:
    for file in (file for each in package.in_order() for file in each.files):
        for node in file.parsed.module.declarations:
            change = node.change if isinstance(node, ast.Overlay) else node
            if isinstance(change, ast.Named):
                yield change


def _declarations_of(type_: ast.TypeExpr, package: Package) -> list[ast.Named]:
    return [node for node in _written(package) if node.name.text == type_.span.text.removesuffix("?")]


def _words_of(type_: ast.TypeExpr, package: Package) -> set[str]:
    """The loose names of its values, if it is an enum or Bool."""
    if type_.span.text == "Bool":
        return {"yes", "no"}
    enums = (each for each in _declarations_of(type_, package) if isinstance(each, ast.Enum))
    return {loosely(name.text) for enum in enums for name in enum.members}


def _fields_of(parents: Iterable[ast.Name], package: Package) -> Iterator[str]:
    """Those of these types and their ancestors. With no types, those of all."""
    entities = [node for node in _written(package) if isinstance(node, ast.Entity)]
    wanted = {parent.text for parent in parents} or {node.name.text for node in entities}
    while more := {parent.text for node in entities if node.name.text in wanted for parent in node.parents} - wanted:
        wanted |= more
    for node in entities:
        if node.name.text in wanted or node.name.text == "Entity":
            yield from (
                each.name.text for each in node.members if isinstance(each, ast.Value | ast.Timer | ast.Function)
            )
