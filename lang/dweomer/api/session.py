"""The workings of one game: each action as a transaction, and undo."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet, ref

from dweomer.api.hosts import Hosts
from dweomer.api.replay import Asked, Replaying, Suspend, Waiting
from dweomer.api.requests import Prepared, Request, call_verb, parse_code
from dweomer.api.results import Prompt, Result
from dweomer.api.values import BORN
from dweomer.ir.types import Type
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import Limits
from dweomer.runtime.machine import Machine
from dweomer.runtime.scenarios import observations
from dweomer.runtime.values import Cells, Value
from dweomer.runtime.world import MESSAGE_COUNT, Journal, changes_in, shared, without_repeats
from dweomer.syntax.diagnostics import ScriptError

if TYPE_CHECKING:
    from dweomer.api.rules import Rules

RECENT_MESSAGES = 200
_LONG_ACTION = 5000
"""In steps. Past this, the journal may hold many copies of a long list, which undo does not need."""

Writes = Sequence[tuple[Cells, str, Value]]


class Options(NamedTuple):
    bind: Mapping[str, object]
    limits: Limits
    undo_depth: int
    interpret: bool


class Session:
    machine: Machine
    bridge: Replaying

    def __init__(self, rules: Rules, options: Options, seed: int | str) -> None:
        self.options = options
        self.waiting: Waiting | None = None
        self.warnings: list[str] = []
        self.rehearsed: Waiting | None = None
        """Where the last action that was not kept stopped."""
        self.listener: Callable[[str], None] | None = None
        self.is_busy = False
        self._latest: ref[Result] | None = None
        self.unread: WeakSet[Result] = WeakSet()
        """Earlier results that the host has kept, which may tell of its objects."""
        self.install(rules, *self.new_machine(rules, seed))

    def new_machine(self, rules: Rules, seed: int | str) -> tuple[Machine, Replaying]:
        machine = rules._build.machine(seed, self.options.limits, interpret=self.options.interpret)
        return machine, Replaying(self, machine, Hosts(machine.program, self.options.bind))

    def install(self, rules: Rules, machine: Machine, bridge: Replaying) -> None:
        self.rules, self.machine, self.bridge = rules, machine, bridge
        self.variables: Cells = {}
        """Each name that a `let` has given, with its type and value."""
        self.history: deque[tuple[Journal, int, Writes]] = deque(maxlen=self.options.undo_depth)
        """For each action: its changes, where the dice stood, and what the host's objects had."""

    def checkpoint(self) -> Callable[[], None]:
        """Gives a way back from `install`, which leaves the old world as it is."""
        names = "rules", "machine", "bridge", "variables", "history", "warnings", "waiting"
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

    def __reduce__(self) -> tuple[Any, ...]:
        from dweomer.api.snapshots import Dormant, portable_state

        return object.__new__, (Dormant,), {"portable": portable_state(self)}

    # Reading

    def read(self, read: Callable[[Machine], Value]) -> Any:
        """Raises ScriptError. A host may look while it answers a question, in mid-action."""
        machine = self.machine
        if not self.is_busy:
            self.freeze_last_result()
            machine.renew_limits()
        try:
            return self.bridge.outward(read(machine))
        except Fault as fault:
            raise ScriptError([fault.diagnostic(machine.program.scenario.function.span)]) from None
        finally:
            if not self.is_busy:
                self.settle()

    def freeze_last_result(self) -> None:
        """The last result reads its new values from the world. So if the host has kept it, it copies them now."""
        if self._latest and (result := self._latest()):
            result._fix()
            if result._unread and self.bridge.objects:
                self.unread.add(result)
        self._latest = None

    def settle(self) -> None:
        """Meeting a host's object between actions changes the game, so it is undone with the action before."""
        self.bridge.forget_fetched()
        if self.machine.journal and self.history:
            journal, cursor, hosts = self.history.pop()
            self.history.append((journal + self.machine.journal, cursor, hosts))
        self.machine.journal.clear()

    # Acting

    def prepare(self, code: str, values: Mapping[str, Any], *, compiled: bool) -> tuple[Prepared, dict[str, Type]]:
        """Raises CheckError."""
        names = parse_code(code).names
        given = {name: type_ for name, (type_, _) in self.variables.items() if name in names}
        given |= {name: self.bridge.type_of(value) for name, value in values.items()}
        return self.rules._snippets.prepare(code, tuple(given.items()), compiled), given

    def first_slots(self, given: Mapping[str, Type], values: Mapping[str, Any]) -> list[Value]:
        return [
            self.bridge.inward(values[name], type_) if name in values else self.variables[name][1]
            for name, type_ in given.items()
        ]

    def _run_code(self, machine: Machine, code: str, values: Mapping[str, Any], result: Result) -> Value:
        prepared, given = self.prepare(code, values, compiled=isinstance(machine, Compiled))
        slots = self.first_slots(given, values)
        prepared.run(machine, slots)
        for name, local in prepared.snippet.variables.items():
            if name not in values and self.variables.get(name, ((), ()))[1] is not slots[local.slot]:
                machine.world.put(self.variables, name, (local.type, slots[local.slot]))
        result.has_value = prepared.snippet.result is not None
        return None if prepared.snippet.result is None else slots[prepared.snippet.result]

    def attempt(self, request: Request, so_far: Waiting | None = None, keep: bool = True) -> Result:
        """Runs it from the start. `so_far` has the answers, and without `keep` it is all undone again."""
        if self.is_busy:
            raise RuntimeError("a game cannot start an action while it is in the middle of one")
        if self._latest and self._latest():
            self.freeze_last_result()
        machine = self._tracer() if self.listener and keep else self.machine
        bridge, result, world, journal = self.bridge, Result(), machine.world, machine.journal
        name, arguments, values = request
        first_message, cursor = world.cells[MESSAGE_COUNT], machine.dice.tell()
        if so_far:
            bridge.answers, bridge.asked, bridge.used = so_far.answers, so_far.asked, 0
        machine.renew_limits()
        self.is_busy = True
        try:
            if arguments is None:
                value = self._run_code(machine, name, values, result)
            else:
                value = call_verb(bridge, machine, name, arguments, values)
            if value is not None:
                result.value = value if type(value) is int else bridge.outward(value)
            if world.cells[MESSAGE_COUNT] != first_message:
                result.messages = world.messages[
                    first_message + (so_far.told if so_far else 0) - world.messages_forgotten :
                ]
            if bridge.effects or world.reports:
                self._report(result)
            if changes := journal.copy():
                result._unread, self._latest = (bridge, changes, None), ref(result)
        except Fault as fault:
            self._stop(result, fault, request, so_far, first_message, keep)
            keep = False
        except BaseException:
            keep = False
            raise
        finally:
            self.is_busy = False
            if so_far:
                bridge.answers, bridge.asked, bridge.used = (), (), 0
            if not keep:
                self.roll_back(cursor)
        if keep:
            waiting, self.waiting = self.waiting, None
            journal.clear()
            if machine.limits.steps - machine.steps_left > _LONG_ACTION:
                changes[:] = without_repeats(changes)
            if len(world.messages) > RECENT_MESSAGES:
                world.forget_messages(but_for=RECENT_MESSAGES)
            result.is_undoable = True if changes else cursor != machine.dice.tell()
            if bridge.fetched:
                self._commit_to_host(changes, cursor, result.is_undoable, waiting)
            elif result.is_undoable:
                self.history.append((changes, cursor, ()))
        return result

    def dry_run(self, request: Request, answers: Sequence[Any], asked: Sequence[Asked] = ()) -> Result:
        self.rehearsed = None
        so_far = Waiting(request, tuple(answers), tuple(asked), 0, Prompt("", None, (), "", "", False))
        return self.attempt(request, so_far, keep=False)

    def _tracer(self) -> Machine:
        from dweomer.runtime.trace import Tracer

        tracer = Tracer(self.rules._build.with_bodies(), limits=self.machine.limits)
        tracer.join(self.machine)
        tracer.listener = self.listener
        return tracer

    def _report(self, result: Result) -> None:
        result.effects, self.bridge.effects = self.bridge.effects, []
        result.observations = [(name, self.bridge.outward(value)) for name, value in observations(self.machine).items()]
        for key in list(self.machine.world.reports):
            self.machine.world.remove(self.machine.world.reports, key)

    def _stop(
        self, result: Result, fault: Fault, request: Request, so_far: Waiting | None, first: int, keep: bool
    ) -> None:
        answers, asked, told = (so_far.answers, so_far.asked, so_far.told) if so_far else ((), (), 0)
        waiting = None
        if isinstance(fault, Suspend):
            result.prompt, result.messages = (
                fault.prompt,
                fault.messages[first + told - self.machine.world.messages_forgotten :],
            )
            asked = (*asked[: len(answers)], fault.asked())
            waiting = Waiting(request, answers, asked, told + len(result.messages), fault.prompt)
        else:
            result.error = fault.diagnostic(self.machine.program.scenario.function.span)
            if keep and fault.code == "wrong-answer" and self.waiting and self.bridge.used == len(answers) > 0:
                waiting, result.prompt = self.waiting, self.waiting.prompt
        if keep:
            self.waiting = waiting
        else:
            self.rehearsed = waiting

    def roll_back(self, cursor: int) -> None:
        self.freeze_last_result()
        self.machine.dice.seek(cursor)
        self.bridge.effects.clear()
        try:
            self.machine.world.roll_back(0)
        finally:
            self.bridge.forget_fetched()

    def _commit_to_host(self, changes: Journal, cursor: int, is_undoable: bool, waiting: Waiting | None) -> None:
        self.freeze_last_result()
        theirs = {(id(cells), key): (cells, key, old) for cells, key, old in self.bridge.fetched}
        own = [item for change in changes_in(changes) if (id(change[0]), change[1]) not in theirs for item in change]
        changed = [(cells, key, old) for cells, key, old in theirs.values() if shared(cells, key) != old]
        writes = [(cells, key, cells[key]) for cells, key, _ in changed]
        self.bridge.forget_fetched()
        if is_undoable:
            self.history.append((own, cursor, changed))
        try:
            self._flush(writes)
        except BaseException:
            if self.history and self.history[-1][2] is changed:
                own = self.history.pop()[0]
            self.machine.journal += own
            self.waiting = waiting
            self.roll_back(cursor)
            raise

    def _flush(self, writes: Writes) -> None:
        """Each attribute is set once, since a host's setter may have effects of its own. If one raises, none stays."""
        with ExitStack() as setting_back:
            for cells, key, value in writes:
                binding, host = self.bridge.binding(cells)
                old = binding.get(host, key)
                binding.set(host, key, self.bridge.outward(value))
                setting_back.callback(binding.set, host, key, old)
            setting_back.pop_all()

    def undo(self) -> bool:
        if self.is_busy:
            raise RuntimeError("a game cannot undo while it is in the middle of an action")
        if self.waiting:
            self.waiting = None
            return True
        if not self.history:
            return False
        self._flush(self.history[-1][2])
        journal, cursor, _ = self.history.pop()
        self.machine.journal += journal
        self.roll_back(cursor)
        return True
