"""Loading rulesets, and starting games on them."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from dweomer.api.game import Game, Objects, named_objects
from dweomer.api.moving import Places, Whereabouts, followed, whereabouts
from dweomer.api.scripts import Declarations, Scripts
from dweomer.api.session import Session
from dweomer.api.session_parts import Options
from dweomer.api.snapshots import load_snapshot
from dweomer.api.values import Name, category_called, from_numpy
from dweomer.ir.program import Sort
from dweomer.ir.types import Category
from dweomer.runtime.limits import DEFAULT_LIMITS, Limits
from dweomer.runtime.stream import new_seed
from dweomer.saves.files import SaveError, parse_save
from dweomer.support.system import local, portable
from dweomer.support.wording import did_you_mean
from dweomer.syntax.diagnostics import Diagnostic

PathName = str | os.PathLike[str]
Listener = Callable[[Any], object]


def load(*rulesets: PathName, path: Sequence[PathName] = (), mods: Sequence[PathName] = ()) -> Rules:
    """Each ruleset or mod is a name, as for `use`, or a path. `path` adds folders in which `use` looks.

    A later mod wins a conflict with an earlier one, and `Rules.warnings` tells of it. Raises CheckError.
    """
    if isinstance(mods, str | os.PathLike | set | frozenset):
        raise TypeError(f"`mods` is a list, in load order, and not {mods!r}")
    caller = sys._getframe(1).f_globals.get("__name__", "__main__")
    return Rules(_texts(rulesets), _texts(path), os.getcwd(), mods=_texts(mods), caller=caller)


def _texts(paths: Sequence[PathName]) -> tuple[str, ...]:
    return tuple(os.fspath(each) for each in paths)


def _options(
    bind: Mapping[str, object] | None,
    limits: object,
    undo_depth: int,
    interpret: bool,
    write_through: bool,
    on_event: Listener | None,
) -> Options:
    limits = DEFAULT_LIMITS if limits is None else limits
    if not isinstance(limits, Limits):
        raise TypeError(f"`limits` must be a dweomer.Limits, such as Limits(steps=10_000), and not {limits!r}")
    for name, limit in limits._asdict().items():
        if not isinstance(limit, int | float if name == "seconds" else int) or not limit >= 0:
            raise ValueError(f"the limit on `{name}` must be a whole number from 0 up, and not {limit!r}")
    if undo_depth is not None and not undo_depth >= 0:
        raise ValueError(f"`undo_depth` must be a whole number from 0 up, and not {undo_depth!r}")
    if on_event is not None and not callable(on_event):
        raise TypeError(f"`on_event` must be a function, and not {on_event!r}")
    return Options(dict(bind or {}), limits, undo_depth, interpret, write_through, on_event)


def _game(session: Session) -> Game:
    for warning in session.bridge.bindings.warnings:
        warnings.warn(warning, stacklevel=3)
    return Game(session)


def _plain_seed(seed: object) -> int | str:
    """A seed that JSON can hold. The dice depend only on a seed's text, so they are the same."""
    number = from_numpy(seed)
    return number if type(number) is int else str(seed)


class Rules:
    """Checked and compiled scripts. They never change, so any number of games can share them."""

    def __init__(
        self,
        rulesets: tuple[str, ...],
        path: tuple[str, ...],
        home: str,
        declarations: Declarations = (),
        mods: tuple[str, ...] = (),
        caller: str = "__main__",
        was_at: Whereabouts | None = None,
    ) -> None:
        """`caller` is the name of the module that loaded them. `was_at` comes from a pickle."""
        places = Places(rulesets, path, mods, home).each(local)
        if was_at:
            places = followed(places, was_at)
        read = Scripts.skipping_missing_mods if was_at else Scripts
        self._scripts = read(places.rulesets, places.path, places.home, declarations, places.mods)
        self._caller = caller

    def _with(self, scripts: Scripts) -> Rules:
        rules = object.__new__(Rules)
        rules._scripts = scripts
        rules._caller = self._caller
        return rules

    def __reduce__(self) -> tuple[Any, ...]:
        scripts = self._scripts
        rulesets, path, mods, home = Places(scripts.rulesets, scripts.path, scripts.mods, scripts.home).each(portable)
        return Rules, (rulesets, path, home, scripts.declarations, mods, self._caller, whereabouts(self._caller))

    def __deepcopy__(self, _: object) -> Rules:
        return self

    def __repr__(self) -> str:
        mods = [f"mods={list(self._scripts.mods)}"] if self._scripts.mods else []
        return f"dweomer.load({', '.join([*map(repr, self._scripts.rulesets), *mods])})"

    @property
    def warnings(self) -> Sequence[Diagnostic]:
        """Likely mistakes in the scripts, which did not stop them from loading, and any mod that a pickle has lost."""
        scripts = self._scripts
        return (*scripts.mod_warnings(), *scripts.build.warnings) if scripts.missing_mods else scripts.build.warnings

    def start(
        self,
        seed: int | float | str | None = None,
        *,
        bind: Mapping[str, object] | None = None,
        limits: Limits | None = None,
        undo_depth: int = 100,
        interpret: bool = False,
        write_through: bool = False,
        on_event: Listener | None = None,
    ) -> Game:
        """A new game. `bind` maps kinds to the host's classes, and extern questions to its functions.

        With `write_through`, a question finds the host's objects as the script has left them so far.
        `on_event` is given each of an action's `events` as the action is kept, between the host's own setters.
        Raises HostError if those do not match the scripts, and ScriptError if setting up the game fails.
        """
        options = _options(bind, limits, undo_depth, interpret, write_through, on_event)
        session = Session(self, options, new_seed() if seed is None else _plain_seed(seed))
        session.start()
        return _game(session)

    def restore(
        self,
        file: PathName,
        *,
        objects: Objects = (),
        bind: Mapping[str, object] | None = None,
        limits: Limits | None = None,
        undo_depth: int = 100,
        interpret: bool = False,
        write_through: bool = False,
        on_event: Listener | None = None,
    ) -> Game:
        """A saved game. Its `warnings` say what no longer fits. Raises SaveError, or OSError."""
        session = Session(self, _options(bind, limits, undo_depth, interpret, write_through, on_event), 0)
        try:
            load_snapshot(session, self, parse_save(Path(file).read_bytes()), named_objects(objects))
        except SaveError as error:
            raise SaveError(f"{file}: {error}") from None
        return _game(session)

    def loads(
        self,
        text: str | bytes,
        *,
        objects: Objects = (),
        bind: Mapping[str, object] | None = None,
        limits: Limits | None = None,
        undo_depth: int = 100,
        interpret: bool = False,
        write_through: bool = False,
        on_event: Listener | None = None,
    ) -> Game:
        """As `restore`, from the text that `Game.dumps` gave. Raises SaveError."""
        session = Session(self, _options(bind, limits, undo_depth, interpret, write_through, on_event), 0)
        load_snapshot(session, self, parse_save(text), named_objects(objects))
        return _game(session)

    def kinds(self, type: str = "Entity") -> list[Name]:
        """Those of one type, in the order that they are declared. One that another hides is `library.name`."""
        category = self._category(type)
        program = self._scripts.build.program
        kinds = [kind for kind in program.kinds if category in kind.ancestors]
        is_hidden = {kind: program.names.categories[kind.name] is not kind for kind in kinds}
        return [Name._of_kind(kind, qualified=is_hidden[kind]) for kind in kinds]

    def functions(self) -> list[str]:
        """The public ones."""
        verbs = self._scripts.build.program.names.verbs
        return sorted(name for name in verbs if verbs[name][0].family is None)

    def data(self, kind: str) -> dict[str, Any]:
        """A kind's public constants, and the defaults of its fields."""
        session = Session(self, Options({}, DEFAULT_LIMITS, 0, False), 0)
        found = self._category(kind)
        fields = getattr(found, "fields", {})
        keys = [
            key for key, field in fields.items() if field.chain and field.sort is not Sort.COMPUTED and key[0] != "_"
        ]
        data: dict[str, Any] = session.read(lambda machine: {key: machine.read(found, key) for key in keys})  # type: ignore[arg-type]
        return data

    def show(self, name: str) -> str:
        """A definition as it stands after overlays, as `dweomer show` prints it. Raises LookupError."""
        from dweomer.reference.definitions import Catalogue
        from dweomer.reference.listing import listing_of

        return listing_of(Catalogue(self._scripts.build.checked()), name)

    def doc(self, name: str) -> str:
        """The docstring of a kind, type or function. Raises LookupError."""
        symbols = self._scripts.build.checked().bodies.symbols
        if category := category_called(name, self._scripts.build.program.names):
            return symbols.shapes[category].layers[0].node.doc
        library, _, name = name.rpartition(".")
        found = [each for each in symbols.by_name[name] if not library or each.package.name == library]
        return ([each for each in found if each.package not in symbols.mods] or found)[-1].layers[0].node.doc

    def _category(self, name: str) -> Category:
        names = self._scripts.build.program.names
        found = category_called(name, names)
        if found is None:
            close = did_you_mean(name, names.categories)
            raise LookupError(f"there is no type or kind called `{name}`; {close}".rstrip("; "))
        return found
