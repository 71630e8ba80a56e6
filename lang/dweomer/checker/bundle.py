"""A package and all that it uses as plain text, so that another process or machine can check the same program."""

from typing import NamedTuple

from dweomer.checker.loader import File, Package
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source


class _Packed(NamedTuple):
    name: str
    files: tuple[tuple[str, str, str], ...]
    """The name, path and text of each."""
    reach: tuple[int, ...]


class Bundle(NamedTuple):
    packages: tuple[_Packed, ...]

    @classmethod
    def of(cls, root: Package) -> "Bundle":
        order = root.in_order()
        packed = []
        for package in order:
            sources = ((file.name, file.parsed.module.span.source) for file in package.files)
            files = tuple((name, source.path, source.text) for name, source in sources)
            packed.append(_Packed(package.name, files, tuple(sorted(map(order.index, package.reach)))))
        return cls(tuple(packed))

    def unpack(self) -> Package:
        packages: list[Package] = []
        for packed in self.packages:
            package = Package(packed.name, reach={packages[index] for index in packed.reach})
            package.files += (File(package, name, parse(Source(path, text))) for name, path, text in packed.files)
            packages.append(package)
        return packages[-1]
