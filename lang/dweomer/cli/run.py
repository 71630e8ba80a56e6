"""`dweomer run`"""

import argparse
import secrets
import sys
from collections.abc import Callable

from dweomer.checker.check import check
from dweomer.checker.program import Program
from dweomer.cli.output import FINE, complain, loader_for, scenario_package, show, show_json
from dweomer.cli.terminal import ask_at_terminal
from dweomer.runtime.faults import Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.prompts import Prompt
from dweomer.runtime.scenarios import Case, cases, describe_case, observations, play
from dweomer.runtime.trace import Tracer
from dweomer.runtime.values import Entity, Value, as_json, describe
from dweomer.syntax.diagnostics import ScriptError

_NEW_SEEDS = 1_000_000


class _Player(Interpreter):
    """Shows each message as it comes, and takes unanswered prompts to the terminal."""

    def __init__(self, program: Program, seed: int, tell: Callable[[str], None]) -> None:
        super().__init__(program, seed)
        self._show_message = tell
        self._entities: list[Entity] = []

    def new_entity(self) -> Entity:
        self._entities.append(super().new_entity())
        return self._entities[-1]

    def say(self, message: str) -> None:
        super().say(message)
        self._show_message(message)

    def unanswered(self, prompt: Prompt) -> Value:
        return ask_at_terminal(self, prompt, self._entities) if _has_terminal() else super().unanswered(prompt)

    def committed(self) -> None:
        self.world.journal.clear()  # nothing here is ever undone once it has ended


class _TracingPlayer(Tracer, _Player):
    pass


def command(options: argparse.Namespace) -> int:
    program = check(scenario_package(loader_for(options), options))
    seed = secrets.randbelow(_NEW_SEEDS) if options.seed is None else options.seed
    if not program.scenario.function.body:
        complain(f"note: {options.file} has no top-level statements, so there is nothing to play")
    if not options.json:
        show(f"seed {seed}")
    results = [_play(program, case, seed, options) for case in cases(program, program.scenario)]
    if options.json:
        show_json({"seed": seed, "cases": results} if "vary" in results[0] else results[0])
    return FINE


def _has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _play(program: Program, case: Case, seed: int, options: argparse.Namespace) -> dict[str, object]:
    # With --json, messages still reach a person who may have to answer prompts.
    tell = show if not options.json else complain if _has_terminal() else lambda _: None
    player = (_TracingPlayer if options.trace else _Player)(program, seed, tell)
    if case and not options.json:
        show(f"\n[{describe_case(case)}]")
    try:
        player.start()
        if isinstance(player, Tracer):
            player.listener = lambda line: (complain if options.json else show)(f"| {line}")
        play(player, program.scenario, case)
    except Fault as fault:
        note = f"= with --seed {seed}{', when ' + describe_case(case) if case else ''}"
        raise ScriptError([fault.diagnostic(program.scenario.function.span, note)]) from None
    observed = observations(player)
    if not options.json:
        for name, value in observed.items():
            show(f"{name} = {describe(value)}")
    return {
        **({"vary": {setting.name: as_json(setting.value) for setting in case}} if case else {}),
        "seed": seed,
        "messages": player.world.messages,
        "observations": {name: as_json(value) for name, value in observed.items()},
    }
