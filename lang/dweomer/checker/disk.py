"""Every question that loading asks of the file system. If all the answers still hold, so does a cached program."""

import hashlib
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 2_000_000
ENTRY_POINTS = "dweomer.rulesets"

Answers = dict[tuple[str, str], object]


class Disk:
    def __init__(self, unsaved: Mapping[Path, str] | None = None) -> None:
        self.answers: Answers = {}
        self._unsaved = unsaved or {}
        self._memory: dict[tuple[str, str], Any] = {}

    def copy(self) -> "Disk":
        """It gives the same answers, whatever has been edited since."""
        disk = Disk(self._unsaved)
        disk._memory = dict(self._memory)
        return disk

    def _ask(self, question: str, subject: object) -> Any:
        key = question, str(subject)
        if key not in self._memory:
            self._memory[key] = answer = _QUESTIONS[question](key[1])
            self.answers[key] = _digest(answer)
        return self._memory[key]

    def is_folder(self, path: Path) -> bool:
        return bool(self._ask("sort", path) == "folder")

    def is_file(self, path: Path) -> bool:
        return path in self._unsaved or bool(self._ask("sort", path) == "file")

    def resolve(self, path: Path) -> Path:
        return Path(self._ask("resolve", path))

    def children(self, folder: Path) -> list[Path]:
        """Its scripts and folders, in order, but for hidden ones."""
        return [folder / name for name in self._ask("children", folder)]

    def read(self, script: Path) -> bytes:
        """Stops just past MAX_FILE_BYTES."""
        if script in self._unsaved:
            return self._unsaved[script].encode(errors="replace")
        return bytes(self._ask("read", script))

    def installed(self, name: str) -> Path | None:
        """The folder of the Python package that offers a ruleset of this name."""
        folder = self._ask("installed", name)
        return Path(folder) if folder else None


def still_hold(answers: Answers) -> bool:
    try:
        return all(_digest(_QUESTIONS[question](subject)) == was for (question, subject), was in answers.items())
    except OSError:
        return False


def _digest(answer: object) -> object:
    return hashlib.blake2b(answer, digest_size=16).digest() if isinstance(answer, bytes) else answer


def _children(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(
            each.name for each in entries if not each.name.startswith((".", "__pycache__")) and _belongs(each)
        )


def _belongs(entry: os.DirEntry[str]) -> bool:
    """A link counts only if it leads to a script, so that a mod can show no other file in its errors."""
    if entry.is_symlink():
        return entry.name.endswith(".dw") and os.path.realpath(entry).endswith(".dw") and not entry.is_dir()
    return entry.is_dir() or (entry.name.endswith(".dw") and entry.is_file())


def _read(script: str) -> bytes:
    with open(script, "rb") as file:
        return file.read(MAX_FILE_BYTES + 1)


def _installed(name: str) -> str | None:
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    for entry in entry_points(group=ENTRY_POINTS, name=name):
        top, *inner = entry.module.split(".")  # finding only the top one imports nothing
        spec = find_spec(top)
        for folder in (spec and spec.submodule_search_locations) or ():
            return os.path.join(folder, *inner)
    return None


_QUESTIONS: dict[str, Callable[[str], object]] = {
    "sort": lambda path: "folder" if os.path.isdir(path) else "file" if os.path.isfile(path) else None,
    "resolve": os.path.realpath,
    "children": _children,
    "read": _read,
    "installed": _installed,
}
