"""Finding the cases that a scenario's `vary` lines make."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from dweomer.ir import core
from dweomer.ir.callables import Function, Sweep
from dweomer.ir.program import Program, Scenario
from dweomer.runtime.faults import DROPPED, Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.scenarios import MOST_TRIES, Case, Setting, start_case, swept_in, unsteady
from dweomer.runtime.values import Value, length
from dweomer.syntax.diagnostics import ScriptError

MAX_CASES = 10_000

Line = core.Vary | Sweep


class Knob(NamedTuple):
    """One `vary` line and its values. A range stays a range, however long it is."""

    line: Line
    values: Sequence[Value]

    def setting(self, position: int) -> Setting:
        key = self.line.key if isinstance(self.line, Sweep) else None
        return Setting(self.line.name, position, self.values[position], key, "%" in self.line.span.text)


def vary_lines(scenario: Scenario) -> list[Line]:
    """The `vary const` lines come first, since they take effect before the game starts."""
    return [*scenario.function.sweeps, *(line for line in scenario.function.body if isinstance(line, core.Vary))]


def cases(program: Program, scenario: Scenario) -> list[Case]:
    """The first line as it is written changes the slowest. Raises ScriptError."""
    lines = vary_lines(scenario)
    found: list[Case] = [()]
    for line in lines:
        longer: list[Case] = []
        for case in found:
            each = knob(program, scenario, line, case)
            if length(each.values) * len(found) > MAX_CASES:
                with _reported_at(line):
                    raise Fault(
                        "limit", f"the `vary` lines make more than {MAX_CASES:,} cases", "give them fewer values"
                    )
            longer += [(*case, each.setting(position)) for position in range(len(each.values))]
        found = longer
    as_written = sorted(range(len(lines)), key=lambda index: lines[index].span.start)
    found = [tuple([case[index] for index in as_written]) for case in found]
    return sorted(found, key=lambda case: [setting.position for setting in case])


def knob(program: Program, scenario: Scenario, line: Line, earlier: Case = ()) -> Knob:
    """`earlier` has a setting for each line before this one in `vary_lines`. Raises ScriptError."""
    with _reported_at(line):
        if isinstance(line, core.Vary):
            return Knob(line, _values_reached(program, scenario.function, line, earlier))
        machine = Interpreter(program)
        machine.swept = swept_in(earlier)
        values = machine.constant((line.values,))
        machine.vary(line.name, values)  # raises Fault if there are none
        return Knob(line, values)


def case_at(program: Program, scenario: Scenario, positions: Mapping[str, int]) -> Case:
    """Only a case's positions can be sent to another process. A plain `vary` finds its own value as it runs."""
    case: Case = ()
    for line in scenario.function.sweeps:
        case += (knob(program, scenario, line, case).setting(positions[line.name]),)
    plain = vary_lines(scenario)[len(case) :]
    return (*case, *(Setting(line.name, positions[line.name], None) for line in plain))


@contextmanager
def _reported_at(line: Line) -> Iterator[None]:
    try:
        yield
    except Fault as fault:
        raise ScriptError([fault.diagnostic(line.span)]) from None


def _values_reached(program: Program, function: Function, line: core.Vary, earlier: Case) -> Sequence[Value]:
    """Found by running the scenario only as far as the line."""
    for attempt in range(MOST_TRIES):
        try:
            return _values_in_one_run(Interpreter(program, attempt), function, line, earlier)
        except Fault as fault:
            if fault.code != DROPPED:
                raise
    raise Fault("vary", "no run gets past the `given` above this line", "move this line above it")


def _values_in_one_run(machine: Interpreter, function: Function, line: core.Vary, earlier: Case) -> Sequence[Value]:
    start_case(machine, earlier)
    dice_used = machine.dice.tell()
    chosen = {setting.name: setting.value for setting in earlier}
    found: list[Sequence[Value]] = []

    def choose(name: str, values: Sequence[Value]) -> Value:
        if name != line.name:
            return chosen[name]
        if machine.dice.tell() != dice_used and _depends_on_the_game(line):
            raise unsteady(name)
        found.append(values)
        return values[0]

    machine.choose_case = choose
    opening = Function(function.title, function.span, function.body[: function.body.index(line) + 1], function.slots)
    machine.call((opening,), [])
    return found[0]


def _depends_on_the_game(line: core.Vary) -> bool:
    fixed = (core.Literal, core.Constant, core.Builtin)
    return not all(isinstance(node, fixed) for node in core.walk(line.values))
