"""`dweomer run`"""

import argparse
import sys
from collections.abc import Callable

from dweomer.cli.usage import FINE, is_one_file, scenario_file, search_path
from dweomer.console.printing import complain, show, show_json, show_problems
from dweomer.driver.build import Build
from dweomer.driver.cache import scenario_build
from dweomer.runtime.environment import Environment
from dweomer.runtime.faults import DROPPED, Fault
from dweomer.runtime.limits import Limits
from dweomer.runtime.machine import Machine
from dweomer.runtime.prompts import Prompt
from dweomer.runtime.scenarios import MOST_TRIES, Case, describe_case, observations, play, start_case
from dweomer.runtime.stream import new_seed
from dweomer.runtime.values import Entity, Value, as_json, describe
from dweomer.support.system import is_terminal
from dweomer.syntax.diagnostics import ScriptError

_SHORT_RUN = 25_000
"""Steps, in all cases together."""
_STEPS_TO_A_CASE = 50
"""About what making a machine costs."""


class _Player(Environment):
    """Shows each message as it comes, and takes unanswered prompts to the terminal."""

    def __init__(self, machine: Machine, tell: Callable[[str], None]) -> None:
        self._machine = machine
        self._tell = tell
        self._is_present = is_terminal(sys.stdin)
        self._entities: list[Entity] = []

    def meet(self, entity: Entity) -> None:
        if self._is_present:
            self._entities.append(entity)

    def hear(self, message: str) -> None:
        self._tell(message)

    def answer(self, prompt: Prompt) -> Value:
        if not self._is_present:
            return super().answer(prompt)
        from dweomer.cli.terminal import ask_at_terminal

        return ask_at_terminal(self._machine, prompt, self._entities)


def command(options: argparse.Namespace) -> int:
    build = _build(options)
    show_problems(build.warnings)
    seed = new_seed() if options.seed is None else options.seed
    if build.program.scenario.is_empty:
        complain(f"note: {options.file or 'this'} has no top-level statements, so there is nothing to play")
    if not options.json:
        show(f"seed {seed}")
    options.interpret = options.interpret or (not build.is_compiled and _is_short(build, seed))
    results = [_play(build, case, seed, options) for case in build.cases]
    if options.json:
        show_json({"seed": seed, "cases": results} if "vary" in results[0] else results[0])
    return FINE


def _build(options: argparse.Namespace) -> Build:
    if is_one_file(options):
        to_run = not (options.trace or options.interpret)
        return scenario_build(scenario_file(options), search_path(options), to_run=to_run, mods=options.mods)
    from dweomer.checker.check import examine
    from dweomer.cli.loading import loader_for, scenario_package

    return Build.of(examine(scenario_package(loader_for(options), options)))


def _is_short(build: Build, seed: int) -> bool:
    """Whether interpreting it is quicker than compiling it. This plays it silently, which stops at any prompt."""
    steps = _SHORT_RUN - _STEPS_TO_A_CASE * len(build.cases)
    for case in build.cases if steps > 0 else ():
        machine = build.machine(seed, Limits(steps=steps), interpret=True)
        machine.discards_journal = True
        try:
            start_case(machine, case)
            play(machine, build.program.scenario)
        except Fault:
            return False
        steps = machine.steps_left
    return steps > 0


def _machine(build: Build, seed: int | str, options: argparse.Namespace) -> Machine:
    if not options.trace:
        return build.machine(seed, interpret=options.interpret)
    from dweomer.runtime.trace import Tracer

    return Tracer(build.with_bodies(), seed)


def _play_until_given(build: Build, case: Case, seed: int, options: argparse.Namespace) -> Machine:
    """The first run that meets the scenario's `given` lines. Each is tried in silence first. Raises Fault."""
    for attempt in range(MOST_TRIES):
        own_seed = f"{seed}/{attempt}" if attempt else seed
        try:
            if build.program.scenario.function.givens:
                _rehearse(build, case, own_seed, options)
            return _play_aloud(build, case, own_seed, options)
        except Fault as fault:
            if fault.code != DROPPED:
                raise
            dropped = fault
    dropped.message = f"this `given` held in none of {MOST_TRIES:,} runs"
    dropped.hint = "`dweomer odds` tells whether it ever can"
    raise dropped


def _rehearse(build: Build, case: Case, seed: int | str, options: argparse.Namespace) -> None:
    """Raises Fault only if the run is dropped. Any other fault, or a prompt, is met again when it is played aloud."""
    machine = build.machine(seed, interpret=options.interpret or options.trace)
    machine.discards_journal = True
    try:
        start_case(machine, case)
        play(machine, build.program.scenario)
    except Fault as fault:
        if fault.code == DROPPED:
            raise


def _play_aloud(build: Build, case: Case, seed: int | str, options: argparse.Namespace) -> Machine:
    machine = _machine(build, seed, options)
    # With --json, messages still reach a person who may have to answer prompts.
    tell = show if not options.json else complain if is_terminal(sys.stdin) else lambda _: None
    machine.environment = _Player(machine, tell)
    machine.discards_journal = True
    start_case(machine, case)
    machine.listener = lambda line: (complain if options.json else show)(f"| {line}")
    try:
        play(machine, build.program.scenario)
    except Fault as fault:
        if fault.code == DROPPED:
            complain(f"note: `{fault.calls[0].span.text}` does not hold, so the scenario starts again")
        raise
    return machine


def _play(build: Build, case: Case, seed: int, options: argparse.Namespace) -> dict[str, object]:
    if case and not options.json:
        show(f"\n[{describe_case(case)}]")
    try:
        machine = _play_until_given(build, case, seed, options)
    except Fault as fault:
        note = f"= with --seed {seed}{', when ' + describe_case(case) if case else ''}"
        raise ScriptError([fault.diagnostic(build.program.scenario.function.span, note)]) from None
    observed = observations(machine)
    if not options.json:
        for name, value in observed.items():
            show(f"{name} = {describe(value)}")
    return {
        **({"vary": {setting.name: as_json(setting.value) for setting in case}} if case else {}),
        "seed": seed,
        "messages": machine.world.messages,
        "observations": {name: as_json(value) for name, value in observed.items()},
    }
