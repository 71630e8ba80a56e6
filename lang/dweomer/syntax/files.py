"""Where Dweomer keeps things, and writing a file all or not at all."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path | None:
    """Loading from a cache runs code, so there is none unless the folder is this user's alone to write to."""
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
