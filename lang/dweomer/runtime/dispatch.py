"""Dynamic dispatch for compiled code: tables from an entity's kind to the function for a field, method or event."""

from collections.abc import Callable
from typing import Any

from dweomer.ir.callables import Event
from dweomer.ir.program import Kind, Sort, Subject, reach_key
from dweomer.runtime.compiled import Code, Compiled, Image
from dweomer.runtime.values import Entity, Value


class ByKind(dict[Kind, Any]):
    """A dispatch table that resolves each kind at its first use."""

    def __init__(self, resolve: Callable[[Kind], object]) -> None:
        self._resolve = resolve

    def __missing__(self, kind: Kind) -> object:
        return self.setdefault(kind, self._resolve(kind))


def caching_totals(image: Image, stat: str, compute: Code) -> Code:
    """Add a cache to the function that computes a stat.

    To agree with the interpreter, a hit takes the steps that the computation took, and the cache is bypassed when a
    limit is near.
    """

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
        total = compute(machine, depth_left, entity)
        totals[entity] = total, before - machine.steps_left
        return total

    return read if stat in image.stat_inputs.cached else compute


def readers(image: Image, key: str) -> ByKind:
    def slow_path(machine: Compiled, depth_left: int, entity: Entity) -> Value:
        return machine.at(depth_left).read(entity, key)

    def resolve(kind: Kind) -> Code:
        field = kind.fields.get(key)
        if field and field.sort is Sort.COMPUTED:
            return image.entries[field.chain]
        if key in kind.constants:
            constant = kind.constants[key]
            return lambda machine, depth_left, entity: constant
        if field and field.sort is Sort.STAT:
            return image.fused.get((field.family, key)) or caching_totals(image, key, slow_path)
        return slow_path

    return ByKind(resolve)


def methods(image: Image, key: str) -> ByKind:
    def missing(machine: Compiled, depth_left: int, *arguments: Value) -> Value:
        return machine.invoke(key, list(arguments))

    return ByKind(lambda kind: image.entries[kind.methods[key]] if key in kind.methods else missing)


def sender(image: Image, event: Event) -> Code:
    """The function that sends an event. It calls the handler directly when there are no reactions to run."""
    kinds = (*image.program.kinds, image.program.placeholder)

    def kinds_reacting(phase: str, subject: Subject) -> frozenset[Kind]:
        return frozenset([kind for kind in kinds if kind.reactions.get((phase, subject, event))])

    def reactor_test(phase: str) -> Callable[[Entity], bool] | None:
        """None if no kind reacts in this phase."""
        as_receiver = kinds_reacting(phase, Subject.SELF)
        when_held = kinds_reacting(phase, Subject.HOLDER)

        def has_reactor(receiver: Entity) -> bool:
            held = receiver.held_by_kinds.get(when_held)
            if held is None:
                held = receiver.held_of_kinds(when_held, when_held)
            return bool(held) or receiver.kind in as_receiver

        return has_reactor if as_receiver or when_held or kinds_reacting(phase, Subject.ANY) else None

    before = reactor_test("before")
    after = reactor_test("after")
    reaching = reach_key(event.name)
    receivers = event.receiver.descendants
    handlers = ByKind(lambda kind: image.entries[kind.handlers[event]] if kind.handlers.get(event) else None)

    def send(machine: Compiled, depth_left: int, receiver: Entity, *arguments: Value) -> Value:
        if not machine.in_action or receiver.kind not in receivers:
            return machine.at(depth_left).send(receiver, event, list(arguments))
        if before and (before(receiver) or reaching in machine.cells):
            changeable = list(arguments)
            if not machine.at(depth_left).react("before", receiver, event, changeable):
                return machine.default(event.default)
            arguments = tuple(changeable)
        handler = handlers[receiver.kind]
        if handler:
            result = handler(machine, depth_left, receiver, *arguments)
        else:
            result = machine.at(depth_left).default(event.default)
        if after and (after(receiver) or reaching in machine.cells):
            machine.at(depth_left).react("after", receiver, event, list(arguments))
        return result

    return send
