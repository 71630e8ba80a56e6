"""The files of a cache. One that is missing, damaged or unwritable is simply not used."""

import hashlib
import os
import zlib
from contextlib import suppress
from pathlib import Path

from dweomer.support.system import write_whole

_CHECKSUM_BYTES = 4


def entry_name(key: object, suffix: str) -> str:
    return hashlib.sha256(repr(key).encode(errors="surrogatepass")).hexdigest()[:32] + suffix


def read_entry(entry: Path) -> bytes | None:
    try:
        with open(entry, "rb", buffering=0) as file:
            checksum = file.read(_CHECKSUM_BYTES)
            contents = file.read()
    except OSError:
        return None
    return contents if contents and _checksum(contents) == checksum else None


def write_entry(entry: Path, contents: bytes) -> None:
    with suppress(OSError):
        write_whole(entry, _checksum(contents) + contents, durable=False)


def _checksum(contents: bytes) -> bytes:
    """It need only show damage, since no one else can write here. A hash would add a tenth to a warm start."""
    return zlib.crc32(contents).to_bytes(_CHECKSUM_BYTES)


def mark_as_used(entry: Path) -> None:
    with suppress(OSError):
        os.utime(entry)


def drop_old_entries(folder: Path, suffix: str, most_bytes: int) -> None:
    """Keeps those that were last written or marked, and always the last three, which may belong together."""
    with suppress(OSError), os.scandir(folder) as listed:
        entries = [(each.stat(), each.path) for each in listed if each.name.endswith(suffix)]
        total = 0
        for place, (status, path) in enumerate(sorted(entries, key=lambda entry: -entry[0].st_mtime)):
            total += status.st_size
            if total > most_bytes and place >= 3:
                os.unlink(path)
