"""The odds of what an action does: its messages, and the changes that depend on the dice.

The solver forgets all that a question does not name. Here nothing is named, so the action is simply played once for
each way that its dice can fall, or sampled if there are too many ways.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from dweomer import Entity, Game, Odds, Prompt, ScriptError
from dweomer.api.changes import net_changes, values_now
from dweomer.api.replay import NOT_STARTED, Progress, Suspend
from dweomer.api.snippets import first_slots, prepare
from dweomer.odds.results import Given, Observed, Outcome, summary_of, wilson
from dweomer.odds.tape import Fork, Tape, TooWide
from dweomer.repl.display import as_source
from dweomer.repl.references import Resolved
from dweomer.runtime import prompts
from dweomer.runtime.dice import Compound, Dice
from dweomer.runtime.faults import DROPPED, Fault
from dweomer.runtime.interpreter import Interpreter
from dweomer.runtime.stream import Stream
from dweomer.runtime.values import Value
from dweomer.runtime.world import ENTITIES_MADE

_MOST_WAYS = 5000
_SAMPLES = 2000
_FEWEST_SAMPLES = 20
_MOST_STEPS = 400_000
"""For all the ways together, and again for all the samples."""
_MOST_QUESTIONS = 10
_MOST_TABLES = 3
_MOST_ROWS = 16

_Subject = tuple[int | None, str]
"""An entity's number, or None for the game as a whole, and one thing about it."""
_MESSAGES: _Subject = None, "messages"
_APPEARS: _Subject = None, "appears"
_VALUE: _Subject = None, "value"


class _Run(NamedTuple):
    chance: Fraction
    after: dict[_Subject, Any]


class _Player(Interpreter):
    """Takes its dice from a tape, if it has one, and gives each question the answer that it had before."""

    time_factor = 12

    def __init__(self, game: Game) -> None:
        session = game._session
        super().__init__(session.scripts.build.with_bodies(), limits=session.machine.limits)
        self.join(session.machine)
        self._bridge = session.bridge
        self.tape: Tape | None = None
        self.answers: dict[object, Any] = {}
        self.times_asked = Counter[str]()
        self.last_question: object = None

    def draw(self, dice: Dice) -> Value:
        if self.tape is None:
            return super().draw(dice)
        if isinstance(dice, Compound):
            return dice.combine([self.draw(operand) for operand in dice.operands])
        if dice.is_endless or dice.work() > 100 * _MOST_WAYS:
            raise TooWide
        fork = self.tape.upcoming()
        if fork is None:
            weights = dice.weights()
            fork = Fork(list(weights.items()), sum(weights.values()), None)
        return self.tape.take(fork)

    def ask(self, prompt: prompts.Prompt) -> Value:
        self.times_asked[prompt.question] += 1
        key = self.last_question = prompt.question, self.times_asked[prompt.question], prompt.describe_allowed()
        self._bridge.replay(Progress((self.answers[key],), (), 0) if key in self.answers else NOT_STARTED)
        return super().ask(prompt)


class Outcomes:
    def __init__(self, game: Game, resolved: Resolved) -> None:
        self._game = game
        self._session = game._session
        self._values = resolved.values
        self._prepared, self._given = prepare(self._session, *resolved, compiled=False)
        self._player = _Player(game)
        self._before: dict[_Subject, Any] = {_MESSAGES: "(no message)", _APPEARS: "(nothing)"}
        self._steps = 0
        self._sampled = 0
        """How many runs were sampled, with those that a `given` dropped."""
        self.left_out: list[str] = []
        """What else may change, once `odds` has given tables for the first few."""

    def odds(self, ask: Callable[[Prompt], Any]) -> Odds:
        """Asks each question once. Changes nothing. Raises ScriptError."""
        player = self._player
        while True:
            try:
                try:
                    return self._tables(list(self._every_way()), None)
                except TooWide:
                    samples = list(self._samples())
                    return self._tables(samples, len(samples))
            except Suspend as suspend:
                if len(player.answers) >= _MOST_QUESTIONS:
                    raise LookupError("this asks too many different questions; give answers with `answer`") from None
                player.answers[player.last_question] = ask(suspend.prompt)
            except Fault as fault:
                raise ScriptError([fault.diagnostic(self._prepared.snippet.function.span)]) from None

    def _every_way(self) -> Iterator[_Run]:
        tape = self._player.tape = Tape(10 * _MOST_WAYS)
        self._steps = 0
        for _ in range(_MOST_WAYS):
            after = self._play()
            assert isinstance(tape.weight, int)
            if after is not None:
                yield _Run(Fraction(tape.weight, tape.total), after)
            if not tape.next_run():
                return
            if self._steps > _MOST_STEPS:
                break
        raise TooWide

    def _samples(self) -> Iterator[_Run]:
        self._player.tape = None
        self._steps = 0
        for run in range(_SAMPLES):
            if run >= _FEWEST_SAMPLES and self._steps > _MOST_STEPS:
                return
            self._player.dice = Stream(f"{self._game.seed}/odds/{run}")
            self._sampled = run + 1
            if (after := self._play()) is not None:
                yield _Run(Fraction(1), after)

    def _play(self) -> dict[_Subject, Any] | None:
        """None if a `given` drops this run."""
        session = self._session
        player = self._player
        cursor = session.machine.dice.tell()
        said = len(player.world.messages)
        made = player.cells[ENTITIES_MADE]
        session.freeze_last_result()
        try:
            player.times_asked.clear()
            player.renew_limits()
            slots = first_slots(session, self._given, self._values)
            self._prepared.run(player, slots)
            after = self._changes(made)
            if messages := player.world.messages[said:]:
                after[_MESSAGES] = " ".join(messages)
            if (result := self._prepared.snippet.result) is not None:
                after[_VALUE] = _plain(session.bridge.to_python(slots[result]))
            return after
        except Fault as fault:
            if fault.code != DROPPED:
                raise
            return None
        finally:
            self._steps += player.limits.steps - player.steps_left
            player.forget_calls()
            session.bridge.replay(NOT_STARTED)
            session.roll_back(cursor)

    def _changes(self, made: int) -> dict[_Subject, Any]:
        """`made` is how many entities there were before."""
        bridge = self._session.bridge
        journal = self._player.journal
        after: dict[_Subject, Any] = {}
        appeared = []
        for entity, field, old, new, key in net_changes(bridge, journal, values_now(bridge, journal)):
            if entity is None or entity.id <= made:
                subject = entity and entity.id, field if key is None else f"{field}[{as_source(key)}]"
                after[subject] = _plain(new)
                self._before[subject] = _plain(old)
            elif field == "exists":
                appeared.append(entity.kind)
        if appeared:
            after[_APPEARS] = ", ".join(sorted(appeared))
        return after

    def _tables(self, runs: list[_Run], samples: int | None) -> Odds:
        if not runs:
            raise LookupError("what is `given` never held")
        total = sum(run.chance for run in runs)
        tallies: dict[_Subject, dict[Any, Fraction]] = {}
        for subject in dict.fromkeys([_MESSAGES, _APPEARS, *(each for run in runs for each in run.after)]):
            tally = tallies[subject] = {}
            for run in runs:
                value = run.after.get(subject, self._before.get(subject))
                tally[value] = tally.get(value, 0) + run.chance / total
        happens = [each for each, tally in tallies.items() if list(tally) != [self._before.get(each)]]
        uncertain = [each for each in happens if len(tallies[each]) > 1 or each == _MESSAGES]
        uncertain.sort(key=lambda each: each[0] is None and each not in (_MESSAGES, _APPEARS, _VALUE))
        shown = uncertain or [each for each in happens if each in self._before] or [_MESSAGES]
        # A whole list or map is too long for a row, so it gets a table only if nothing else would.
        tabled = [each for each in shown if not str(self._before.get(each)).startswith(("[", "{"))] or shown
        tabled = tabled[:_MOST_TABLES]
        self.left_out = [self._title(each) for each in shown if each not in tabled]
        tables = {self._title(each): _rows(tallies[each], samples) for each in tabled}
        summaries = {title: summary for title, rows in tables.items() if (summary := summary_of(rows, samples))}
        played = samples and self._sampled
        given = Given(Fraction(total, played or 1), runs=samples) if self._prepared.snippet.function.givens else None
        return Odds({}, tables, played, summaries=summaries, given=given)

    def _title(self, subject: _Subject) -> str:
        number, field = subject
        return field if number is None else f"{self._game.entity(number)}.{field}"


def _plain(value: Any) -> int | Fraction | str:
    """A form of it that outlasts the run. An entity's number may differ from one run to the next."""
    if type(value) in (int, Fraction):
        return Fraction(value) if value.denominator > 1 else int(value)
    return str(value.kind) if isinstance(value, Entity) else as_source(value)


def _rows(tally: dict[Any, Fraction], samples: int | None) -> tuple[Outcome, ...]:
    """Numbers go in order, and the rest from the most likely."""
    rows = [(Observed.of(value), tally[value]) for value in sorted(each for each in tally if not isinstance(each, str))]
    texts = sorted(((each, tally[each]) for each in tally if isinstance(each, str)), key=lambda row: -row[1])
    if len(texts) > _MOST_ROWS:
        rare = texts[_MOST_ROWS - 1 :]
        texts[_MOST_ROWS - 1 :] = [(f"({len(rare)} others)", sum((chance for _, chance in rare), Fraction(0)))]
    rows += [(Observed.of(text)._replace(number=place), chance) for place, (text, chance) in enumerate(texts)]
    return tuple(Outcome(value, chance, wilson(chance, samples) if samples else None) for value, chance in rows)
