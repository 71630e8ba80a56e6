"""Which ruleset's part of the site each definition goes in, and under what address."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dweomer.checker.loader import File, Loader, Package
from dweomer.checker.symbols import Shape
from dweomer.reference.definitions import Definition
from dweomer.reference.differences import Difference, differences
from dweomer.site.names import Names, Place, place_of
from dweomer.support.bundled import bundled_folders
from dweomer.syntax.source import Source

STANDARD = "stdlib"
_TITLE = re.compile(r"(?P<title>[^\n`]{0,49}[^\n`.!?:])(?:\n\n(?P<rest>.*))?", re.DOTALL)
"""A first paragraph that is short, and is no sentence."""


class Section:
    """One ruleset, with whatever it uses that no other section has. Without a path, it is the standard library."""

    def __init__(self, path: Path | None, package: Package, earlier: Sequence[Section]) -> None:
        self.path = path
        self.package = package
        self.name = package.name
        self.names = Names.of(package)
        self.catalogue = self.names.catalogue
        self.used = [each for each in earlier if each.package in package.reach or each.is_standard]
        self.base = next((each for each in reversed(self.used) if not each.is_standard), None)
        self.overlays: list[Section] = []
        self.packages: set[Package] = package.reach - {each for section in self.used for each in section.packages}
        if path:
            self.packages.add(package)
        self.folder = _slug(self.name)
        while self.folder.lower() in [each.folder.lower() for each in earlier]:
            self.folder += "_"

    @property
    def is_standard(self) -> bool:
        return self.path is None

    @cached_property
    def front_file(self) -> File | None:
        """The script whose docstring introduces the ruleset: its only one, or the one that is named as it is."""
        files = [] if self.is_standard else self.package.files
        return next((file for file in files if len(files) == 1 or file.name == f"{self.name}/{self.name}.dw"), None)

    @cached_property
    def title(self) -> str:
        found = self.front_file and _TITLE.fullmatch(self.front_file.parsed.module.doc)
        return found["title"] if found else "Standard library" if self.is_standard else self.name

    @cached_property
    def introduction(self) -> str:
        doc = self.front_file.parsed.module.doc if self.front_file else ""
        found = _TITLE.fullmatch(doc)
        return found["rest"] or "" if found else doc

    def doc_of(self, file: File) -> str:
        return self.introduction if file is self.front_file else file.parsed.module.doc

    @cached_property
    def files(self) -> list[File]:
        return [file for package in self.package.in_order() if package in self.packages for file in package.files]

    @cached_property
    def everything(self) -> list[Definition]:
        """Private definitions too, and those of what it uses."""
        return list(self.catalogue.definitions())

    @cached_property
    def definitions(self) -> list[Definition]:
        return [each for each in self.everything if each.layers[0].file.package in self.packages if each.name[0] != "_"]

    @cached_property
    def shapes(self) -> list[tuple[Definition, Shape]]:
        return [(each, each.symbol) for each in self.definitions if isinstance(each.symbol, Shape)]

    @cached_property
    def changes(self) -> list[Difference]:
        return differences(self.base.catalogue, self.catalogue) if self.base else []

    # Addresses, each from the root of the site

    def address(self, page: str = "index") -> str:
        return f"reference/{self.folder}/{page}.html"

    @cached_property
    def addresses(self) -> dict[Place, str]:
        """Of each public definition, by the place of its name."""
        found = {}
        for each in self.definitions:
            first = each.layers[0]
            if isinstance(each.symbol, Shape):
                found[place_of(first.span)] = self.address(self.page_name(each.symbol))
            else:
                found[place_of(first.span)] = f"{self.address(self.page_name(first.file))}#{anchor_of(each)}"
        return found

    @cached_property
    def file_addresses(self) -> dict[Place, str]:
        """By the place where each script starts."""
        return {place_of(file.parsed.module.span): self.address(self.page_name(file)) for file in self.files}

    def page_name(self, what: Shape | File) -> str:
        return self._page_names[what.package, what.name]

    @cached_property
    def _page_names(self) -> dict[tuple[Package, str], str]:
        """They differ in more than case, for the file systems that ignore it."""
        wanted: list[tuple[Shape | File, str]] = [
            *((shape, each.name if each.word == "kind" else f"type-{each.name}") for each, shape in self.shapes),
            *((file, "file-" + re.sub(r"(?i)\.dw$", "", file.name)) for file in self.files),
        ]
        names = {}
        taken = {"index", "readme", "builtins"}
        for what, wish in wanted:
            name = _slug(wish)
            while name.lower() in taken:
                name += "_"
            taken.add(name.lower())
            names[what.package, what.name] = name
        return names


def sections_of(loader: Loader, paths: Sequence[Path]) -> list[Section]:
    """In the order given, and then the standard library, to which their names link. Raises CheckError."""
    packages = {loader.load(path): path for path in paths}
    libraries = [str(each) for each in sorted(bundled_folders()[0].glob("*.dw"))]
    standard = Section(None, loader.load_rulesets(libraries, Source(STANDARD, "")), [])
    made = [standard]
    for package in sorted(packages, key=lambda each: len(each.reach)):
        if not package.is_standard:
            made.append(Section(packages[package], package, made))
    for section in made:
        for used in section.used:
            used.overlays += [] if used.is_standard else [section]
    return [*sorted(made[1:], key=lambda section: list(packages).index(section.package)), standard]


def lineage(shape: Shape) -> list[Shape]:
    """From itself to its family."""
    return [each for each in shape.order if each.package.name != "prelude"] or [shape]


def specific_lineage(shape: Shape) -> list[Shape]:
    """Without its family, whose rules say nothing of what is special about it."""
    return lineage(shape)[:-1] or [shape]


def described_by(shape: Shape) -> list[Shape]:
    """Those whose docstrings tell a player about it. The standard library's are written for authors."""
    return [each for each in specific_lineage(shape) if each is shape or not each.package.is_standard]


def anchor_of(definition: Definition) -> str:
    """A function and an event may share a name. The prefix also keeps it apart from the page's other headings."""
    return f"{definition.word}-{definition.name}"


def _slug(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name)[:60].lstrip("_") or "-"
