"""What compiled code calls where the work depends on an entity's kind. Each table fills up as kinds are met."""

from collections.abc import Callable
from typing import Any

from dweomer.ir.callables import Event
from dweomer.ir.program import Kind, Sort, Subject
from dweomer.runtime.compiled import Code, Compiled, Image
from dweomer.runtime.values import Entity, Value


class ByKind(dict[Kind, Any]):
    def __init__(self, learn: Callable[[Kind], object]) -> None:
        self._learn = learn

    def __missing__(self, kind: Kind) -> object:
        return self.setdefault(kind, self._learn(kind))


def keeping_totals(image: Image, stat: str, work_out: Code) -> Code:
    """A kept total costs the same steps as a fresh one. Near a limit it is not used, so that errors stay the same."""

    def read(machine: Compiled, depth_left: int, entity: Entity) -> Value:
        totals = machine.world.totals[stat]
        if entity in totals:
            total, steps = totals[entity]
            if not steps:
                return total
            if steps <= depth_left and machine.steps_left - steps >= machine.next_check:
                machine.steps_left -= steps
                return total
        before = machine.steps_left
        total = work_out(machine, depth_left, entity)
        totals[entity] = total, before - machine.steps_left
        return total

    return read if stat in image.stat_inputs.kept else work_out


def readers(image: Image, key: str) -> ByKind:
    def slowly(machine: Compiled, depth_left: int, entity: Entity) -> Value:
        return machine.at(depth_left).read(entity, key)

    def learn(kind: Kind) -> Code:
        field = kind.fields.get(key)
        if field and field.sort is Sort.COMPUTED:
            return image.entries[field.chain]
        if key in kind.constants:
            constant = kind.constants[key]
            return lambda machine, depth_left, entity: constant
        if field and field.sort is Sort.STAT:
            return image.rounds.get((field.family, key)) or keeping_totals(image, key, slowly)
        return slowly

    return ByKind(learn)


def methods(image: Image, key: str) -> ByKind:
    def lacking(machine: Compiled, depth_left: int, *arguments: Value) -> Value:
        return machine.invoke(key, list(arguments))

    return ByKind(lambda kind: image.entries[kind.methods[key]] if key in kind.methods else lacking)


def sender(image: Image, event: Event) -> Code:
    """Goes straight to the handler when nothing is there to react."""
    kinds = (*image.program.kinds, image.program.placeholder)

    def reactor_test(phase: str) -> Callable[[Entity], bool] | None:
        itself, lodgers = (
            frozenset([kind for kind in kinds if kind.reactions.get((phase, subject, event))])
            for subject in (Subject.SELF, Subject.HOLDER)
        )

        def has_reactor(receiver: Entity) -> bool:
            held = receiver.held_by_kinds.get(lodgers)
            return bool(receiver.held_of_kinds(lodgers, lodgers) if held is None else held) or receiver.kind in itself

        return has_reactor if itself or lodgers else None

    before, after, receivers = reactor_test("before"), reactor_test("after"), event.receiver.descendants
    handlers = ByKind(lambda kind: image.entries[kind.handlers[event]] if kind.handlers.get(event) else None)

    def send(machine: Compiled, depth_left: int, receiver: Entity, *arguments: Value) -> Value:
        if not machine.in_action or receiver.kind not in receivers:
            return machine.at(depth_left).send(receiver, event, list(arguments))
        if before and before(receiver):
            changeable = list(arguments)
            if not machine.at(depth_left).react("before", receiver, event, changeable):
                return machine.default(event.default)
            arguments = tuple(changeable)
        handler = handlers[receiver.kind]
        result = (
            handler(machine, depth_left, receiver, *arguments)
            if handler
            else machine.at(depth_left).default(event.default)
        )
        if after and after(receiver):
            machine.at(depth_left).react("after", receiver, event, list(arguments))
        return result

    return send
