"""Interpreters that write a trace as they run."""

from collections.abc import Callable, Container, Sequence

from dweomer.ir import core
from dweomer.ir.builtins import DRAWING
from dweomer.ir.callables import Chain, Event, Routine, Variable
from dweomer.ir.program import Kind, Sort, plain_name
from dweomer.runtime.interpreter import Frame, Interpreter
from dweomer.runtime.prompts import Prompt
from dweomer.runtime.values import EXISTS, HOLDER, Cells, Entity, Value, describe
from dweomer.runtime.world import ENTITIES_MADE, TURN


class RollTracer(Interpreter):
    """Traces each roll and answer, once `listener` is set."""

    _indent = 0

    def _tell(self, sort: str, text: str) -> None:
        if self.listener:
            self.listener(f"{'  ' * self._indent}{sort} {text}")

    def run_builtin(self, node: core.Builtin, frame: Frame) -> Value:
        value = super().run_builtin(node, frame)
        if node.name in DRAWING:
            self._tell("roll", f"{' '.join(node.span.text.split())} -> {describe(value)}  ({node.span})")
        return value

    def enter_branch(self, node: core.If | core.Choose, way: int) -> core.Block:
        if isinstance(node, core.Choose):
            branch = node.branches[way - 1] if way <= len(node.branches) else None
            text = f"line {branch.span.line} ({branch.test.span.text})" if branch else "else"
            self._tell("roll", f"choose -> {text}  ({node.span})")
        return super().enter_branch(node, way)

    def ask(self, prompt: Prompt) -> Value:
        answer = super().ask(prompt)
        self._tell("answer", f"{describe(prompt.question)} -> {describe(answer)}")
        return answer


class Tracer(RollTracer):
    """Also traces each action, event and change."""

    time_factor = 12

    def _within(self, sort: str, text: str, run: Callable[[], Value]) -> Value:
        self._tell(sort, text)
        self._indent += 1
        try:
            return run()
        finally:
            self._indent -= 1

    def call_routine(self, routine: Routine, arguments: list[Value]) -> Value:
        call = super().call_routine
        if not routine.is_action:
            return call(routine, arguments)
        return self._within("action", f"{routine.name}({_listed(arguments)})", lambda: call(routine, arguments))

    def send(self, receiver: Entity, event: Event, arguments: list[Value]) -> Value:
        send = super().send
        if event is self.program.moved:  # the change of holder is already in the trace
            return send(receiver, event, arguments)
        text = f"{receiver}.{event.name}({_listed(arguments)})"
        return self._within("event", text, lambda: send(receiver, event, arguments))

    def advance(self) -> None:
        self._within("turn", str(self.world.cells[TURN] + 1), super().advance)

    def run_jump(self, node: core.Jump, frame: Frame) -> Value:
        if node.word in ("halt", "prevent"):
            self._tell(node.word, f"({node.span})")
        return super().run_jump(node, frame)

    def finish_saying(self, node: core.Say, text: str, frame: Frame) -> None:
        if node.refuses:
            self._tell("refuse", f"({node.span})")
        super().finish_saying(node, text, frame)

    def call(self, chain: Chain, arguments: list[Value]) -> Value:
        changeable = slice(2, chain[0].read_back)  # the event's arguments, in a `before` reaction
        before = arguments[changeable]
        result = super().call(chain, arguments)
        if arguments[changeable] != before:
            self._tell("change", f"{arguments[0]} makes the arguments ({_listed(arguments[changeable])})")
        return result

    def create(self, kind: Kind, given: dict[str, Value], unset: Container[str] = ()) -> Entity:
        create = super().create
        entity: Entity = self._within(
            "new", f"{kind}#{self.world.cells[ENTITIES_MADE] + 1}", lambda: create(kind, given, unset)
        )
        return entity

    def copy(self, original: Entity) -> Entity:
        entity = super().copy(original)
        self._tell("new", f"{entity}, a copy of {original}")
        return entity

    def become(self, entity: Entity, kind: Kind, given: dict[str, Value]) -> None:
        self._tell("change", f"{entity} becomes {kind}")
        super().become(entity, kind, given)

    def destroy(self, entity: Entity) -> None:
        if entity.cells[EXISTS]:
            self._tell("change", f"{entity} is destroyed")
        super().destroy(entity)

    def write(self, entity: Entity, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        field = entity.kind.fields.get(key)
        write = super().write
        if key == HOLDER and value is not entity.cells[HOLDER]:
            self._tell("change", f"{entity}.holder: {describe(entity.cells[HOLDER])} -> {describe(value)}")
        if key == HOLDER or field is None or field.sort is Sort.COMPUTED:
            write(entity, key, path, operation, value)
        else:
            name = f"{entity}.{plain_name(key)}"
            self._watch(name, entity.cells, key, path, lambda: write(entity, key, path, operation, value))

    def write_global(self, variable: Variable, path: Sequence[Value], operation: str | None, value: Value) -> None:
        write = super().write_global
        self._watch(
            variable.name, self.world.cells, variable.key, path, lambda: write(variable, path, operation, value)
        )

    def _watch(self, name: str, cells: Cells, key: str, path: Sequence[Value], change: Callable[[], None]) -> None:
        def look() -> str:
            value = cells.get(key)
            if path and isinstance(value, dict):
                return describe(value.get(path[0]))
            return describe(value)

        before = look()
        change()
        if before != look():
            entry = f"[{describe(path[0])}]" if path and isinstance(cells[key], dict) else ""
            self._tell("change", f"{name}{entry}: {before} -> {look()}")


def _listed(arguments: Sequence[Value]) -> str:
    return ", ".join(map(describe, arguments))
