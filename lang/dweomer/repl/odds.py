"""`:odds`: works out which question was meant, and has it answered."""

from collections.abc import Callable
from typing import Any

from dweomer import Diagnostic, Game, Odds, Prompt, ScriptError
from dweomer.api.scripts import parse_code
from dweomer.api.snippets import prepare
from dweomer.console.charts import show_report
from dweomer.console.printing import complain, show
from dweomer.ir import core
from dweomer.ir.types import RANGE, DiceOf, EntityType, required
from dweomer.repl.display import show_wrapped
from dweomer.repl.outcomes import Outcomes
from dweomer.repl.references import Resolved
from dweomer.repl.sweeps import for_each_case
from dweomer.reports.report import Report, Version
from dweomer.support.wording import listing
from dweomer.syntax import ast

_MOST_COLUMNS = 8
"""A sweep with more cases than this is shown as a summary."""


def tell_odds(game: Game, resolved: Resolved, ask: Callable[[Prompt], Any]) -> None:
    left_out: list[str] = []
    cases = for_each_case(game, resolved, lambda case: _odds_of(game, case, ask, left_out))
    show_report(Report([Version("", cases)], is_summary=len(cases) > _MOST_COLUMNS))
    if left_out:
        show_wrapped(f"It may also change {listing(dict.fromkeys(left_out), most=6)}.")


def _odds_of(game: Game, resolved: Resolved, ask: Callable[[Prompt], Any], left_out: list[str]) -> Odds:
    """Code that observes nothing is asked for its value. If it ends in an action, it is asked what that does.

    The changes that are not shown are added to `left_out`.
    """

    def ask_ahead(prompt: Prompt) -> Any:
        show("It may come to ask:")
        return ask(prompt)

    code, values = resolved
    statements = parse_code(code).module.statements
    if not statements:
        raise LookupError("write `:odds EXPR`, `:odds` and an action, or `:odds` and a block")
    snippet = prepare(game._session, code, values, compiled=False)[0].snippet
    last = snippet.function.body[-1]
    value = last.value if snippet.result is not None and isinstance(last, core.Assign) else None
    if any(isinstance(node, ast.Observe) for node in ast.walk(statements)):
        odds = _solved(game, code, values)
    elif value is None or _is_action(value):
        outcomes = Outcomes(game, resolved)
        odds = outcomes.odds(ask_ahead)
        left_out += outcomes.left_out
        if odds.samples:
            complain("note: its dice can fall in too many ways to try each; `observe` one figure for exact odds")
    else:
        odds = _of_value(game, resolved, statements[-1], value)
    if odds.samples and odds.why_sampled:
        complain(f"note: {odds.why_sampled.message}, at {odds.why_sampled.span}")
    return odds


def _is_action(value: core.Expr) -> bool:
    return isinstance(value, core.Send) or (isinstance(value, core.Call) and value.routine.is_action)


def _of_value(game: Game, resolved: Resolved, last: ast.Node, value: core.Expr) -> Odds:
    """Dice are rolled, and an entity is known by its kind."""
    code, values = resolved
    written = last.span.text.strip()
    if isinstance(value.type, DiceOf) or value.type is RANGE:
        written = f"roll({written})"
    elif isinstance(value.type, EntityType):
        written = f"({written}).kind"
    elif value.type and isinstance(required(value.type), EntityType):
        written = f"let _found = {written}\nnone if _found == none else _found.kind"
    try:
        return _solved(game, code[: last.span.start] + written, values)
    except ScriptError as error:
        # The code that was solved is not quite what was typed, so a fault in it is shown at the typed line.
        problems = [
            each._replace(span=last.span) if each.span.source.path == last.span.source.path else each
            for each in error.diagnostics
        ]
        raise ScriptError(problems) from None


def _solved(game: Game, code: str, values: dict[str, Any]) -> Odds:
    try:
        return game.odds(code, **values)
    except ScriptError as error:
        unanswered: Diagnostic = error.diagnostics[0]
        if unanswered.code != "no-answer":
            raise
        hint = "write `:odds` and a block that starts with `answer` and the answers, in order"
        raise LookupError(f"{unanswered.message}; {hint}") from None
