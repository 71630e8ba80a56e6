"""Effect checking: finds the side effects of each function through all its calls, and reports forbidden ones."""

from collections.abc import Hashable
from enum import Enum

from attrs import define, field, frozen

from dweomer.checker.symbols import Problems
from dweomer.ir import core
from dweomer.syntax.diagnostics import Remark
from dweomer.syntax.source import Span


class Effect(Enum):
    ROLLS = "roll dice"
    ASKS = "ask a question"
    WRITES = "change the game"
    HALTS = "halt"
    READS = "depend on the state of the game"
    EXPECTS = "hold an expectation"


@frozen
class Use:
    """Something that code does here: an effect, or a call of the function, event or field `what`."""

    what: Hashable
    span: Span


@frozen
class Restriction:
    """A context, such as a modifier, and the effects that are allowed in it."""

    place: str
    allowed: frozenset[Effect]
    hint: str
    hint_for_dice: str = ""
    """In place of `hint`, where the forbidden effect is a roll."""


def _only_reads(place: str, hint: str) -> Restriction:
    return Restriction(place, frozenset({Effect.READS}), hint)


CONSTANT = Restriction(
    "a constant or default",
    frozenset(),
    "it is worked out once, before any game; use a `const` here, or compute it each time in a `def`",
    hint_for_dice="keep the dice themselves here, and work out the rest in a `def`",
)
INITIAL = Restriction("a starting value", frozenset({Effect.READS, Effect.WRITES}), "do this in a patch of `new_game`")
TEMPLATE = _only_reads("a hole in a text", "do it first, and keep the result with `let`")
TAG = _only_reads("a message's tag", "do it first, and keep the result with `let`")
MODIFIER = _only_reads("a modifier", "it runs at every read; keep the result in a `var`, and read that")
COMPUTED = _only_reads("a computed field", "make it a `def` with brackets, such as `def name() -> Int:`")
EXTERN = _only_reads("a question to the host", "give it no result, to make it an effect")
CONDITION = _only_reads("this condition", "move the test into the block")
DEFAULT = _only_reads("a parameter's default", "make the parameter optional, and do this in the body")
TARGET = _only_reads("an expected figure", "give it a fixed number")
LABEL = _only_reads("`option_label`", "it runs only when a menu is shown; do this before the `ask`")
VARY = _only_reads("`vary`", "give it a fixed list")


@define
class Effects:
    bodies: dict[Hashable, list[Use]] = field(factory=dict)
    """What each function, event or field does when called. All overrides and reactions share one entry."""
    restricted: list[tuple[Restriction, list[Use]]] = field(factory=list)
    statements: list[tuple[core.Statement, list[Use]]] = field(factory=list)
    tests: list[tuple[Span, list[Use]]] = field(factory=list)
    causes: dict[Hashable, dict[Effect, Span]] = field(factory=dict)
    """For everything callable, each effect that it can have and one place where that happens."""

    def resolve(self, problems: Problems) -> None:
        causes = self._propagate()
        for restriction, uses in self.restricted:
            for use in uses:
                found = causes.get(use.what, {})
                effect = next((e for e in Effect if e in found and e not in restriction.allowed), None)
                if effect is not None:
                    see = None if use.what is effect else Remark(found[effect], "it can happen here")
                    message = f"{restriction.place} cannot {effect.value}"
                    hint = (effect is Effect.ROLLS and restriction.hint_for_dice) or restriction.hint
                    problems.report("effect", message, use.span, hint=hint, see=see)
        for statement, uses in self.statements:
            statement.may_roll = any(Effect.ROLLS in causes.get(use.what, ()) for use in uses)
        for span, uses in self.tests:
            if not any(Effect.EXPECTS in causes.get(use.what, ()) for use in uses):
                hint = "add a line such as `expect 1 + 1 == 2`"
                problems.report("no-expectation", "this test expects nothing, so it cannot fail", span, hint=hint)

    def _propagate(self) -> dict[Hashable, dict[Effect, Span]]:
        causes = self.causes
        causes[None] = {}
        callers: dict[Hashable, list[Hashable]] = {}
        pending: list[tuple[Hashable, Effect, Span]] = []
        every_use = [(None, uses) for _, uses in (*self.restricted, *self.statements, *self.tests)]
        for caller, uses in [*self.bodies.items(), *every_use]:
            for use in uses:
                if isinstance(use.what, Effect):
                    causes[use.what] = {use.what: use.span}
                    pending.append((caller, use.what, use.span))
                else:
                    callers.setdefault(use.what, []).append(caller)
                    known = causes.get(use.what, {})  # of a library that was checked earlier
                    pending += ((caller, effect, span) for effect, span in known.items())
        for callee, effect, span in pending:  # a breadth-first worklist, so the nearest cause is found first
            if effect not in causes.setdefault(callee, {}):
                causes[callee][effect] = span
                pending += ((caller, effect, span) for caller in callers.get(callee, ()))
        return causes
