"""Finding a pickled game's scripts again, after its program has been moved or copied."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import PurePath
from typing import NamedTuple

from dweomer.support.system import local, portable

Whereabouts = tuple[str, dict[str, str]]
"""Where the program was when it made a pickle: its working folder, and the files of some of its modules."""


class Places(NamedTuple):
    """What `load` was given. Names and relative paths start from `home`."""

    rulesets: tuple[str, ...]
    path: tuple[str, ...]
    mods: tuple[str, ...]
    home: str

    def each(self, change: Callable[[str], str]) -> "Places":
        rulesets, path, mods = (tuple(map(change, part)) for part in self[:3])
        return Places(rulesets, path, mods, change(self.home))


def whereabouts(caller: str) -> Whereabouts:
    files = {name: _file_of(name) for name in (caller, "__main__")}
    return portable(os.getcwd()), {name: portable(file) for name, file in files.items() if file}


def followed(places: Places, was_at: Whereabouts) -> Places:
    """Each place moves as the program has, if there is something at the place that this leads to."""
    old_working_folder, old_files = was_at
    moves = []
    for name, old in old_files.items():
        old_folder, file_name = os.path.split(local(old))
        if new := _file_of(name):
            new_folder, new_name = os.path.split(new)
            # Another of the program's scripts may open the pickle, but so may a tool that is no part of it.
            if new_name == file_name or os.path.exists(os.path.join(new_folder, file_name)):
                moves.append((old_folder, new_folder))

    def follow(path: str) -> str:
        if not os.path.isabs(path):
            return path
        # The working folder says less about where the program is than its own files do.
        from_here = _moved(path, [(local(old_working_folder), os.getcwd())])
        candidates = [*_moved(path, moves), path, *from_here] if old_files else [*from_here, path]
        return next(filter(os.path.exists, candidates), path)

    relative = [each for part in places[:3] for each in part if not os.path.isabs(each)]

    def has_scripts(home: str) -> bool:
        return any(os.path.exists(os.path.join(home, each + end)) for each in relative for end in ("", ".dw"))

    homes = [*([os.getcwd()] if places.home == local(old_working_folder) else []), *_moved(places.home, moves)]
    found = places.each(follow)._replace(home=next(filter(has_scripts, homes), places.home))
    if places.mods:
        for move in moves if old_files else [(local(old_working_folder), os.getcwd())]:
            found = _with_own_mods(places, found, move)
    return found


def _with_own_mods(places: Places, found: Places, move: tuple[str, str]) -> Places:
    """A copy of an install has its own mods. One that it lacks was uninstalled, and the old copy's must not run."""
    old_folder, new_folder = move
    before = _ruleset_files(places)
    now = _ruleset_files(found)
    if any(_is_inside(file, old_folder) for file in before & now):  # the program has moved without its scripts
        return found
    carried = [moved for file in before for moved in _moved(file, [move]) if moved in now]
    install = os.path.commonpath([new_folder, *carried])

    def in_install(old: str, otherwise: str) -> str:
        moved = _moved(old, [move]) if os.path.isabs(old) and otherwise == old else ()
        return next((each for each in moved if _is_inside(each, install)), otherwise)

    found = found._replace(mods=tuple(map(in_install, places.mods, found.mods)))
    if not all(map(os.path.isabs, places.mods)):  # those are looked for in `path`, and from `home`
        path = tuple(map(in_install, places.path, found.path))
        moved = found._replace(path=path, home=in_install(places.home, found.home))
        if len(_ruleset_files(moved)) >= len(now):
            return moved
    return found


def _ruleset_files(places: Places) -> set[str]:
    """The files and folders that the rulesets may be. One that ships with Dweomer has none."""
    paths = (
        os.path.normpath(os.path.join(places.home, folder, ruleset + end))
        for ruleset in places.rulesets
        for folder in ("", *places.path)
        for end in ("", ".dw")
    )
    return set(filter(os.path.exists, paths))


def _is_inside(path: str, folder: str) -> bool:
    return PurePath(path).is_relative_to(folder)


def _moved(path: str, moves: list[tuple[str, str]]) -> Iterator[str]:
    """Where the path would be after each move of a folder."""
    for old, new in moves:
        with suppress(ValueError):  # Windows has no path from one drive to another
            if old != new:
                yield os.path.normpath(os.path.join(new, os.path.relpath(path, old)))


def _file_of(module: str) -> str | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    if module not in sys.modules:
        with suppress(ImportError, ValueError):
            spec = find_spec(module)
            file = spec.origin if spec and spec.has_location else None
    return os.path.abspath(file) if file else None
