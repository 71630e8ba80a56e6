"""Builds kept in the user's own cache folder. An entry that is stale, damaged or unwritable is simply not used.

A scenario has two entries where it can: one for its libraries, which other scenarios share, and a small one for what it
adds. Compiling and packing take longer than checking, so they wait while the libraries are being edited: the first run
after an edit only checks, and the next run with the same libraries fills the cache.
"""

import marshal
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dweomer.checker.disk import Answers, still_hold, without_text_of
from dweomer.driver.build import Build
from dweomer.support.entries import drop_old_entries, entry_name, mark_as_used, read_entry, write_entry
from dweomer.support.system import FROZEN_VERSION, PACKAGE, cache_folder, collector_paused, portable

_SUFFIX = ".build"
_MOST_BYTES = 200_000_000


class _Entry(NamedTuple):
    answers: Answers
    packed: bytes
    """A scenario's build, or nothing if it was not compiled. For a host's rules, their `Disk`."""
    libraries: str = ""
    """Their fingerprint, if the build was checked on top of them."""
    mark: bytes = b""
    """Which pack of them it refers to."""


class _Base(NamedTuple):
    build: Build
    libraries: str
    mark: bytes


def scenario_build(file: Path, search_path: Sequence[Path], *, to_run: bool, mods: Sequence[str] = ()) -> Build:
    """It caches the checked libraries. If it is `to_run`, it also caches their compiled code and the scenario's."""
    path = _entry_path(("scenario", str(file), *mods), search_path)
    old = _read(path)
    is_unchanged = old is not None and still_hold(old.answers)
    if old and is_unchanged and (found := _unpacked(old)):
        return found
    from dweomer.checker.loader import Loader
    from dweomer.checker.reuse import fingerprint, leaves_libraries_alone
    from dweomer.driver.libraries import Libraries

    loader = Loader(search_path)
    libraries = Libraries()
    with collector_paused(), suppress(_TooDeep):
        base = _read_base(old.libraries) if old and still_hold(without_text_of(file, old.answers)) else None
        if base:
            loader.reuse_trees(base.build.checked().package)
        package = loader.with_mods(loader.load(file), mods)
        key = fingerprint(package) if leaves_libraries_alone(package) else ""
        if not (base and base.libraries == key):
            base = _read_base(key)
        if base:
            libraries.keep(base.build)
        build = libraries.build(package)
        if not path:
            return build
        is_settled = old is None or is_unchanged or bool(key and old.libraries == key)
        lacks_code = bool(to_run and base and not base.build.is_compiled)
        if build.base and (lacks_code or (is_settled and not base)):
            base = _write_base(key, build.base, with_code=to_run)
        entry = _Entry(loader.disk.answers, b"", key)
        if to_run and build.base and base:
            entry = entry._replace(packed=_pack(build, with_cases=True, on_base=True), mark=base.mark)
        elif to_run and is_settled:
            entry = entry._replace(packed=_pack(build, with_cases=True))
        _write(path, entry)
    return build


def rules_build(
    rulesets: Sequence[str],
    search_path: Sequence[Path],
    home: Path,
    declarations: str = "",
    earlier: Build | None = None,
    mods: Sequence[str] = (),
) -> Build:
    """`declarations` is script text to add to the rulesets. It changes often, so a build with any is not cached.

    With an `earlier` build of these rulesets, their files are taken as they were then.
    """
    what = "rules", str(len(rulesets)), *rulesets, *mods, str(home)
    path = None if declarations else _entry_path(what, search_path)
    old = _read(path)
    if old and still_hold(old.answers) and (found := _unpacked_rules(old)):
        return found
    from dweomer.checker.check import examine
    from dweomer.checker.loader import Loader
    from dweomer.checker.reuse import fingerprint_for_a_host
    from dweomer.driver.libraries import Libraries
    from dweomer.syntax.source import Source

    disk = earlier.checked().package.disk if earlier else None
    loader = Loader(search_path, disk and disk.copy())
    with collector_paused(), suppress(_TooDeep):
        package = loader.with_mods(loader.load_rulesets(rulesets, Source("<input>", declarations), home), mods, home)
        if earlier:
            libraries = Libraries()
            if earlier.base or not earlier.checked().package.files[0].parsed.module.declarations:
                libraries.keep(earlier.base or earlier)
            return libraries.build(package)
        # The same rules may have been loaded from another folder, so only the disk's answers are kept under `path`.
        entry = _Entry(loader.disk.answers, pickle.dumps(loader.disk), fingerprint_for_a_host(package))
        if not (found := _unpacked_rules(entry)):
            found = Build.of(examine(package))
            _write_base(entry.libraries, found)
        if path:
            _write(path, entry)
    assert found
    return found


def _unpacked_rules(entry: _Entry) -> Build | None:
    base = _read_base(entry.libraries)
    if base:
        base.build.packed_disk = entry.packed
    return base.build if base else None


class _TooDeep(Exception):
    """The build is too deep to pickle, so it is checked again each time."""


def _pack(build: Build, **stages: bool) -> bytes:
    try:
        return build.pack(**stages)
    except RecursionError:
        raise _TooDeep from None


def _entry_path(what: tuple[str, ...], search_path: Sequence[Path]) -> Path | None:
    folders = [portable(str(each)) for each in (*search_path, os.getcwd())]
    return _path_for(([portable(each) for each in what], folders))


def _path_for(key: object) -> Path | None:
    folder = cache_folder()
    return folder and folder / entry_name((key, _version()), _SUFFIX)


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


def _contents(path: Path | None) -> bytes | None:
    if path is None:
        return None
    mark_as_used(path)
    return read_entry(path)


def _read(path: Path | None) -> _Entry | None:
    contents = _contents(path)
    return _Entry(*marshal.loads(contents)) if contents else None


def _write(path: Path, entry: _Entry) -> None:
    write_entry(path, marshal.dumps(tuple(entry)))
    drop_old_entries(path.parent, _SUFFIX, _MOST_BYTES)


def _unpacked(entry: _Entry) -> Build | None:
    if not entry.mark:
        return Build.unpack(entry.packed) if entry.packed else None
    base = _read_pack(entry.libraries, entry.mark)
    return Build.unpack(entry.packed, base.build) if base else None


def _read_base(libraries: str) -> _Base | None:
    latest = _read(_path_for(libraries)) if libraries else None
    return latest and _read_pack(libraries, latest.mark)


def _read_pack(libraries: str, mark: bytes) -> _Base | None:
    packed = _contents(_path_for((libraries, mark)))
    return _Base(Build.unpack(packed), libraries, mark) if packed else None


def _write_base(libraries: str, build: Build, *, with_code: bool = True) -> _Base:
    """Two packs of one build may number their objects differently, so each has a mark and an entry of its own."""
    mark = os.urandom(16)
    if (latest := _path_for(libraries)) and (pack := _path_for((libraries, mark))):
        write_entry(pack, _pack(build, with_code=with_code, with_checker=True))
        _write(latest, _Entry({}, b"", libraries, mark))
    return _Base(build, libraries, mark)
