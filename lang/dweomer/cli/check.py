"""`dweomer check`"""

import argparse

from dweomer.checker.check import examine_despite_errors
from dweomer.cli.loading import packages
from dweomer.cli.usage import FINE, SCRIPT_AT_FAULT
from dweomer.console.printing import complain, counted, show, show_json, show_problems
from dweomer.driver.libraries import Libraries
from dweomer.syntax.diagnostics import Diagnostic, in_reading_order


def command(options: argparse.Namespace) -> int:
    units = packages(options)
    found: list[Diagnostic] = []
    libraries = Libraries()
    for package in units:
        if len(units) > 1 and (build := libraries.reusing(package)):
            found += build.warnings
            continue
        checked, errors = examine_despite_errors(package)
        found += errors
        found += checked.warnings if checked else ()
    problems = in_reading_order(found)
    error_count = sum(problem.severity == "error" for problem in problems)
    if options.json:
        show_json({"diagnostics": [problem.as_json() for problem in problems]})
    elif error_count:
        show_problems(problems)
        complain(counted(error_count, "error"))
    else:
        show_problems(problems)
        show(f"no errors in {counted(sum(len(package.files) for package in units), 'file')}")
    return SCRIPT_AT_FAULT if error_count else FINE
