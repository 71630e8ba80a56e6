"""All that one game consists of, and how a host reads it. `session.py` adds the actions that change it."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakSet, ref

from dweomer.api import values as public
from dweomer.api.host_edits import WriteLog, revert
from dweomer.api.hosts import Bindings
from dweomer.api.replay import ReplayBridge, Waiting
from dweomer.api.results import Result
from dweomer.api.scripts import Scripts
from dweomer.api.session_parts import CarriedOver, HasScripts, Options
from dweomer.api.values import BORN
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Cells, Entity, Value
from dweomer.runtime.world import Journal
from dweomer.syntax.diagnostics import ScriptError

UndoStep = tuple[Journal, int, WriteLog]
"""What one action changed: the world, the dice (as their position before it), and the host's objects."""


class GameState:
    rules: HasScripts
    scripts: Scripts
    machine: Machine
    bridge: ReplayBridge

    def __init__(self, rules: HasScripts, options: Options, seed: int | str) -> None:
        self.options = options
        self.waiting: Waiting | None = None
        """The action whose prompt is open."""
        self.is_busy = False
        """Whether a script is running. A host's function that it calls must not start another action."""
        self._is_handing_over = False
        """Whether the host's objects are being brought up to date, so that its lists may still be behind."""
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
        self.warnings = [*bridge.bindings.warnings, *(each.message for each in self.scripts.mod_warnings())]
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
        # Outside an action, only a setter that is being reverted can find writes in the log.
        is_reverting = bool(bridge.writes.log)
        try:
            if bridge.bindings.has_lists and follow_lists and not (self._is_handing_over or is_reverting):
                self._read(lambda _: bridge.objects.follow_lists())
            value = self._read(read)
            if bridge.writes.log and not is_reverting:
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
