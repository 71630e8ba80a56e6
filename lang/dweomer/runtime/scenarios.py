"""Playing a scenario or test once, and finding the cases that its `vary` lines make."""

from collections.abc import Sequence
from typing import NamedTuple

from dweomer.checker import core
from dweomer.checker.program import Program, Scenario
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.values import Value, describe, length
from dweomer.runtime.world import DICE_USED
from dweomer.syntax.diagnostics import ScriptError

MAX_CASES = 10_000


class Setting(NamedTuple):
    name: str
    position: int
    value: Value


Case = tuple[Setting, ...]
"""One value for each `vary` line."""


def describe_case(case: Case) -> str:
    return ", ".join(f"{setting.name} = {describe(setting.value)}" for setting in case)


def select_case(machine: Interpreter, scenario: Scenario, positions: Sequence[int]) -> None:
    lines = [node for node in scenario.function.body if isinstance(node, core.Vary)]
    chosen = dict(zip(lines, positions, strict=True))

    def choose(node: core.Vary, values: Sequence[Value]) -> Value:
        if chosen[node] >= length(values):
            raise _unsteady(node)
        return values[chosen[node]]

    machine.choose_case = choose


def play(machine: Interpreter, scenario: Scenario, case: Case = ()) -> None:
    """Run it in a game that has been started. Raises Fault."""
    select_case(machine, scenario, [setting.position for setting in case])
    machine.call((scenario.function,), [])


def observations(machine: Interpreter) -> dict[str, Value]:
    return {name: report[0] for name, report in machine.world.reports.items() if isinstance(name, str)}


def cases(program: Program, scenario: Scenario) -> list[Case]:
    """Found by running the scenario only as far as its `vary` lines. Raises ScriptError."""
    function = scenario.function
    found: list[Case] = [()]
    for end, line in enumerate(function.body, 1):
        if isinstance(line, core.Vary):
            opening = Scenario("", core.Function(function.title, function.span, function.body[:end], function.slots))
            try:
                found = [(*case, new) for case in found for new in _settings(program, opening, line, case, len(found))]
            except Fault as fault:
                raise ScriptError([fault.diagnostic(line.span)]) from None
    return found


def _settings(program: Program, opening: Scenario, line: core.Vary, case: Case, so_far: int) -> list[Setting]:
    machine = Interpreter(program)
    machine.start()
    dice_used = machine.world.cells[DICE_USED]
    earlier = iter(case)
    settings: list[Setting] = []

    def choose(node: core.Vary, values: Sequence[Value]) -> Value:
        if node is not line:
            return next(earlier).value
        if machine.world.cells[DICE_USED] != dice_used and _depends_on_the_game(node):
            raise _unsteady(node)
        if length(values) * so_far > MAX_CASES:
            raise Fault("limit", f"the `vary` lines make more than {MAX_CASES:,} cases")
        settings.extend(Setting(node.name, position, value) for position, value in enumerate(values))
        return values[0]

    machine.choose_case = choose
    machine.call((opening.function,), [])
    return settings


def _depends_on_the_game(line: core.Vary) -> bool:
    fixed = (core.Literal, core.Constant, core.Builtin)
    return not all(isinstance(node, fixed) for node in core.walk(line.values))


def _unsteady(line: core.Vary) -> Fault:
    return Fault("vary", f"the values of `{line.name}` may depend on the dice", "move this line above the first roll")
