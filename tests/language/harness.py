"""Plays the files in scripts/, and compares what happens with what their comments say.

    # --- title             starts a case. What stands above the first one is part of every case in the file.
    # file: lib/a.dw        the lines below are saved under this name. A case starts in main.dw, which is played.
    # > text                the next line of output: a message, or `name = value` for an observation
    # error[code]: words    the check reports this on this line, with these words in its message, label or hint
    # fault[code]: words    the same, but for an error while it runs

Anything that happens without a comment fails the case, and so does a comment that does not come true.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from dweomer.checker.check import examine
from dweomer.checker.loader import Loader
from dweomer.driver.build import Build
from dweomer.runtime.limits import Limits
from dweomer.syntax.diagnostics import CheckError, Diagnostic, ScriptError
from dweomer.syntax.source import Source
from language.worlds import play_on_both

SCRIPTS = Path(__file__).with_name("scripts")
FEW_STEPS = Limits(steps=200_000)

_OUTPUT = re.compile(r"# >(?: (.*))?$")
_PROBLEM = re.compile(r"# (error|fault)\[([\w-]+)\](?:: (.*?))?(?=\s+# (?:error|fault)\[|$)")


class Case(NamedTuple):
    title: str
    lines: list[tuple[str, int, str]]
    """The file that each goes to, its number where it is written, and its text."""

    def files(self):
        """Padded with blank lines, so that line numbers stay as they are written."""
        texts = defaultdict(list, {"main.dw": []})
        for name, number, line in self.lines:
            texts[name] += [""] * (number - 1 - len(texts[name])) + [line]
        return {name: "\n".join(lines) + "\n" for name, lines in texts.items()}


class Outcome(NamedTuple):
    output: list[str]
    errors: tuple[Diagnostic, ...] = ()
    faults: tuple[Diagnostic, ...] = ()


def split_cases(text):
    shared, cases, name = [], [], "main.dw"
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith("# --- "):
            cases.append(Case(line.removeprefix("# --- "), list(shared)))
            name = "main.dw"
        elif line.startswith("# file: "):
            name = line.removeprefix("# file: ")
        else:
            (cases[-1].lines if cases else shared).append((name, number, line))
    return cases or [Case("", shared)]


def package_of(text):
    return Loader().load_text(Source("main.dw", text))


def play(package, *, seed=1, limits=FEW_STEPS, built=lambda package: Build.of(examine(package))):
    """On both back ends, which must agree."""
    try:
        build = built(package)
    except CheckError as error:
        return Outcome([], errors=error.diagnostics)
    output = []
    try:
        for case in build.cases:
            ending = play_on_both(build, build.program.scenario, case, seed, limits)
            output += ending.output
            if ending.fault:
                return Outcome(output, faults=(ending.fault,))
    except ScriptError as error:
        return Outcome(output, faults=error.diagnostics)
    return Outcome(output)


def play_text(text, **options):
    return play(package_of(text), **options)


def play_case(case, folder, **options):
    for name, text in case.files().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return play(Loader().load(folder / "main.dw"), **options)


def complaints(case, folder):
    """Each way in which the case does not go as its comments say."""
    outcome, found = play_case(case, folder), []
    left = [*(("error", each) for each in outcome.errors), *(("fault", each) for each in outcome.faults)]
    for name, number, line in case.lines:
        for stage, code, words in _PROBLEM.findall(line):
            met = [each for each in left if each[0] == stage and _fits(each[1], folder / name, number, code, words)]
            if met:
                left.remove(met[0])
            else:
                found.append(f"line {number}: missing {stage}[{code}]: {words}")
    found += (f"line {each.span.line}: unexpected {stage}[{each.code}]: {_words(each)}" for stage, each in left)
    expected = [match[1] or "" for _, _, line in case.lines if (match := _OUTPUT.search(line))]
    if outcome.output != expected:
        found.append(f"the output is {outcome.output}, not {expected}")
    return found


def _words(problem):
    return " | ".join(filter(None, [problem.message, problem.label, problem.hint, *problem.notes]))


def _fits(problem, path, line, code, words):
    place = Path(problem.span.source.path).resolve(), problem.span.line
    return place == (path.resolve(), line) and problem.code == code and words in _words(problem)
