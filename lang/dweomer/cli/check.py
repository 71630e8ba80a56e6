"""`dweomer check`"""

import argparse
from pathlib import Path

from dweomer.checker.check import check
from dweomer.checker.loader import Package
from dweomer.cli.loading import loader_for, packages
from dweomer.cli.usage import FINE, SCRIPT_AT_FAULT
from dweomer.console.printing import complain, counted, show, show_json, show_problems
from dweomer.syntax.diagnostics import CheckError, Diagnostic, in_reading_order


def command(options: argparse.Namespace) -> int:
    units = packages(options)
    found: list[Diagnostic] = []
    for package in units:
        try:
            check(package)
        except CheckError as error:
            found += error.diagnostics
    problems = in_reading_order(found)
    if options.json:
        show_json({"diagnostics": [problem.as_json() for problem in problems]})
    elif problems:
        show_problems(problems)
        if any(problem.code.startswith("unknown-") for problem in problems):
            _mention_folders(options, units)
        complain(counted(len(problems), "error"))
    else:
        show(f"no errors in {counted(sum(len(package.files) for package in units), 'file')}")
    return SCRIPT_AT_FAULT if problems else FINE


def _mention_folders(options: argparse.Namespace, units: list[Package]) -> None:
    """A file that was named alone may rely on the others in its ruleset."""
    loader = loader_for(options)
    for path in filter(Path.is_file, options.paths):
        if len(loader.containing(path).files) > 1 and all(len(package.files) == 1 for package in units):
            complain(f"note: {path} was checked by itself; if it is part of a ruleset, check the folder")
