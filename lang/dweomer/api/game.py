"""One game, as a host drives it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from dweomer.api.requests import Request
from dweomer.api.results import Result
from dweomer.api.saved_prompts import objects_named_by
from dweomer.api.scripts import parse_code
from dweomer.api.session import Session
from dweomer.api.snapshots import load_snapshot, snapshot, snapshot_in_memory
from dweomer.api.snippets import prepare
from dweomer.api.values import Entity, Prompt, from_numpy
from dweomer.api.why import Share, rows_of_shares
from dweomer.ir.program import Sort
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.values import EXISTS, HOST, Value
from dweomer.saves.files import save_as_text, write_save
from dweomer.syntax.diagnostics import Diagnostic, ScriptError

if TYPE_CHECKING:
    from dweomer.api.rules import Rules
    from dweomer.api.shown_odds import Odds

Objects = Mapping[Any, object] | Sequence[object]
_MOST_CANCELS = 1000
"""A script may ask again each time that it is cancelled, so cancelling has to give up at some point."""


def named_objects(objects: Objects) -> Mapping[str, object]:
    pairs = objects.items() if isinstance(objects, Mapping) else enumerate(objects)
    named = {str(name): host for name, host in pairs}
    if len(named) < len(objects):
        raise ValueError("two keys of `objects` are the same as text")
    return named


def _unanswered(code: str, result: Result) -> Diagnostic:
    message = f'nothing answers "{result.prompt and result.prompt.question}"'
    return Diagnostic(
        "no-answer", message, parse_code(code).module.span, hint="use `run` or `act`, which give the prompt"
    )


class Game:
    """Made by `Rules.start` or `Rules.restore`. It survives `pickle` and `deepcopy`, but for its undo history."""

    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def rules(self) -> Rules:
        return cast("Rules", self._session.rules)

    @property
    def seed(self) -> int | str:
        return self._session.machine.seed

    @property
    def prompt(self) -> Prompt | None:
        """The one that is open."""
        waiting = self._session.waiting
        return waiting and waiting.prompt

    @property
    def warnings(self) -> Sequence[str]:
        """Likely mistakes in `bind`, and what did not fit the rules at the last restore or reload."""
        return tuple(self._session.warnings)

    @property
    def variables(self) -> dict[str, Any]:
        """The names that `let` has given, and then the scripts' public top-level variables."""
        session = self._session
        own = {name: value for name, (_, value) in session.variables.items()}
        public = [each for each in session.machine.program.variables if each.name[0] != "_" and each.name not in own]
        found: dict[str, Any] = session.read(
            lambda machine: {**own, **{each.name: machine.read_global(each) for each in public}}
        )
        return found

    def complete(self, code: str) -> tuple[str, list[tuple[str, str]]]:
        """For a console: the word that this code ends in, and each thing that it may become, with a description."""
        from dweomer.editing.completion import complete

        session = self._session
        checked = session.scripts.build.checked()
        with session.scripts.checker_lock:
            types = {name: type_ for name, (type_, _) in session.variables.items()}
            typed, candidates = complete(checked, checked.package.files[0], code, types)
        return typed, [(each.text, each.detail) for each in candidates]

    # Acting

    def act(self, verb: str, /, *arguments: Any, **named: Any) -> Result:
        """Calls a function, or else sends an event to the first argument. Any open prompt is cancelled first."""
        session = self._session
        if session.waiting:
            return self._after_cancelling(Request(verb, arguments, named))
        return session.attempt((verb, arguments, named, False))

    def call(self, verb: str, /, *arguments: Any, **named: Any) -> Any:
        """As `act`, but gives the value. Raises ScriptError if the script is at fault or meets a prompt."""
        result = self.act(verb, *arguments, **named)
        if result.error:
            raise ScriptError([result.error])
        if result.prompt:
            self._session.waiting = None
            raise ScriptError([_unanswered(verb, result)])
        return result.value

    def answer(self, answer: Any) -> Result:
        """Goes on with the action that is waiting. None cancels its prompt."""
        waiting = self._session.waiting
        if waiting is None:
            raise RuntimeError("no prompt is open")
        progress = waiting.progress._replace(answers=(*waiting.progress.answers, answer))
        return self._session.attempt(waiting.request, progress)

    def run(self, code: str, /, **values: Any) -> Result:
        """Runs statements as one action, which can name `values`. A `let` lasts, and so does a declaration."""
        try:
            return self._declare_and_run(code, values, may_wait=True)
        except ScriptError as error:
            result = Result()
            result.error, *others = error.diagnostics
            result.error = result.error._replace(notes=(*result.error.notes, *(f"\n{each}" for each in others)))
            result.prompt = self.prompt
            return result

    def eval(self, code: str, /, **values: Any) -> Any:
        """The value of the last line. Raises ScriptError if the code is at fault or meets a prompt."""
        result = self._declare_and_run(code, values, may_wait=False)
        if result.error:
            raise ScriptError([result.error])
        return result.value

    def peek(self, code: str, /, **values: Any) -> Any:
        """As `eval`, but whatever the code changes is undone, and an open prompt stays open."""
        take_back = self._declare(code, may_cancel=False)
        try:
            result = self._session.attempt(Request.for_code(code, values), keep=False)
        finally:
            take_back()
        if result.error or result.prompt:
            raise ScriptError([result.error or _unanswered(code, result)])
        return result.value

    def _declare_and_run(self, code: str, values: Mapping[str, Any], *, may_wait: bool) -> Result:
        session = self._session
        take_back = self._declare(code, may_cancel=True)
        undo_steps = len(session.history)
        try:
            was_waiting = session.waiting
            result = self._run(code, values)
            if not may_wait and result.prompt and not result.error and session.waiting is not was_waiting:
                session.waiting = None
                result.error = _unanswered(code, result)
        except BaseException:
            if len(session.history) == undo_steps:  # else Ctrl-C came after the action had committed
                take_back()
            raise
        if result.error:
            take_back()
        return result

    def _run(self, code: str, values: Mapping[str, Any]) -> Result:
        session = self._session
        request = Request.for_code(code, values)
        prepared, _ = prepare(session, code, values, compiled=isinstance(session.machine, Compiled))
        if prepared.snippet.only_reads:
            return session.attempt(request, keep=False)
        return self._after_cancelling(request)

    def _after_cancelling(self, request: Request) -> Result:
        """Finishes the waiting action by cancelling its prompts, and then runs the request.

        Merely dropping that action would refund what it had spent, and give the player a second try at the dice.
        """
        earlier: list[Result] = []
        while self._session.waiting and len(earlier) < _MOST_CANCELS:
            earlier.append(self.answer(None))
            if earlier[-1].error and earlier[-1].prompt:
                break
        result = earlier.pop() if self._session.waiting else self._session.attempt(request)
        if result.error and result.prompt and self._session.waiting:
            message = f'"{result.prompt.question}" is still open, and cannot be cancelled'
            result.error = result.error._replace(message=message, hint="answer it first")
        if earlier:
            results = [*earlier, result]
            result._settle()
            result.messages = [message for each in results for message in each.messages]
            result.effects = [effect for each in results for effect in each.effects]
            result.changes = [change for each in results for change in each.changes]
            result.events = [event for each in results for event in each.events]
        return result

    def undo(self) -> bool:
        """Takes back the last action, dice included, or one that is waiting. False if there is none."""
        return self._session.undo()

    def trace(self, listener: Callable[[str], None] | None) -> None:
        """Tells the listener each action, event, roll and change from now on. This is slow; None stops it."""
        self._session.listener = listener

    # Looking ahead

    def preview(self, verb: str, /, *arguments: Any, answers: Sequence[Any] = (), **named: Any) -> Result:
        """What `act` would give, with the very dice that it would roll. It changes nothing."""
        return self._session.dry_run(Request(verb, arguments, named), answers)

    def odds(self, what: str, /, *arguments: Any, observe: str = "", samples: int | None = None, **values: Any) -> Odds:
        """The odds of a function's result, or of some code's last line, from the present state. It changes nothing.

        `observe` is an expression to report instead, worked out afterwards. It can name the function's parameters.
        """
        if samples is not None and samples < 1:
            raise ValueError("`samples` must be at least 1")
        from dweomer.api.odds import call_as_code, game_odds

        if what in self._session.machine.program.names.verbs and (arguments or what not in self._session.variables):
            what, values = call_as_code(self._session, what, arguments, values)
        elif arguments:
            raise LookupError(f"the scripts have no function called `{what}`")
        self._session.catch_up()
        with self._session.bridge.writes.estimating():
            odds = game_odds(self._session, f"{what}\n{observe}", values, samples)
        self._session.release_waiting()
        return odds

    def why(self, entity: object, stat: str) -> list[Share]:
        """A stat's base, and each modifier that holds now, those that another has beaten too."""
        owner = self.entity(entity)._entity()
        field = owner.kind.fields.get(stat)
        if field is None or field.sort is not Sort.STAT:
            raise LookupError(f"{owner.kind} has no stat called `{stat}`")
        return [Share.of(row) for row in self._session.read(lambda machine: rows_of_shares(machine, owner, stat))]

    # Entities

    def entity(self, which: object) -> Entity:
        """The entity with this id, or the one that stands for this object of the host's. Raises KeyError."""
        session = self._session
        if isinstance(which, Entity):
            return session.bridge.handle(session.bridge.entity_of(which))
        known = session.bridge.objects.find(which)
        if known and known.cells[EXISTS]:  # one that is destroyed and back in a list gets a new entity, below
            return session.bridge.handle(known)
        which = from_numpy(which)
        if isinstance(which, int) and not session.bridge.bindings.of(which):
            return session.bridge.handle(session.bridge.find(which))
        found: list[Value] = []
        session.read(lambda _: found.append(session.bridge.objects.meet(which)))
        if found[0] is None:
            raise KeyError(f"the class of {which!r} is not bound to a kind")
        return session.bridge.handle(found[0])

    @property
    def objects(self) -> list[Any]:
        """The host's objects that the game holds, oldest first, and those of an open prompt. A save needs them all."""
        session = self._session
        bridge = session.bridge
        session.catch_up()
        entities = sorted(bridge.objects.entities(), key=lambda entity: entity.number)
        found = {entity.cells[HOST].identity: entity.cells[HOST].host for entity in entities}
        for host in objects_named_by(session.waiting, bridge) if session.waiting else ():
            found.setdefault(bridge.bindings.identity(host), host)
        return list(found.values())

    def release(self, host: object) -> None:
        """Forgets one of the host's objects: its entity is destroyed, with all that it holds. This cannot be undone."""
        self._session.release(host)

    # Saving and reloading

    def save(self, file: str | os.PathLike[str], *, objects: Objects = ()) -> None:
        """Writes the whole game, or nothing. `objects` lists or names the host's, as `restore` will be given them."""
        write_save(file, snapshot(self._session, named_objects(objects)))

    def dumps(self, *, objects: Objects = ()) -> str:
        """The text that `save` would write, for `Rules.loads`."""
        return save_as_text(snapshot(self._session, named_objects(objects)))

    def reload(self) -> None:
        """Reads the scripts again, and keeps the world. On CheckError the old rules stay. Undo starts afresh."""
        self._switch(self.rules._with(self._session.scripts.read_again()))

    def _switch(self, rules: Rules) -> None:
        """Carries the world over to other rules, by saving and restoring it in memory."""
        data, objects = snapshot_in_memory(self._session, keep_pinned=True)
        go_back = self._session.checkpoint()
        try:
            load_snapshot(self._session, rules, data, objects)
        except BaseException:
            go_back()
            raise

    def _declare(self, code: str, *, may_cancel: bool) -> Callable[[], None]:
        """Makes the code's declarations, and gives a way to take them back while nothing else has changed."""
        session = self._session
        module = parse_code(code).module
        if not module.declarations:
            return lambda: None
        from dweomer.syntax.outline import declarations_of

        scripts = session.scripts.declaring(declarations_of(module))
        if scripts is session.scripts:
            return lambda: None
        # Cancelling a prompt is kept even if the code then fails. A checkpoint would bring back the world before that.
        take_back = partial(self._switch, self.rules) if may_cancel and session.waiting else session.checkpoint()
        self._switch(self.rules._with(scripts))
        return take_back
