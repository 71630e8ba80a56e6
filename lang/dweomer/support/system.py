"""All that Dweomer asks of the platform: settings of the Python process, the clock, memory, and files."""

import gc
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_STACK = 50_000


def make_room_on_the_stack() -> None:
    """For the deepest script that the limits allow. Python-to-Python calls do not use the C stack."""
    if sys.getrecursionlimit() < _STACK:
        sys.setrecursionlimit(_STACK)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Loading makes many objects and frees few, so searching them for garbage would take a third of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def cpu_seconds() -> float:
    """Of this thread. Pyodide has no clock for a thread, but it has only one thread."""
    return getattr(time, "thread_time", time.process_time)()


def resident_bytes() -> int | None:
    """The size of this process in memory. None without psutil, which Pyodide lacks."""
    try:
        import psutil
    except ImportError:
        return None
    return psutil.Process().memory_info().rss


def cache_folder() -> Path | None:
    """Loading from a cache runs code, so there is none unless the folder is this user's alone to write to."""
    from platformdirs import user_cache_path

    with suppress(OSError):
        folder = user_cache_path("dweomer")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022):
            return folder
    return None


def write_whole(path: Path, data: bytes, *, durable: bool = True) -> None:
    """A reader sees the old file or the new one, whatever goes wrong. With `durable`, a power cut included."""
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(OSError):
            draft.chmod(path.stat().st_mode)
        os.replace(draft, path)
    except BaseException as error:
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
