"""From a command's arguments to packages."""

import argparse
from pathlib import Path

from dweomer.checker.check import examine_despite_errors
from dweomer.checker.disk import notes_on_links
from dweomer.checker.loader import Loader, Package
from dweomer.cli.usage import UsageError, scenario_file, search_path
from dweomer.console.printing import complain
from dweomer.driver.typed_code import load_typed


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


def with_mods(loader: Loader, package: Package, options: argparse.Namespace) -> Package:
    mods = getattr(options, "mods", [])
    for mod in mods:
        require_ruleset(loader, mod)
    return loader.with_mods(package, mods)


def scenario_package(loader: Loader, options: argparse.Namespace) -> Package:
    """From FILE or `-e`, with `--use` and `--mod`."""
    if (options.file is None) == (options.expression is None):
        raise UsageError(f'give either a scenario FILE or an expression, as in: dweomer {options.command} -e "2d6"')
    package = loader.load(scenario_file(options)) if options.file else load_typed(loader, options.expression)
    for ruleset in options.use:
        package = package.using(ruleset_package(loader, ruleset, options.file and options.file.resolve()))
    return with_mods(loader, package, options)


def _best_setting(alone: Package, whole: Package) -> Package:
    """One file may be a library by itself, or need the others of its folder."""
    if alone is whole or not (problems := examine_despite_errors(alone)[1]):
        return alone
    return whole if len(examine_despite_errors(whole)[1]) <= len(problems) else alone


def tell_of_links(path: Path) -> None:
    for note in notes_on_links(path):
        complain(f"note: {note}")


def packages(options: argparse.Namespace) -> list[Package]:
    loader = loader_for(options)
    found: list[Package] = []
    for path in options.paths:
        if not path.exists():
            raise UsageError(f"{path}: there is no such file or folder")
        tell_of_links(path)
        units = loader.units(path)
        if not units:
            raise UsageError(f"there are no .dw files in {path.resolve()}")
        found += units if path.is_dir() else [_best_setting(units[0], loader.containing(path))]
    return [with_mods(loader, package, options) for package in dict.fromkeys(found)]
