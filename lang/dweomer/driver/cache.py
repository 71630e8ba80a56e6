"""Builds kept in the user's own cache folder. An entry that is stale, damaged or unwritable is simply not used."""

import hashlib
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
from dweomer.support.system import cache_folder, collector_paused, write_whole

if TYPE_CHECKING:
    from dweomer.checker.loader import Loader, Package

_MOST_ENTRIES = 40
_DIGEST_BYTES = 32


def scenario_build(file: Path, search_path: Sequence[Path], *, keep: bool) -> Build:
    """Keeping a new build means lowering it first, which a caller that may not run it can do without."""
    return _build(("scenario", str(file)), search_path, lambda loader: loader.load(file), keep, with_cases=True)


def rules_build(
    rulesets: Sequence[str], search_path: Sequence[Path], home: Path, declarations: str, disk: Disk | None
) -> Build:
    """`declarations` are a few more, made on top of the rulesets. They change too often to be kept."""
    from dweomer.syntax.source import Source

    def load(loader: "Loader") -> "Package":
        return loader.load_rulesets(rulesets, Source("<input>", declarations), home)

    what = "rules", *rulesets, str(home), declarations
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
    key = repr((what, [str(each) for each in search_path], os.getcwd(), _version()))
    entry = folder and folder / f"{_digest(key.encode(errors='surrogatepass')).hex()[:32]}.build"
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
    """Of Python, and of each of Dweomer's own files, which tells one checkout's edits apart too."""
    package = Path(__file__).parent.parent
    return sys.version, str(package), *sorted(_source_files(str(package)))


def _source_files(folder: str) -> Iterator[tuple[str, int, int]]:
    """The path, size and time of each. Bundled scripts are left out, since a build checks those that it has read."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file():
                status = entry.stat()
                yield entry.path, status.st_size, status.st_mtime_ns
            elif entry.is_dir() and entry.name not in ("__pycache__", "_bundled"):
                yield from _source_files(entry.path)


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()


def _read(entry: Path) -> Build | None:
    try:
        data = entry.read_bytes()
    except OSError:
        return None
    if _digest(data[_DIGEST_BYTES:]) != data[:_DIGEST_BYTES]:
        return None
    answers, packed = marshal.loads(data[_DIGEST_BYTES:])
    return Build.unpack(packed) if still_hold(answers) else None


def _write(entry: Path, answers: Answers, packed: bytes) -> None:
    contents = marshal.dumps((answers, packed))
    with suppress(OSError):
        write_whole(entry, _digest(contents) + contents, durable=False)
        for old in sorted(entry.parent.glob("*.build"), key=os.path.getmtime)[:-_MOST_ENTRIES]:
            old.unlink()
