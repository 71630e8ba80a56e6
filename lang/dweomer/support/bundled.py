"""Where the scripts that ship with Dweomer are."""

from functools import cache
from pathlib import Path


@cache
def bundled_folders() -> tuple[Path, ...]:
    """The standard library's and the rulesets': inside the package, or else in its checkout."""
    package = Path(__file__).resolve().parent.parent
    root = package / "_bundled" if (package / "_bundled").is_dir() else package.parent.parent
    return root / "stdlib", root / "effects"


def is_shipped(script: str | Path) -> bool:
    path = Path(script).resolve()
    return any(path.is_relative_to(folder) for folder in bundled_folders())
