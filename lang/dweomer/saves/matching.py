"""Where each name in a save belongs in today's scripts.

Names are saved as keys. A top-level name's key is `library.name`, or `path/of/file.dw._name` if it is private. A
field's key is `name`, or `_name@path/of/file.dw`. A key that would equal another gets a `'` at its end.
"""

from collections import Counter
from collections.abc import Callable, Collection, Container, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from dweomer.ir.program import Kind, Program, Rename, ScriptFile, is_within, plain_name
from dweomer.ir.types import Declared
from dweomer.saves.files import Json, part
from dweomer.saves.manifest import Pairing, files_in


class Move(NamedTuple):
    """Where a `renamed` line sends a saved name."""

    target: str
    library_was_loaded: bool
    """Whether the saved game had the library that the line is in."""
    line_was_there: bool
    """Whether the saved game had the line itself, even if its target or owner has been renamed since."""


class Namespace:
    """Places the keys of one owner: the top level, a kind, a record or an enum.

    `same` gives the place of a key that has not been renamed, `declared` what the scripts say became of it, and
    `undone` the places that keys had before the edit that has just been undone.
    """

    def __init__(
        self,
        saved: Collection[str],
        same: Callable[[str], str | None],
        declared: Callable[[str], Move | None],
        undone: Mapping[str, str],
    ) -> None:
        self.same = same
        self.declared = declared
        self.undone = undone
        self._saved = set(saved)
        self._given_back = set(undone.values())
        self._occupants = {place: key for key in saved if (place := same(key))}

    def is_new(self, place: str) -> bool:
        """Whether the save has nothing that belongs there."""
        return place not in self._occupants

    def place(self, key: str) -> str | None:
        if key in self.undone:
            return self.undone[key]
        move = self.declared(key)
        place = move.target if move and self._follows(key, move, set()) else self.same(key)
        return None if place in self._given_back else place

    @cached_property
    def merged(self) -> set[str]:
        """The places that more than one saved key goes to."""
        return {place for place, keys in Counter(map(self.place, self._saved)).items() if place and keys > 1}

    @cached_property
    def _senders(self) -> Counter[str]:
        """For each place, how many saved keys are declared to go there."""
        return Counter(move.target for move in map(self.declared, self._saved) if move)

    def _follows(self, key: str, move: Move, chain: set[str]) -> bool:
        """Whether a rename applies. If the old name is in use again, it applies only to a save from before it."""
        if self.same(key) is None:
            return True
        if not move.library_was_loaded:
            return False
        occupant = self._occupants.get(move.target)
        if occupant is None:  # the save may have the target under an earlier name
            return not (move.line_was_there and self._senders[move.target] > 1)
        if occupant in chain:  # the names have been swapped, so the save has the same ones either way
            return not move.line_was_there
        next_move = self.declared(occupant)
        if next_move is None or (move.line_was_there and not next_move.line_was_there):
            return False
        return self._follows(occupant, next_move, chain | {key})


class Matcher:
    """Compares a save's manifest, which may be empty, with a program. Raises Damaged."""

    def __init__(self, program: Program, manifest: Json) -> None:
        self.saved_files = files_in(manifest)
        self._files = program.names.files
        pairing = Pairing(self.saved_files, self._files)
        self.paired = pairing.files
        self.libraries = pairing.libraries
        self.origins = {key: file for file in self.saved_files for key in file.declares}
        self.homes = {key: file for file in self._files for key in file.declares}
        self._saved_enums = part(manifest, "enums", dict, {})
        self._saved_renames = [(file, rename) for file in self.saved_files for rename in file.renames]
        self._by_name: dict[str, list[str]] = {}
        for key in self.homes:
            self._by_name.setdefault(bare_name(key), []).append(key)
        self._renames = [(file, rename) for file in self._files for rename in file.renames]
        self._moves = [(file, old, new) for file in self._files for old, new in file.moves]
        # A key may mention a path that the manifest lacks, if it comes from a save that had none.
        listed = {file.path for file in self.saved_files}
        taken = set(self.paired.values())
        self._by_saved_path = {file.path: file for file in self._files if file.path not in listed and file not in taken}
        self._by_saved_path |= {old.path: new for old, new in self.paired.items()}
        loaded = {self.libraries.get(file.library) for file in self.saved_files}
        self._loaded_before = loaded or {file.library for file in self._files}

    # Files

    def file_at(self, saved_path: str) -> ScriptFile | None:
        """Today's file that had this path."""
        return self._by_saved_path.get(saved_path)

    def _moved_from(self, saved_path: str) -> Iterator[tuple[ScriptFile, list[ScriptFile]]]:
        """For each `renamed "old" -> "new"` that covers a path: the file that says so, and those that it points to."""
        for file, old, new in self._moves:
            if is_within(saved_path, old):
                targets = [each for each in self._files if is_within(each.path, new)]
                counterpart = new + saved_path.removeprefix(old)
                yield file, [each for each in targets if each.path == counterpart] or targets

    def _move(self, file: ScriptFile, target: str, rename: Rename | None = None) -> Move:
        return Move(target, file.library in self._loaded_before, rename is None or self._was_there(file, rename))

    def _was_there(self, file: ScriptFile, rename: Rename) -> bool:
        """Keys change when a file or a library moves, so the lines of one file are compared by their names."""
        for saved_file, saved in self._saved_renames:
            if saved == rename:
                return True
            if plain_name(saved.old) == plain_name(rename.old):
                moved_to = (each for _, targets in self._moved_from(saved_file.path) for each in targets)
                if (
                    (self.paired.get(saved_file) is file or file in moved_to)
                    and self._leads_to(saved.owner, rename.owner, "")
                    and self._leads_to(saved.new, rename.new, rename.owner)
                ):
                    return True
        return False

    def _leads_to(self, saved_key: str, key: str, owner: str) -> bool:
        """Whether two keys have one name, or a line renames the first to the second."""
        name = bare_name(plain_name(saved_key))
        return name == bare_name(plain_name(key)) or any(
            (each.owner, plain_name(each.old), each.new) == (owner, name, key) for _, each in self._renames
        )

    # Top-level names

    def origin(self, key: str) -> str:
        """The path of the file that declared it. Without a manifest, a public name tells only its library."""
        return self.origins[key].path if key in self.origins else key.rpartition(".")[0]

    def library_of(self, key: str) -> str | None:
        """Today's library that is the one that declared a public name."""
        return self.libraries.get(self.origins[key].library if key in self.origins else key.rpartition(".")[0])

    def namesakes(self, key: str) -> list[str]:
        """Today's keys for the same name."""
        return self._by_name.get(bare_name(key), [])

    def same_top_level(self, key: str) -> str | None:
        if not self.saved_files:
            return key if key in self.homes else None
        if key in self.origins:
            file = self.paired.get(self.origins[key])
        elif key.endswith("'"):  # it lost its place to another of that name
            return None
        else:
            file = self.file_at(self.origin(key))
        found = [each for each in self.namesakes(key) if self.homes[each] is file]
        if not _is_private(key):
            found += [each for each in self.namesakes(key) if self.homes[each].library == self.library_of(key)]
        return found[0] if found else None

    def declared_top_level(self, key: str) -> Move | None:
        if not self._renames and not self._moves:
            return None
        is_private = _is_private(key)
        moves = list(self._moved_from(self.origin(key)))
        if not is_private and key not in self.origins:  # its file is not known, so any of its library's may be meant
            inside = [old for _, old, _ in self._moves if is_within(old, self.origin(key))]
            moves += [move for old in inside for move in self._moved_from(old)]
        files = [self.file_at(self.origin(key)), *(each for _, targets in moves for each in targets)]
        libraries = {self.library_of(key), *(file.library for file in files if file)}
        for file, rename in self._renames:
            is_in_reach = file in files if is_private else not libraries.isdisjoint((file.library, *file.uses))
            if not rename.owner and rename.old == bare_name(key) and is_in_reach:
                return self._move(file, rename.new, rename)
        for file, targets in moves:
            if not is_private:
                targets = [each for each in self._files if each.library == targets[0].library]
            found = [each for each in self.namesakes(key) if self.homes[each] in targets]
            if len(found) == 1:
                return self._move(file, found[0])
        return None

    def moved_down(self, key: str) -> list[str]:
        """The keys that a public name may have now, if its library has passed it to one that it uses."""
        library = self.library_of(key)
        if _is_private(key) or library not in self._loaded_before:
            return []
        used = next((file.uses for file in self._files if file.library == library), ())
        return [each for each in self.namesakes(key) if self.homes[each].library in used]

    # Fields and members

    def saved_members(self, saved_key: str) -> Json:
        """Those that an enum had. None if the save does not say."""
        return self._saved_enums.get(saved_key)

    def same_member(self, key: str, places: Container[str]) -> str | None:
        name, _, path = key.partition("@")
        if path:
            file = self.file_at(path)
            key = f"{name}@{file.path}" if file else ""
        return key if key in places else None

    def declared_member(self, key: str, owner: Declared, places: Container[str]) -> Move | None:
        owners = {each.key for each in owner.ancestors} if isinstance(owner, Kind) else {owner.key}
        name, _, path = key.partition("@")
        moves = list(self._moved_from(path)) if path else []
        files = [self.file_at(path), *(each for _, targets in moves for each in targets)]
        spellings = {f"{name}@{file.path}" for file in files if file} if path else {name}
        for file, rename in self._renames:
            if rename.owner in owners and rename.old in spellings and rename.new in places:
                return self._move(file, rename.new, rename)
        for file, targets in moves:
            found = [place for each in targets if (place := f"{name}@{each.path}") in places]
            if len(found) == 1:
                return self._move(file, found[0])
        return None

    def moved_with_its_type(self, key: str, kind: Kind) -> list[str]:
        """The keys that a private field may have now, if the type that declares it has gone to another file."""
        path = key.partition("@")[2]
        ancestors = {each.key for each in kind.ancestors}
        types = [self.same_top_level(each) for each, file in self.origins.items() if file.path == path]
        places = {f"{plain_name(key)}@{self.homes[each].path}" for each in types if each and each in ancestors}
        return [place for place in kind.stored if place in places]


def bare_name(key: str) -> str:
    """A top-level name as it was written."""
    return key.rpartition(".")[2].rstrip("'")


def _is_private(key: str) -> bool:
    return bare_name(key).startswith("_")
