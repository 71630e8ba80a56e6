"""Plays each case of a scenario with a player who gives random legal answers, and sometimes cancels.

The scenario says what to try, usually with `vary kind in kinds(Item)` and a line for each verb.
"""

import random
from pathlib import Path

from dweomer.checker.check import examine
from dweomer.checker.loader import Loader
from dweomer.driver.build import Build
from dweomer.ir.types import INT, TEXT, RecordType
from dweomer.runtime.environment import Environment
from dweomer.runtime.faults import Fault
from dweomer.runtime.scenarios import describe_case, play, start_case
from dweomer.runtime.values import Record
from dweomer.syntax.diagnostics import render

CANCELS = 0.15
TEXTS = ["", " ", "a", "d", "f", "!", "^", "@", "}", "ABCDE", "abch", "a longer line of text", "Power", "Location"]
NEAR_THE_HERO, ANYWHERE = range(8, 13), range(-2, 70)


class RandomPlayer(Environment):
    def __init__(self, seed):
        self.whims = random.Random(seed)

    def answer(self, prompt):
        options, whims = prompt.options, self.whims
        if prompt.may_cancel and (whims.random() < CANCELS or options == ()):
            return None
        if options is not None:
            return prompt.accept(whims.choice(options))
        if isinstance(prompt.allowed, RecordType):
            numbers = whims.choice([NEAR_THE_HERO, NEAR_THE_HERO, ANYWHERE])
            return prompt.accept(Record.of(prompt.allowed, *(whims.choice(numbers) for _ in prompt.allowed.fields)))
        return prompt.accept(whims.choice({INT: range(-3, 30), TEXT: TEXTS}[prompt.allowed]))


def faults_in(scenario: Path, overlay: str | None = None, seeds=range(1), one_in: int = 1) -> list[str]:
    """One rendered error for each place that failed. With `one_in`, it plays only that share of the cases."""
    loader = Loader()
    package = loader.load(scenario)
    build = Build.of(examine(package.using(loader.load(loader.find(overlay, scenario))) if overlay else package))
    program, faults = build.program, {}
    for case in build.cases[::one_in]:
        for seed in seeds:
            player = build.machine(f"{seed}/{overlay}/{describe_case(case)}")
            player.environment = RandomPlayer(player.seed)
            try:
                start_case(player, case)
                play(player, program.scenario)
            except Fault as fault:
                error = fault.diagnostic(program.scenario.function.span, f"= seed {seed}, {describe_case(case)}")
                faults.setdefault(str(error.span), render(error))
    return list(faults.values())
