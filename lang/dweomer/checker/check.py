"""The checker's entry point: runs the passes over a package, and gives a program or all of its diagnostics."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from dweomer.checker.bodies import Bodies
from dweomer.checker.borrowing import Borrowing
from dweomer.checker.declarations import Collector
from dweomer.checker.definitions import check_definitions, resolve_signatures
from dweomer.checker.disk import notes_on_links
from dweomer.checker.effects import LABEL, Use
from dweomer.checker.exports import public_names
from dweomer.checker.kinds import KindBuilder
from dweomer.checker.leaves import mark_leaves
from dweomer.checker.lints import warn_of_holes_in_docstrings
from dweomer.checker.loader import File, Package
from dweomer.checker.members import collect_members
from dweomer.checker.reuse import moved_onto, varies_a_constant
from dweomer.checker.self_reads import report_self_reads
from dweomer.checker.symbols import FunctionSymbol, Symbols, ValueSymbol
from dweomer.ir import core
from dweomer.ir.callables import Routine
from dweomer.ir.program import Program, Scenario
from dweomer.support.stack import retried_with_more_stack
from dweomer.support.system import collector_paused
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, Diagnostic, in_reading_order
from dweomer.syntax.source import Span

_MOST_ERRORS_IN_A_SHEET = 20
FOUND_LATE = frozenset({"chance", "effect", "missing-value", "no-expectation"})
"""The codes of the usual errors that `first_look` can miss."""


class Checked(NamedTuple):
    program: Program
    bodies: Bodies
    """The checker's final state, for tools that look names up or check more code."""
    package: Package

    @property
    def warnings(self) -> list[Diagnostic]:
        return _warnings(self.bodies.symbols)


def check(package: Package) -> Program:
    """Raises CheckError."""
    return examine(package).program


def examine(package: Package) -> Checked:
    """Raises CheckError."""
    checked, problems = examine_despite_errors(package)
    if problems or checked is None:
        raise CheckError(problems)
    return checked


def examine_despite_errors(package: Package, *, note_uses: bool = False) -> tuple[Checked | None, list[Diagnostic]]:
    """With any problem, the program must not be run, but its names can still be looked up."""
    packages = package.in_order()
    files = [file for each in packages for file in each.files]
    syntax_errors = [problem for file in files for problem in file.parsed.problems]
    if unreadable := [problem for each in packages for problem in each.problems]:
        return None, in_reading_order([*unreadable, *syntax_errors])
    with collector_paused():
        checked = _build(package, packages, note_uses)
    problems = in_reading_order([*syntax_errors, *_without_cascading_errors(checked.bodies.symbols.problems, files)])
    return checked, _blaming_links(_a_few_for_each_sheet(problems, files), packages)


def examine_on_top(package: Package, libraries: Checked) -> Checked | None:
    """Check only the package itself, which `reuse.leaves_libraries_alone`. None if it has an error."""
    moved = moved_onto(package, libraries.package)
    with collector_paused():
        checked = _build(moved, [*libraries.package.in_order()[:-1], moved], False, libraries)
    return None if checked.bodies.symbols.problems else checked


@retried_with_more_stack
def first_look(package: Package, file: File) -> list[Diagnostic] | None:
    """The errors and warnings in one of its files, for an editor to show while the whole check waits.

    Only that file's code is checked, so this misses what depends on other code, such as a forbidden effect. It finds
    nothing that the whole check would not. None if the package could not be read, or if the file has a
    `vary const`, which needs every kind.
    """
    packages = package.in_order()
    if any(each.problems for each in packages) or varies_a_constant(file):
        return None
    source = file.parsed.module.span.source
    with collector_paused():
        symbols = Symbols(mods=package.mods)
        collector = Collector(symbols)
        declared = collector.collect(packages)
        collect_members(symbols, collector.events)
        members = [member for members in symbols.members.values() for member in members]
        bodies = Bodies(symbols)
        resolve_signatures(bodies, declared, members)
        check_definitions(
            bodies,
            [symbol for symbol in declared if any(layer.file is file for layer in symbol.layers)],
            [member for member in members if any(layer.file is file for _, layer in member.declarations)],
        )
        KindBuilder(bodies).check_only(file)
        if file is package.files[0]:
            _scenario(bodies, file)
        _tests(bodies, [file])
    warn_of_holes_in_docstrings(source, symbols.warnings)
    files = [each for used in packages for each in used.files]
    errors = in_reading_order([*file.parsed.problems, *_without_cascading_errors(symbols.problems, files)])
    return [each for each in (*_blaming_links(errors, packages), *_warnings(symbols)) if each.span.source is source]


def _warnings(symbols: Symbols) -> list[Diagnostic]:
    return in_reading_order(each._replace(severity="warning") for each in symbols.warnings)


def _a_few_for_each_sheet(problems: list[Diagnostic], files: list[File]) -> list[Diagnostic]:
    """One wrong column would otherwise give an error for each of thousands of rows."""
    sheets = {source for file in files for source in file.sheets.values()}
    kept = []
    for source, group in groupby(problems, lambda problem: problem.span.source):
        found = list(group)
        if source in sheets and len(found) > _MOST_ERRORS_IN_A_SHEET:
            note = f"= note: this sheet has {len(found) - _MOST_ERRORS_IN_A_SHEET:,} more errors"
            found = found[:_MOST_ERRORS_IN_A_SHEET]
            found[-1] = found[-1]._replace(notes=(*found[-1].notes, note))
        kept += found
    return kept


def _blaming_links(problems: list[Diagnostic], packages: list[Package]) -> list[Diagnostic]:
    """An unknown name may be declared in a linked subfolder, which is not read."""
    if not any(problem.code.startswith("unknown-") for problem in problems):
        return problems
    notes = [f"= note: {note}" for each in packages if each.folder for note in notes_on_links(each.folder)]
    return [
        problem._replace(notes=(*problem.notes, *notes)) if problem.code.startswith("unknown-") else problem
        for problem in problems
    ]


@retried_with_more_stack
def _build(package: Package, packages: list[Package], note_uses: bool, libraries: Checked | None = None) -> Checked:
    """With `libraries`, all but the last package are checked already. Nothing of theirs may be changed here."""
    bodies = libraries.bodies.continued() if libraries else Bodies(Symbols(uses={} if note_uses else None))
    symbols = bodies.symbols
    symbols.mods = package.mods
    unchecked = [package] if libraries else packages
    collector = Collector(symbols)
    declared = collector.collect(unchecked)
    for file in (file for each in unchecked for file in each.files):
        warn_of_holes_in_docstrings(file.parsed.module.span.source, symbols.warnings)
    program = Program()
    if libraries:
        resolve_signatures(bodies, declared, ())
        check_definitions(bodies, declared, ())
        program.placeholder, *kinds = libraries.program.placeholder, *libraries.program.kinds
    else:
        collect_members(symbols, collector.events)
        members = [member for members in symbols.members.values() for member in members]
        resolve_signatures(bodies, declared, members)
        check_definitions(bodies, declared, members)
        program.placeholder, *kinds = KindBuilder(bodies).build()
        report_self_reads(bodies.modifiers, symbols)
        bodies.modifiers.clear()
    statements = (statement for statement, _ in bodies.findings.effects.statements)
    reporters = (each for each in statements if isinstance(each, core.Observe | core.Measure))
    program.reporters = (*(libraries.program.reporters if libraries else ()), *reporters)
    program.scenario = _scenario(bodies, package.files[0])
    program.tests = _tests(bodies, package.files)
    program.option_label = symbols.hook("option_label")
    label = Use(program.option_label, symbols.by_name["option_label"][0].layers[-1].node.name.span)
    bodies.findings.effects.restricted.append((LABEL, [label]))
    bodies.findings.effects.resolve(symbols.problems)
    bodies.findings.chances.resolve(symbols.problems)
    bodies.findings = bodies.findings.conclusions(symbols.problems)

    program.kinds = tuple(kinds)
    program.functions = (*(libraries.program.functions if libraries else ()), *bodies.functions)
    program.new_game = symbols.hook("new_game")
    program.before_become = symbols.hook("before_become")
    program.after_become = symbols.hook("after_become")
    program.moved = symbols.members["moved"][0].event
    program.variables = tuple(s.variable for s in symbols.declared if isinstance(s, ValueSymbol) and s.variable)
    program.modified = frozenset(key for kind in (program.placeholder, *kinds) for _, _, key in kind.modifiers)
    mark_leaves(program, bodies.functions)
    program.values = tuple(_values(symbols))
    program.names = public_names(symbols, [file for each in packages for file in each.files])
    if not symbols.problems:
        Borrowing(bodies.findings.effects.causes, program.modified).mark(bodies.built)
    bodies.built.clear()
    return Checked(program, bodies, package)


def _values(symbols: Symbols) -> Iterator[Routine]:
    yield from (s.routine for s in symbols.declared if isinstance(s, ValueSymbol) and not s.variable)
    yield from (s.routine.default for s in symbols.declared if isinstance(s, FunctionSymbol) and s.routine.default)
    events = (member.event for members in symbols.members.values() for member in members if member.role == "event")
    yield from (event.default for event in events if event.default)


def _scenario(bodies: Bodies, file: File) -> Scenario:
    module = file.parsed.module
    function = bodies.scenario(file, "the scenario", module.span, module.statements, is_test=False)
    return Scenario(file.name, function, is_empty=not module.statements, doc=module.doc)


def _tests(bodies: Bodies, files: list[File]) -> tuple[Scenario, ...]:
    tests = []
    for file in files:
        for node in file.parsed.module.declarations:
            if isinstance(node, ast.Test):
                heading = Span(node.span.source, node.span.start, node.span.start + len(node.span.text.split("\n")[0]))
                tests.append(Scenario(node.title, bodies.scenario(file, "the test", heading, node.body, is_test=True)))
    return tuple(tests)


def _without_cascading_errors(problems: Iterable[Diagnostic], files: list[File]) -> Iterable[Diagnostic]:
    """Leave out errors that may be caused only by a line that could not be parsed."""
    lost_words = frozenset().union(*(file.parsed.lost_words for file in files))
    damaged = [span for file in files for span in file.parsed.damaged]
    for problem in problems:
        if problem.code.startswith("unknown-"):
            is_cascading = problem.span.text in lost_words
        elif problem.code == "missing-value":
            is_cascading = bool(damaged)
        else:
            is_cascading = any(span.contains(problem.span) for span in damaged)
        if not is_cascading:
            yield problem
