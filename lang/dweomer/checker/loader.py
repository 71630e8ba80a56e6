"""Paths to packages: which files share a namespace, and what each `use` finds."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath

from attrs import define, field

from dweomer.checker.disk import MAX_FILE_BYTES, Disk
from dweomer.checker.sheet_files import read_sheets
from dweomer.support.bundled import bundled_folders
from dweomer.support.stack import stack_for_a_call
from dweomer.support.system import collector_paused, home_folder, portable
from dweomer.support.wording import did_you_mean
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.encoding import decode
from dweomer.syntax.parser import Parsed, parse
from dweomer.syntax.source import Source, Span
from dweomer.syntax.trees import parse_unless_stored

_HERE = Path()
_LEAST_BYTES_STORED = 500
PRELUDE = Path(__file__).with_name("prelude.dw")


@define(eq=False, repr=False)
class Package:
    """A library, ruleset or scenario: files that share one namespace."""

    name: str
    files: list[File] = field(factory=list)
    reach: set[Package] = field(factory=set)
    """Every package that it uses, directly or not."""
    problems: list[Diagnostic] = field(factory=list)
    """Faults in reading it, after which checking it would only add noise."""
    scenarios: list[ast.Module] = field(factory=list)
    """The files in its folder that are no part of it because they have statements."""
    folder: Path | None = None
    """Where it was read from, if it is a folder."""
    is_standard: bool = False
    """Whether it is part of the standard library."""
    disk: Disk | None = None
    """For a host's rules, all that was read, so that more can be declared on top of the very same scripts."""
    mods: list[Package] = field(factory=list)
    """A player's mods, in load order, with the libraries that only they use. Set only on the package being checked."""

    def using(self, other: Package) -> Package:
        """The same files, as if they had one more `use`."""
        package = Package(self.name, reach={*self.reach, other, *other.reach}, problems=self.problems, mods=self.mods)
        package.files += (File(package, file.name, file.parsed, file.sheets) for file in self.files)
        return package

    def in_order(self) -> list[Package]:
        """Itself and all that it uses, each after what it uses. The order of `use` lines plays no part."""
        ordered = sorted([*self.reach, self], key=lambda each: (len(each.reach), each.name))
        under_mods = [each for each in ordered if each not in self.mods and each.reach.isdisjoint(self.mods)]
        return list(dict.fromkeys([*under_mods, *self.mods, *ordered]))

    def add_mods(self, mods: Sequence[Package]) -> None:
        """Each comes after those before it, and after what it uses. A scenario or a host sees all of their names."""
        base = {each for each in (self, *self.reach) if each not in mods and each.reach.isdisjoint(mods)}
        self.mods = list(dict.fromkeys(each for mod in mods for each in mod.in_order() if each not in base))
        if not any(self is mod or self in mod.reach for mod in mods):
            self.reach |= {each for mod in mods for each in (mod, *mod.reach)}


@define(eq=False, repr=False)
class File:
    package: Package
    name: str
    """Its path within the package."""
    parsed: Parsed
    sheets: dict[str, Source] = field(factory=dict)
    """The spreadsheets that it names, by their paths from its folder."""

    def name_of(self, source: Source) -> str:
        """The path within the package of this file's own text, or of one of its sheets."""
        sheet = next((path for path, each in self.sheets.items() if each is source), None)
        return (PurePosixPath(self.name).parent / sheet).as_posix() if sheet else self.name


class Loader:
    """Reads each package once. Raises OSError for a file that cannot be read."""

    def __init__(self, search_path: Sequence[Path] = (), disk: Disk | None = None) -> None:
        self.disk = disk or Disk()
        self._search_path = [*map(self.disk.resolve, search_path), *bundled_folders()]
        self._packages: dict[Path, Package] = {}
        self._loading: list[Package] = []
        self._moddable: list[Path] = []
        self._parsed: dict[Path, tuple[Parsed, tuple[Diagnostic, ...]]] = {}
        self._earlier: dict[str, Parsed] = {}
        self._prelude = Package("prelude")
        self._prelude.files.append(File(self._prelude, PRELUDE.name, self._read(PRELUDE)[0]))

    def reuse_trees(self, package: Package) -> None:
        """Wherever a file still has the text that it had in this package, take its tree from there."""
        trees = (file.parsed for each in package.in_order() for file in each.files)
        self._earlier = {tree.module.span.source.path: tree for tree in trees}

    def units(self, path: Path) -> list[Package]:
        """Everything at a path that is checked by itself: rulesets, scenarios and test files."""
        path = self.disk.resolve(path)
        if not self.disk.is_folder(path):
            return [self.load(path if self._stands_alone(path) else self._library_around(path) or path)]
        if not self._is_ruleset(path):
            return [unit for child in self.disk.children(path) for unit in self.units(child)]
        return [self.load(path), *(self.load(script) for script in self.scripts(path) if self._stands_alone(script))]

    def containing(self, script: Path) -> Package:
        """The package that a file is part of: itself, or else the widest ruleset around it."""
        script = self.disk.resolve(script)
        folder = self._library_around(script) or self._widest_ruleset(script.parent)
        is_part = not self._stands_alone(script) and self._is_ruleset(folder) and script in self.scripts(folder)
        return self.load(folder if is_part else script)

    def _widest_ruleset(self, folder: Path) -> Path:
        """A stray script in a home or top-level folder does not make one ruleset of all that is below."""
        if not self._is_ruleset(folder):
            return folder
        home = home_folder()
        for outer in folder.parents[:2]:  # a folder between them may hold only folders
            if len(outer.parts) <= 2 or (home and home.is_relative_to(outer)):
                break
            if any(map(self.disk.is_file, self.disk.children(outer))):
                return self._widest_ruleset(outer) if self._is_ruleset(outer) else folder
        return folder

    def load(self, path: Path) -> Package:
        """The package that is this file or folder."""
        path = self.disk.resolve(path)
        if path not in self._packages:
            package = self._packages[path] = Package(path.stem)
            is_folder = self.disk.is_folder(path)
            package.folder = path if is_folder else None
            package.is_standard = path.parent == bundled_folders()[0]
            for script in (
                [each for each in self.scripts(path) if not self._stands_alone(each)] if is_folder else [path]
            ):
                parsed, unreadable = self._read(script)
                package.problems += unreadable
                sheets = read_sheets(self.disk, script, parsed.module, package.problems)
                package.files.append(File(package, script.relative_to(path.parent).as_posix(), parsed, sheets))
            package.scenarios = self._scenarios_in(path)
            with stack_for_a_call():  # libraries may use each other in a long chain
                self._follow_uses(package, path)
        return self._packages[path]

    def _scenarios_in(self, folder: Path) -> list[ast.Module]:
        scripts = self.scripts(folder) if self.disk.is_folder(folder) else ()
        modules = (self._read(script)[0].module for script in scripts if not script.stem.startswith("test_"))
        return [module for module in modules if module.statements]

    def load_text(self, source: Source, home: Path = _HERE) -> Package:
        """A script that is not on disk. Its `use` looks beside the path that it claims."""
        path = self.disk.resolve(home / source.path)
        package = Package(path.stem)
        parsed = parse(source)
        sheets = read_sheets(self.disk, path, parsed.module, package.problems)
        package.files.append(File(package, path.name, parsed, sheets))
        self._follow_uses(package, path)
        return package

    def load_rulesets(self, rulesets: Sequence[str], more: Source, home: Path = _HERE) -> Package:
        """A script that uses all of these, each given as for `locate`."""
        package = self.load_text(more, home)
        package.disk = self.disk
        for used in self._load_each(rulesets, package, home):
            package.reach |= {used, *used.reach}
        return package

    def with_mods(self, package: Package, mods: Sequence[str], home: Path = _HERE) -> Package:
        """Adds a player's mods to it, each given as for `locate`. They can `use` what it uses, wherever that lies."""
        if mods:
            self._moddable = [path for path, each in self._packages.items() if each is package or each in package.reach]
            package.add_mods(list(self._load_each(mods, package, home)))
        return package

    def _load_each(self, rulesets: Sequence[str], package: Package, home: Path) -> Iterator[Package]:
        """One that cannot be found is a problem of the package."""
        user = home.absolute() / "-"
        for ruleset in rulesets:
            found = self.locate(ruleset, user, home)
            if found and (used := self.load(found)).files:
                yield used
                continue
            span = Span(Source("<input>", ruleset), 0, len(ruleset))
            problem = self._not_found(ast.Name(span, ruleset), user)
            if not found and not ruleset.isidentifier():
                message = f"there is no file or folder `{ruleset}`"
                hint = f"paths start from {user.parent}"
                problem = problem._replace(message=message, hint=hint)
            package.problems.append(problem)

    def find(self, name: str, user: Path) -> Path | None:
        """What `use name` means in the package at `user`."""
        return next((path for path in self._candidates(name, user) if path != user and self._is_library(path)), None)

    def _candidates(self, name: str, user: Path) -> Iterator[Path]:
        yield from self.disk.called(user.parent, name)
        yield from (folder for folder in user.parents if folder.name == name)
        yield from (path for path in self._moddable if path.stem == name)
        yield from (path for folder in self._search_path for path in self.disk.called(folder, name))
        if folder := self.disk.installed(name):
            yield from (*self.disk.called(folder, name), folder)

    def locate(self, ruleset: str, user: Path | None = None, home: Path = _HERE) -> Path | None:
        """A ruleset that is given by name, as for `use`, or else by its path."""
        named = self.find(ruleset, user or Path.cwd() / "-") if ruleset.isidentifier() else None
        is_there = ruleset and (self.disk.is_folder(home / ruleset) or self.disk.is_file(home / ruleset))
        return named or (home / ruleset if is_there else None)

    def scripts(self, folder: Path) -> Iterator[Path]:
        for child in self.disk.children(folder):
            yield from self.scripts(child) if self.disk.is_folder(child) else [child]

    def _is_ruleset(self, folder: Path) -> bool:
        """Not so for a folder whose scripts `use` what lies beside them: each of those is a library of its own."""
        if folder in self._search_path or not self._is_library(folder):
            return False
        children = self.disk.children(folder)
        used = {name.text for script in filter(self.disk.is_file, children) for name in _uses(self._read(script)[0])}
        beside = {child.stem for child in children if self._is_library(child)}
        return all(name == folder.name or self.find(name, folder) for name in used & beside)

    def _is_library(self, path: Path) -> bool:
        scripts = self.disk.children(path) if self.disk.is_folder(path) else [path]
        return any(self.disk.is_file(script) and not self._stands_alone(script) for script in scripts)

    def _stands_alone(self, script: Path) -> bool:
        """Scenarios and test files use a ruleset; they are no part of it, even inside its folder."""
        return script.stem.startswith("test_") or bool(self._read(script)[0].module.statements)

    def _read(self, script: Path) -> tuple[Parsed, tuple[Diagnostic, ...]]:
        if script not in self._parsed:
            shown = os.path.relpath(script) if script.is_relative_to(Path.cwd()) else portable(str(script))
            data = self.disk.read(script)
            tree = self._earlier.get(shown)
            is_same = tree and tree.module.span.source.text.encode(errors="surrogatepass") == data
            self._parsed[script] = (tree, ()) if tree and is_same else _parse(shown, data, self.disk.is_unsaved(script))
        return self._parsed[script]

    def _library_around(self, script: Path) -> Path | None:
        return next((folder for folder in script.parents if folder.parent in self._search_path), None)

    def _follow_uses(self, package: Package, path: Path) -> None:
        package.reach.add(self._prelude)
        self._loading.append(package)
        for file in package.files:
            if "use" in file.parsed.lost_words:
                package.problems += file.parsed.problems
            for name in _uses(file.parsed):
                found = self.find(name.text, path)
                used = self.load(found) if found else None
                if used is None:
                    package.problems.append(self._not_found(name, path))
                elif used in self._loading:
                    message = f"`{package.name}` and `{used.name}` use each other"
                    hint = "move what both need into a third library"
                    package.problems.append(Diagnostic("circular-use", message, name.span, hint=hint))
                else:
                    package.reach |= {used, *used.reach}
        self._loading.pop()

    def _not_found(self, name: ast.Name, user: Path) -> Diagnostic:
        folders = [folder for folder in (user.parent, *self._search_path) if self.disk.is_folder(folder)]
        known = [entry.stem for folder in folders for entry in self.disk.children(folder)]
        hint = f"put `{name.text}.dw` or a folder `{name.text}` beside this script, or name its place with --path"
        beside = self.disk.called(user.parent, name.text) if name.text.isidentifier() else []
        if script := next(filter(self.disk.is_file, beside), None):
            hint = f"`{name.text}.dw` is a scenario or a test file; a library has declarations only"
            hint = why_left_out(module) if (module := self._read(script)[0].module).statements else hint
        elif beside and (scenarios := self._scenarios_in(beside[0])):
            hint = why_left_out(scenarios[0])
        elif self.disk.is_file(user / f"{name.text}.dw"):
            hint = "the files of one folder already share their names, so remove this line"
        message = f"there is no library or ruleset called `{name.text}`"
        return Diagnostic("unknown-library", message, name.span, did_you_mean(name.text, known), hint)


def why_left_out(scenario: ast.Module) -> str:
    return f"the statement at {scenario.statements[0].span} makes that file a scenario; a library has declarations only"


def _uses(parsed: Parsed) -> list[ast.Name]:
    return [name for node in parsed.module.declarations if isinstance(node, ast.Use) for name in node.names]


@lru_cache(maxsize=1024)
def _parse(path: str, data: bytes, is_unsaved: bool) -> tuple[Parsed, tuple[Diagnostic, ...]]:
    empty = ast.Module(Span(Source(path, ""), 0, 0), "", (), ())
    try:
        if len(data) > MAX_FILE_BYTES:
            message = f"this file is larger than {MAX_FILE_BYTES:,} bytes"
            raise CheckError([Diagnostic("limit", message, empty.span, hint="split it into a folder of files")])
        with collector_paused():
            is_worth_storing = len(data) >= _LEAST_BYTES_STORED and not is_unsaved
            return (parse_unless_stored if is_worth_storing else parse)(decode(path, data)), ()
    except CheckError as error:
        return Parsed(empty, (), (), frozenset()), error.diagnostics
