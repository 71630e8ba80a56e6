"""`dweomer new`"""

import argparse

from dweomer.cli.usage import FINE, UsageError
from dweomer.console.printing import show
from dweomer.support.bundled import bundled_folders

_STARTER = bundled_folders()[0].with_name("starter")


def command(options: argparse.Namespace) -> int:
    copies = {options.folder / each.relative_to(_STARTER): each for each in sorted(_STARTER.rglob("*.dw"))}
    if taken := [str(file) for file in copies if file.exists() or file.is_symlink()]:
        raise UsageError(f"{', '.join(taken)} would be overwritten, so nothing was made; choose another folder")
    for file, original in copies.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        with open(file, "xb") as copy:
            copy.write(original.read_bytes())
        show(f"made {file}")
    show("\nIn that folder, try:\n  dweomer check\n  dweomer test\n  dweomer odds balance.dw\n  dweomer repl")
    return FINE
