"""Work of the parser that outlives a process: Lark's tables, and the syntax tree of each file.

An entry is named for all that it was made from, the parser's own source included, so it cannot be stale. It is looked
for first among those that were prepared when Dweomer was installed, and then in the user's cache.
"""

import hashlib
from functools import cache
from pathlib import Path

from dweomer.support.entries import drop_old_entries, entry_name, read_entry, write_entry
from dweomer.support.system import FROZEN_VERSION, PACKAGE, cache_folder

PREPARED = PACKAGE / "_prepared"
"""Filled by hatch_build.py."""
_SUFFIX = ".parsed"
_MOST_BYTES = 30_000_000


def name_for(*inputs: str) -> str:
    return entry_name((inputs, _version()), _SUFFIX)


def fetch(name: str) -> bytes | None:
    if prepared := read_entry(PREPARED / name):
        return prepared
    folder = cache_folder()
    return read_entry(folder / name) if folder else None


def store(name: str, contents: bytes) -> None:
    if folder := cache_folder():
        write_entry(folder / name, contents)
        _tidy_once(folder)


@cache
def _tidy_once(folder: Path) -> None:
    drop_old_entries(folder, _SUFFIX, _MOST_BYTES)


@cache
def _version() -> bytes:
    """By contents, since installing a file changes its time."""
    files = [*_files_in("syntax"), *_files_in("support"), PACKAGE / FROZEN_VERSION]
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files if file.is_file())).digest()


def _files_in(subpackage: str) -> list[Path]:
    return sorted((PACKAGE / subpackage).glob("[!.]*"), key=lambda file: file.name)
