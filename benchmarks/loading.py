"""How long a designer waits: for `dweomer run` to start, and for an editor's diagnostics."""

import gc
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from timing import Row, least, processor_seconds

from dweomer.checker.loader import PRELUDE
from dweomer.lsp.workspace import Workspace
from dweomer.support.bundled import bundled_folders
from dweomer.syntax.stored import PREPARED
from dweomer.syntax.trees import prepare

ROOT = Path(__file__).resolve().parents[1]
LAMP = "nethack/tools/lights/magic_lamp.dw"
_timed = partial(least, rounds=5, seconds=0, clock=processor_seconds)
_edits = count()


def _as_installed() -> None:
    """A checkout may have been edited since it was installed."""
    prepare([PRELUDE, *(script for folder in bundled_folders() for script in folder.rglob("*.dw"))], PREPARED)


def _launch(folder: Path, cache: str | None, *arguments: str) -> None:
    """With no `cache`, it gets an empty one."""
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / f".{cache or next(_edits)}")}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run([sys.executable, *arguments], cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)


def _edit(script: Path) -> None:
    with open(script, "a") as file:
        file.write(f"const _edit{next(_edits)} = 1\n")


def _own_copy(folder: Path) -> Path:
    """The lamp and NetHack, changed so that none of it was parsed at install."""
    shutil.copytree(ROOT / "effects/nethack", folder / "nethack")
    shutil.copy(ROOT / "examples/lamp.dw", folder)
    for script in folder.rglob("*.dw"):
        _edit(script)
    return folder


def start() -> Iterator[Row]:
    _as_installed()
    with tempfile.TemporaryDirectory() as scratch:
        own = _own_copy(Path(scratch, "own"))
        shipped = Path(scratch)
        shutil.copy(ROOT / "examples/lamp.dw", shipped)

        def run(folder: Path, cache: str | None, edited: str = "") -> None:
            if edited:
                _edit(folder / edited)
            _launch(folder, cache, "-m", "dweomer", "run", "lamp.dw")

        run(own, "kept")
        run(shipped, "kept")
        bare = partial(_launch, shipped, "kept", "-c", "pass")
        times = _timed({"bare": bare, "cache warm": partial(run, shipped, "kept")}, rounds=25)
        times |= _timed(
            {
                "after an edit to the scenario": partial(run, own, "kept", "lamp.dw"),
                "after an edit to one file of `nethack`": partial(run, own, "kept", LAMP),
                "the next run, which fills the cache": partial(run, own, "kept"),
                "cache empty": partial(run, shipped, None),
                "cache empty, with a ruleset of your own as large": partial(run, own, None),
            }
        )
    bare_seconds = times.pop("bare")
    yield ["`dweomer run examples/lamp.dw`", "seconds", "times `python -c pass`"]
    for name, seconds in times.items():
        yield [name, f"{seconds:.2f}", f"{seconds / bare_seconds:.3g}"]


def editor() -> Iterator[Row]:
    """What the language server does for one edit, against a whole `dweomer check` that finds every file parsed."""
    _as_installed()
    script = ROOT / "effects" / LAMP
    workspace = Workspace([])
    workspace.unit(script)

    def edit(is_whole: bool) -> None:
        workspace.set_text(script, f"{script.read_text()}const typed = typo{next(_edits)}\n")
        if len((workspace.unit(script).problems if is_whole else workspace.first_look(script)) or ()) != 1:
            sys.exit("the edit was not seen")

    thresholds = gc.get_threshold()
    gc.set_threshold(100_000)  # as the server has it
    with tempfile.TemporaryDirectory() as scratch:
        times = _timed(
            {
                "the edited file's diagnostics": partial(edit, False),
                "those of the whole ruleset, which follow": partial(edit, True),
                "check": partial(_launch, Path(scratch), "kept", "-m", "dweomer", "check", str(script)),
            },
            rounds=7,
        )
    gc.set_threshold(*thresholds)
    whole = times.pop("check")
    yield ["after an edit in the NetHack ruleset", "seconds", "times `dweomer check`"]
    for name, seconds in times.items():
        yield [name, f"{seconds:.2f}", f"{seconds / whole:.2f}"]
