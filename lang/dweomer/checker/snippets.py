"""Checking a few more statements against a program that is already checked, for a host or the REPL."""

from collections.abc import Mapping
from typing import NamedTuple

from dweomer.checker.bodies import Bodies
from dweomer.checker.borrowing import Borrowing
from dweomer.checker.check import Checked
from dweomer.checker.effects import Effect, Effects
from dweomer.checker.scenarios import as_given
from dweomer.checker.scope import Findings, Local
from dweomer.checker.signatures import resolve_type
from dweomer.checker.statements import BodyChecker, Purpose
from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.types import NOTHING, UNKNOWN, Type, TypeName
from dweomer.support.stack import retried_with_more_stack
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import CheckError, in_reading_order
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source


class Snippet(NamedTuple):
    function: Function
    """Takes the variables that were given, in order. Every slot can be read back."""
    variables: dict[str, Local]
    """Those at its top level when it ends."""
    result: int | None
    """The slot for the value of its last line, if that has one."""
    only_reads: bool


@retried_with_more_stack
def check_snippet(checked: Checked, module: ast.Module, variables: Mapping[str, Type]) -> Snippet:
    """Its declarations are ignored. Raises CheckError."""
    symbols = checked.bodies.symbols
    bodies = Bodies(checked.bodies.symbols)
    bodies.findings = Findings(symbols.problems, Effects(causes=checked.bodies.findings.effects.causes))
    scopes: list[BodyChecker] = []
    results: list[int] = []

    def write(scope: BodyChecker) -> core.Block:
        scopes.append(scope)
        results.clear()
        scope.purpose = Purpose(is_scenario=True)
        scope.replaceable = set(variables)
        statements = module.statements
        for line in (each for each in statements if isinstance(each, ast.Vary | ast.VaryConstant)):
            scope.report("misplaced", "`vary` is only for scenarios and tests", line.span, hint="use `for`")
        last = statements[-1] if statements else None
        if not isinstance(last, ast.Evaluate) or as_given(scope, last):
            return scope.body(statements)
        body = scope.body(statements[:-1])
        start = len(scope.uses)
        typed = scope.infer(last.value)
        if isinstance(typed.type, TypeName):
            scope.value(last.value)
        ending: core.Statement = core.Evaluate(last.span, typed.node)
        if typed.type is not NOTHING:
            results.append(scope.new_slot())
            ending = core.Assign(last.span, core.Local(last.span, results[0]), (), None, typed.node)
        scope.findings.effects.statements.append((ending, scope.uses[start:]))
        return (*body, ending)

    try:
        file = checked.package.files[0]
        arguments = list(variables.items())
        function = bodies.build(file, "the input", module.span, arguments, write, reads_back=True)
        bodies.findings.effects.resolve(symbols.problems)
        bodies.findings.chances.resolve(symbols.problems)
        if symbols.problems:
            raise CheckError(in_reading_order(symbols.problems))
    finally:
        symbols.problems.clear()
    function.read_back = function.slots
    causes = bodies.findings.effects.causes
    Borrowing(causes, checked.program.modified).mark([function])
    effects = {effect for use in scopes[-1].uses for effect in causes.get(use.what, ())}
    assigns = any(isinstance(node, ast.Let | ast.Assign) for node in ast.walk(module.statements))
    only_reads = effects <= {Effect.READS, Effect.EXPECTS} and not assigns
    return Snippet(function, scopes[-1].blocks[0], results[0] if results else None, only_reads)


def type_called(checked: Checked, written: str) -> Type | None:
    parsed = parse(Source("", f"let x: {written} = none"))
    symbols = checked.bodies.symbols
    match parsed.module.statements:
        case [ast.Let(annotation=ast.TypeExpr() as annotation)] if not parsed.problems:
            found = resolve_type(symbols, checked.package.files[0], annotation)
            is_sound = not symbols.problems and found is not UNKNOWN
            symbols.problems.clear()
            return found if is_sound else None
    return None
