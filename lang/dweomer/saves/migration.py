"""Rewrites a save that other scripts made, so that its keys are today's.

A name that has no place today gets a key that nothing in the program has. So the reader needs only exact keys, and can
set the rest aside as it is. The new manifest records what was moved, so that undoing the edit moves it back.
Kinds or enum members that were merged are not recorded, since their values can no longer be told apart.

Data of an unexpected shape is left alone, for the reader to report.
"""

import re
from collections.abc import Collection, Container, Iterable
from functools import partial

from dweomer.ir.program import Kind, Program, ScriptFile, plain_name
from dweomer.ir.types import Declared, EnumType, RecordType
from dweomer.saves.files import Json, is_map_entry, part
from dweomer.saves.manifest import file_as_json, fingerprint, manifest_of, texts
from dweomer.saves.matching import Matcher, Namespace, bare_name

_TOP_LEVEL = ""


def migrated(data: Json, program: Program) -> tuple[Json, list[str]]:
    """A copy of the data, if it needs any change, and a warning for each choice that was in doubt. Raises Damaged."""
    manifest = part(data, "scripts", dict, {})
    if manifest.get("fingerprint") == fingerprint(program):
        return data, []
    return _Migration(data, manifest, program).run()


class _Migration:
    def __init__(self, data: Json, manifest: Json, program: Program) -> None:
        self._data = data
        self._manifest = manifest
        self._program = program
        self._matcher = matcher = Matcher(program, manifest)
        self._types = {each.key: each for each in program.names.types}
        last_edit = part(manifest, "last_edit", dict, {})
        self._undone = part(last_edit, "moved", dict, {}) if last_edit.get("from") == fingerprint(program) else {}
        self._moved: dict[str, dict[str, str]] = {}
        """By the key of their owner, the keys that this migration has changed: from the new key to the old."""
        self._advice: dict[str, None] = {}
        self._doubts: dict[str, None] = {}
        self._has_unplaced = False
        # A save lists all its variables. Without a manifest, we must assume that it knew all of today's types.
        known = [*(matcher.origins or self._types), *part(data, "fields", dict)]
        self._top_level = Namespace(
            known, matcher.same_top_level, matcher.declared_top_level, self._undone_in(_TOP_LEVEL)
        )
        self._keys: dict[str, str] = {}
        self._members: dict[tuple[str, str], str] = {}
        self._layouts: dict[object, dict[str, str]] = {}
        """The results of `_new_field_keys`, which are the same for most entities of a kind."""

    def run(self) -> tuple[Json, list[str]]:
        data = dict(self._data)
        data.update(self._fields(self._data, _TOP_LEVEL))
        data["entities"] = [self._entity(each) for each in part(data, "entities", list)]
        data["answers"] = self._value(data.get("answers"))
        data["locals"] = self._locals(part(data, "locals", dict, {}))
        data["scripts"] = self._new_manifest()
        return data, list(self._doubts)

    def _undone_in(self, saved_owner: str) -> dict[str, str]:
        moved = part(self._undone, saved_owner, dict, {})
        return dict(zip(moved, texts(list(moved.values())), strict=True))

    def _record_move(self, owner: str, old: str, new: str) -> None:
        if old != new:
            self._moved.setdefault(owner, {})[new] = old

    # Values

    def _value(self, data: Json) -> Json:
        if type(data) is list:
            return [self._value(each) for each in data]
        if type(data) is not dict:
            return data
        match data:
            case {"enum": str(enum), "member": str(member)}:
                return {"enum": self._used_key(enum), "member": self._member(enum, member)}
            case {"kind": str(kind)}:
                return {"kind": self._used_key(kind)}
            case {"record": str(record), "fields": dict()}:
                return {"record": self._used_key(record), **self._fields(data, record)}
            case {"map": list(entries)} if all(map(is_map_entry, entries)):
                return {"map": self._entries(entries)}
        return {tag: self._value(inner) for tag, inner in data.items()}

    def _entries(self, saved: list[Json]) -> list[Json]:
        """If a rename would give two entries one key, the one that it moves keeps its old key, and so is set aside."""
        entries: list[Json] = self._value(saved)
        taken = {repr(new[0]) for old, new in zip(saved, entries, strict=True) if new[0] == old[0]}
        for old, new in zip(saved, entries, strict=True):
            if new[0] != old[0] and repr(new[0]) in taken:
                new[0] = old[0]
            taken.add(repr(new[0]))
        return entries

    def _entity(self, data: Json) -> Json:
        kind = part(data, "kind", str)
        return {**data, "kind": self._used_key(kind), **self._fields(data, kind)}

    def _locals(self, saved: Json) -> Json:
        """The type of a `let` is saved as it would be written."""
        values = {name: self._value(part(saved, name, dict).get("value")) for name in saved}
        names = {bare_name(old): bare_name(self._key(old)) for old in [*self._matcher.origins, *self._keys]}
        return {
            name: {
                "type": re.sub(r"\w+", lambda word: names.get(word[0], word[0]), part(saved[name], "type", str)),
                "value": value,
            }
            for name, value in values.items()
        }

    # Top-level names and enum members

    def _key(self, saved: str) -> str:
        if saved not in self._keys:
            key = self._keys[saved] = self._place_top_level(saved) or self._spare_top_level_key(saved)
            if key != saved and not (key in self._types and key in self._top_level.merged):
                self._record_move(_TOP_LEVEL, saved, key)
        return self._keys[saved]

    def _used_key(self, saved: str) -> str:
        """As `_key`, for a type that the save has a value of."""
        key = self._key(saved)
        if key not in self._types:
            self._note_unplaced_top_level(saved)
        elif not self._manifest and key == saved and (move := self._top_level.declared(saved)):
            self._note_doubt(bare_name(saved), bare_name(move.target))
        return key

    def _place_top_level(self, saved: str) -> str | None:
        if place := self._top_level.place(saved):
            return place
        found = [each for each in self._matcher.moved_down(saved) if self._may_be_new(each)]
        return found[0] if len(found) == 1 else None

    def _may_be_new(self, key: str) -> bool:
        return self._top_level.is_new(key) or (not self._manifest and key in self._types)

    def _spare_top_level_key(self, saved: str) -> str:
        """For a name that has no place. If its file or library is still here, the key follows that."""
        matcher = self._matcher
        name = bare_name(saved)
        if saved in matcher.origins and matcher.origins[saved] not in matcher.paired:
            key = saved
        elif name.startswith("_"):
            key = f"{self._path_now(matcher.origin(saved))}.{name}"
        else:
            library = matcher.library_of(saved)
            key = f"{library}.{name}" if library and not saved.endswith("'") else saved
        return _unused(key, matcher.homes, self._keys.values())

    def _member(self, saved_enum: str, saved: str) -> str:
        if (saved_enum, saved) not in self._members:
            self._members[saved_enum, saved] = self._place_member(saved_enum, saved)
        return self._members[saved_enum, saved]

    def _place_member(self, saved_enum: str, saved: str) -> str:
        enum = self._types.get(self._key(saved_enum))
        if not isinstance(enum, EnumType):
            return saved
        listed = self._matcher.saved_members(saved_enum)
        namespace = self._namespace(saved_enum, enum, enum.members, enum.members if listed is None else texts(listed))
        name = namespace.place(saved) or _unused(saved, enum.members)
        if listed is None and name == saved and (move := namespace.declared(saved)):
            self._note_doubt(saved, move.target)
        self._has_unplaced |= name not in enum.members
        if name not in namespace.merged:
            self._record_move(enum.key, saved, name)
        return name

    def _namespace(
        self, saved_owner: str, owner: Declared, places: Container[str], saved: Collection[str]
    ) -> Namespace:
        same = partial(self._matcher.same_member, places=places)
        declared = partial(self._matcher.declared_member, owner=owner, places=places)
        return Namespace(saved, same, declared, self._undone_in(saved_owner))

    # Fields and variables

    def _fields(self, data: Json, saved_owner: str) -> Json:
        """The `fields` and `kept` of an entity, a record or the top level."""
        fields = part(data, "fields", dict)
        kept = part(data, "kept", dict, {})
        untouched = tuple(key for key, note in kept.items() if key in fields and note == {"default": fields[key]})
        layout = (saved_owner, tuple(fields), untouched)
        if layout not in self._layouts:
            self._layouts[layout] = self._new_field_keys(saved_owner, fields, untouched)
        keys = self._layouts[layout]
        return {
            "fields": {new: self._value(fields[old]) for old, new in keys.items()},
            "kept": {new: self._value(kept[old]) for old, new in keys.items() if old in kept},
        }

    def _new_field_keys(self, saved_owner: str, saved: Collection[str], untouched: Container[str]) -> dict[str, str]:
        """From each saved key to its new one. No two get the same, and an untouched default may get none."""
        owner_key = saved_owner and self._key(saved_owner)
        owner = self._types.get(owner_key)
        places: Collection[str] = ()
        if saved_owner == _TOP_LEVEL:
            places = {variable.key for variable in self._program.variables}
            namespace = self._top_level
            wanted = {key: self._key(key) for key in saved}
        elif isinstance(owner, Kind | RecordType):
            places = owner.stored if isinstance(owner, Kind) else owner.fields
            namespace = self._namespace(saved_owner, owner, places, saved)
            wanted = {key: self._field_key(key, owner, places, namespace) for key in saved}
        else:
            return {key: self._spare_field_key(key, ()) for key in saved}
        # A value that a rename sends to a place comes after one that play has put there, but before a mere default.
        keys: dict[str, str] = {}
        for key in sorted(saved, key=lambda key: (key in untouched, namespace.same(key) != wanted[key])):
            if wanted[key] not in keys.values():
                keys[key] = wanted[key]
            elif key not in untouched:
                keys[key] = _unused(key, places, keys.values(), {*wanted.values()} - {wanted[key]})
        for old, new in keys.items():
            self._record_move(owner_key, old, new)
            if new not in places and owner is None:
                self._note_unplaced_top_level(old)
            elif new not in places:
                self._note_unplaced_field(old, [each for each in places if namespace.is_new(each)])
        return {key: keys[key] for key in saved if key in keys}

    def _field_key(self, saved: str, owner: Declared, places: Container[str], namespace: Namespace) -> str:
        if place := namespace.place(saved):
            return place
        found = self._matcher.moved_with_its_type(saved, owner) if isinstance(owner, Kind) else []
        found = [each for each in found if namespace.is_new(each)]
        return found[0] if len(found) == 1 else self._spare_field_key(saved, places)

    def _spare_field_key(self, saved: str, places: Container[str]) -> str:
        name, _, path = saved.partition("@")
        return _unused(f"{name}@{self._path_now(path)}" if path else name, places)

    # The new manifest

    def _path_now(self, saved_path: str) -> str:
        """A file that is gone keeps its path, unless another has taken it."""
        if file := self._matcher.file_at(saved_path):
            return file.path
        return _unused(saved_path, {file.path for file in self._program.names.files})

    def _new_manifest(self) -> Json:
        manifest = manifest_of(self._program)
        if self._has_unplaced:  # so that the files can be recognised when they return
            gone = [file for file in self._matcher.saved_files if file not in self._matcher.paired]
            manifest["files"] += [file_as_json(self._carried(file)) for file in gone]
        if self._advice:
            manifest["advice"] = list(self._advice)
        if self._moved and self._manifest:
            manifest["last_edit"] = {"from": self._manifest.get("fingerprint"), "moved": self._moved}
        return manifest

    def _carried(self, file: ScriptFile) -> ScriptFile:
        present = self._program.names.files
        library = self._matcher.libraries.get(file.library) or _unused(file.library, {each.library for each in present})
        keys = [self._key(key) for key in file.declares]
        return file._replace(
            path=_unused(file.path, {each.path for each in present}),
            library=library,
            declares=tuple(key for key in keys if key not in self._matcher.homes),
        )

    # Warnings

    def _note_unplaced_top_level(self, saved: str) -> None:
        self._has_unplaced = True
        keys = [key for key in self._matcher.namesakes(saved) if self._may_be_new(key)]
        self._advise(self._matcher.origin(saved), [self._matcher.homes[key].path for key in keys])

    def _note_unplaced_field(self, saved: str, new_places: Iterable[str]) -> None:
        self._has_unplaced = True
        name, _, path = saved.partition("@")
        if path:
            self._advise(path, [place.partition("@")[2] for place in new_places if plain_name(place) == name])

    def _advise(self, old: str, candidates: list[str]) -> None:
        """Something from the old path has no place, and these files have something new of the same name."""
        # If only the first part of the path differs, then the whole library may have been renamed.
        inner = old.partition("/")[2]
        alike = [new for new in candidates if new.partition("/")[2] == inner or old == _first_part(old)]
        pairs = [(_first_part(old), _first_part(new)) for new in alike] or [(old, new) for new in candidates]
        for old_path, new_path in pairs:
            if old_path != new_path:
                line = f'renamed "{old_path}" -> "{new_path}"'
                self._advice[f"if what was in {old_path} is now in {new_path}, add this line there: `{line}`"] = None

    def _note_doubt(self, old: str, new: str) -> None:
        self._doubts[f"this save may be older than the rename of `{old}` to `{new}`; its `{old}` stays `{old}`"] = None


def _first_part(path: str) -> str:
    return path.partition("/")[0].removesuffix(".dw")


def _unused(key: str, *taken: Container[str]) -> str:
    while any(key in each for each in taken):
        key += "'"
    return key
