"""Playing some code in every way that its dice can fall, or in a sample of ways, and noting what each play did.

The solver forgets all that a question does not name, and here nothing is named. So this uses the solver's explorer,
which walks the outcomes and leaves dice unrolled in a field that nothing reads, and has it forget nothing.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from dweomer import Entity, Game, Prompt
from dweomer.api.bridge import Bridge
from dweomer.api.changes import net_changes, values_now
from dweomer.api.odds import copy_game
from dweomer.api.replay import NOT_STARTED, Progress, ReplayBridge, Suspend
from dweomer.api.scripts import Prepared
from dweomer.api.session import Session
from dweomer.api.snippets import first_slots, prepare
from dweomer.api.values import BORN
from dweomer.ir import core
from dweomer.ir.program import plain_name
from dweomer.ir.types import Type
from dweomer.odds.budget import Budget, TooMany
from dweomer.odds.lazy_dice import LazyDiceExplorer, Unrolled
from dweomer.odds.lowering import Graphs
from dweomer.odds.search import NeedsTracking, Search, Tracked
from dweomer.odds.tape import TooWide
from dweomer.repl.display import as_source
from dweomer.repl.references import Resolved
from dweomer.runtime import prompts
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.faults import DROPPED, Fault
from dweomer.runtime.interpreter import Frame
from dweomer.runtime.stream import Stream
from dweomer.runtime.values import EXISTS, KIND, SELF, Cells, Value
from dweomer.runtime.world import ENTITIES_MADE, Journal, changes_in

_MOST_WAYS = 5000
_MOST_EXPLORED_STEPS = 60_000
_STEPS_TO_NOTE_A_PLAY = 10
_WAYS_BEFORE_FORECAST = 50
_SAMPLES = 2000
_FEWEST_SAMPLES = 20
_MOST_SAMPLED_STEPS = 300_000
"""Each limit on steps is about a second's work. Samples run on compiled code, which is the quicker."""

Subject = tuple[int | str | None, str]
"""Whose it is, and one thing about that. None is the game as a whole, and a number is an entity that exists now.

One that a play makes goes by "new" and its kind, since its number may differ from one play to the next.
"""
MESSAGES: Subject = None, "messages"
APPEARS: Subject = None, "appears"
VALUE: Subject = None, "value"

NOT_THERE = "(not there)"
"""The value of a field in a play whose entity was not made, or is of a kind that has no such field."""

Question = tuple[str, int, str]
"""Its words, how often they have been asked before in the same play, and the answers that it allows."""


class Play(NamedTuple):
    weight: Fraction
    """Its chance, or 1 for a sample."""
    after: dict[Subject, Any]
    """What it changed. A field may be left holding `Unrolled` dice."""


class Unanswered(Exception):
    def __init__(self, question: Question, prompt: Prompt) -> None:
        super().__init__(prompt.question)
        self.question = question
        self.prompt = prompt


class _Explorer(LazyDiceExplorer):
    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self.messages: list[str] = []

    def store(self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        self.tracked.fields.add(key)
        super().store(cells, key, path, operation, value)

    def message(self, text: core.Template, frame: Frame) -> str:
        return str(self.run(text, frame))

    def say(self, message: str) -> None:
        super().say(message)
        self.messages.append(message)


class _ExplorersBridge(ReplayBridge):
    """Gives each question the answer that it had before. Unrolled dice cross it as they are."""

    def __init__(self, session: Session, explorer: _Explorer, answers: dict[Question, Any]) -> None:
        super().__init__(session, explorer, session.bridge.bindings, write_through=False)
        self._answers = answers
        self.asked: list[str] = []

    def answer(self, prompt: prompts.Prompt) -> Value:
        shown = self._for_host(prompt)
        self.replay(Progress((_answer_to(shown, self.asked, self._answers),), (), 0))
        return super().answer(prompt)

    def to_python(self, value: Value) -> Any:
        return value if type(value) is Unrolled else super().to_python(value)


class Player:
    """Its plays change nothing, and leave out the runs that a `given` drops. They raise Unanswered or Fault."""

    def __init__(self, game: Game, resolved: Resolved) -> None:
        self._session = game._session
        self._resolved = resolved
        self.answers: dict[Question, Any] = {}
        self.before: dict[Subject, Any] = {MESSAGES: "(no message)", APPEARS: "(nothing)"}
        """The present value of each subject that some play has changed."""
        self.samples_played = 0
        """With those that a `given` dropped."""

    def every_way(self) -> list[Play] | None:
        """None if there are too many."""
        program = self._session.scripts.build.with_bodies()
        graphs = Graphs(program)
        tracked = Tracked()
        while True:
            try:
                return self._explore(_Explorer(Search(program, graphs, Budget(), tracked)))
            except NeedsTracking:
                continue
            except (TooMany, TooWide):
                return None
            finally:
                self._session.roll_back(self._session.machine.dice.tell())

    def _explore(self, explorer: _Explorer) -> list[Play]:
        session = self._session
        prepared, given = prepare(session, *self._resolved, compiled=False)
        session.freeze_last_result()
        slots = copy_game(session, explorer, first_slots(session, given, self._resolved.values))
        bridge = _ExplorersBridge(session, explorer, self.answers)
        explorer.journal.clear()
        plays_done = steps_done = 0

        def play() -> tuple[tuple[Subject, Any], ...] | None:
            nonlocal plays_done, steps_done
            if _is_too_much(plays_done, steps_done, explorer.tape.progress()) or explorer.precision.is_cut:
                raise TooMany
            explorer.messages.clear()
            bridge.asked.clear()
            explorer.renew_limits()
            after = self._play(prepared, bridge, list(slots), explorer.messages)
            plays_done += 1
            steps_done += _STEPS_TO_NOTE_A_PLAY + explorer.limits.steps - explorer.steps_left
            return None if after is None else tuple(after.items())

        weights, total = explorer.explore(play, width_limit=10 * _MOST_WAYS)
        if explorer.precision.is_cut:
            raise TooMany
        return [Play(Fraction(weights[after], total), dict(after)) for after in weights if after is not None]

    def samples(self) -> Iterator[Play]:
        machine = self._session.machine
        prepared, given = prepare(self._session, *self._resolved, compiled=isinstance(machine, Compiled))
        steps_done = 0
        for run in range(_SAMPLES):
            if run >= _FEWEST_SAMPLES and steps_done > _MOST_SAMPLED_STEPS:
                return
            after = self._sample(prepared, given, f"{machine.seed}/odds/{run}")
            self.samples_played = run + 1
            steps_done += machine.limits.steps - machine.steps_left
            if after is not None:
                yield Play(Fraction(1), after)

    def _sample(self, prepared: Prepared, given: dict[str, Type], seed: str) -> dict[Subject, Any] | None:
        """As for any action, a prompt stops it, and it is played again with the same dice and one answer more."""
        session = self._session
        machine = session.machine
        dice = machine.dice
        asked: list[str] = []
        answers: list[Any] = []
        session.freeze_last_result()
        while True:
            try:
                machine.dice = Stream(seed)
                machine.renew_limits()
                session.bridge.replay(Progress(tuple(answers), (), 0))
                slots = first_slots(session, given, self._resolved.values)
                return self._play(prepared, session.bridge, slots, machine.world.messages)
            except Suspend as suspend:
                answers.append(_answer_to(suspend.prompt, asked, self.answers))
            finally:
                machine.dice = dice
                session.bridge.replay(NOT_STARTED)
                session.roll_back(dice.tell())

    def _play(
        self, prepared: Prepared, bridge: Bridge, slots: list[Value], log: list[str]
    ) -> dict[Subject, Any] | None:
        """None if a `given` drops it. `log` is where the machine puts its messages."""
        said = len(log)
        made = bridge.machine.cells[ENTITIES_MADE]
        try:
            prepared.run(bridge.machine, slots)
        except Fault as fault:
            if fault.code != DROPPED:
                raise
            return None
        after = self._changes(bridge, made)
        if log[said:]:
            after[MESSAGES] = " ".join(log[said:])
        if prepared.snippet.result is not None:
            after[VALUE] = _plain(bridge.to_python(slots[prepared.snippet.result]))
        return after

    def _changes(self, bridge: Bridge, made: int) -> dict[Subject, Any]:
        """`made` is how many entities there were before."""
        journal = bridge.machine.journal
        after: dict[Subject, Any] = {}
        appeared = []
        for entity, field, old, new, key in net_changes(bridge, journal, values_now(bridge, journal)):
            if entity is None or entity.id <= made:
                subject = entity and entity.id, field if key is None else f"{field}[{as_source(key)}]"
                after[subject] = _plain_or_dice(new)
                self.before[subject] = _plain(old)
            elif field == "exists":
                appeared.append(entity.kind)
        if appeared:
            after[APPEARS] = ", ".join(sorted(appeared))
        self._note_changes_of_kind(journal, made, after)
        for subject, value in _fields_of_new_entities(bridge, made):
            after[subject] = value
            self.before[subject] = NOT_THERE
        return after

    def _note_changes_of_kind(self, journal: Journal, made: int, after: dict[Subject, Any]) -> None:
        """A field that comes or goes with the kind would otherwise seem to change from `none`, or to it."""
        first_kinds: dict[Any, Any] = {}
        for cells, key, old in changes_in(journal):
            if key == KIND and cells[SELF].number <= made:
                first_kinds.setdefault(cells[SELF], old)
        for entity, old in first_kinds.items():
            for key in set(old.stored).symmetric_difference(entity.kind.stored):
                subject = entity.number, plain_name(key)
                if subject in after:
                    (after if key in old.stored else self.before)[subject] = NOT_THERE

    def values_of(self, left: Any) -> dict[Any, Fraction]:
        """The chance of each value, for what a play has left in a subject."""
        if type(left) is not Unrolled:
            return {left: Fraction(1)}
        weights = Counter[Any]()
        for value, weight in left.dice.weights().items():
            weights[_plain(self._session.bridge.to_python(value))] += weight
        total = weights.total()
        return {value: Fraction(weight, total) for value, weight in weights.items()}


def _fields_of_new_entities(bridge: Bridge, made: int) -> Iterator[tuple[Subject, Any]]:
    """Their public stored fields. `made` is how many entities there were before."""
    seen = Counter[str]()
    for cells, key, _ in changes_in(bridge.machine.journal):
        if key != BORN or cells[SELF].number <= made or not cells[EXISTS]:
            continue
        kind = cells[KIND]
        seen[kind.name] += 1
        name = f"new {kind.name}" if seen[kind.name] == 1 else f"new {kind.name} ({seen[kind.name]})"
        for field in kind.stored:
            if field in cells and not plain_name(field).startswith("_"):
                yield (name, plain_name(field)), _plain_or_dice(bridge.to_python(cells[field]))


def _is_too_much(plays: int, steps: int, progress: float) -> bool:
    """`progress` is a rough guess at the share that is done, so it ends only what is far beyond the limit."""
    is_hopeless = plays > _WAYS_BEFORE_FORECAST and steps > 20 * _MOST_EXPLORED_STEPS * progress
    return is_hopeless or plays > _MOST_WAYS or steps > _MOST_EXPLORED_STEPS


def _answer_to(prompt: Prompt, asked: list[str], answers: dict[Question, Any]) -> Any:
    """`asked` has the questions of this play so far, and gains this one."""
    question = prompt.question, asked.count(prompt.question), prompt.wants
    if question not in answers:
        raise Unanswered(question, prompt)
    asked.append(prompt.question)
    return answers[question]


def _plain_or_dice(value: Any) -> Any:
    return value if type(value) is Unrolled else _plain(value)


def _plain(value: Any) -> int | Fraction | str:
    """A form of it that outlasts the play. An entity's number may differ from one play to the next."""
    if type(value) in (int, Fraction):
        return Fraction(value) if value.denominator > 1 else int(value)
    return str(value.kind) if isinstance(value, Entity) else as_source(value)
