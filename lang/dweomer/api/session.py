"""The state of one game. Each action runs as a transaction, which commits whole or not at all, and can be undone.

Ctrl-C can raise KeyboardInterrupt between any two lines. So each operation here does its work inside one `try`, whose
handler can put things right from any point in it. tests/slow/test_interrupts.py tries every line.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any
from weakref import WeakSet, ref

from dweomer.api import values as public
from dweomer.api.handover import hand_over
from dweomer.api.host_writes import WriteLog, revert
from dweomer.api.hosts import Bindings
from dweomer.api.replay import NOT_STARTED, Asked, Progress, ReplayBridge, Suspend, Waiting
from dweomer.api.requests import Request, RequestFields, call_verb
from dweomer.api.results import Result
from dweomer.api.scripts import Prepared, Scripts, parse_code
from dweomer.api.session_parts import CarriedOver, HasScripts, Options  # old pickles look for `Options` here
from dweomer.api.values import BORN
from dweomer.ir.types import Type
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.scenarios import observations
from dweomer.runtime.values import Cells, Entity, Value
from dweomer.runtime.world import MESSAGE_COUNT, Journal, without_repeats
from dweomer.syntax.diagnostics import ScriptError

RECENT_MESSAGES = 200
"""How many messages a game keeps, for `said`."""
_LONG_ACTION = 5000
"""In steps. Past this, the journal may hold many copies of a long list, which undo does not need."""

UndoStep = tuple[Journal, int, WriteLog]
"""What one action changed: the world, the dice (as their position before it), and the host's objects."""


class Session:
    rules: HasScripts
    scripts: Scripts
    machine: Machine
    bridge: ReplayBridge

    def __init__(self, rules: HasScripts, options: Options, seed: int | str) -> None:
        self.options = options
        self.waiting: Waiting | None = None
        """The action whose prompt is open."""
        self.listener: Callable[[str], None] | None = None
        self.is_busy = False
        """Whether a script is running. A host's function that it calls must not start another action."""
        self._is_handing_over = False
        """Whether the host's objects are being brought up to date, so that its lists may still be behind."""
        self._has_host = bool(options.bind or options.on_event)
        self._long_action = options.limits.steps - _LONG_ACTION
        """An action that leaves fewer steps than this is long."""
        self._suspended: Waiting | None = None
        """Where the last action to meet a prompt stopped, even in a dry run."""
        self._last_result: ref[Result] | None = None
        self._unread_results: WeakSet[Result] = WeakSet()
        """Earlier results whose `changes` have not been worked out, and may mention the host's objects."""
        self.install(rules, self.new_bridge(rules._scripts, seed))

    def new_bridge(self, scripts: Scripts, seed: int | str) -> ReplayBridge:
        """A bridge to a new machine, which has not been started."""
        machine = scripts.build.machine(seed, self.options.limits, interpret=self.options.interpret)
        bindings = Bindings(machine.program, self.options.bind)
        return ReplayBridge(self, machine, bindings, write_through=self.options.write_through)

    def install(self, rules: HasScripts, bridge: ReplayBridge) -> None:
        """Switches to another world. The old one is left as it is."""
        self.rules = rules
        self.scripts = rules._scripts
        self.machine = bridge.machine
        self.bridge = bridge
        self.warnings = list(bridge.bindings.warnings)
        self.variables: Cells = {}
        """Each name that a `let` has given, with its type and value."""
        depth = self.options.undo_depth
        self.history: deque[UndoStep] = deque(maxlen=None if depth is None else depth + 1)
        """It has room for one step more than can be undone, so that an action which aborts pushes out none of those."""
        self.carried_over = CarriedOver()

    def checkpoint(self) -> Callable[[], None]:
        """Gives a function that reverses any later `install`."""
        names = "rules", "scripts", "machine", "bridge", "variables", "history", "carried_over", "warnings", "waiting"
        parts = [(name, getattr(self, name)) for name in names]
        entities = [(handle, handle._entity()) for handle in self.bridge.handles.values()]

        def go_back() -> None:
            handles = dict(self.bridge.handles)
            for name, part in parts:
                setattr(self, name, part)
            for handle, entity in entities:
                handle._point_at(entity)
            for number, handle in handles.items():
                if number not in self.bridge.handles and BORN in handle._entity().cells:
                    handle._point_at(self.bridge.adopt_handle(handle))

        return go_back

    def add_copied_handle(self, handle: public.Entity) -> None:
        """Finds its entity now, so that the next save knows that the host holds it."""
        with suppress(KeyError):  # it was already stale when it was copied
            handle._entity()

    def start(self) -> None:
        """Sets up a new game. Raises ScriptError."""
        journal: Journal = []
        self.history.append((journal, 0, []))  # so that `read` leaves its changes there
        self.read(lambda machine: machine.start())
        self.history.clear()
        self.bridge.effects[:] = [(0, effect) for _, effect in self.bridge.effects]  # the first action reports them
        if self.bridge.bindings.makers:
            hand_over(self.bridge, Result(), journal, [], [], None)

    # Reading

    def catch_up(self) -> None:
        """Follows the host's lists, which `read` does too."""
        if self.bridge.bindings.has_lists:
            self.read(lambda _: None)

    def read(self, read: Callable[[Machine], Value], *, follow_lists: bool = True) -> Any:
        """The result of `read`, as a Python value. Raises ScriptError.

        A host may also read in mid-action, while it answers a question.
        """
        machine = self.machine
        bridge = self.bridge
        if self.is_busy:
            return self._read(read)
        self.freeze_last_result()
        machine.renew_limits()
        cursor = machine.dice.tell()
        try:
            if bridge.bindings.has_lists and follow_lists and not self._is_handing_over:
                self._read(lambda _: bridge.objects.follow_lists())
            value = self._read(read)
            if bridge.writes.log:
                revert(bridge.writes.log)
            bridge.objects.drop_fetched()
            self._keep_with_last_action()
        except BaseException:
            self.roll_back(cursor)
            raise
        return value

    def read_field(self, entity: Entity, key: str) -> Any:
        """As `read`, with less to do, since a host may read many fields in each frame."""
        machine = self.machine
        bridge = self.bridge
        if self.is_busy or self._last_result or bridge.bindings.has_lists:
            return self.read(lambda machine: machine.read_for_host(entity, key))
        machine.renew_limits()
        try:
            value = machine.read_for_host(entity, key)
            if type(value) is not int:
                value = bridge.to_python(value)
            bridge.objects.drop_fetched()
            if machine.journal:
                self._keep_with_last_action()
        except BaseException as error:
            self.roll_back(machine.dice.tell())
            if isinstance(error, Fault):
                raise ScriptError([error.diagnostic(machine.program.scenario.function.span)]) from None
            raise
        return value

    def _keep_with_last_action(self) -> None:
        """Meeting a host's object between actions changes the game, so it is undone with the action before."""
        journal = self.machine.journal
        earlier = self.history[-1][0] if self.history else []
        # One statement, so that Ctrl-C cannot come between the two changes.
        earlier[len(earlier) :], journal[:] = journal, []

    def _read(self, read: Callable[[Machine], Value]) -> Any:
        try:
            return self.bridge.to_python(read(self.machine))
        except Fault as fault:
            raise ScriptError([fault.diagnostic(self.machine.program.scenario.function.span)]) from None

    def freeze_last_result(self) -> None:
        """Call this before the world changes. If the host has kept the last result, that copies its new values."""
        if self._last_result and (result := self._last_result()):
            result._freeze()
            if result._pending and self.bridge.bindings.classes:
                self._unread_results.add(result)
        self._last_result = None

    # Snippets

    def prepare(self, code: str, values: Mapping[str, Any], *, compiled: bool) -> tuple[Prepared, dict[str, Type]]:
        """The checked code, and the type of each variable that it is given. Raises CheckError."""
        names = parse_code(code).names
        given = {name: type_ for name, (type_, _) in self.variables.items() if name in names}
        given |= {name: self.bridge.type_of(value) for name, value in values.items()}
        return self.scripts.prepare(code, tuple(given.items()), compiled), given

    def first_slots(self, given: Mapping[str, Type], values: Mapping[str, Any]) -> list[Value]:
        """The value of each variable that a snippet is given: the host's, or else that of an earlier `let`."""
        return [
            self.bridge.to_script(values[name], type_) if name in values else self.variables[name][1]
            for name, type_ in given.items()
        ]

    def _run_code(self, machine: Machine, code: str, values: Mapping[str, Any], result: Result) -> Value:
        prepared, given = self.prepare(code, values, compiled=isinstance(machine, Compiled))
        slots = self.first_slots(given, values)
        prepared.run(machine, slots)
        for name, local in prepared.snippet.variables.items():
            is_unchanged = name in self.variables and self.variables[name][1] is slots[local.slot]
            if name not in values and not is_unchanged:
                machine.world.put(self.variables, name, (local.type, slots[local.slot]))
        result.has_value = prepared.snippet.result is not None
        return None if prepared.snippet.result is None else slots[prepared.snippet.result]

    # Acting

    def attempt(self, request: RequestFields, so_far: Progress = NOT_STARTED, keep: bool = True) -> Result:
        """Runs an action from its start, with the answers so far. Without `keep`, it is rolled back in any case."""
        if self.is_busy:
            raise RuntimeError("a game cannot start an action while it is in the middle of one")
        if self._last_result and self._last_result():
            self.freeze_last_result()
        if self._has_host:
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
                value = self._run_code(machine, text, named, result)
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
        try:
            if step:
                _, _, write_log = step
                revert(write_log)
        finally:
            if step:
                self._is_handing_over = False
                self._move_to_journal(step)
            self.waiting = was_waiting
            self.roll_back(cursor)

    def roll_back(self, cursor: int) -> None:
        """Takes back all that is in the journal, and puts the dice back at `cursor`."""
        self.freeze_last_result()
        self.machine.forget_calls()
        self.machine.dice.seek(cursor)
        self.bridge.indexed_up_to = 0
        try:
            self.machine.world.roll_back(0)
        finally:
            self.bridge.forget_action()

    # Undoing

    def undo(self) -> bool:
        if self.is_busy:
            raise RuntimeError("a game cannot undo while it is in the middle of an action")
        if self.waiting:
            self.waiting = None
            return True
        if len(self.history) == self.history.maxlen:
            self.history.popleft()
        if not self.history:
            return False
        step = self.history[-1]
        _, cursor, written = step
        write_log: WriteLog = []
        try:
            self._is_handing_over = True
            for edit in reversed(written):
                edit.apply(write_log)
            self._is_handing_over = False
            self._move_to_journal(step)
            self.roll_back(cursor)
        except BaseException:
            # A roll-back cannot be reversed. So once the step has left the history, the undo has to be finished.
            if any(each is step for each in self.history):
                self._is_handing_over = False
                self.machine.journal.clear()
                revert(write_log)
            else:
                self.roll_back(cursor)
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
        if self.is_busy:
            raise RuntimeError("a game cannot release an object while it is in the middle of an action")
        objects = self.bridge.objects
        entity = objects.find(host)
        if entity is None:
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
