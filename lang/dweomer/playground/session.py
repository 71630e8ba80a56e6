"""What the page can ask of Dweomer. Each request and each reply is JSON.

Offsets count UTF-16 units, as JavaScript does.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from dweomer.checker.loader import Loader
from dweomer.driver.libraries import Libraries
from dweomer.editing.completion import complete
from dweomer.lsp.workspace import Workspace, path_of
from dweomer.odds.analysis import Analysis, Method
from dweomer.playground.terminal import Answer, transcript_of
from dweomer.reports.report import Question
from dweomer.site.charts import charts_of
from dweomer.support.stack import MOST_FRAMES, borrowed_stack
from dweomer.support.system import collector_paused
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import ScriptError, render

Reply = dict[str, Any]


class Session:
    """It works in the `folder`, which it makes the current one and keeps as a copy of the page's files."""

    def __init__(self, folder: Path, rulesets: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        rulesets.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        self._folder = folder.resolve()
        self._rulesets = rulesets
        self._workspace = Workspace([rulesets])
        self._files: dict[str, str] = {}
        self._libraries = Libraries()
        """For odds. The cache on disk ends with the page, so packing them into it would only add to each wait."""

    def handle(self, request: str) -> str:
        """The request has a `command`, the `files` as pairs of a name and a text, and the command's arguments."""
        arguments = json.loads(request)
        commands: dict[str, Callable[..., Reply]] = {
            "check": self._check,
            "hover": self._hover,
            "complete": self._complete,
            "run": self._run,
            "test": self._test,
            "odds": self._odds,
        }
        command = commands[arguments.pop("command")]
        self._save(dict(arguments.pop("files")))
        with borrowed_stack(MOST_FRAMES):
            return json.dumps(command(**arguments))

    def _save(self, files: dict[str, str]) -> None:
        if outside := [name for name in files if self._folder not in (self._folder / name).resolve().parents]:
            raise ValueError(f"`{outside[0]}` is not a name for a file")
        if files.keys() != self._files.keys():
            for entry in self._folder.iterdir():
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
            self._files = {}
            self._workspace = Workspace([self._rulesets])
        for name, text in files.items():
            if text != self._files.get(name):
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_text(text, encoding="utf-8", errors="replace")
                self._workspace.set_text(self._folder / name, text)
        self._files = files

    @property
    def _main(self) -> str:
        """The first file is the one that is run."""
        return next(iter(self._files))

    def _check(self) -> Reply:
        unit = self._workspace.unit(self._folder / self._main)
        names = {self._folder / name: name for name in self._files}
        problems = [
            {
                "file": names.get(path_of(each.span.source)),
                "from": _units(each.span.source.text[: each.span.start]),
                "to": _units(each.span.source.text[: each.span.end]),
                "severity": each.severity,
                "message": "\n".join(filter(None, [each.message, each.label, each.hint])),
                "report": render(each),
            }
            for each in unit.diagnostics
        ]
        declarations = (node for file in unit.package.files for node in file.parsed.module.declarations)
        return {"problems": problems, "hasTests": any(isinstance(node, ast.Test) for node in declarations)}

    def _hover(self, file: str, before: str) -> Reply:
        """`before` is the text up to the pointer."""
        unit = self._workspace.unit(self._folder / self._main)
        script = unit.files.get(self._folder / file)
        found = unit.navigator.hover(script, len(before)) if unit.navigator and script else None
        return {"heading": found[1], "paragraphs": found[2]} if found else {}

    def _complete(self, file: str, before: str) -> Reply:
        unit, _ = self._workspace.recent(self._folder / self._main)
        script = unit.files.get(self._folder / file)
        typed, candidates = complete(unit.checked, script, before) if unit.checked and script else ("", [])
        return {"typed": typed, "candidates": [each._asdict() for each in candidates]}

    def _run(self, seed: int, answers: Sequence[Answer]) -> Reply:
        """A run that meets a prompt is played again from its start, with the same seed, once there is an answer."""
        return transcript_of(["run", f"./{self._main}", "--seed", str(seed), "--path", str(self._rulesets)], answers)

    def _test(self) -> Reply:
        return transcript_of(["test", f"./{self._main}", "--path", str(self._rulesets)], ())

    def _odds(self) -> Reply:
        sys.set_int_max_str_digits(0)  # an exact fraction can have many thousands of digits
        try:
            with collector_paused():
                build = self._libraries.build(Loader([self._rulesets]).load(Path(self._main)))
            cases = Question([Analysis(build)]).answer(Method()).cases
        except ScriptError as error:
            return {"transcript": [["error", str(error)]]}
        reasons = {odds.why_sampled.span: odds.why_sampled for odds in cases if odds.samples and odds.why_sampled}
        notes = [render(reason, "note") for reason in reasons.values()]
        if not any(odds.observations for odds in cases):
            notes.append("This script observes nothing. Add a line such as `observe total = roll(2d6)`.")
        return {"charts": charts_of(cases), "transcript": [["output", note + "\n\n"] for note in notes]}


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", errors="replace")) // 2
