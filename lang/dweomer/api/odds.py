"""Odds from Python: of a scenario, or of some code in a game that is under way."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dweomer.api.requests import arguments_for
from dweomer.api.scripts import parse_code
from dweomer.api.shown_odds import Cases, Odds
from dweomer.api.snippets import Argument, first_slots, prepare
from dweomer.driver.cache import scenario_build
from dweomer.ir.callables import Routine
from dweomer.ir.program import Scenario
from dweomer.odds.analysis import Analysis, Method, measure
from dweomer.odds.budget import Budget
from dweomer.odds.exact import solve
from dweomer.odds.explorer import Explorer
from dweomer.odds.goals import Goal
from dweomer.odds.lowering import Graphs
from dweomer.odds.renumbering import renumbered
from dweomer.odds.results import Tally
from dweomer.reports.report import Question
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.faults import DROPPED, Fault
from dweomer.runtime.stream import Stream
from dweomer.runtime.values import ASIDE, HOST, Cells, Entity, Value, frozen, reachable
from dweomer.syntax import ast
from dweomer.syntax.diagnostics import ScriptError

if TYPE_CHECKING:
    from dweomer.api.session import Session


def scenario_odds(
    file: str | os.PathLike[str] | None = None,
    *,
    source: str | None = None,
    use: str | Sequence[str] = (),
    against: str | None = None,
    solve: str | None = None,
    exact: bool = False,
    samples: int | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    path: Sequence[str | os.PathLike[str]] = (),
) -> Cases:
    """The odds of a scenario, in a list with one entry for each case of its `vary` lines.

    The scenario is a `file`, or the text in `source`. `use`, `against` and `solve` are as the flags of those names.
    The odds are exact or bounded where that is feasible, and else sampled.
    `exact` refuses to sample, and `samples` always does.
    The work is shared out through the `executor`, if one is given, and its result is the same either way.
    `path` adds folders in which `use` looks.
    Raises ScriptError if the script is at fault, and ValueError for a goal that cannot be reached.
    """
    if (file is None) == (source is None):
        raise TypeError("give either a file or `source`")
    if samples is not None and (exact or samples < 1):
        raise ValueError("`samples` must be at least 1, and cannot be given with `exact`")
    goal = None if solve is None else Goal.parse(solve)
    folders = [Path(folder) for folder in path]
    if file is not None and not use and not against:
        analyses = [Analysis(scenario_build(Path(file), folders, to_run=False))]
    else:
        script = (source or "") if file is None else Path(file)
        analyses = _analyses(script, [use] if isinstance(use, str) else use, against, folders)
    method = Method(exact, samples, seed=seed, executor=executor)
    return Cases(Question(analyses, goal).answer(method, against or ""))


def _analyses(script: Path | str, rulesets: Sequence[str], overlay: str | None, folders: list[Path]) -> list[Analysis]:
    """Of a file or of typed code, and then of the same under the overlay."""
    from dweomer.checker.loader import Loader, Package
    from dweomer.driver.typed_code import load_typed

    loader = Loader(folders)

    def using(package: Package, ruleset: str) -> Package:
        found = loader.locate(ruleset, script.resolve() if isinstance(script, Path) else None)
        if found is None:
            raise LookupError(f"{ruleset}: there is no ruleset of that name, and no such path")
        return package.using(loader.load(found))

    package = reduce(using, rulesets, loader.load(script) if isinstance(script, Path) else load_typed(loader, script))
    return [Analysis.of(each) for each in ([package, using(package, overlay)] if overlay else [package])]


def game_odds(session: Session, code: str, values: Mapping[str, Any], samples: int | None) -> Odds:
    """Changes nothing. Raises ScriptError."""
    if session.is_busy:
        raise RuntimeError("a game cannot work out odds while it is in the middle of an action")
    machine = session.machine
    if prepare(session, code, values, compiled=False)[0].snippet.result is not None:
        code = _observing(code)
    prepared, given = prepare(session, code, values, compiled=isinstance(machine, Compiled))
    scenario = Scenario("", prepared.snippet.function)
    dice = machine.dice

    def solving(budget: Budget) -> Tally:
        graphs = Graphs(machine.program)
        return solve(graphs, scenario, (), budget, opening=lambda solver: copy_game(session, solver, slots))

    def sampling(runs: int) -> Tally:
        tally = Tally()
        mark = machine.world.mark()
        for run in range(runs):
            machine.dice = Stream(f"{machine.seed}/odds/{run}")
            machine.renew_limits()
            try:
                prepared.run(machine, list(slots))
                tally.add(machine.world.reports, 1)
            except Fault as fault:
                if fault.code != DROPPED:
                    raise
                tally.dropped[fault.calls[0].span.start] += 1
            machine.world.roll_back(mark)
            session.bridge.forget_action()
        return tally

    session.freeze_last_result()
    try:
        session.is_busy = True
        machine.renew_limits()
        slots = first_slots(session, given, values)
        measured = measure(scenario, Method(samples=samples), solving, sampling)
    except Fault as fault:
        raise ScriptError([fault.diagnostic(scenario.function.span)]) from None
    finally:
        session.is_busy = False
        machine.dice = dice
        session.roll_back(dice.tell())
    return Odds._of(measured.as_odds(machine.program, scenario))


def call_as_code(
    session: Session, verb: str, given: tuple[Any, ...], named: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The call, and a value for each of its parameters."""
    target, signature, _ = session.machine.program.names.verbs[verb][0]
    is_function = isinstance(target, Routine)
    names = [parameter.name for parameter in signature.parameters]
    converted: list[Value] = []
    passed = given if is_function else given[1:]
    session.read(lambda _: converted.extend(arguments_for(session.bridge, verb, signature, passed, named)))
    values = [Argument.of(value, each.type) for value, each in zip(converted, signature.parameters, strict=True)]
    call = f"{verb}({', '.join(names)})"
    if is_function:
        return call, dict(zip(names, values, strict=True))
    return f"receiver.{call}", dict(zip(("receiver", *names), (*given[:1], *values), strict=True))


def _observing(code: str) -> str:
    """Code that observes nothing observes its last line, as `value`."""
    statements = parse_code(code).module.statements
    last = statements[-1] if statements else None
    if not isinstance(last, ast.Evaluate) or any(isinstance(node, ast.Observe) for node in ast.walk(statements)):
        return code
    text = last.span.source.text
    return f"{text[: last.span.start]}observe value = {text[last.span.start :]}"


def copy_game(session: Session, solver: Explorer, slots: Sequence[Value]) -> list[Value]:
    """Gives the solver the game as it is now, and gives the slots as values of that copy."""
    machine = session.machine
    bridge = session.bridge
    roots = [*bridge.roots(), *slots]
    moves: dict[Entity, Entity] = {}
    while fresh := [entity for entity in reachable(roots) if entity not in moves]:
        for entity in fresh:
            moves[entity] = solver.entity(entity.number)
            if HOST in entity.cells:
                bridge.objects.fetch_all(entity)  # which may meet more of the host's objects

    def copied(cells: Cells) -> Cells:
        return {key: renumbered(frozen(value), moves) for key, value in cells.items() if key != ASIDE}

    solver.cells.update(copied(machine.cells))
    for old, new in moves.items():
        new.fill(copied(old.cells))
    solver.world.ticking.update((moves[entity], True) for entity in machine.world.ticking)
    bridge.attach_copy(solver)
    solver.started = solver.knows_secrets = True
    solver.limits = machine.limits
    solver.swept = machine.swept
    solver.reseed(machine.seed)
    solver.renew_limits()
    for message in machine.world.messages:
        solver.say(message)
    return [renumbered(frozen(value), moves) for value in slots]
