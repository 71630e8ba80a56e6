"""One standard form for states that differ only in how their entities are numbered.

New entities that nothing can reach are dropped, and the rest are numbered without gaps. A script can tell an entity's
number only from the order of timers, auras and reactions to `any` entity. So entities that can have none of those may
also swap numbers, and are numbered by kind, in the order that a walk through the state meets them. It then does not
matter which of 21 blank cards was drawn.
"""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from dweomer.ir.program import Kind
from dweomer.odds.bags import Bag
from dweomer.odds.explorer import TICKING, Explorer
from dweomer.odds.lazy_dice import Unrolled
from dweomer.odds.states import Cell, Register, States, entities_in
from dweomer.runtime.dice import Uniform, Weighted
from dweomer.runtime.values import HOLDER, HOST, KIND, SELF, Entity, Map, Record, Value
from dweomer.runtime.world import ABSENT


class Twins:
    """The entities that were alike in every cell when the search began. Make it while the world is still so."""

    def __init__(self, machine: Explorer, states: States) -> None:
        self._states = states
        by_kind: dict[object, list[Entity]] = {}
        for number in range(1, states.made_at_base + 1):
            entity = machine.entities.get(number)
            if entity and HOST not in entity.cells and entity.kind.family not in machine.facts.families_with_ages:
                by_kind.setdefault(entity.kind, []).append(entity)
        alike: dict[Hashable, list[Entity]] = {}
        for entity in (each for entities in by_kind.values() if len(entities) > 1 for each in entities):
            cells = frozenset((key, states.code(value)) for key, value in entity.cells.items() if key != SELF)
            alike.setdefault(cells, []).append(entity)
        self._groups = [group for group in alike.values() if len(group) > 1]
        self._mentions: dict[Entity, set[Cell]] = {entity: set() for group in self._groups for entity in group}
        for cells_ in machine.tables.values() if self._groups else ():
            for key, value in cells_.items():
                for entity in self._mentions.keys() & entities_in(value if key != SELF else None):
                    self._mentions[entity].add((id(cells_), key))

    def movable(self) -> Iterator[list[Entity]]:
        """An entity keeps its number while a cell that has no register refers to it, since that cannot be rewritten."""
        for group in self._groups:
            movable = [entity for entity in group if self._mentions[entity] <= self._states.by_cell.keys()]
            if len(movable) > 1:
                yield movable


class _Plan(NamedTuple):
    moves: dict[Entity, Entity]
    dropped: list[Entity]


class Renumbering:
    def __init__(self, machine: Explorer, states: States, floor: int, twins: Twins | None) -> None:
        """Entities up to `floor` keep their numbers, but for the twins: code outside the state may refer to them."""
        self._machine = machine
        self._states = states
        self.floor = floor
        self.twins = twins
        self._plans: dict[int, _Plan | None] = {}

    def standard(self, state: int) -> int:
        states = self._states
        if not (states.reference_mask or state & states.structure_mask):
            return state
        key = state & (states.structure_mask | states.reference_mask)
        if key not in self._plans:
            self._plans[key] = self._plan(state)
        plan = self._plans[key]
        return self._apply(state, plan) if plan else state

    def _plan(self, state: int) -> _Plan | None:
        machine = self._machine
        states = self._states
        born = [machine.entity(number) for number in range(self.floor + 1, states.get(state, states.made) + 1)]
        groups = list(self.twins.movable()) if self.twins else []
        # A trail names entities, and must do so consistently.
        kinds = {} if machine.follows_trails else {entity: self._kind(state, entity) for entity in born}
        timeless = {
            each: kind.key for each, kind in kinds.items() if kind.family not in machine.facts.families_with_ages
        }
        is_all_held = all(states.entities(state, states.by_cell[id(each.cells), HOLDER]) for each in born)
        if is_all_held and len(timeless) < 2 and not groups:  # what is held can be reached
            return None
        movable = {*born, *(entity for group in groups for entity in group)}
        machine.budget.cells(len(states.registers) // 2)
        order = {entity: position for position, entity in enumerate(self._walk(state, movable))}
        kept = [entity for entity in born if entity in order]
        moves = {old: machine.entity(number) for number, old in enumerate(kept, self.floor + 1)}
        groups.append([entity for entity in kept if entity in timeless])
        for group in groups:
            numbers = [moves.get(entity, entity) for entity in group]
            ranked = sorted(group, key=lambda entity: (timeless.get(entity, ""), order.get(entity, len(order))))
            moves.update(zip(ranked, numbers, strict=True))
        moves = {old: new for old, new in moves.items() if old is not new}
        dropped = [entity for entity in born if entity not in order]
        return _Plan(moves, dropped) if moves or dropped else None

    def _kind(self, state: int, entity: Entity) -> Kind:
        kind: Kind = self._states.get(state, self._states.by_cell[id(entity.cells), KIND])
        return kind

    def _walk(self, state: int, movable: set[Entity]) -> list[Entity]:
        """Those of them that can be reached, in an order that does not depend on their numbers."""
        states = self._states
        numbers = {entity.number for entity in movable}
        pending = [register for register in states.registers if register.owner not in numbers]
        found: dict[Entity, None] = {}
        for register in pending:
            for entity in self._referred_to(state, register):
                if entity in movable and entity not in found:
                    found[entity] = None
                    pending += states.by_owner.get(entity.number, ())
        return list(found)

    def _referred_to(self, state: int, register: Register) -> tuple[Entity, ...]:
        if isinstance(register.key, Entity):  # it has a timer running
            return () if self._states.get(state, register) is ABSENT else (register.key,)
        return self._states.entities(state, register)

    def _apply(self, state: int, plan: _Plan) -> int:
        machine = self._machine
        states = self._states
        leaving = {entity.number: plan.moves.get(entity) for entity in (*plan.moves, *plan.dropped)}
        contents: list[tuple[Register, Value]] = []
        cleared = 0
        for register in list(states.registers):
            subject = register.key.number if isinstance(register.key, Entity) else register.owner
            if subject in leaving:
                cleared |= register.mask
                value = states.get(state, register)
                if (entity := leaving[subject]) and (value is not ABSENT or register.base):
                    contents.append((self._counterpart(register, entity), value))
            elif register.mask & states.reference_mask:
                contents.append((register, states.get(state, register)))
        machine.budget.cells(len(contents))
        made = states.get(state, states.made) - len(plan.dropped)
        state &= ~cleared
        for register, value in contents:
            state = states.put(state, register, renumbered(value, plan.moves))
        return states.put(state, states.made, made)

    def _counterpart(self, register: Register, entity: Entity) -> Register:
        """The same cell of another entity. Twins began with the same values, and new entities with none."""
        states = self._states
        if register.owner == TICKING:
            return states.in_world(self._machine.world.ticking, entity, ABSENT)
        return states.in_world(entity.cells, register.key, states.values[register.base])


def renumbered(whole: Value, moves: dict[Entity, Entity]) -> Value:
    def renumber(value: Value) -> Value:
        match value:
            case Entity():
                return moves.get(value, value)
            case Record():
                return Record.of(value.type, *map(renumber, value))
            case tuple():
                return tuple([renumber(part) for part in value])
            case dict():
                return Map(renumber(tuple(value.items())))
            case Bag():
                return value.mapped(renumber)
            case Unrolled():
                return Unrolled(renumber(value.dice))
            case Uniform():
                return Uniform(renumber(value.items))
            case Weighted():
                return Weighted(renumber(value.outcomes), value.shares)
        return value

    return renumber(whole) if moves else whole
