"""The files of a cache. One that is missing, damaged or unwritable is simply not used."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from dweomer.support.system import write_whole

_DIGEST_BYTES = 32


def entry_name(key: object, suffix: str) -> str:
    return hashlib.sha256(repr(key).encode(errors="surrogatepass")).hexdigest()[:32] + suffix


def read_entry(entry: Path) -> bytes | None:
    try:
        data = entry.read_bytes()
    except OSError:
        return None
    contents = data[_DIGEST_BYTES:]
    return contents if hashlib.sha256(contents).digest() == data[:_DIGEST_BYTES] else None


def write_entry(entry: Path, contents: bytes) -> None:
    with suppress(OSError):
        write_whole(entry, hashlib.sha256(contents).digest() + contents, durable=False)


def drop_old_entries(folder: Path, suffix: str, most: int) -> None:
    with suppress(OSError):
        entries = [os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(suffix)]
        if len(entries) > most:
            for old in sorted(entries, key=os.path.getmtime)[:-most]:
                os.unlink(old)
