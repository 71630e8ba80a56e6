"""The manifest: what a save records of the scripts that made it, and how its files are paired with today's.

Saves from the first release have none. Their files are then known only by the paths inside their keys.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from dweomer.ir.program import Program, Rename, ScriptFile
from dweomer.ir.types import EnumType
from dweomer.saves.files import Damaged, Json, part

_Trait = Callable[[ScriptFile], Hashable]


def manifest_of(program: Program) -> Json:
    enums = [each for each in program.names.types if isinstance(each, EnumType)]
    return {
        "fingerprint": fingerprint(program),
        "files": [file_as_json(file) for file in program.names.files],
        "enums": {enum.key: list(enum.members) for enum in enums},
    }


def fingerprint(program: Program) -> str:
    """Equal for two programs only if they have the same files, with the same text."""
    files = [(file.path, file.digest) for file in program.names.files]
    return hashlib.sha256(ascii(files).encode()).hexdigest()[:16]


def file_as_json(file: ScriptFile) -> Json:
    data: Json = {"path": file.path, "library": file.library, "digest": file.digest}
    if file.declares:
        data["declares"] = list(file.declares)
    if file.renames:
        data["renames"] = [list(rename) for rename in file.renames]
    return data


def files_in(manifest: Json) -> list[ScriptFile]:
    """Raises Damaged."""
    files = []
    for data in part(manifest, "files", list, []):
        renames = [texts(each) for each in part(data, "renames", list, [])]
        if any(len(each) != len(Rename._fields) for each in renames):
            raise Damaged("its list of scripts has a rename that is not whole")
        file = ScriptFile(
            path=part(data, "path", str),
            library=part(data, "library", str),
            digest=part(data, "digest", str),
            declares=texts(data.get("declares", [])),
            renames=tuple(Rename(*each) for each in renames),
        )
        files.append(file)
    return files


def texts(data: Json) -> tuple[str, ...]:
    if type(data) is not list or not all(type(each) is str for each in data):
        raise Damaged("its list of scripts has a name that is not text")
    return tuple(data)


class Pairing:
    """Which of today's files and libraries are the ones that a save knew.

    A file is the same if it has the same text, wherever it now is, or else the same path. A file that has both moved
    and changed cannot be told from an unrelated one, so it is left unpaired.
    """

    def __init__(self, saved: Sequence[ScriptFile], present: Sequence[ScriptFile]) -> None:
        self._saved = saved
        self._present = present
        self.files: dict[ScriptFile, ScriptFile] = {}
        self.libraries: dict[str, str] = {}
        self._pair(lambda file: (file.library, file.path, file.digest))
        self._pair(lambda file: (file.path, file.digest))
        self._pair(lambda file: (_path_in_library(file), file.digest))
        self._pair(lambda file: file.digest)
        self._pair(lambda file: file.path)
        self._pair_libraries()
        self._pair(
            lambda file: (self.libraries.get(file.library), _path_in_library(file)),
            lambda file: (file.library, _path_in_library(file)),
        )

    def _pair(self, saved_trait: _Trait, present_trait: _Trait | None = None) -> None:
        """Pairs two of the files that are left if they alone have some trait."""
        taken = set(self.files.values())
        saved = _grouped((file for file in self._saved if file not in self.files), saved_trait)
        present = _grouped((file for file in self._present if file not in taken), present_trait or saved_trait)
        for trait, files in saved.items():
            if len(files) == len(present[trait]) == 1:
                self.files[files[0]] = present[trait][0]

    def _pair_libraries(self) -> None:
        """A library is the one of the same name. If there is none, it is a new one that has most of its files."""
        sizes = Counter(file.library for file in self._saved)
        present = {file.library for file in self._present}
        shared = Counter((old.library, new.library) for old, new in self.files.items())
        for (old, new), count in shared.most_common():
            has_same_name = old.rstrip("'") == new.rstrip("'")
            is_renamed = old not in present and new not in sizes and 2 * count > sizes[old]
            if (has_same_name or is_renamed) and new not in self.libraries.values():
                self.libraries.setdefault(old, new)
        for name in sorted(present - set(self.libraries.values())):
            self.libraries.setdefault(name, name)


def _path_in_library(file: ScriptFile) -> str:
    return file.path.partition("/")[2]


def _grouped(files: Iterable[ScriptFile], trait: _Trait) -> dict[Hashable, list[ScriptFile]]:
    groups = defaultdict(list)
    for file in files:
        groups[trait(file)].append(file)
    return groups
