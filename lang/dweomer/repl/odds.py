"""`:odds`: works out which question was meant, and has it answered."""

from collections.abc import Callable
from typing import Any

from dweomer import Diagnostic, Game, Odds, Prompt, ScriptError
from dweomer.api.scripts import parse_code
from dweomer.console.charts import show_odds
from dweomer.console.printing import complain, show
from dweomer.ir import core
from dweomer.ir.types import RANGE, DiceOf, EntityType, required
from dweomer.repl.outcomes import Outcomes
from dweomer.repl.references import Resolved
from dweomer.support.wording import listing
from dweomer.syntax import ast


def tell_odds(game: Game, resolved: Resolved, ask: Callable[[Prompt], Any]) -> None:
    """Code that observes nothing is asked for its value. If it ends in an action, it is asked what that does."""
    code, values = resolved
    statements = parse_code(code).module.statements
    if not statements:
        raise LookupError("write `:odds EXPR`, `:odds` and an action, or `:odds` and a block")
    snippet = game._session.prepare(code, values, compiled=False)[0].snippet
    last = snippet.function.body[-1]
    value = last.value if snippet.result is not None and isinstance(last, core.Assign) else None
    left_out: list[str] = []
    if any(isinstance(node, ast.Observe) for node in ast.walk(statements)):
        odds = _solved(game, code, values)
    elif value is None or _is_action(value):
        outcomes = Outcomes(game, resolved)
        odds = outcomes.odds(ask)
        left_out = outcomes.left_out
        if odds.samples:
            complain("note: its dice can fall in too many ways to try each; `observe` one figure for exact odds")
    else:
        odds = _of_value(game, resolved, statements[-1], value)
    if odds.samples and odds.why_sampled:
        complain(f"note: {odds.why_sampled.message}, at {odds.why_sampled.span}")
    show_odds([odds], None, None)
    if left_out:
        show(f"It may also change {listing(left_out, most=6)}.")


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
