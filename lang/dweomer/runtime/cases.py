"""Finding the cases that a scenario's `vary` lines make."""

from collections.abc import Sequence

from dweomer.ir import core
from dweomer.ir.callables import Function
from dweomer.ir.program import Program, Scenario
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.scenarios import Case, Setting, unsteady
from dweomer.runtime.values import Value, length
from dweomer.syntax.diagnostics import ScriptError

MAX_CASES = 10_000


def cases(program: Program, scenario: Scenario) -> list[Case]:
    """Found by running the scenario only as far as its `vary` lines. Raises ScriptError."""
    function = scenario.function
    found: list[Case] = [()]
    for end, line in enumerate(function.body, 1):
        if isinstance(line, core.Vary):
            opening = Scenario("", Function(function.title, function.span, function.body[:end], function.slots))
            try:
                found = [(*case, new) for case in found for new in _settings(program, opening, line, case, len(found))]
            except Fault as fault:
                raise ScriptError([fault.diagnostic(line.span)]) from None
    return found


def _settings(program: Program, opening: Scenario, line: core.Vary, case: Case, so_far: int) -> list[Setting]:
    machine = Interpreter(program)
    machine.start()
    dice_used = machine.dice.tell()
    earlier = iter(case)
    settings: list[Setting] = []

    def choose(name: str, values: Sequence[Value]) -> Value:
        if name != line.name:
            return next(earlier).value
        if machine.dice.tell() != dice_used and _depends_on_the_game(line):
            raise unsteady(name)
        if length(values) * so_far > MAX_CASES:
            raise Fault("limit", f"the `vary` lines make more than {MAX_CASES:,} cases")
        settings.extend(Setting(name, position, value) for position, value in enumerate(values))
        return values[0]

    machine.choose_case = choose
    machine.call((opening.function,), [])
    return settings


def _depends_on_the_game(line: core.Vary) -> bool:
    fixed = (core.Literal, core.Constant, core.Builtin)
    return not all(isinstance(node, fixed) for node in core.walk(line.values))
