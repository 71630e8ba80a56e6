"""The checked state of each open script, with unsaved text in place of what is on disk."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from dweomer.checker.check import examine_despite_errors
from dweomer.checker.disk import Disk
from dweomer.checker.loader import File, Loader
from dweomer.editing.navigation import Navigator
from dweomer.syntax.source import Source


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

    def recent(self, script: Path) -> tuple[Unit, File | None]:
        """Perhaps of an earlier text, for what must be quick and may be a little out of date."""
        unit = self._earlier.get(script) or self.unit(script)
        return unit, unit.files.get(script)
