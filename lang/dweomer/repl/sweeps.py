"""`vary` lines in `:odds`. Each case is asked of the game as it is now, so only new entities get a swept default."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from attrs import evolve

from dweomer import Game, Odds
from dweomer.api.scripts import parse_code
from dweomer.repl.display import as_source
from dweomer.repl.references import Resolved
from dweomer.runtime.cases import MAX_CASES, cases
from dweomer.runtime.scenarios import Case, swept_in
from dweomer.syntax import ast

_TITLE = "the constants that `:odds` varies"


def for_each_case(game: Game, resolved: Resolved, solve: Callable[[Resolved], Odds]) -> list[Odds]:
    """`solve` is given the code without its `vary` lines, and the values of the plain ones among its variables."""
    code, values = resolved
    lines = [line for line in parse_code(code).module.statements if isinstance(line, ast.Vary | ast.VaryConstant)]
    for line in lines:  # blanked, so that all else keeps its place in a message
        blank = "".join(letter if letter == "\n" else " " for letter in line.span.text)
        code = code[: line.span.start] + blank + code[line.span.end :]
    plain = [line for line in lines if isinstance(line, ast.Vary)]
    found: list[Odds] = []
    with _declared(game, [line for line in lines if isinstance(line, ast.VaryConstant)]) as swept_cases:
        machine = game._session.machine
        for case in swept_cases:
            machine.swept = swept_in(case)
            machine.world.totals.clear()
            for chosen in _plain_cases(game, plain, values):
                if len(found) == MAX_CASES:
                    raise LookupError(f"the `vary` lines make more than {MAX_CASES:,} cases")
                labels = {setting.name: setting.label for setting in case}
                labels |= {name: as_source(value) for name, value in chosen.items()}
                odds = solve(Resolved(code, {**values, **chosen}))
                found.append(evolve(odds, vary=dict(labels), labels=labels))
    if not found:
        raise LookupError("a `vary` line has no values to take")
    return found


@contextmanager
def _declared(game: Game, lines: Sequence[ast.VaryConstant]) -> Iterator[list[Case]]:
    """Only a scenario or a test can sweep a constant. So for the while, the game's rules gain a test of these lines."""
    if not lines:
        yield [()]
        return
    body = "".join(f"    {line.span.text}\n" for line in lines)
    take_back = game._declare(f'test "{_TITLE}":\n{body}    expect true\n', may_cancel=False)
    try:
        program = game._session.scripts.build.with_bodies()
        yield cases(program, next(test for test in program.tests if test.title == _TITLE))
    finally:
        take_back()


def _plain_cases(game: Game, lines: Sequence[ast.Vary], values: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if not lines:
        yield {}
        return
    first, *others = lines
    name = first.name.text
    for value in game.peek(f"[{name} for {name} in ({first.values.span.text})]", **values):
        yield from ({name: value, **rest} for rest in _plain_cases(game, others, {**values, name: value}))
