"""What all commands share: results on stdout, complaints on stderr, and the paths that they are given."""

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from dweomer.checker.loader import Loader, Package
from dweomer.syntax.diagnostics import Diagnostic, printable, render

FINE, SCRIPT_AT_FAULT, CALL_AT_FAULT = 0, 1, 2


class UsageError(Exception):
    """The call is at fault, and not a script."""


def show(text: str = "") -> None:
    print(printable(text))


def show_json(data: object) -> None:
    print(json.dumps(data))


def complain(text: str) -> None:
    sys.stdout.flush()
    print(printable(text), file=sys.stderr)


def show_problems(diagnostics: Sequence[Diagnostic]) -> None:
    for diagnostic in diagnostics:
        complain(render(diagnostic) + "\n")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def loader_for(options: argparse.Namespace) -> Loader:
    for folder in options.path:
        if not folder.is_dir():
            raise UsageError(f"--path {folder}: there is no such folder")
    return Loader(options.path)


def scenario_package(loader: Loader, options: argparse.Namespace) -> Package:
    if options.file.is_dir():
        raise UsageError(f"{options.file} is a folder; `{options.command}` takes one scenario file")
    if not options.file.exists():
        raise UsageError(f"{options.file}: there is no such file")
    return loader.load(options.file)


def ruleset_package(loader: Loader, ruleset: str, user: Path | None = None) -> Package:
    found = loader.locate(ruleset, user)
    if found is None:
        raise UsageError(f"{ruleset}: there is no ruleset of that name, and no such path")
    package = loader.load(found)
    if not package.files:
        raise UsageError(f"there are no .dw files in {found.resolve()}")
    return package


def packages(options: argparse.Namespace) -> list[Package]:
    loader, found = loader_for(options), []
    for path in options.paths:
        if not path.exists():
            raise UsageError(f"{path}: there is no such file or folder")
        units = loader.units(path)
        if not units:
            raise UsageError(f"there are no .dw files in {path.resolve()}")
        found += units
    return list(dict.fromkeys(found))
