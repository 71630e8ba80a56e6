"""Playing one case of a scenario or test."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dweomer.ir.program import Scenario
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Value, describe, length


class Setting(NamedTuple):
    name: str
    position: int
    value: Value


Case = tuple[Setting, ...]
"""One value for each `vary` line."""


def describe_case(case: Case) -> str:
    return ", ".join(f"{setting.name} = {describe(setting.value)}" for setting in case)


def positions_of(case: Case) -> dict[str, int]:
    return {setting.name: setting.position for setting in case}


def select_case(machine: Machine, positions: Mapping[str, int]) -> None:
    def choose(name: str, values: Sequence[Value]) -> Value:
        if positions[name] >= length(values):
            raise unsteady(name)
        return values[positions[name]]

    machine.choose_case = choose


def play(machine: Machine, scenario: Scenario, case: Case = ()) -> None:
    """Run it in a game that has been started. Raises Fault."""
    select_case(machine, positions_of(case))
    machine.call((scenario.function,), [])


def observations(machine: Machine) -> dict[str, Value]:
    return {name: report[0] for name, report in machine.world.reports.items() if isinstance(name, str)}


def unsteady(name: str) -> Fault:
    """The values of a `vary` line differ from one run to the next."""
    return Fault("vary", f"the values of `{name}` may depend on the dice", "move this line above the first roll")
