"""Each action of a game runs as a transaction, which commits whole or not at all, and can be undone.

Ctrl-C can raise KeyboardInterrupt between any two lines. So each operation here does its work inside one `try`, whose
handler can put things right from any point in it. tests/slow/test_interrupts.py tries every line.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any
from weakref import ref

from dweomer.api.game_state import GameState, UndoStep
from dweomer.api.handover import hand_over
from dweomer.api.host_edits import WriteLog, restore_clamped, revert, take_back
from dweomer.api.replay import NOT_STARTED, Asked, Progress, Suspend, Waiting
from dweomer.api.requests import Request, RequestFields, call_verb
from dweomer.api.results import Result
from dweomer.api.session_parts import HasScripts, Options  # old pickles look for `Options` here
from dweomer.api.snippets import run_code
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.scenarios import observations
from dweomer.runtime.world import MESSAGE_COUNT, Journal, without_repeats

RECENT_MESSAGES = 200
"""How many messages a game keeps, for `said`."""
_LONG_ACTION = 5000
"""In steps. Past this, the journal may hold many copies of a long list, which undo does not need."""


class Session(GameState):
    def __init__(self, rules: HasScripts, options: Options, seed: int | str) -> None:
        super().__init__(rules, options, seed)
        self.listener: Callable[[str], None] | None = None
        self._has_host = bool(options.bind or options.on_event)
        self._long_action = options.limits.steps - _LONG_ACTION
        """An action that leaves fewer steps than this is long."""
        self._suspended: Waiting | None = None
        """Where the last action to meet a prompt stopped, even in a dry run."""
        self._to_release: list[object] = []

    def start(self) -> None:
        """Sets up a new game. Raises ScriptError."""
        journal: Journal = []
        self.history.append((journal, 0, []))  # so that `read` leaves its changes there
        self.read(lambda machine: machine.start())
        self.history.clear()
        self.bridge.effects[:] = [(-1, effect) for _, effect in self.bridge.effects]  # the first action reports them
        if self.bridge.bindings.makers:
            hand_over(self.bridge, Result(), journal, [], [], None)

    # Acting

    def attempt(self, request: RequestFields, so_far: Progress = NOT_STARTED, keep: bool = True) -> Result:
        """Runs an action from its start, with the answers so far. Without `keep`, it is rolled back in any case."""
        if self.is_busy:
            raise RuntimeError("a game cannot start an action while it is in the middle of one")
        if self._last_result and self._last_result():
            self.freeze_last_result()
        if self._has_host:
            if keep:  # a setter or `on_event` may start an action, whose writes must come after the earlier one's
                self.bridge.writes.apply_due()
            self.catch_up()
        machine = self.machine
        journal = machine.journal
        cursor = machine.dice.tell()
        was_waiting = self.waiting
        result = Result()
        step: UndoStep | None = None
        is_committed = False
        try:
            is_done = self._run(request, so_far, keep, result)
            changes = journal.copy()
            if is_done and changes:
                # Building `changes` now would triple the cost of a small action, and most hosts never read it.
                result._pending = self.bridge, changes
                self._last_result = ref(result)
            if is_done and keep:
                step = without_repeats(changes) if machine.steps_left < self._long_action else changes, cursor, []
                if changes or cursor != machine.dice.tell():
                    result.is_undoable = True
                    self.history.append(step)
                self.waiting = None
                journal.clear()
                # The host's setters run last, so that one which reads the game or acts in it finds this finished.
                if self._has_host:
                    self._hand_over(step, result)
                is_committed = True
                if len(machine.world.messages) > RECENT_MESSAGES:  # this cannot be taken back, so it comes last
                    machine.world.forget_messages(but_for=RECENT_MESSAGES)
            else:
                self.roll_back(cursor)
                if keep and self.options.on_event:  # the player needs what was said before a prompt
                    for message in result.messages:
                        self.options.on_event(message)
        except BaseException:
            if is_committed:
                machine.world.forget_messages(but_for=RECENT_MESSAGES)
            else:
                self._abort(step, cursor, was_waiting)
            raise
        if self._to_release:
            self.release_waiting()
        return result

    def dry_run(self, request: Request, answers: Sequence[Any], asked: Sequence[Asked] = ()) -> Result:
        return self.attempt(request, Progress(tuple(answers), tuple(asked), 0), keep=False)

    def reopen_prompt(self, request: Request, answers: Sequence[Any], asked: Sequence[Asked]) -> Result:
        """A dry run, after which the prompt that it came to, if any, is the open one."""
        result = self.dry_run(request, answers, asked)
        self.waiting = self._suspended if result.prompt else None
        return result

    def _run(self, request: RequestFields, so_far: Progress, keep: bool, result: Result) -> bool:
        """Fills in the result, and leaves the changes in the journal. False after an error or at a prompt."""
        machine = self._tracer() if self.listener and keep else self.machine
        bridge = self.bridge
        world = machine.world
        first_message = world.cells[MESSAGE_COUNT]
        machine.renew_limits()
        self.is_busy = True
        try:
            if so_far is not NOT_STARTED:
                bridge.replay(so_far)
            text, arguments, named, is_code = request
            if is_code:
                value = run_code(self, machine, text, named, result)
            else:
                value = call_verb(bridge, machine, text, arguments, named)
            if value is not None:
                result.value = bridge.to_python(value)
            if world.cells[MESSAGE_COUNT] != first_message:
                result._said = world.messages[first_message + so_far.messages_sent - world.messages_forgotten :]
            if bridge.effects or world.reports:
                self._report(result)
        except Suspend as suspend:
            result.prompt = suspend.prompt
            result._said = suspend.messages[first_message + so_far.messages_sent - world.messages_forgotten :]
            progress = so_far.reaching(suspend, len(result._said))
            self._suspended = Waiting(Request(*request), progress, suspend.prompt)
            if keep:
                self.waiting = self._suspended
            return False
        except Fault as fault:
            result.error = fault.diagnostic(machine.program.scenario.function.span)
            is_wrong_answer = fault.code == "wrong-answer" and bridge.answers_used == len(so_far.answers) > 0
            if keep and is_wrong_answer and self.waiting:
                result.prompt = self.waiting.prompt
            elif keep:
                self.waiting = None
            return False
        finally:
            self.is_busy = False
            if so_far is not NOT_STARTED:
                bridge.replay(NOT_STARTED)
        return True

    def _tracer(self) -> Machine:
        from dweomer.runtime.trace import Tracer

        tracer = Tracer(self.scripts.build.with_bodies(), limits=self.machine.limits)
        tracer.join(self.machine)
        tracer.listener = self.listener
        return tracer

    def _report(self, result: Result) -> None:
        """Moves the action's effects and observations to its result."""
        bridge = self.bridge
        world = self.machine.world
        result._effects_at = bridge.effects
        result.effects = [effect for _, effect in bridge.effects]
        bridge.effects = []
        result.observations = [(name, bridge.to_python(value)) for name, value in observations(self.machine).items()]
        for key in list(world.reports):
            world.remove(world.reports, key)

    def _hand_over(self, step: UndoStep, result: Result) -> None:
        changes, _, write_log = step
        bridge = self.bridge
        if not (bridge.objects.fetched or bridge.bindings.has_lists or bridge.bindings.makers or self.options.on_event):
            return
        self.freeze_last_result()
        # One statement, so that Ctrl-C cannot come between the two changes.
        write_log[:], bridge.writes.log[:] = bridge.writes.log, []
        was_handing_over = self._is_handing_over
        self._is_handing_over = True
        journal = result._pending[1] if result._pending else []
        hand_over(bridge, result, journal, changes, write_log, self.options.on_event)
        self._is_handing_over = was_handing_over

    def _abort(self, step: UndoStep | None, cursor: int, was_waiting: Waiting | None) -> None:
        """Takes back an action that raised an exception. It has a `step` if it had begun to commit."""
        self.is_busy = False
        self.bridge.replay(NOT_STARTED)
        written = step[2].copy() if step else []
        try:
            if step:
                _, _, write_log = step
                self.bridge.writes.due.clear()
                revert(write_log)
        finally:
            if step:
                self._is_handing_over = False
                self._move_to_journal(step)
            self.waiting = was_waiting
            self.roll_back(cursor)
            restore_clamped(written)

    # Undoing

    def undo(self) -> bool:
        if self.is_busy:
            raise RuntimeError("a game cannot undo while it is in the middle of an action")
        if self.waiting:
            self.waiting = None
            return True
        self.bridge.writes.apply_due()
        if len(self.history) == self.history.maxlen:
            self.history.popleft()
        if not self.history:
            return False
        step = self.history[-1]
        _, cursor, written = step
        write_log: WriteLog = []
        try:
            self._is_handing_over = True
            take_back(written, write_log)
            self._is_handing_over = False
            self._move_to_journal(step)
            self.roll_back(cursor)
            restore_clamped(written)
        except BaseException:
            # A roll-back cannot be reversed. So once the step has left the history, the undo has to be finished.
            if any(each is step for each in self.history):
                self._is_handing_over = False
                self.machine.journal.clear()
                revert(write_log)
            else:
                self.roll_back(cursor)
                restore_clamped(written)
            raise
        return True

    def _move_to_journal(self, step: UndoStep) -> None:
        """Readies a step to be rolled back, with any later ones, which a host's setter may have added."""
        steps = [step]
        if any(each is step for each in reversed(self.history)):
            steps += reversed([*takewhile(lambda each: each is not step, reversed(self.history))])
        self.machine.journal[:] = [item for changes, _, _ in steps for item in changes]
        while self.history and any(self.history[-1] is each for each in steps):
            self.history.pop()

    def release(self, host: object) -> None:
        """Destroys the entity of one of the host's objects, and forgets the object. Undo starts afresh."""
        objects = self.bridge.objects
        objects.recent_owners.pop(objects.bindings.identity(host), None)
        entity = objects.find(host)
        if entity is None:
            return
        if self.is_busy:  # the script may be using it
            self._to_release.append(host)
            return
        self.freeze_last_result()
        for result in list(self._unread_results):  # their changes can name the object only while it is known
            result._settle()
        self._unread_results.clear()
        # The host may have deleted the object already, so that its list cannot be read.
        with suppress(Exception):
            self.catch_up()
        leaving = objects.with_listed(entity)
        self.read(lambda machine: machine.destroy(entity), follow_lists=False)
        self.history.clear()
        self.read(lambda _: objects.release(leaving), follow_lists=False)

    def release_waiting(self) -> None:
        """Releases what the host gave up while a script was running."""
        while self._to_release:
            self.release(self._to_release.pop(0))
