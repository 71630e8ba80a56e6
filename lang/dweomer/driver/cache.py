"""Builds kept in the user's own cache folder. An entry that is stale, damaged or unwritable is simply not used."""

import marshal
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from dweomer.checker.disk import Answers, Disk, still_hold
from dweomer.driver.build import Build
from dweomer.support.entries import drop_old_entries, entry_name, read_entry, write_entry
from dweomer.support.system import FROZEN_VERSION, PACKAGE, cache_folder, collector_paused, portable

if TYPE_CHECKING:
    from dweomer.checker.loader import Loader, Package

_MOST_ENTRIES = 40


def scenario_build(file: Path, search_path: Sequence[Path], *, keep: bool, mods: Sequence[str] = ()) -> Build:
    """With `keep`, a new build is cached. That compiles it, which is wasted on a caller that only interprets."""
    what = "scenario", str(file), *mods
    return _build(what, search_path, lambda loader: loader.with_mods(loader.load(file), mods), keep, with_cases=True)


def rules_build(
    rulesets: Sequence[str],
    search_path: Sequence[Path],
    home: Path,
    declarations: str,
    disk: Disk | None,
    mods: Sequence[str] = (),
) -> Build:
    """`declarations` is script text to add to the rulesets. It changes often, so a build with any is not cached."""
    from dweomer.syntax.source import Source

    def load(loader: "Loader") -> "Package":
        return loader.with_mods(loader.load_rulesets(rulesets, Source("<input>", declarations), home), mods, home)

    what = "rules", str(len(rulesets)), *rulesets, *mods, str(home), declarations
    return _build(what, search_path, load, not declarations, disk, with_checker=True)


def _build(
    what: tuple[str, ...],
    search_path: Sequence[Path],
    load: Callable[["Loader"], "Package"],
    keep: bool,
    disk: Disk | None = None,
    **stages: bool,
) -> Build:
    folder = cache_folder()
    folders = [portable(str(each)) for each in (*search_path, os.getcwd())]
    entry = folder and folder / entry_name(([portable(each) for each in what], folders, _version()), ".build")
    if entry and (found := _read(entry)):
        return found
    from dweomer.checker.check import examine
    from dweomer.checker.loader import Loader

    loader = Loader(search_path, disk)
    with collector_paused():
        build = Build.of(examine(load(loader)))
        if entry and keep:
            with suppress(RecursionError):  # too deep to pickle, so it is checked again each time
                _write(entry, loader.disk.answers, build.pack(**stages))
    return build


@cache
def _version() -> tuple[object, ...]:
    """What tells this Python and this Dweomer from any other. A version number would miss the edits in a checkout."""
    if (PACKAGE / FROZEN_VERSION).is_file():
        return sys.version, (PACKAGE / FROZEN_VERSION).read_bytes()
    return sys.version, str(PACKAGE), *sorted(source_files(str(PACKAGE)))


def source_files(folder: str) -> Iterator[tuple[str, int, int]]:
    """The path, size and time of each. Bundled scripts are left out, since a build checks those that it has read."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file():
                status = entry.stat()
                yield entry.path, status.st_size, status.st_mtime_ns
            elif entry.is_dir() and entry.name not in ("__pycache__", "_bundled", "_prepared"):
                yield from source_files(entry.path)


def _read(entry: Path) -> Build | None:
    contents = read_entry(entry)
    if contents is None:
        return None
    answers, packed = marshal.loads(contents)
    return Build.unpack(packed) if still_hold(answers) else None


def _write(entry: Path, answers: Answers, packed: bytes) -> None:
    write_entry(entry, marshal.dumps((answers, packed)))
    drop_old_entries(entry.parent, ".build", _MOST_ENTRIES)
