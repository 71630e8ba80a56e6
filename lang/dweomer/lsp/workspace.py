"""The checked state of each open script, with unsaved text in place of what is on disk."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dweomer.checker.check import FOUND_LATE, examine_despite_errors, first_look
from dweomer.checker.disk import Disk
from dweomer.checker.loader import File, Loader
from dweomer.editing.navigation import Navigator
from dweomer.syntax.diagnostics import Diagnostic
from dweomer.syntax.source import Source

_LARGE = 100_000
"""Characters of script, with all its libraries. Checking that many takes a sixth of a second."""


def path_of(source: Source) -> Path:
    return Path(source.path).resolve()


class Unit:
    """A ruleset or scenario, checked."""

    def __init__(self, loader: Loader, script: Path) -> None:
        self.package = loader.containing(script)
        self.checked, self.problems = examine_despite_errors(self.package, note_uses=True)
        self.diagnostics = [*self.problems, *(self.checked.warnings if self.checked else ())]
        files = (file for package in self.package.in_order() for file in package.files)
        self.files = {path_of(file.parsed.module.span.source): file for file in files}
        self.size = sum(len(file.parsed.module.span.source.text) for file in self.files.values())

    def owns(self, script: Path) -> bool:
        return script in self.files and self.files[script].package is self.package

    @cached_property
    def navigator(self) -> Navigator | None:
        return self.checked and Navigator(self.checked, is_sound=not self.problems)


class Workspace:
    def __init__(self, search_path: Sequence[Path]) -> None:
        self._search_path = search_path
        self.texts: dict[Path, str] = {}
        self._units: list[Unit] = []
        self._earlier: dict[Path, Unit] = {}

    def set_text(self, script: Path, text: str | None) -> None:
        """None when it is closed."""
        if text is None:
            self.texts.pop(script, None)
            self._earlier.pop(script, None)
        else:
            self.texts[script] = text
        self.forget()

    def forget(self) -> None:
        self._units = []

    def unit(self, script: Path) -> Unit:
        """Raises OSError."""
        unit = next((each for each in self._units if each.owns(script)), None)
        if unit is None:
            unit = Unit(Loader(self._search_path, Disk(self.texts)), script)
            self._units.append(unit)
        if unit.checked and script in unit.files:
            self._earlier[script] = unit
        return unit

    def first_look(self, script: Path) -> list[Diagnostic] | None:
        """Most of a script's own diagnostics, in a fraction of the time. None if `unit` is quick enough.

        Raises OSError.
        """
        earlier = self._earlier.get(script)
        if earlier is None or earlier.size < _LARGE:
            return None
        own = (each for each in earlier.diagnostics if path_of(each.span.source) == script)
        if any(each.code in FOUND_LATE for each in own):  # they would vanish at each key, and then come back
            return None
        package = Loader(self._search_path, Disk(self.texts)).containing(script)
        file = next((each for each in package.files if path_of(each.parsed.module.span.source) == script), None)
        return first_look(package, file) if file else None

    def recent(self, script: Path) -> tuple[Unit, File | None]:
        """Perhaps of an earlier text, for what must be quick and may be a little out of date."""
        unit = self._earlier.get(script) or self.unit(script)
        return unit, unit.files.get(script)
