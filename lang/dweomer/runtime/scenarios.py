"""Playing one case of a scenario or test."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from dweomer.ir.program import Scenario
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.swept import Swept
from dweomer.runtime.values import Value, describe, length
from dweomer.support.wording import percentage

MOST_TRIES = 10_000
"""How many times a scenario is played in search of one run that meets its `given`."""


class Setting(NamedTuple):
    name: str
    position: int
    value: Value
    key: str | None = None
    """Of the constant, for a `vary const` line."""
    is_percentage: bool = False
    """Whether its line is written with percentages."""

    @property
    def label(self) -> str:
        """The value as a heading shows it."""
        value = self.value
        if self.is_percentage and type(value) in (int, Fraction):
            return percentage(value)
        if type(value) is Fraction and 10**6 % value.denominator == 0:
            return str(Decimal(value.numerator) / value.denominator)
        return value if isinstance(value, str) else describe(value)


Case = tuple[Setting, ...]
"""One value for each `vary` line."""


def describe_case(case: Case) -> str:
    return ", ".join(f"{setting.name} = {describe(setting.value)}" for setting in case)


def positions_of(case: Case) -> dict[str, int]:
    return {setting.name: setting.position for setting in case}


def swept_in(case: Case) -> Swept:
    return Swept({setting.key: setting.value for setting in case if setting.key})


def select_case(machine: Machine, positions: Mapping[str, int], swept: Swept) -> None:
    """Call this before the game starts."""

    def choose(name: str, values: Sequence[Value]) -> Value:
        if positions[name] >= length(values):
            raise unsteady(name)
        return values[positions[name]]

    machine.choose_case = choose
    machine.swept = swept


def start_case(machine: Machine, case: Case) -> None:
    """Start a game for it. Raises Fault."""
    select_case(machine, positions_of(case), swept_in(case))
    machine.start()


def play(machine: Machine, scenario: Scenario) -> None:
    """Run it in a game that has been started. Raises Fault."""
    machine.call((scenario.function,), [])


def observations(machine: Machine) -> dict[str, Value]:
    return {name: report[0] for name, report in machine.world.reports.items() if isinstance(name, str)}


def unsteady(name: str) -> Fault:
    """The values of a `vary` line differ from one run to the next."""
    return Fault("vary", f"the values of `{name}` may depend on the dice", "move this line above the first roll")
