"""Every question that loading asks of the file system.

The answers are recorded. A cached program is up to date for as long as asking again gives the same answers.
"""

import hashlib
import os
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from dweomer.support.system import local, portable

MAX_FILE_BYTES = 2_000_000
ENTRY_POINTS = "dweomer.rulesets"

Answers = dict[tuple[str, str], object]


class Disk:
    """`unsaved` has an editor's open files, by resolved path. They count as if they had been saved."""

    def __init__(self, unsaved: Mapping[Path, str] | None = None) -> None:
        self.answers: Answers = {}
        self._unsaved = unsaved or {}
        self._memory: dict[tuple[str, str], Any] = {}
        self._leading_to_unsaved: dict[Path, set[str]] = {}
        for script in (each for each in self._unsaved if _is_script(each.name)):
            for path in (each for each in (script, *script.parents) if each.name and not _is_hidden(each.name)):
                self._leading_to_unsaved.setdefault(path.parent, set()).add(path.name)

    def copy(self) -> "Disk":
        """A disk that gives the answers that this one gave, even for files that have been edited since."""
        disk = Disk(self._unsaved)
        disk._memory = dict(self._memory)
        return disk

    def _ask(self, question: str, subject: object) -> Any:
        key = question, str(subject)
        if key not in self._memory:
            self._memory[key] = answer = _QUESTIONS[question](key[1])
            self.answers[question, portable(key[1])] = _digest(answer)
        return self._memory[key]

    def is_folder(self, path: Path) -> bool:
        return self._ask("sort", path) == "folder" or bool(self._unsaved_in(path))

    def is_file(self, path: Path) -> bool:
        return path in self._unsaved or bool(self._ask("sort", path) == "file")

    def resolve(self, path: Path) -> Path:
        return Path(self._ask("resolve", path))

    def children(self, folder: Path) -> list[Path]:
        """Its scripts and folders, in order, but for hidden ones."""
        unsaved = self._unsaved_in(folder)
        is_new = unsaved and self._ask("sort", folder) is None
        saved = [] if is_new else self._ask("children", folder)
        return [folder / name for name in sorted({*saved, *unsaved})]

    def called(self, folder: Path, name: str) -> list[Path]:
        """The folder `name` and the script `name.dw`, if this folder has them with the name in just that case."""
        unsaved = [each for each in self._unsaved_in(folder) if _is_called(each, name)]
        return [folder / each for each in sorted({*self._ask("called", folder / name), *unsaved})]

    def _unsaved_in(self, folder: Path) -> set[str]:
        """The names in this folder that are unsaved scripts, or that lead to one."""
        return self._leading_to_unsaved.get(self.resolve(folder), set()) if self._unsaved else set()

    def is_unsaved(self, script: Path) -> bool:
        return bool(self._unsaved) and self.resolve(script) in self._unsaved

    def read(self, script: Path) -> bytes:
        """Stops just past MAX_FILE_BYTES."""
        if self.is_unsaved(script):
            return self._unsaved[self.resolve(script)].encode(errors="replace")
        return bytes(self._ask("read", script))

    def installed(self, name: str) -> Path | None:
        """The folder of the Python package that offers a ruleset of this name."""
        folder = self._ask("installed", name)
        return Path(folder) if folder else None


def without_text_of(script: Path, answers: Answers) -> Answers:
    edited = "read", portable(os.path.realpath(script))
    return {asked: answer for asked, answer in answers.items() if asked != edited}


def still_hold(answers: Answers) -> bool:
    try:
        return all(_digest(_QUESTIONS[question](local(subject))) == was for (question, subject), was in answers.items())
    except OSError:
        return False


def _digest(answer: object) -> object:
    if isinstance(answer, bytes):
        return hashlib.blake2b(answer, digest_size=16).digest()
    return portable(answer) if isinstance(answer, str) else answer


def _children(folder: str) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(each.name for each in entries if not _is_hidden(each.name) and _belongs(each))


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__pycache__"))


def _is_script(name: str) -> bool:
    return name.lower().endswith(".dw")


def _belongs(entry: os.DirEntry[str]) -> bool:
    """A link counts only if it leads to a script, so that a mod can show no other file in its errors."""
    if entry.is_symlink():
        return _is_script(entry.name) and _is_script(os.path.realpath(entry)) and not entry.is_dir()
    return entry.is_dir() or (_is_script(entry.name) and entry.is_file())


def notes_on_links(folder: Path) -> list[str]:
    """A note for each link in a folder that leads to scripts elsewhere. They are not read, which could surprise."""
    root = folder.resolve()
    notes = []
    for parent, subfolders, _ in os.walk(folder):
        subfolders[:] = sorted(name for name in subfolders if not _is_hidden(name))
        for link in filter(Path.is_symlink, (Path(parent, name) for name in subfolders)):
            target = link.resolve()
            is_elsewhere = not (target.is_relative_to(root) or root.is_relative_to(target))
            if is_elsewhere and any(_is_script(name) for _, _, names in os.walk(target) for name in names):
                notes.append(f"{link} is a link to a folder, so its scripts are left out; copy it here, or `use` it")
    return notes


def _called(path: str) -> list[str]:
    """This lists the folder, because Windows and macOS would open `Combat` when asked for `combat`."""
    folder, name = os.path.split(path)
    try:
        entries = os.listdir(folder)
    except OSError:  # a folder may let its files be opened, though it cannot be listed
        entries = [each for each in (name, f"{name}.dw") if os.path.exists(os.path.join(folder, each))]
    return sorted(each for each in entries if _is_called(each, name))


def _is_called(entry: str, name: str) -> bool:
    stem = entry[: -len(".dw")] if _is_script(entry) else entry
    return unicodedata.normalize("NFC", stem) == unicodedata.normalize("NFC", name)  # macOS may split off accents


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
    "called": _called,
    "read": _read,
    "installed": _installed,
}
