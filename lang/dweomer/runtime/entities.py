"""The rules of entities: fields, stats, holding, events and timers. A back end supplies `call`."""

from abc import abstractmethod
from collections.abc import Callable, Container, Hashable, Sequence
from typing import Any

from dweomer.ir.callables import Chain, Event, Routine
from dweomer.ir.program import STORED, Field, Kind, Program, Sort, Subject, Timer, TimerRule, plain_name, reach_key
from dweomer.ir.types import EnumMember
from dweomer.runtime.faults import Fault, Halt
from dweomer.runtime.nesting import is_nested
from dweomer.runtime.operations import changed, joined
from dweomer.runtime.stats import combine, contributions, sources
from dweomer.runtime.storage import Storage
from dweomer.runtime.stream import Stream
from dweomer.runtime.swept import Swept
from dweomer.runtime.values import ASIDE, EXISTS, HELD, HOLDER, HOST, KIND, SELF, Cells, Entity, Value, describe, frozen
from dweomer.runtime.world import ABSENT, ENTITIES_MADE, TURN

PREVENTED = object()
"""What a reaction gives when it ends in `prevent`."""
_UNTRACKED_TIMER = 1
"""The solver deletes the cell of a timer that it is not tracking. Such a timer counts as running, so that it still gets
its tick."""
# On Python 3.11, a member of an enum is slow to look up on its class, and every read and write of a field needs these.
_STAT = Sort.STAT
_TIMER = Sort.TIMER
_CONST = Sort.CONST
_COMPUTED = Sort.COMPUTED


class EntityRules(Storage):
    dice: Stream

    def __init__(self, program: Program) -> None:
        super().__init__()
        self.program = program
        self.swept = Swept({})
        self.in_action = False
        self.discards_journal = False
        """Whether the journal is cleared after each action, because nothing will ask to undo one."""

    @abstractmethod
    def call(self, chain: Chain, arguments: list[Value]) -> Value:
        """Run the first function of a chain. If it has `read_back` slots, their final values are left in the list."""

    # Actions

    def act(self, run: Callable[[], Value], default: Routine | None) -> Value:
        """Run an action or event. The outermost is a transaction, which `halt` commits and an error rolls back."""
        if self.in_action:
            return run()
        mark = self.world.mark()
        cursor = self.dice.tell()
        self.in_action = True
        try:
            result = run()
        except Halt:
            result = self.default(default)
        except BaseException:
            self.dice.seek(cursor)
            self.world.roll_back(mark)
            raise
        finally:
            self.in_action = False
        if self.discards_journal:
            self.journal.clear()
        return result

    # Constants

    def constant(self, chain: Chain, kind: Kind | None = None) -> Value:
        """Evaluated when it is first needed, and then shared by all games of the program."""
        known = self.program.constants
        key = (chain[0], kind)
        return known[key] if key in known else self._unshared(known, key, chain, kind)

    def data(self, kind: Kind, key: str) -> Value:
        """A kind's constant, or the default of one of its fields."""
        field = kind.fields[key]
        known = kind.constants if field.sort is _CONST else kind.defaults
        return known[key] if key in known else self._unshared(known, key, field.chain, kind)

    def _unshared(self, shared: dict[Any, object], key: Hashable, chain: Chain, kind: Kind | None) -> Value:
        """A constant that no game has needed yet, or that depends on a swept one."""
        swept = self.swept
        if (chain[0], kind) in swept.dependents:
            swept.reads += 1
            return swept.dependents[chain[0], kind]
        reads = swept.reads
        value = self.work_out(chain, kind)
        if swept.reads == reads:
            shared[key] = value
        else:
            swept.dependents[chain[0], kind] = value
        return value

    def work_out(self, chain: Chain, kind: Kind | None) -> Value:
        """Evaluate a constant or a default."""
        return self.call(chain, [kind] if kind else [])

    def default(self, routine: Routine | None) -> Value:
        """The declared default result of an action or event, or None."""
        return routine and self.constant(routine.chain)

    # Fields

    def read(self, owner: Entity | Kind, key: str, borrowed: bool = False) -> Value:
        field = self.field_of(owner, key)
        if isinstance(owner, Kind):
            if field.sort is _COMPUTED or not field.chain:
                raise Fault("no-field", f"only an entity has a `{plain_name(key)}`, and {owner} is a kind")
            return self.data(owner, key)
        if field.sort is _CONST:
            return self.data(owner.kind, key)
        if field.sort is _COMPUTED:
            return self.call(field.chain, [owner])
        if field.sort is _STAT:
            return self.stat(owner, key)
        return self.load(owner.cells, key, borrowed)

    def read_base(self, owner: Entity | Kind, key: str) -> Value:
        if isinstance(owner, Entity) and self.field_of(owner, key).sort is _STAT:
            return self.load(owner.cells, key)
        return self.read(owner, key)

    def write(self, entity: Entity, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        field = self.field_of(entity, key)
        if key == HOLDER:
            self._move(entity, value)
        elif field.sort in STORED:
            self.assign_cell(entity.cells, key, path, operation, value, field.type)
            if field.sort is _TIMER:
                self.note_timers(entity)
        elif field.setter:
            current = self.read(entity, key) if path or operation else None
            new = changed(current, path, operation, value)
            self.call(field.setter, [entity, self.bounded(new) if is_nested(field.type) else new])
        else:
            raise Fault("read-only", f"the `{plain_name(key)}` of {entity.kind} cannot be assigned")

    def field_of(self, owner: Entity | Kind, key: str) -> Field:
        field: Field | None = (owner.kind if isinstance(owner, Entity) else owner).fields.get(key)
        if field is None:
            raise self.missing_member(owner, f"field `{plain_name(key)}`")
        return field

    def missing_member(self, owner: Entity | Kind, what: str) -> Fault:
        kind = owner.kind if isinstance(owner, Entity) else owner
        return Fault("no-field", f"{kind} has no {what}", "test what it is first, with `is`")

    def stat(self, entity: Entity, key: str) -> Value:
        base = self.load(entity.cells, key)
        if key not in self.program.modified:
            return base
        self.charge_for(entity.cells[HELD])
        self.charge_for(self.cells.get(reach_key(key)))
        return combine(base, contributions(self, entity, key))

    # Creating, moving and destroying

    def new_entity(self) -> Entity:
        world = self.world
        world.put(world.cells, ENTITIES_MADE, world.cells[ENTITIES_MADE] + 1)
        return Entity(world.cells[ENTITIES_MADE])

    def _allocate(self, kind: Kind, cells: Cells) -> Entity:
        entity = self.new_entity()
        entity.fill({**cells, KIND: kind, SELF: entity, HOLDER: None, HELD: (), EXISTS: True})
        for key in kind.reaches:
            self.enlist(key, entity)
        self.environment.meet(entity)
        return entity

    def create(self, kind: Kind, given: dict[str, Value], unset: Container[str] = ()) -> Entity:
        if len(kind.defaults) == len(kind.stored) and not unset:
            entity = self._allocate(kind, kind.defaults)
        else:
            entity = self._allocate(kind, self._defaults(kind, [key for key in kind.stored if key not in unset], given))
        self._initialise(entity, given)
        return entity

    def copy(self, original: Entity) -> Entity:
        """The same kind and stored fields, held by nothing and holding nothing."""
        cells = {key: self.load(original.cells, key) for key in original.kind.stored}
        if ASIDE in original.cells:
            cells[ASIDE] = original.cells[ASIDE]
        entity = self._allocate(original.kind, cells)
        self.note_timers(entity)
        return entity

    def alike(self, one: Entity, other: Entity, ignoring: Container[str]) -> bool:
        """Whether they have the same kind and stored fields, apart from their holders and the fields named."""
        if ASIDE in one.cells and ASIDE in other.cells and not one.cells[ASIDE].is_like(other.cells[ASIDE]):
            return False
        keys = (key for key in one.kind.stored if key != HOLDER and plain_name(key) not in ignoring)
        pairs = ((self.load(one.cells, key), self.load(other.cells, key)) for key in keys)
        return one.kind is other.kind and all(self.are_equal(*pair) for pair in pairs)

    def are_equal(self, one: Value, other: Value) -> bool:
        self.charge_for(one)
        return bool(one == other)

    def become(self, entity: Entity, kind: Kind, given: dict[str, Value]) -> None:
        """Keeps the entity's identity, its place, and every stored field that both kinds have."""
        old = entity.kind
        if old.family is not kind.family:
            raise Fault("wrong-kind", f"{old} cannot become {kind}, which is not of the {old.family} family")
        if HOST in entity.cells and kind.externs != old.externs:
            raise Fault("wrong-kind", f"the host's {old} cannot become {kind}, whose extern fields differ")
        if kind is not old:
            self.call(self.program.before_become.chain, [entity, kind])
            old = entity.kind  # that may itself have changed it
        for key in old.stored:
            if key not in kind.stored:
                self.world.remove(entity.cells, key)
        self.world.put(entity.cells, KIND, kind)
        if entity.cells[EXISTS]:
            self._change_reach(entity, old.reaches, kind.reaches)
        for key, value in self._defaults(kind, [key for key in kind.stored if key not in old.stored], given).items():
            self.world.put(entity.cells, key, value)
        self._initialise(entity, given)
        if kind is not old:
            self.call(self.program.after_become.chain, [entity, old])

    def _defaults(self, kind: Kind, keys: Sequence[str], given: dict[str, Value]) -> Cells:
        for key in keys:
            if not kind.fields[key].chain and key not in given and key not in kind.externs:
                raise Fault("no-field", f"a new {kind} must be given `{plain_name(key)}`")
        return {key: self.data(kind, key) for key in keys if kind.fields[key].chain}

    def _initialise(self, entity: Entity, given: dict[str, Value]) -> None:
        self.note_timers(entity)
        for key, value in given.items():
            if key != HOLDER:
                self.write(entity, key, (), None, value)
        if HOLDER in given:  # last, so that reactions to the move see the other fields
            self.write(entity, HOLDER, (), None, given[HOLDER])

    def destroy(self, entity: Entity) -> None:
        """The entity leaves its holder and stops acting, and so does all that it holds. Its fields stay readable."""
        waiting: list[tuple[Entity, Entity | None]] = [(entity, entity.cells[HOLDER])]
        while waiting:
            entity, holder = waiting.pop()
            if entity.cells[EXISTS] and entity.cells[HOLDER] is holder:
                self.world.put(entity.cells, EXISTS, False)
                self._change_reach(entity, entity.kind.reaches, ())
                self.note_timers(entity)
                self._move(entity, None)
                waiting += [(held, entity) for held in reversed(frozen(entity.cells[HELD]))]

    def _change_reach(self, entity: Entity, old: Sequence[str], new: Sequence[str]) -> None:
        for key in old:
            if key not in new:
                self.delist(key, entity)
        for key in new:
            if key not in old:
                self.enlist_by_age(key, entity)

    def _move(self, entity: Entity, holder: Entity | None) -> None:
        previous = entity.cells[HOLDER]
        if holder is previous:
            return
        if holder is not None:
            for each in (entity, holder):
                if not each.cells[EXISTS]:
                    raise Fault("destroyed", f"{each} has been destroyed", "test it first, with `exists`")
            if _is_inside(holder, entity):
                raise Fault("holding", f"{entity} would end up inside itself")
            self.toggle_held(holder, entity)
        if previous is not None:
            self.toggle_held(previous, entity)
        self.world.put(entity.cells, HOLDER, holder)
        self.send(entity, self.program.moved, [previous])

    # Methods and events

    def invoke(self, key: str, arguments: list[Value]) -> Value:
        chain = arguments[0].kind.methods.get(key)
        if chain is None:
            raise self.missing_member(arguments[0], f"`def {plain_name(key)}`")
        return self.call(chain, arguments)

    def send(self, receiver: Entity, event: Event, arguments: list[Value]) -> Value:
        if event.receiver not in receiver.kind.ancestors:
            raise self.missing_member(receiver, f"event `{event.name}`")
        return self.act(lambda: self.deliver(receiver, event, arguments), event.default)

    def deliver(self, receiver: Entity, event: Event, arguments: list[Value]) -> Value:
        if not self.react("before", receiver, event, arguments):
            return self.default(event.default)
        handlers = receiver.kind.handlers.get(event)
        result = self.call(handlers, [receiver, *arguments]) if handlers else self.default(event.default)
        self.react("after", receiver, event, arguments)
        return result

    def react(self, phase: str, receiver: Entity, event: Event, arguments: list[Value]) -> bool:
        """Run the `before` or `after` reactions to an event. Returns False if one prevents it.

        They run in order of rank. Within a rank the receiver's own come first, then those of what it holds, in order
        of arrival, and then those that react to any entity, oldest first.
        """
        found = sources(receiver, self.cells.get(reach_key(event.name), ()))
        # The last thing that a destroyed entity reacts to is leaving its holder.
        is_leaving = event is self.program.moved and not receiver.cells[EXISTS]
        waiting = [
            (reaction, subject, source)
            for subject, source in ([(Subject.SELF, receiver), *found] if is_leaving else found)
            for reaction in source.kind.reactions.get((phase, subject, event), ())
        ]
        self.charge_for(waiting)
        for reaction, subject, source in sorted(waiting, key=lambda entry: entry[0].rank):
            # An earlier reaction may have destroyed, taken or transformed this one's source.
            if subject is Subject.HOLDER:
                is_there = source.cells[EXISTS] and source.cells[HOLDER] is receiver
            else:
                is_there = source.cells[EXISTS] or (is_leaving and subject is Subject.SELF)
            if not is_there or reaction not in source.kind.reactions.get((phase, subject, event), ()):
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
        self.charge_for(entities)
        due = [(each, timer) for each in entities for timer in each.kind.timers if _is_set(each, timer)]
        for entity, listed in due:
            self.tick_if_set(entity, listed.key)

    def tick_if_set(self, entity: Entity, key: str) -> None:
        """Looks the timer up again, since an earlier tick of this turn may have changed the entity."""
        for timer in entity.kind.timers:
            if timer.key == key and entity.cells[EXISTS] and _is_set(entity, timer):
                self.tick(entity, timer)

    def tick(self, entity: Entity, timer: Timer) -> None:
        for condition in timer.conditions:
            if not self.call((condition,), [entity]):
                return
        self.write(entity, timer.key, (), "subtract", 1)
        kind = entity.kind
        left = self.load(entity.cells, timer.key)
        for rule in timer.rules:
            if entity.cells[EXISTS] and entity.kind is kind and self._is_due(rule, kind, left):
                self.call((rule.function,), [entity])

    def _is_due(self, rule: TimerRule, kind: Kind, left: int) -> bool:
        return rule.marks is None or left in self.constant((rule.marks,), kind)

    def note_timers(self, entity: Entity) -> None:
        """Keep the entity in `world.ticking` exactly while one of its timers is running."""
        cells = entity.cells
        ticking = self.world.ticking
        for timer in entity.kind.timers if cells[EXISTS] else ():
            if cells.get(timer.key, _UNTRACKED_TIMER) > 0:
                if entity not in ticking:
                    self.journal.extend((ticking, entity, ABSENT))
                    ticking[entity] = True
                return
        self.world.remove(ticking, entity)

    # Text

    def show(self, value: Value) -> str:
        """A value as a template shows it to the player."""
        if isinstance(value, Entity):
            return str(self.read(value, "name"))
        if isinstance(value, Kind):  # a computed name needs an entity, so use the constant one that it overrides
            return str(self.constant(tuple(each for each in value.fields["name"].chain if each.is_value), value))
        if type(value) is tuple:
            self.charge_for(value)
            return joined([self.show(item) for item in value], ", ")
        if isinstance(value, EnumMember):
            return value.name.replace("_", " ")
        return value if isinstance(value, str) else describe(value)


def _is_inside(inner: Entity, outer: Entity) -> bool:
    """Whether they are one entity, or the second holds the first at any depth."""
    if not outer.cells[HELD]:
        return inner is outer
    above: Entity | None = inner
    while above is not None and above is not outer:
        above = above.cells[HOLDER]
    return above is outer


def _is_set(entity: Entity, timer: Timer) -> bool:
    return bool(entity.cells.get(timer.key, _UNTRACKED_TIMER) > 0)
