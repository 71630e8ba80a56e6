"""All that Dweomer asks of the platform: settings of the Python process, the clock, memory, and files."""

import gc
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

PACKAGE = Path(__file__).parent.parent
FROZEN_VERSION = "source-digest.txt"
"""A file that the PyInstaller hook puts in the package, since a frozen program has no source files."""
_REPLACE_TRIES = 20
_REPLACE_PAUSE = 0.05
"""Seconds between those tries."""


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


def is_terminal(stream: TextIO | None) -> bool:
    """Whether a person is at the other end. On Windows `isatty` is not enough, since it is also true of NUL."""
    if stream is None or not stream.isatty():
        return False
    if sys.platform != "win32":
        return True
    buffer = getattr(stream, "buffer", None)
    return type(getattr(buffer, "raw", buffer)).__name__ == "_WindowsConsoleIO"


def home_folder() -> Path | None:
    """None for a user who has no home, such as a bare uid in a container."""
    try:
        return Path.home()
    except RuntimeError:
        return None


def cache_folder() -> Path | None:
    """Loading from a cache runs code, so there is none unless the folder is this user's alone to write to."""
    from platformdirs import user_cache_path

    # With no home folder, platformdirs raises RuntimeError. Its older versions give a path that starts with `~`.
    with suppress(OSError, RuntimeError):
        folder = user_cache_path("dweomer")
        if not folder.is_absolute():
            return None
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if os.name != "posix" or (status.st_uid == os.getuid() and not status.st_mode & 0o022):
            return folder
    return None


def _bundle_folders() -> dict[str, str]:
    """The folder of a frozen program's files, as it is given and as it resolves, each under a name of its own."""
    folder = getattr(sys, "_MEIPASS", None)  # set by PyInstaller
    return {"<bundle>": os.path.realpath(folder), "<bundle as given>": folder} if folder else {}


def portable(path: str) -> str:
    """A path that is the same at the next start, though a one-file program is unpacked in a new folder each time."""
    for name, folder in _bundle_folders().items():
        if (path + os.sep).startswith(folder + os.sep):
            return name + path.removeprefix(folder)
    return path


def local(path: str) -> str:
    """The reverse of `portable`, for this run."""
    for name, folder in _bundle_folders().items():
        if path.startswith(name):
            return folder + path.removeprefix(name)
    return path


def write_whole(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Write a file so that a reader sees either the old contents or the new, whatever goes wrong.

    A `durable` write also survives a power cut, and waits a little for a file that is in use.
    """
    path = Path(os.path.realpath(path))
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(OSError):
            draft.chmod(path.stat().st_mode)
        _replace(draft, path, _REPLACE_TRIES if durable else 0)
    except BaseException as error:
        with suppress(OSError):
            draft.chmod(0o600)  # Windows does not delete a read-only file
        with suppress(OSError):
            draft.unlink()
        if isinstance(error, OSError) and error.errno:
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def _replace(draft: Path, path: Path, retries: int) -> None:
    """Windows refuses while another program has either file open, as virus scanners and cloud sync briefly do."""
    for _ in range(retries):
        try:
            return os.replace(draft, path)
        except PermissionError:
            time.sleep(_REPLACE_PAUSE)
    return os.replace(draft, path)
