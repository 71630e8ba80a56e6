"""Builds the playground into a site. Its sources are in `playground/web`, and npm fetches what they need."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from importlib.metadata import distribution
from pathlib import Path

from dweomer.site.examples import Examples, Menu, usable_name
from dweomer.site.sections import Section
from dweomer.support.bundled import bundled_folders, is_shipped
from dweomer.support.system import PACKAGE
from dweomer.syntax import keywords
from dweomer.syntax.stored import PREPARED
from dweomer.syntax.trees import prepare

_WEB = PACKAGE / "playground" / "web"
_PURE_PYTHON = ("attrs", "lark", "platformdirs")
_NOT_FOR_BROWSERS = shutil.ignore_patterns("__pycache__", "_bundled", "_prepared", "web", "assets", "repl", "freezing")
_DICE: Menu = {
    "Dice": {
        "Three dice, or the best three of four": {
            "scenario.dw": "vary stat in [3d6, 4d6kh3]\nobserve score = roll(stat)\n"
        }
    }
}


class PlaygroundError(Exception):
    pass


def require_node() -> None:
    if not (shutil.which("node") and shutil.which("npm")):
        raise PlaygroundError("--playground needs Node.js and npm; install them, or build the site without it")


def build_playground(out: Path, title: str, sections: Sequence[Section], examples: Examples) -> None:
    """Raises PlaygroundError."""
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch)
        shutil.copytree(_WEB, project, ignore=shutil.ignore_patterns("node_modules"), dirs_exist_ok=True)
        _copy_python(project / "app")
        _copy_rulesets(sections, project / "app" / "rulesets")
        prepare((project / "app").rglob("*.dw"), project / "app" / "dweomer" / PREPARED.name)
        menu = [
            [group, [[name, [*files.items()]] for name, files in entries.items()]]
            for group, entries in (examples.menu | _DICE).items()
            if entries
        ]
        settings = {"title": title, "examples": menu, "words": _words()}
        (project / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
        _run(project, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
        _run(project, "node", "build.js", str(out.resolve()))


def _copy_python(app: Path) -> None:
    """Laid out as the wheel is, whether this Dweomer is installed from one or is a checkout."""
    shutil.copytree(PACKAGE, app / "dweomer", ignore=_NOT_FOR_BROWSERS)
    for folder in bundled_folders():
        shutil.copytree(folder, app / "dweomer" / "_bundled" / folder.name)
    for name in _PURE_PYTHON:
        for file in distribution(name).files or ():
            if file.suffix in (".py", ".lark") or "licen" in file.name.lower() or file.name == "METADATA":
                (app / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file.locate(), app / file)


def _copy_rulesets(sections: Sequence[Section], folder: Path) -> None:
    """The site's own. Only their scripts and sheets are published, and nothing else that lies in their folders."""
    folder.mkdir()
    for file in (file for section in sections if not section.is_standard for file in section.files):
        module = file.parsed.module
        if is_shipped(module.span.source.path):
            continue
        name = usable_name(file.package.name)
        script = folder / name / file.name.partition("/")[2] if file.package.folder else folder / f"{name}.dw"
        sheets = {script.parent / path: source for path, source in file.sheets.items()}
        for path, source in {script: module.span.source, **sheets}.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(source.text, encoding="utf-8")


def _words() -> dict[str, list[str]]:
    """For `language.js`."""
    groups = {
        "reserved": keywords.RESERVED,
        "prefixes": keywords.PREFIXES,
        "beforeName": keywords.PREFIXES | keywords.DECLARING | keywords.BINDING,
        "commands": keywords.COMMANDS,
        "alone": keywords.LONE | {"choose", "kinds"},
        "infix": keywords.INFIX | {"from"},
        "statistics": keywords.STATISTICS,
    }
    return {name: sorted(words) for name, words in groups.items()}


def _run(folder: Path, program: str, *arguments: str) -> None:
    command = [shutil.which(program) or program, *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        report = "\n".join(line[:200] for line in (done.stdout + done.stderr).strip().splitlines()[-30:])
        raise PlaygroundError(f"the playground could not be built, since `{program} {arguments[0]}` failed:\n{report}")
