"""`vary` lines in `:odds`. Each case is asked of the game as it is now, so only new entities get a swept default."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from attrs import evolve

from dweomer import Game, Odds
from dweomer.api.scripts import parse_code
from dweomer.repl.display import as_source
from dweomer.repl.references import Resolved
from dweomer.runtime.cases import MAX_CASES, cases
from dweomer.runtime.scenarios import Case, swept_in
from dweomer.syntax import ast

_TITLE = "the constants that `:odds` varies"


class _Choice(NamedTuple):
    """One value of a plain `vary`. It goes by position, since dice and `none` cannot be handed back from Python."""

    line: ast.Vary
    position: int
    label: str

    def as_let(self) -> str:
        return f"let {self.line.name.text} = {_as_list(self.line)}[{self.position}]"


def for_each_case(game: Game, resolved: Resolved, solve: Callable[[Resolved], Odds]) -> list[Odds]:
    """`solve` is given the code without its `vary const` lines, and with a `let` for each plain `vary`."""
    code, values = resolved
    lines = [line for line in parse_code(code).module.statements if isinstance(line, ast.Vary | ast.VaryConstant)]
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
                labels |= {choice.line.name.text: choice.label for choice in chosen}
                odds = solve(Resolved(_in_one_case(code, lines, chosen), values))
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


def _plain_cases(
    game: Game, lines: Sequence[ast.Vary], values: dict[str, Any], earlier: Sequence[_Choice] = ()
) -> Iterator[Sequence[_Choice]]:
    if len(earlier) == len(lines):
        yield earlier
        return
    line = lines[len(earlier)]
    code = "\n".join([*(choice.as_let() for choice in earlier), _as_list(line)])
    for position, value in enumerate(game.peek(code, **values)):
        yield from _plain_cases(game, lines, values, [*earlier, _Choice(line, position, as_source(value))])


def _as_list(line: ast.Vary) -> str:
    return f"[{line.name.text} for {line.name.text} in ({line.values.span.text})]"


def _in_one_case(code: str, lines: Sequence[ast.Statement], chosen: Sequence[_Choice]) -> str:
    """All else keeps its line number, for the sake of messages."""
    lets = {choice.line.span.start: choice.as_let() for choice in chosen}
    for span in (line.span for line in reversed(lines)):
        let = lets.get(span.start, "")
        code = code[: span.start] + let + "\n" * (span.text.count("\n") - let.count("\n")) + code[span.end :]
    return code
