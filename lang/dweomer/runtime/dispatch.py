"""What compiled code calls where the work depends on an entity's kind. Each table fills up as kinds are met."""

from collections.abc import Callable
from typing import Any

from dweomer.checker.callables import Event
from dweomer.checker.program import Field, Kind, Modifier, Sort
from dweomer.checker.types import INT, Category, ListOf
from dweomer.runtime.arithmetic import checked
from dweomer.runtime.compiled import Code, Compiled, Image
from dweomer.runtime.limits import ITEMS_TO_A_STEP, check_length
from dweomer.runtime.values import EXISTS, HELD, KIND, Entity, Value

SMALL = 2**30 - 1
"""Python compares numbers within this much faster than it does the true limits of an Int."""


class ByKind(dict[Kind, Any]):
    def __init__(self, learn: Callable[[Kind], object]) -> None:
        self._learn = learn

    def __missing__(self, kind: Kind) -> object:
        return self.setdefault(kind, self._learn(kind))


def readers(image: Image, key: str) -> ByKind:
    stats: dict[Category, Code | None] = {}

    def slowly(machine: Compiled, room: int, entity: Entity) -> Value:
        return machine.at(room).read(entity, key)

    def learn(kind: Kind) -> Code:
        field = kind.fields.get(key)
        if field and field.sort is Sort.COMPUTED:
            return image.entries[field.chain]
        if key in kind.constants:
            constant = kind.constants[key]
            return lambda machine, room, entity: constant
        if field and field.sort is Sort.STAT and key in image.program.modified:
            if field.family not in stats:
                stats[field.family] = _stat_reader(image, key, field)
            return stats[field.family] or slowly
        return slowly

    return ByKind(learn)


def _stat_reader(image: Image, key: str, field: Field) -> Code | None:
    """For an Int that is only added to, or a list. None for any other."""
    own: dict[Kind, list[Modifier]] = {}
    lent: dict[Kind, list[Modifier]] = {}
    for kind in (*image.program.kinds, image.program.placeholder):
        for subject, table in (("self", own), ("holder", lent)):
            if modifiers := kind.modifiers.get((subject, field.family, key)):
                table[kind] = modifiers
    operators = {modifier.operator for table in (own, lent) for modifiers in table.values() for modifier in modifiers}
    from_self, from_held = (
        {kind: tuple((image.entries[each.function,], each.operator) for each in found) for kind, found in table.items()}
        for table in (own, lent)
    )
    if field.type is INT and operators <= {"add", "subtract"}:
        return _number_reader(key, from_self, from_held)
    return _list_reader(key, from_self, from_held) if isinstance(field.type, ListOf) else None


_Modifiers = dict[Kind, tuple[tuple[Code, str], ...]]


def _number_reader(key: str, own: _Modifiers, lent: _Modifiers) -> Code:
    def read(machine: Compiled, room: int, entity: Entity) -> Value:
        cells = entity.cells
        total, held = cells[key] if key in cells else machine.load(cells, key), cells[HELD]
        if len(held) >= ITEMS_TO_A_STEP:
            machine.labour(held)
        if not cells[EXISTS]:
            return total
        if own and cells[KIND] in own:
            for modifier, operator in own[cells[KIND]]:
                if (amount := modifier(machine, room, entity, entity)) is not None:
                    total = checked(total + amount if operator == "add" else total - amount)
        for source in held:
            if (kind := source.cells[KIND]) in lent:
                for modifier, operator in lent[kind]:
                    if (amount := modifier(machine, room, source, entity)) is not None:
                        total = total + amount if operator == "add" else total - amount
                        if total > SMALL or total < -SMALL:
                            checked(total)
        return total

    return read


def _list_reader(key: str, own: _Modifiers, lent: _Modifiers) -> Code:
    def read(machine: Compiled, room: int, entity: Entity) -> Value:
        cells = entity.cells
        total, removals = machine.load(cells, key), ()
        if len(cells[HELD]) >= ITEMS_TO_A_STEP:
            machine.labour(cells[HELD])
        for source in (entity, *cells[HELD]) if cells[EXISTS] else ():
            for modifier, operator in (own if source is entity else lent).get(source.cells[KIND], ()):
                if amount := modifier(machine, room, source, entity):
                    if operator == "remove":
                        removals += amount
                    else:
                        check_length(len(total) + len(amount), "list")
                        total += amount
        return tuple([each for each in total if each not in removals]) if removals else total

    return read


def methods(image: Image, key: str) -> ByKind:
    def lacking(machine: Compiled, room: int, *arguments: Value) -> Value:
        return machine.invoke(key, list(arguments))

    return ByKind(lambda kind: image.entries[kind.methods[key]] if key in kind.methods else lacking)


def sender(image: Image, event: Event) -> Code:
    """Goes straight to the handler when nothing is there to react."""
    kinds = (*image.program.kinds, image.program.placeholder)

    def reacting(phase: str, subject: str) -> ByKind:
        return ByKind(lambda kind: bool(kind.reactions.get((phase, subject, event))))

    def reactor_test(phase: str) -> Callable[[Entity], bool] | None:
        if not any(
            kind.reactions and (each[0], each[2]) == (phase, event) for kind in kinds for each in kind.reactions
        ):
            return None
        itself, lodger = reacting(phase, "self"), reacting(phase, "holder")

        def has_reactor(receiver: Entity) -> bool:
            cells = receiver.cells
            for held in cells[HELD]:
                if lodger[held.cells[KIND]]:
                    return True
            return bool(itself[cells[KIND]])

        return has_reactor

    before, after, receivers = reactor_test("before"), reactor_test("after"), event.receiver.descendants
    handlers = ByKind(lambda kind: image.entries[kind.handlers[event]] if kind.handlers.get(event) else None)

    def send(machine: Compiled, room: int, receiver: Entity, *arguments: Value) -> Value:
        if not machine.in_action or receiver.cells[KIND] not in receivers:
            return machine.at(room).send(receiver, event, list(arguments))
        if before and before(receiver):
            changeable = list(arguments)
            if not machine.at(room).react("before", receiver, event, changeable):
                return machine.default(event.default)
            arguments = tuple(changeable)
        handler = handlers[receiver.cells[KIND]]
        result = handler(machine, room, receiver, *arguments) if handler else machine.at(room).default(event.default)
        if after and after(receiver):
            machine.at(room).react("after", receiver, event, list(arguments))
        return result

    return send
