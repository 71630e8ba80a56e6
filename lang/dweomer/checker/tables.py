"""Tables are sugar. Each becomes the constant, or the kinds, that could have been written out by hand."""

from dweomer.checker.symbols import Problems
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import Remark


def kinds_of(table: ast.Kinds, problems: Problems) -> list[ast.Entity]:
    """A kind for each row, with a setting for each cell that is not empty."""
    header, rows = _grid(table.rows, problems)
    columns = _column_names(header, problems)
    kinds = []
    for key, cells in rows:
        if isinstance(key, ast.Name):
            settings = [
                ast.Setting(cell.span, name, cell) for name, cell in zip(columns, cells, strict=True) if name and cell
            ]
            kinds.append(ast.Entity(key.span, key, "kind", table.parents, tuple(settings), doc=table.doc))
        else:
            problems.report("table", "each row starts with the name of its kind", key.span)
    return kinds


def constant_of(table: ast.Table, types: ast.TableTypes, problems: Problems) -> ast.Value:
    """A map from each column to its chances (`by`), or from each row to its value (`for`)."""
    header, rows = _grid(table.rows, problems)
    value_type = types.value
    if types.word == "by":
        value_type = _generic("Dice", value_type)
        pairs = [
            ast.Pair(key.span, key, _map(key, [(row, cells[column]) for row, cells in rows]))
            for column, key in enumerate(header)
            if key
        ]
    else:
        columns = _column_names(header, problems)
        pairs = []
        for key, cells in rows:
            if cells in ((), (None,)):
                problems.report("table", "this row has no value", key.span, hint="fill it in, or remove the row")
            else:
                pairs.append(ast.Pair(key.span, key, _row_value(key, columns, cells, value_type)))
    whole = ast.MapLiteral(table.name.span, tuple(pairs))
    return ast.Value(table.span, table.name, "const", _generic("Map", types.key, value_type), whole, doc=table.doc)


def _generic(name: str, *arguments: ast.TypeExpr) -> ast.NamedType:
    return ast.NamedType(arguments[0].span, ast.Name(arguments[0].span, name), arguments)


def _map(heading: ast.Expr, cells: list[tuple[ast.Expr, ast.Expr | None]]) -> ast.MapLiteral:
    return ast.MapLiteral(heading.span, tuple(ast.Pair(cell.span, key, cell) for key, cell in cells if cell))


def _row_value(
    key: ast.Expr, columns: list[ast.Name | None], cells: tuple[ast.Expr | None, ...], type_: ast.TypeExpr
) -> ast.Expr:
    """The one cell of a two-column table, or else a record with a field for each column."""
    if len(cells) == 1 and cells[0]:
        return cells[0]
    given = [ast.Argument(cell.span, name, cell) for name, cell in zip(columns, cells, strict=True) if name and cell]
    record = type_.name if isinstance(type_, ast.NamedType) else ast.Name(type_.span, type_.span.text)
    return ast.Call(key.span, record, tuple(given))


def _column_names(header: tuple[ast.Expr | None, ...], problems: Problems) -> list[ast.Name | None]:
    for cell in header:
        if cell and not isinstance(cell, ast.Name):
            problems.report("table", "a column is headed by the name of a field", cell.span)
    return [cell if isinstance(cell, ast.Name) else None for cell in header]


def _grid(
    rows: tuple[ast.Row, ...], problems: Problems
) -> tuple[tuple[ast.Expr | None, ...], list[tuple[ast.Expr, tuple[ast.Expr | None, ...]]]]:
    """The column headings, and each valid row as its first cell and the rest."""
    if not rows:
        return (), []
    header, *body = rows
    if not all(header.cells[1:]):
        problems.report("table", "every column after the first needs a heading", header.span)
    sound = []
    for row in body:
        if len(row.cells) != len(header.cells):
            message = f"this row has {len(row.cells)} cells, but the table has {len(header.cells)} columns"
            problems.report("table", message, row.span, see=Remark(header.span, "the columns"))
        elif row.cells[0] is None:
            problems.report("table", "the first cell of a row says what the row is for, and cannot be empty", row.span)
        else:
            sound.append((row.cells[0], row.cells[1:]))
    return header.cells[1:], sound
