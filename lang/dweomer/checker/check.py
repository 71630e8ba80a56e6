"""A package to a program, or to every diagnostic that stands in the way."""

import sys
from collections.abc import Iterable
from typing import NamedTuple

from dweomer.checker import core
from dweomer.checker.bodies import Bodies
from dweomer.checker.declarations import Collector
from dweomer.checker.definitions import check_definitions, resolve_signatures
from dweomer.checker.kinds import KindBuilder
from dweomer.checker.loader import File, Package
from dweomer.checker.members import collect_members
from dweomer.checker.program import Program, Scenario
from dweomer.checker.symbols import FunctionSymbol, ValueSymbol
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic, in_reading_order
from dweomer.syntax.source import Span

_PYTHON_STACK = 50_000
"""Room for the deepest script that the limits allow. Python-to-Python calls do not use the C stack."""


class Checked(NamedTuple):
    program: Program
    bodies: Bodies
    """The checker as it finished, for tools that look names up or check more code."""


def check(package: Package) -> Program:
    """Raises CheckError."""
    return examine(package).program


def examine(package: Package) -> Checked:
    """Raises CheckError."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _PYTHON_STACK))
    packages = package.in_order()
    files = [file for each in packages for file in each.files]
    syntax_errors = [problem for file in files for problem in file.parsed.problems]
    if unreadable := [problem for each in packages for problem in each.problems]:
        raise CheckError(in_reading_order([*unreadable, *syntax_errors]))

    collector = Collector()
    collector.collect(packages)
    symbols = collector.symbols
    collect_members(symbols, collector.events)
    bodies = Bodies(symbols)
    resolve_signatures(bodies)
    check_definitions(bodies)
    kinds = KindBuilder(bodies).build()
    statements = (statement for statement, _ in bodies.findings.effects.statements)
    reporters = tuple(statement for statement in statements if isinstance(statement, core.Observe | core.Measure))
    scenario, tests = _scenario(bodies, package.files[0]), _tests(bodies, package)
    bodies.findings.effects.settle(symbols.problems)
    bodies.findings.chances.settle(symbols.problems)
    if problems := [*syntax_errors, *_without_echoes(symbols.problems, files)]:
        raise CheckError(in_reading_order(problems))

    new_game = symbols.by_name["new_game"][0]
    assert isinstance(new_game, FunctionSymbol)
    variables = tuple(s.variable for s in symbols.declared if isinstance(s, ValueSymbol) and s.variable)
    moved = symbols.members["moved"][0].event
    program = Program(kinds, variables, new_game.routine, moved, scenario, tests, tuple(bodies.functions), reporters)
    return Checked(program, bodies)


def _scenario(bodies: Bodies, file: File) -> Scenario:
    module = file.parsed.module
    return Scenario(file.name, bodies.scenario(file, "the scenario", module.span, module.statements, is_test=False))


def _tests(bodies: Bodies, package: Package) -> tuple[Scenario, ...]:
    tests = []
    for file in package.files:
        for node in file.parsed.module.declarations:
            if isinstance(node, ast.Test):
                heading = Span(node.span.source, node.span.start, node.span.start + len(node.span.text.split("\n")[0]))
                tests.append(Scenario(node.title, bodies.scenario(file, "the test", heading, node.body, is_test=True)))
    return tuple(tests)


def _without_echoes(problems: Iterable[Diagnostic], files: list[File]) -> Iterable[Diagnostic]:
    """Leave out what may only follow from a line that could not be parsed."""
    lost_words = frozenset().union(*(file.parsed.lost_words for file in files))
    damaged = [span for file in files for span in file.parsed.damaged]
    for problem in problems:
        if problem.code.startswith("unknown-"):
            is_echo = problem.span.text in lost_words
        elif problem.code == "missing-value":
            is_echo = bool(damaged)
        else:
            is_echo = any(span.contains(problem.span) for span in damaged)
        if not is_echo:
            yield problem
