"""`dweomer fmt`"""

import argparse
from pathlib import Path

from dweomer.cli.loading import loader_for, tell_of_links
from dweomer.cli.usage import FINE, SCRIPT_AT_FAULT, UsageError
from dweomer.console.printing import counted, show, show_problems
from dweomer.editing.formatter import formatted_file
from dweomer.support.system import write_whole
from dweomer.syntax.diagnostics import CheckError


def command(options: argparse.Namespace) -> int:
    loader = loader_for(options)
    scripts: list[Path] = []
    for path in options.paths:
        if not path.exists():
            raise UsageError(f"{path}: there is no such file or folder")
        tell_of_links(path)
        scripts += loader.scripts(path) if path.is_dir() else [path]
    changed = broken = 0
    for script in scripts:
        before = script.read_bytes()
        try:
            after = formatted_file(str(script), before)
        except CheckError as error:
            show_problems(error.diagnostics)
            broken += 1
            continue
        if after != before:
            changed += 1
            if not options.check:
                write_whole(script, after)
            show(f"{'would reformat' if options.check else 'reformatted'} {script}")
    left = f", {counted(broken, 'file')} with errors left alone" if broken else ""
    show(f"{counted(len(scripts) - changed - broken, 'file')} already in style{left}")
    return SCRIPT_AT_FAULT if broken or (changed and options.check) else FINE
