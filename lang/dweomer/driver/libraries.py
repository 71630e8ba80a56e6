"""Checking and compiling a set of libraries once, for all the scripts that use it."""

from dweomer.checker.check import examine, examine_despite_errors, examine_on_top
from dweomer.checker.loader import Package
from dweomer.checker.reuse import fingerprint, leaves_libraries_alone, libraries_of
from dweomer.driver.build import Build

_MOST_KEPT = 16


class Libraries:
    """The builds that it gives may share their kinds, and so the constants that those have worked out."""

    def __init__(self) -> None:
        self._kept: dict[str, Build | None] = {}
        """By fingerprint, with the latest last. None for libraries that have errors by themselves."""

    def keep(self, base: Build) -> None:
        """Take the build of an empty script, which has only `use` lines, as that of its libraries."""
        self._kept[fingerprint(base.checked().package)] = base

    def build(self, package: Package) -> Build:
        """Raises CheckError."""
        return self.reusing(package) or Build.of(examine(package))

    def reusing(self, package: Package) -> Build | None:
        """None if the package must be checked whole. That is so for any error, so errors never depend on reuse."""
        if not leaves_libraries_alone(package) or not _was_read_whole(package):
            return None
        key = fingerprint(package)
        base = self._kept.pop(key) if key in self._kept else _checked_alone(package)
        self._kept[key] = base
        if len(self._kept) > _MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        checked = base and examine_on_top(package, base.checked())
        return checked and Build(checked.program, checked, base=base)


def _checked_alone(package: Package) -> Build | None:
    checked, problems = examine_despite_errors(libraries_of(package))
    return Build.of(checked) if checked and not problems else None


def _was_read_whole(package: Package) -> bool:
    packages = package.in_order()
    return not any(each.problems or any(file.parsed.problems for file in each.files) for each in packages)
