"""From a command's arguments to packages."""

import argparse
from pathlib import Path

from dweomer.checker.loader import Loader, Package
from dweomer.cli.output import UsageError, search_path


def loader_for(options: argparse.Namespace) -> Loader:
    return Loader(search_path(options))


def require_ruleset(loader: Loader, ruleset: str, user: Path | None = None) -> Path:
    found = loader.locate(ruleset, user)
    if found is None:
        raise UsageError(f"{ruleset}: there is no ruleset of that name, and no such path")
    return found


def ruleset_package(loader: Loader, ruleset: str, user: Path | None = None) -> Package:
    found = require_ruleset(loader, ruleset, user)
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
