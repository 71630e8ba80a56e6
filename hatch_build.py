"""At install, makes Lark's tables and parses the bundled scripts, as pip compiles Python's source.

Nothing depends on the result: an entry is used only for the very text and parser that made it (see syntax/stored.py).
"""

import shutil
import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Prepare(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        sys.path.insert(0, str(Path(self.root, "lang")))
        from dweomer.syntax.stored import PREPARED
        from dweomer.syntax.trees import prepare

        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            folder = PREPARED
            shutil.rmtree(folder, ignore_errors=True)
        else:
            folder = Path(self._scratch.name)
            build_data["force_include"][str(folder)] = "dweomer/_prepared"
        prepare(
            [script for name in ("lang", "stdlib", "effects") for script in Path(self.root, name).rglob("*.dw")], folder
        )

    def finalize(self, version: str, build_data: dict, artifact_path: str) -> None:
        self._scratch.cleanup()
