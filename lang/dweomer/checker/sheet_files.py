"""Finding and reading the spreadsheets that a script names."""

import os
from pathlib import Path, PurePosixPath, PureWindowsPath

from dweomer.checker.disk import MAX_FILE_BYTES, Disk
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.encoding import decode
from dweomer.syntax.source import Source

_SUFFIXES = (".csv", ".tsv")
"""A mod can read no other file, and so can show no other in its errors."""


def read_sheets(disk: Disk, script: Path, module: ast.Module, problems: list[Diagnostic]) -> dict[str, Source]:
    """The text of each sheet, by its path as the script gives it."""
    sources = {}
    size = 0
    for sheet in _sheets_in(module):
        try:
            path = _find(disk, script.parent, sheet)
            data = disk.read(path)
            size += len(data)
            if size > MAX_FILE_BYTES:
                problems.append(_too_large(sheet, len(data)))
                break
            shown = os.path.join(os.path.dirname(module.span.source.path), path.relative_to(script.parent))
            sources[sheet.path] = decode(shown, data)
        except CheckError as error:
            problems += error.diagnostics
    return sources


def _sheets_in(module: ast.Module) -> list[ast.SheetPath]:
    nodes = (node.change if isinstance(node, ast.Overlay) else node for node in module.declarations)
    return [node.sheet for node in nodes if isinstance(node, ast.Kinds | ast.Table) and node.sheet]


def _too_large(sheet: ast.SheetPath, size: int) -> Diagnostic:
    what = f"`{sheet.path}` is" if size > MAX_FILE_BYTES else "the sheets of this script are, together,"
    hint = "split it into smaller sheets, each named by a script of its own"
    return Diagnostic("limit", f"{what} larger than {MAX_FILE_BYTES:,} bytes", sheet.span, hint=hint)


def _find(disk: Disk, folder: Path, sheet: ast.SheetPath) -> Path:
    """Raises CheckError. A path means the same on every platform, so its case must match."""

    def refusal(message: str, hint: str) -> CheckError:
        return CheckError([Diagnostic("sheet", message, sheet.span, hint=hint)])

    written = PurePosixPath(sheet.path)
    beside = "put the sheet beside this script, or in a folder below it"
    if PureWindowsPath(sheet.path).anchor or ".." in PureWindowsPath(sheet.path).parts:
        raise refusal("this path leads out of the script's folder", beside)
    if "\\" in sheet.path or "\0" in sheet.path:
        raise refusal("this is not a path", 'write it with `/`, as in "data/prices.csv"')
    if written.suffix.lower() not in _SUFFIXES:
        raise refusal("a sheet is a `.csv` or `.tsv` file", 'save it as "CSV UTF-8", and name that file here')
    path = folder
    for part in written.parts:
        found = [each for each in disk.called(path, part) if each.suffix.lower() == Path(part).suffix.lower()]
        if not found:
            raise refusal(f"there is no sheet `{sheet.path}`", f"{beside}, and match the capitals in its name")
        path = found[0]
    target = disk.resolve(path)
    if not target.is_relative_to(disk.resolve(folder)) or target.suffix.lower() not in _SUFFIXES:
        raise refusal(f"`{sheet.path}` is a link that leads to no sheet in the script's folder", beside)
    if not disk.is_file(path):
        raise refusal(f"`{sheet.path}` is not a file", beside)
    return path
