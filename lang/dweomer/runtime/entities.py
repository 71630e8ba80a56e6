"""The rules of entities: fields, stats, holding, events and timers. A back end supplies `call`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from dweomer.checker.core import Chain, Event, Routine
from dweomer.checker.program import Field, Kind, Program, Sort, Timer, TimerRule, plain_name
from dweomer.checker.types import EnumMember
from dweomer.runtime.faults import Fault, Halt
from dweomer.runtime.operations import OPERATIONS, changed, changed_entry, joined
from dweomer.runtime.values import EXISTS, HELD, HOLDER, KIND, Cells, Entity, Map, Value, describe
from dweomer.runtime.world import ENTITIES_MADE, TURN, World, shared

PREVENTED = object()
"""What a reaction gives when it ends in `prevent`."""

STORED = (Sort.VAR, Sort.STAT, Sort.TIMER)


class EntityRules(ABC):
    def __init__(self, program: Program) -> None:
        self.program = program
        self.world = World()
        self.in_action = False

    @abstractmethod
    def call(self, chain: Chain, arguments: list[Value]) -> Value:
        """Run the first function of a chain. Afterwards the list starts with the arguments as that left them."""

    # Actions

    def act(self, run: Callable[[], Value], default: Routine | None) -> Value:
        """The outermost action or event is a transaction: `halt` ends it and keeps all, and an error keeps nothing."""
        if self.in_action:
            return run()
        mark = self.world.mark()
        self.in_action = True
        try:
            result = run()
        except Halt:
            result = self.default(default)
        except BaseException:
            self.world.roll_back(mark)
            raise
        finally:
            self.in_action = False
        self.committed()
        return result

    def committed(self) -> None:  # noqa: B027
        """Called when an action has ended for good."""

    # Constants

    def constant(self, chain: Chain, kind: Kind | None = None) -> Value:
        known, key = self.program.constants, (chain[0], kind)
        if key not in known:
            known[key] = self.call(chain, [kind] if kind else [])
        return known[key]

    def default(self, routine: Routine | None) -> Value:
        return routine and self.constant(routine.chain)

    # Fields

    def read(self, owner: Entity | Kind, key: str, borrowed: bool = False) -> Value:
        field = self._field(owner, key)
        if isinstance(owner, Kind):
            if field.sort is Sort.COMPUTED or not field.chain:
                raise Fault("no-field", f"only an entity has a `{plain_name(key)}`, and {owner} is a kind")
            return self.constant(field.chain, owner)
        if field.sort is Sort.CONST:
            return self.constant(field.chain, owner.kind)
        if field.sort is Sort.COMPUTED:
            return self.call(field.chain, [owner])
        if field.sort is Sort.STAT:
            return self._stat(owner, key, field)
        return self.load(owner.cells, key, borrowed)

    def read_base(self, owner: Entity | Kind, key: str) -> Value:
        if isinstance(owner, Entity) and self._field(owner, key).sort is Sort.STAT:
            return self.load(owner.cells, key)
        return self.read(owner, key)

    def write(self, entity: Entity, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        field = self._field(entity, key)
        if key == HOLDER:
            self._move(entity, value)
        elif field.sort in STORED:
            self.store(entity.cells, key, path, operation, value)
            if field.sort is Sort.TIMER:
                self.note_timers(entity)
        elif field.setter:
            current = self.read(entity, key) if path or operation else None
            self.call(field.setter, [entity, changed(current, path, operation, value)])
        else:
            raise Fault("read-only", f"the `{plain_name(key)}` of {entity.kind} cannot be assigned")

    def load(self, cells: Cells, key: str, borrowed: bool = False) -> Value:
        if key not in cells:
            raise Fault("no-field", f"`{plain_name(key)}` is read before it has been given a value")
        return cells[key] if borrowed else shared(cells, key)

    def store(self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        old = self.load(cells, key, borrowed=bool(path)) if path or operation else None
        if path and type(old) in (tuple, list, Map, dict):
            self.world.put_entry(cells, key, path[0], changed_entry(old, path, operation, value))
        else:
            self.world.put(cells, key, changed(old, path, operation, value))

    def _field(self, owner: Entity | Kind, key: str) -> Field:
        field: Field | None = (owner.cells[KIND] if isinstance(owner, Entity) else owner).fields.get(key)
        if field is None:
            raise self._lacks(owner, f"field `{plain_name(key)}`")
        return field

    def _lacks(self, owner: Entity | Kind, what: str) -> Fault:
        kind = owner.kind if isinstance(owner, Entity) else owner
        return Fault("no-field", f"{kind} has no {what}", "test what it is first, with `is`")

    def _stat(self, entity: Entity, key: str, field: Field) -> Value:
        """The base, plus every sum, times every product: so the order of modifiers cannot matter."""
        total, factor, rounds = self.load(entity.cells, key), 1, False
        removals = []
        for subject, source in self._sources(entity):
            for modifier in source.cells[KIND].modifiers.get((subject, field.family, key), ()):
                amount = self.call((modifier.function,), [source, entity])
                if amount is None:
                    continue
                rounds = modifier.rounds
                if modifier.operator == "multiply":
                    factor = OPERATIONS["multiply"](factor, amount)
                elif modifier.operator == "remove":
                    removals += amount
                else:
                    total = OPERATIONS[modifier.operator](total, amount)
        if removals:
            return tuple(each for each in total if each not in removals)
        if factor == 1:
            return total
        total = OPERATIONS["multiply"](total, factor)
        return math.floor(total) if rounds else total

    def _sources(self, entity: Entity) -> list[tuple[str, Entity]]:
        """What can modify or react to an entity, and what each calls it."""
        if not entity.cells[EXISTS]:
            return []
        return [("self", entity), *[("holder", held) for held in entity.cells[HELD]]]

    # Coming and going

    def new_entity(self) -> Entity:
        world = self.world
        world.put(world.cells, ENTITIES_MADE, world.cells[ENTITIES_MADE] + 1)
        return Entity(world.cells[ENTITIES_MADE])

    def create(self, kind: Kind, given: dict[str, Value]) -> Entity:
        entity = self.new_entity()
        entity.cells.update({KIND: kind, HOLDER: None, HELD: (), EXISTS: True})
        self._furnish(entity, kind, given, kept=(HOLDER,))
        return entity

    def copy(self, original: Entity) -> Entity:
        """The same kind and stored fields, held by nothing and holding nothing."""
        stored = {key: self.load(original.cells, key) for key in _stored_keys(original.kind)}
        entity = self.new_entity()
        entity.cells.update({**stored, KIND: original.kind, HOLDER: None, HELD: (), EXISTS: True})
        self.note_timers(entity)
        return entity

    def become(self, entity: Entity, kind: Kind, given: dict[str, Value]) -> None:
        """Keeps the entity's identity, its place, and every stored field that both kinds have."""
        old = entity.kind
        if old.family is not kind.family:
            raise Fault("wrong-kind", f"{old} cannot become {kind}, which is not of the {old.family} family")
        kept = [key for key in _stored_keys(old) if key in _stored_keys(kind)]
        for key in _stored_keys(old):
            if key not in kept:
                self.world.remove(entity.cells, key)
        self.world.put(entity.cells, KIND, kind)
        self._furnish(entity, kind, given, kept)

    def _furnish(self, entity: Entity, kind: Kind, given: dict[str, Value], kept: Sequence[str]) -> None:
        for key in _stored_keys(kind):
            if key in kept:
                continue
            if kind.fields[key].chain:
                self.world.put(entity.cells, key, self.constant(kind.fields[key].chain, kind))
            elif key not in given:
                raise Fault("no-field", f"a new {kind} must be given `{plain_name(key)}`")
        self.note_timers(entity)
        for key in sorted(given, key=lambda key: key == HOLDER):  # what holds it should meet a finished entity
            self.write(entity, key, (), None, given[key])

    def destroy(self, entity: Entity) -> None:
        """It leaves its holder and stops acting, as does all that it holds. Its fields can still be read."""
        if entity.cells[EXISTS]:
            self.world.put(entity.cells, EXISTS, False)
            self.note_timers(entity)
            self._move(entity, None)
            for held in entity.cells[HELD]:
                if held.cells[HOLDER] is entity:
                    self.destroy(held)

    def _move(self, entity: Entity, holder: Entity | None) -> None:
        put, previous = self.world.put, entity.cells[HOLDER]
        if holder is previous:
            return
        if holder is not None:
            for gone in (each for each in (entity, holder) if not each.cells[EXISTS]):
                raise Fault("destroyed", f"{gone} has been destroyed", "test it first, with `exists`")
            above: Entity | None = holder
            while above is not None:
                if above is entity:
                    raise Fault("holding", f"{entity} would end up inside itself")
                above = above.cells[HOLDER]
            put(holder.cells, HELD, (*holder.cells[HELD], entity))
        if previous is not None:
            put(previous.cells, HELD, tuple([each for each in previous.cells[HELD] if each is not entity]))
        put(entity.cells, HOLDER, holder)
        self.send(entity, self.program.moved, [previous])

    # Methods and events

    def invoke(self, key: str, arguments: list[Value]) -> Value:
        chain = arguments[0].cells[KIND].methods.get(key)
        if chain is None:
            raise self._lacks(arguments[0], f"`def {plain_name(key)}`")
        return self.call(chain, arguments)

    def send(self, receiver: Entity, event: Event, arguments: list[Value]) -> Value:
        if event.receiver not in receiver.kind.ancestors:
            raise self._lacks(receiver, f"event `{event.name}`")
        return self.act(lambda: self._deliver(receiver, event, arguments), event.default)

    def _deliver(self, receiver: Entity, event: Event, arguments: list[Value]) -> Value:
        if not self._react("before", receiver, event, arguments):
            return self.default(event.default)
        handlers = receiver.kind.handlers.get(event)
        result = self.call(handlers, [receiver, *arguments]) if handlers else self.default(event.default)
        self._react("after", receiver, event, arguments)
        return result

    def _react(self, phase: str, receiver: Entity, event: Event, arguments: list[Value]) -> bool:
        """By rank; then the receiver's own, and those of what it holds in order of arrival. False if prevented."""
        # The last thing that a destroyed entity reacts to is leaving its holder.
        is_leaving = event is self.program.moved and not receiver.cells[EXISTS]
        waiting = [
            (reaction, source)
            for subject, source in ([("self", receiver)] if is_leaving else self._sources(receiver))
            for reaction in source.cells[KIND].reactions.get((phase, subject, event), ())
        ]
        for reaction, source in sorted(waiting, key=lambda entry: entry[0].rank):
            # An earlier reaction may have destroyed, taken or transformed this one's source.
            subject = "self" if source is receiver else "holder"
            is_there = source.cells[EXISTS] and (source is receiver or source.cells[HOLDER] is receiver)
            if not (is_there or is_leaving) or reaction not in source.kind.reactions.get((phase, subject, event), ()):
                continue
            slots = [source, receiver, *arguments]
            if self.call((reaction.function,), slots) is PREVENTED:
                return False
            if phase == "before":
                arguments[:] = slots[2 : 2 + len(arguments)]
        return True

    # Time

    def advance(self) -> None:
        """One turn. The timers that are above 0 now each get a tick, oldest entity first."""
        self.store(self.world.cells, TURN, (), "add", 1)
        entities = sorted(self.world.ticking, key=lambda entity: entity.number)
        due = [(each, timer) for each in entities for timer in each.kind.timers if _is_set(each, timer)]
        for entity, listed in due:
            timer = next((timer for timer in entity.kind.timers if timer.key == listed.key), None)
            if timer and entity.cells[EXISTS] and _is_set(entity, timer):
                self.tick(entity, timer)

    def tick(self, entity: Entity, timer: Timer) -> None:
        for condition in timer.conditions:
            if not self.call((condition,), [entity]):
                return
        self.write(entity, timer.key, (), "subtract", 1)
        kind, left = entity.kind, self.load(entity.cells, timer.key)
        for rule in timer.rules:
            if entity.cells[EXISTS] and entity.kind is kind and self._is_due(rule, kind, left):
                self.call((rule.function,), [entity])

    def _is_due(self, rule: TimerRule, kind: Kind, left: int) -> bool:
        return rule.marks is None or left in self.constant((rule.marks,), kind)

    def note_timers(self, entity: Entity) -> None:
        ticking = self.world.ticking
        if not (entity.cells[EXISTS] and any(_is_set(entity, timer) for timer in entity.kind.timers)):
            self.world.remove(ticking, entity)
        elif entity not in ticking:
            self.world.put(ticking, entity, True)

    # Text

    def show(self, value: Value) -> str:
        """A value as a template shows it to the player."""
        if isinstance(value, Entity):
            return str(self.read(value, "name"))
        if isinstance(value, Kind):  # a computed name needs an entity, so the one below it stands in
            return str(self.constant(tuple(each for each in value.fields["name"].chain if each.is_value), value))
        if type(value) is tuple:
            return joined([self.show(item) for item in value], ", ")
        if isinstance(value, EnumMember):
            return value.name.replace("_", " ")
        return value if isinstance(value, str) else describe(value)


def _stored_keys(kind: Kind) -> list[str]:
    return [key for key, field in kind.fields.items() if field.sort in STORED]


def _is_set(entity: Entity, timer: Timer) -> bool:
    # A missing count is one that exact odds have set aside, so it may be running.
    return bool(entity.cells.get(timer.key, 1) > 0)
