"""Finding a pickled game's scripts again, after its program has been moved or copied."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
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
        new = _file_of(name)
        if new and os.path.basename(new) == os.path.basename(old):  # else it is another program that has the pickle
            moves.append((os.path.dirname(local(old)), os.path.dirname(new)))

    def moved(path: str) -> Iterator[str]:
        for old, new in moves:
            with suppress(ValueError):  # Windows has no path from one drive to another
                if old != new:
                    yield os.path.normpath(os.path.join(new, os.path.relpath(path, old)))

    def follow(path: str) -> str:
        return next(filter(os.path.exists, moved(path)), path) if os.path.isabs(path) else path

    relative = [each for part in places[:3] for each in part if not os.path.isabs(each)]

    def has_scripts(home: str) -> bool:
        return any(os.path.exists(os.path.join(home, each + end)) for each in relative for end in ("", ".dw"))

    homes = [*([os.getcwd()] if places.home == local(old_working_folder) else []), *moved(places.home)]
    return places.each(follow)._replace(home=next(filter(has_scripts, homes), places.home))


def _file_of(module: str) -> str | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    if module not in sys.modules:
        with suppress(ImportError, ValueError):
            spec = find_spec(module)
            file = spec.origin if spec and spec.has_location else None
    return os.path.abspath(file) if file else None
