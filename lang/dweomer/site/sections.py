"""Which ruleset's part of the site each definition goes in, and under what address."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dweomer.checker.check import examine
from dweomer.checker.loader import File, Loader, Package, bundled_folders
from dweomer.checker.symbols import Shape
from dweomer.reference.definitions import Catalogue, Definition
from dweomer.reference.differences import Difference, differences


class Section:
    """One ruleset, with whatever it uses that no other section has. The standard library is in only if asked for."""

    def __init__(self, path: Path, package: Package, earlier: Sequence[Section]) -> None:
        self.path = path
        self.package = package
        self.name = package.name
        self.catalogue = Catalogue(examine(package))
        self.used = [each for each in earlier if each.package in package.reach]
        self.base = next((each for each in reversed(self.used) if not _is_standard(each.package)), None)
        self.overlays: list[Section] = []
        taken = {each for section in self.used for each in section.packages}
        others = (each for each in package.reach - taken if each.name != "prelude")
        self.packages: set[Package] = {
            package,
            *(each for each in others if _is_standard(package) or not _is_standard(each)),
        }
        self.folder = _slug(self.name)
        while self.folder in [each.folder for each in earlier]:
            self.folder += "_"

    @cached_property
    def files(self) -> list[File]:
        return [file for package in self.package.in_order() if package in self.packages for file in package.files]

    @cached_property
    def definitions(self) -> list[Definition]:
        found = self.catalogue.definitions()
        return [each for each in found if each.layers[0].file.package in self.packages and each.name[0] != "_"]

    @cached_property
    def shapes(self) -> list[tuple[Definition, Shape]]:
        return [(each, each.symbol) for each in self.definitions if isinstance(each.symbol, Shape)]

    @cached_property
    def changes(self) -> list[Difference]:
        return differences(self.base.catalogue, self.catalogue) if self.base else []

    def address(self, what: Shape | File) -> str | None:
        """Of its page, from any other page of a section."""
        for section in (self, *self.used):
            if what.package in section.packages and not (isinstance(what, Shape) and what.name[0] == "_"):
                return f"../{section.folder}/{section.page_name(what)}.md"
        return None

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
        taken = {"index", "readme"}
        for what, wish in wanted:
            name = _slug(wish)
            while name.lower() in taken:
                name += "_"
            taken.add(name.lower())
            names[what.package, what.name] = name
        return names


def sections_of(loader: Loader, paths: Sequence[Path]) -> list[Section]:
    """In the order given. Raises CheckError."""
    packages = {loader.load(path): path for path in paths}
    made: list[Section] = []
    for package in sorted(packages, key=lambda each: len(each.reach)):
        made.append(Section(packages[package], package, made))
    for section in made:
        for used in section.used if section.base else ():
            used.overlays += [] if _is_standard(used.package) else [section]
    return sorted(made, key=lambda section: list(packages).index(section.package))


def lineage(shape: Shape) -> list[Shape]:
    """From itself to its family."""
    return [each for each in shape.order if each.package.name != "prelude"]


def _is_standard(package: Package) -> bool:
    return Path(package.files[0].parsed.module.span.source.path).resolve().parent == bundled_folders()[0]


def _slug(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name)[:60].lstrip("_") or "-"
