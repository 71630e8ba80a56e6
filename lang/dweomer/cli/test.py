"""`dweomer test`"""

import argparse
from itertools import groupby
from pathlib import Path

from dweomer.checker.loader import PRELUDE
from dweomer.cli.loading import packages
from dweomer.cli.usage import FINE, SCRIPT_AT_FAULT
from dweomer.console.printing import complain, show, show_problems
from dweomer.driver.libraries import Libraries
from dweomer.odds.analysis import Analysis
from dweomer.odds.coverage import Coverage, FileCoverage
from dweomer.odds.testing import TEST_SAMPLES, judge
from dweomer.support.bundled import bundled_folders
from dweomer.syntax.diagnostics import CheckError, Diagnostic, in_reading_order


def command(options: argparse.Namespace) -> int:
    analyses = []
    problems: list[Diagnostic] = []
    libraries = Libraries()
    for package in packages(options):
        try:
            analyses.append(Analysis(libraries.build(package)))
        except CheckError as error:
            problems += error.diagnostics
    if problems:
        raise CheckError(in_reading_order(problems))
    show_problems(in_reading_order({each for analysis in analyses for each in analysis.warnings}))
    tests = [(analysis, test) for analysis in analyses for test in analysis.program.tests]
    if not tests:
        complain('error: there are no tests here; a test is a block that starts `test "its title":`')
        return SCRIPT_AT_FAULT

    coverage = Coverage() if options.coverage else None
    failed = 0
    unsure = 0
    for path, group in groupby(tests, key=lambda entry: entry[1].function.span.source.path):
        show(path)
        for analysis, test in group:
            verdict = judge(analysis, test, coverage, interpret=options.interpret)
            why = verdict.why_sampled
            sampled = f"  (sampled {TEST_SAMPLES:,} times: see line {why.span.line})" if why else ""
            word = "FAIL" if verdict.failures else "unsure" if verdict.is_unsure else "ok"
            show(f"  {word:4}  {test.title}{sampled}")
            for caveat in () if verdict.failures else verdict.caveats():
                show(f"        {caveat}")
            show_problems(verdict.failures)
            failed += word == "FAIL"
            unsure += word == "unsure"
    if coverage:
        for analysis in analyses:
            coverage.include(analysis.program)
        _show_coverage([file for file in coverage.by_file() if _is_the_users(Path(file.path).resolve())])
    show(f"\n{len(tests) - failed} passed, {failed} failed" + (f"; {unsure} of the passes unsure" if unsure else ""))
    return SCRIPT_AT_FAULT if failed else FINE


def _is_the_users(script: Path) -> bool:
    """What ships with Dweomer counts only for someone who is working in its checkout."""
    if script == PRELUDE.resolve():
        return False
    shipped = next((folder for folder in bundled_folders() if script.is_relative_to(folder)), None)
    return shipped is None or shipped.parent == Path.cwd()


def _show_coverage(files: list[FileCoverage]) -> None:
    total = FileCoverage(
        "total",
        sum(file.lines for file in files),
        [line for file in files for line in file.missed_lines],
        sum(file.branches for file in files),
        [line for file in files for line in file.missed_branches],
    )
    width = max(len(file.path) for file in [*files, total])
    show(f"\n{'':{width}}  {'lines':>15}  {'branches':>15}")
    for file in [*files, total]:
        shares = f"{_share(file.lines, len(file.missed_lines))}  {_share(file.branches, len(file.missed_branches))}"
        untaken = sorted(set(file.missed_branches) - set(file.missed_lines))
        gaps = [
            f"{what} {', '.join(map(str, lines))}"
            for what, lines in (("missed", file.missed_lines), ("a branch at", untaken))
            if lines
        ]
        show(f"{file.path:{width}}  {shares}  {'; '.join(gaps) if file is not total else ''}".rstrip())


def _share(whole: int, missed: int) -> str:
    """Rounded down, so that 100% means all."""
    return f"{f'{whole - missed}/{whole}':>10} {(whole - missed) * 100 // whole if whole else 100:>3}%"
