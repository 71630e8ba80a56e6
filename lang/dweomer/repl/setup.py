"""Which scripts the REPL was started on."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Setup(NamedTuple):
    rulesets: Sequence[str]
    path: Sequence[Path]
    mods: Sequence[str]
