"""`dweomer check`"""

import argparse

from dweomer.checker.check import check
from dweomer.cli.loading import packages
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
        complain(counted(len(problems), "error"))
    else:
        show(f"no errors in {counted(sum(len(package.files) for package in units), 'file')}")
    return SCRIPT_AT_FAULT if problems else FINE
