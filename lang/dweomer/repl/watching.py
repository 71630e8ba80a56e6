"""Noticing that a script has been edited."""

import os
from contextlib import suppress

from dweomer import Rules
from dweomer.checker.disk import Answers, still_hold
from dweomer.checker.loader import Loader
from dweomer.repl.setup import Setup
from dweomer.syntax.source import Source


class Watcher:
    """Keeps what loading has asked of the file system, and asks it again."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._answers: Answers = {}

    def follow(self, rules: Rules) -> None:
        """Watches all that these rules were read from, too."""
        disk = rules._scripts.build.checked().package.disk
        self._answers = {**(disk.answers if disk else {}), **self._answers}

    def start_afresh(self, rules: Rules | None) -> None:
        """Watches the files as they are now, even if they do not load. `rules` has any `use` that was typed."""
        typed = "\n".join(text for _, text in rules._scripts.declarations) if rules else ""
        loader = Loader(self._setup.path)
        with suppress(OSError):  # loading reports it
            loader.with_mods(loader.load_rulesets(self._setup.rulesets, Source("<input>", typed)), self._setup.mods)
        self._answers = loader.disk.answers

    def edited(self) -> list[str]:
        """The names of the files and folders that are no longer as they were."""
        stale = (key for key, answer in self._answers.items() if not still_hold({key: answer}))
        return list(dict.fromkeys(os.path.basename(path) for _, path in stale))
