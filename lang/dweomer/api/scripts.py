"""The built scripts behind a `Rules`, and the snippets of code that its games have checked against them."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dweomer.driver.build import Build
from dweomer.driver.cache import rules_build
from dweomer.ir.types import Type
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Value
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.source import Source, Span

if TYPE_CHECKING:
    from dweomer.checker.snippets import Snippet
    from dweomer.syntax import ast

Declarations = tuple[tuple[str, str], ...]
"""What `Game.run` has declared on top of the rulesets: the name and the text of each declaration."""


class Parsed(NamedTuple):
    module: ast.Module
    names: frozenset[str]
    """Every name that its statements mention."""


@lru_cache(maxsize=256)
def parse_code(code: str) -> Parsed:
    """Raises CheckError."""
    from dweomer.syntax import ast
    from dweomer.syntax.parser import parse

    parsed = parse(Source("<input>", code))
    if parsed.problems:
        raise CheckError(parsed.problems)
    names = frozenset(node.text for node in ast.walk(parsed.module.statements) if isinstance(node, ast.Name))
    return Parsed(parsed.module, names)


class Prepared(NamedTuple):
    """A snippet that is checked and ready to run."""

    snippet: Snippet
    code: Callable[..., Any] | None
    """Its compiled form, if that was asked for."""

    def run(self, machine: Machine, slots: list[Value]) -> None:
        """`slots` starts with the values of the given variables. Afterwards it has the value of every local."""
        if isinstance(machine, Compiled):
            assert self.code
            try:
                slots[:] = self.code(machine, machine.limits.depth, *slots) or ()
            finally:
                machine.come_back(machine.limits.depth)
        else:
            machine.call((self.snippet.function,), slots)


def _usable(home: str) -> str:
    """A pickle may have come from another machine, where the working folder was different."""
    return home if os.path.isdir(home) else os.getcwd()


def _is_missing(mod: str, rulesets: tuple[str, ...], path: tuple[str, ...], home: str) -> bool:
    """Whether the mod, or something that it uses, cannot be found."""
    from dweomer.checker.loader import Loader

    loader = Loader([Path(home, each) for each in path])
    package = loader.with_mods(loader.load_rulesets(rulesets, Source("<input>", ""), Path(home)), [mod], Path(home))
    return any(problem.code == "unknown-library" for each in (package, *package.reach) for problem in each.problems)


class Scripts:
    """Shared by all the games of one `Rules`. Raises CheckError."""

    def __init__(
        self,
        rulesets: tuple[str, ...],
        path: tuple[str, ...],
        home: str,
        declarations: Declarations = (),
        mods: tuple[str, ...] = (),
        earlier: Build | None = None,
        missing_mods: tuple[str, ...] = (),
    ) -> None:
        self.rulesets = rulesets
        self.mods = mods
        self.missing_mods = missing_mods
        """Those of `mods` that are left out. They stay in the list, so that one which is installed again is used."""
        self.path = path
        self.home = _usable(home)
        self.declarations = declarations
        folders = [Path(self.home, each) for each in path]
        declared = "\n".join(text for _, text in declarations)
        present = [mod for mod in mods if mod not in missing_mods]
        self.build = rules_build(rulesets, folders, Path(self.home), declared, earlier, present)
        self.checker_lock = threading.RLock()
        """Checking a snippet changes the checker's state, so one thread does it at a time."""
        self.prepare = lru_cache(maxsize=256)(self._prepare)
        self.type_called = lru_cache(maxsize=256)(self._type_called)

    @classmethod
    def skipping_missing_mods(
        cls,
        rulesets: tuple[str, ...],
        path: tuple[str, ...],
        home: str,
        declarations: Declarations,
        mods: tuple[str, ...],
    ) -> Scripts:
        """For a pickle, which must open even if the player has since uninstalled a mod."""
        try:
            return cls(rulesets, path, home, declarations, mods)
        except CheckError:
            missing = tuple(mod for mod in mods if _is_missing(mod, rulesets, path, _usable(home)))
            if not missing:
                raise
        return cls(rulesets, path, home, declarations, mods, missing_mods=missing)

    def mod_warnings(self) -> list[Diagnostic]:
        return [
            Diagnostic(
                "unknown-library",
                f"the mod `{mod}`, or a library that it uses, is no longer there, so the mod is left out",
                Span(Source("<input>", mod), 0, len(mod)),
                hint="its saved values are kept aside, and come back if it is installed again",
                severity="warning",
            )
            for mod in self.missing_mods
        ]

    def read_again(self) -> Scripts:
        read = Scripts.skipping_missing_mods if self.missing_mods else Scripts
        return read(self.rulesets, self.path, self.home, self.declarations, self.mods)

    def declaring(self, more: Mapping[str, str]) -> Scripts:
        """The same files, even if they have since been edited, with more declarations. Itself if none is new."""
        declarations = tuple({**dict(self.declarations), **more}.items())
        if declarations == self.declarations:
            return self
        return Scripts(self.rulesets, self.path, self.home, declarations, self.mods, self.build, self.missing_mods)

    def _prepare(self, code: str, variables: tuple[tuple[str, Type], ...], compiled: bool) -> Prepared:
        from dweomer.checker.snippets import check_snippet

        with self.checker_lock:
            snippet = check_snippet(self.build.checked(), parse_code(code).module, dict(variables))
            lowered = self.build.lower(snippet.function) if compiled else None
        if compiled and lowered is None:
            message = "this is nested too deep to compile"
            raise CheckError([Diagnostic("limit", message, snippet.function.span, hint="split it into functions")])
        return Prepared(snippet, lowered)

    def _type_called(self, written: str) -> Type | None:
        from dweomer.checker.snippets import type_called

        with self.checker_lock:
            return type_called(self.build.checked(), written)
