"""The rules of entities: fields, stats, holding, events and timers. A back end supplies `call`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Sequence
from functools import partial

from dweomer.ir.builtins import BULK, is_edit
from dweomer.ir.callables import Chain, Event, Routine
from dweomer.ir.program import STORED, Field, Kind, Program, Sort, Subject, Timer, TimerRule, plain_name
from dweomer.ir.types import EnumMember, Type
from dweomer.runtime.drafts import HeldDraft, PackedEdit, draft_of, edit
from dweomer.runtime.environment import Environment
from dweomer.runtime.faults import Fault, Halt
from dweomer.runtime.limits import ITEMS_TO_A_STEP
from dweomer.runtime.nesting import is_nested, total_size
from dweomer.runtime.operations import changed, joined
from dweomer.runtime.stats import combine, contributions, sources
from dweomer.runtime.stream import Stream
from dweomer.runtime.values import EXISTS, HELD, HOLDER, HOST, KIND, SELF, Cells, Draft, Entity, Value, describe, frozen
from dweomer.runtime.world import ABSENT, ENTITIES_MADE, TURN, World

PREVENTED = object()
"""What a reaction gives when it ends in `prevent`."""
_UNKNOWN_COUNT = 1
"""A timer with no count is one that exact odds have set aside, so it may be running."""


class EntityRules(ABC):
    dice: Stream
    edits_in_place = True
    """Whether variables hold drafts (see drafts.py). If not, every value is always immutable, and each edit copies."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.world = World()
        self.cells, self.journal = self.world.cells, self.world.journal
        self.environment = Environment()
        self.in_action = False
        self.discards_journal = False
        """Whether nothing is ever undone once its action has ended."""

    @abstractmethod
    def charge_for(self, value: Value) -> None:
        """Pay in steps for going through a list, map or text."""

    @abstractmethod
    def check_meter(self, copied: int = 0) -> None:
        """For work that steps do not pay for. `copied` is the length of a value that has just been copied."""

    @abstractmethod
    def bounded(self, value: Value) -> Value:
        """A nested value that has just been built, unless it is too large."""

    @abstractmethod
    def call(self, chain: Chain, arguments: list[Value]) -> Value:
        """Run the first function of a chain. Afterwards the list starts with the arguments as that left them."""

    # Actions

    def act(self, run: Callable[[], Value], default: Routine | None) -> Value:
        """The outermost action or event is a transaction: `halt` ends it and keeps all, and an error keeps nothing."""
        if self.in_action:
            return run()
        mark, cursor = self.world.mark(), self.dice.tell()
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
        known, key = self.program.constants, (chain[0], kind)
        if key not in known:
            known[key] = self.work_out(chain, kind)
        return known[key]

    def data(self, kind: Kind, key: str) -> Value:
        """A kind's constant, or the default of one of its fields."""
        field = kind.fields[key]
        known = kind.constants if field.sort is Sort.CONST else kind.defaults
        if key not in known:
            known[key] = self.work_out(field.chain, kind)
        return known[key]

    def work_out(self, chain: Chain, kind: Kind | None) -> Value:
        return self.call(chain, [kind] if kind else [])

    def default(self, routine: Routine | None) -> Value:
        return routine and self.constant(routine.chain)

    # Fields

    def read(self, owner: Entity | Kind, key: str, borrowed: bool = False) -> Value:
        field = self.field_of(owner, key)
        if isinstance(owner, Kind):
            if field.sort is Sort.COMPUTED or not field.chain:
                raise Fault("no-field", f"only an entity has a `{plain_name(key)}`, and {owner} is a kind")
            return self.data(owner, key)
        if field.sort is Sort.CONST:
            return self.data(owner.kind, key)
        if field.sort is Sort.COMPUTED:
            return self.call(field.chain, [owner])
        if field.sort is Sort.STAT:
            return self.stat(owner, key)
        return self.load(owner.cells, key, borrowed)

    def read_base(self, owner: Entity | Kind, key: str) -> Value:
        if isinstance(owner, Entity) and self.field_of(owner, key).sort is Sort.STAT:
            return self.load(owner.cells, key)
        return self.read(owner, key)

    def write(self, entity: Entity, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        field = self.field_of(entity, key)
        if key == HOLDER:
            self._move(entity, value)
        elif field.sort in STORED:
            self.assign_cell(entity.cells, key, path, operation, value, field.type)
            if field.sort is Sort.TIMER:
                self.note_timers(entity)
        elif field.setter:
            current = self.read(entity, key) if path or operation else None
            new = changed(current, path, operation, value)
            self.call(field.setter, [entity, self.bounded(new) if is_nested(field.type) else new])
        else:
            raise Fault("read-only", f"the `{plain_name(key)}` of {entity.kind} cannot be assigned")

    def load(self, cells: Cells, key: str, borrowed: bool = False) -> Value:
        if key not in cells and HOST in cells:
            self.environment.fetch(cells, key)
        if key not in cells:
            raise Fault("no-field", f"`{plain_name(key)}` is read before it has been given a value")
        return cells[key] if borrowed else frozen(cells[key])

    def assign_cell(
        self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value, type_: Type
    ) -> None:
        """`cells[key][path...] operation= value`, for a stored field or a `var` of this type."""
        if self.edits_in_place and is_edit(path, operation):
            self.world.has_drafts = True
            draft = cells[key] = self._as_draft(self.load(cells, key, borrowed=True), type_)
            self._edit(draft, path, operation, value, partial(self.world.record_edit, cells, key))
        else:
            self.store(cells, key, path, operation, value)
            if (path or operation) and is_nested(type_):
                self.bounded(cells.get(key))

    def store(self, cells: Cells, key: str, path: Sequence[Value], operation: str | None, value: Value) -> None:
        """Replaces the cell's whole value."""
        # A host's value is fetched even if it is only overwritten, so that it is written back at the end.
        old = self.load(cells, key) if path or operation or HOST in cells else None
        if operation in BULK and not path:
            self.charge_for(old)
            self.charge_for(value)
        self.world.put(cells, key, changed(old, path, operation, value))

    def assign_local(
        self, old: Value, path: Sequence[Value], operation: str | None, value: Value, type_: Type | None
    ) -> Value:
        """What a local holds after `local[path...] operation= value`. Locals are not journalled."""
        if self.edits_in_place and is_edit(path, operation):
            draft = self._as_draft(old, type_)
            self._edit(draft, path, operation, value, None)
            return draft
        old = frozen(old)
        self.charge_for(old)
        self.charge_for(value)
        new = changed(old, path, operation, value)
        return self.bounded(new) if is_nested(type_) else new

    def _as_draft(self, value: Value, type_: Type | None) -> Draft:
        if isinstance(value, Draft):
            return value
        draft = draft_of(value)
        if is_nested(type_):
            draft.size = total_size(value)
        return draft

    def _edit(
        self,
        draft: Draft,
        path: Sequence[Value],
        operation: str | None,
        value: Value,
        record: Callable[[PackedEdit], None] | None,
    ) -> None:
        if operation in BULK:
            self.charge_for(value)
        # Copying takes no steps. Whether a copy is needed depends on what the host has read, and steps must not.
        self.check_meter(copied=edit(draft, path, operation, value, record))

    def field_of(self, owner: Entity | Kind, key: str) -> Field:
        field: Field | None = (owner.kind if isinstance(owner, Entity) else owner).fields.get(key)
        if field is None:
            raise self.lacks(owner, f"field `{plain_name(key)}`")
        return field

    def lacks(self, owner: Entity | Kind, what: str) -> Fault:
        kind = owner.kind if isinstance(owner, Entity) else owner
        return Fault("no-field", f"{kind} has no {what}", "test what it is first, with `is`")

    def stat(self, entity: Entity, key: str) -> Value:
        base = self.load(entity.cells, key)
        if key not in self.program.modified:
            return base
        self.charge_for(entity.cells[HELD])
        return combine(base, contributions(self, entity, key))

    # Coming and going

    def new_entity(self) -> Entity:
        world = self.world
        world.put(world.cells, ENTITIES_MADE, world.cells[ENTITIES_MADE] + 1)
        return Entity(world.cells[ENTITIES_MADE])

    def _born(self, kind: Kind, cells: Cells) -> Entity:
        entity = self.new_entity()
        entity.fill({**cells, KIND: kind, SELF: entity, HOLDER: None, HELD: (), EXISTS: True})
        self.environment.meet(entity)
        return entity

    def create(self, kind: Kind, given: dict[str, Value], unset: Container[str] = ()) -> Entity:
        if len(kind.defaults) == len(kind.stored) and not unset:
            entity = self._born(kind, kind.defaults)
        else:
            entity = self._born(kind, self._defaults(kind, [key for key in kind.stored if key not in unset], given))
        self._furnish(entity, given)
        return entity

    def copy(self, original: Entity) -> Entity:
        """The same kind and stored fields, held by nothing and holding nothing."""
        entity = self._born(original.kind, {key: self.load(original.cells, key) for key in original.kind.stored})
        self.note_timers(entity)
        return entity

    def become(self, entity: Entity, kind: Kind, given: dict[str, Value]) -> None:
        """Keeps the entity's identity, its place, and every stored field that both kinds have."""
        old = entity.kind
        if old.family is not kind.family:
            raise Fault("wrong-kind", f"{old} cannot become {kind}, which is not of the {old.family} family")
        if HOST in entity.cells and kind.externs != old.externs:
            raise Fault("wrong-kind", f"the host's {old} cannot become {kind}, whose extern fields differ")
        for key in old.stored:
            if key not in kind.stored:
                self.world.remove(entity.cells, key)
        self.world.put(entity.cells, KIND, kind)
        for key, value in self._defaults(kind, [key for key in kind.stored if key not in old.stored], given).items():
            self.world.put(entity.cells, key, value)
        self._furnish(entity, given)

    def _defaults(self, kind: Kind, keys: Sequence[str], given: dict[str, Value]) -> Cells:
        for key in keys:
            if not kind.fields[key].chain and key not in given:
                raise Fault("no-field", f"a new {kind} must be given `{plain_name(key)}`")
        return {key: self.data(kind, key) for key in keys if kind.fields[key].chain}

    def _furnish(self, entity: Entity, given: dict[str, Value]) -> None:
        self.note_timers(entity)
        for key, value in given.items():
            if key != HOLDER:
                self.write(entity, key, (), None, value)
        if HOLDER in given:  # what holds it should meet a finished entity
            self.write(entity, HOLDER, (), None, given[HOLDER])

    def destroy(self, entity: Entity) -> None:
        """It leaves its holder and stops acting, as does all that it holds. Its fields can still be read."""
        waiting: list[tuple[Entity, Entity | None]] = [(entity, entity.cells[HOLDER])]
        while waiting:
            entity, holder = waiting.pop()
            if entity.cells[EXISTS] and entity.cells[HOLDER] is holder:
                self.world.put(entity.cells, EXISTS, False)
                self.note_timers(entity)
                self._move(entity, None)
                waiting += [(held, entity) for held in reversed(frozen(entity.cells[HELD]))]

    def _move(self, entity: Entity, holder: Entity | None) -> None:
        previous = entity.cells[HOLDER]
        if holder is previous:
            return
        if holder is not None:
            for gone in (each for each in (entity, holder) if not each.cells[EXISTS]):
                raise Fault("destroyed", f"{gone} has been destroyed", "test it first, with `exists`")
            if _is_inside(holder, entity):
                raise Fault("holding", f"{entity} would end up inside itself")
            self._toggle_held(holder, entity)
        if previous is not None:
            self._toggle_held(previous, entity)
        self.world.put(entity.cells, HOLDER, holder)
        self.send(entity, self.program.moved, [previous])

    def _toggle_held(self, holder: Entity, entity: Entity) -> None:
        """Take the entity out of what the holder holds, or put it last if it is not there."""
        cells = holder.cells
        held = cells[HELD]
        if type(held) is tuple and self.edits_in_place and len(held) >= ITEMS_TO_A_STEP:
            self.world.has_drafts = True
            held = cells[HELD] = HeldDraft(held)
        if type(held) is HeldDraft:
            held.toggle(entity, partial(self.world.record_edit, cells, HELD))
            return
        self.charge_for(held)
        if entity.cells[HOLDER] is holder:
            place = held.index(entity)
            self.world.put(cells, HELD, held[:place] + held[place + 1 :])
        else:
            self.world.put(cells, HELD, (*held, entity))

    # Methods and events

    def invoke(self, key: str, arguments: list[Value]) -> Value:
        chain = arguments[0].kind.methods.get(key)
        if chain is None:
            raise self.lacks(arguments[0], f"`def {plain_name(key)}`")
        return self.call(chain, arguments)

    def send(self, receiver: Entity, event: Event, arguments: list[Value]) -> Value:
        if event.receiver not in receiver.kind.ancestors:
            raise self.lacks(receiver, f"event `{event.name}`")
        return self.act(lambda: self.deliver(receiver, event, arguments), event.default)

    def deliver(self, receiver: Entity, event: Event, arguments: list[Value]) -> Value:
        if not self.react("before", receiver, event, arguments):
            return self.default(event.default)
        handlers = receiver.kind.handlers.get(event)
        result = self.call(handlers, [receiver, *arguments]) if handlers else self.default(event.default)
        self.react("after", receiver, event, arguments)
        return result

    def react(self, phase: str, receiver: Entity, event: Event, arguments: list[Value]) -> bool:
        """By rank; then the receiver's own, and those of what it holds in order of arrival. False if prevented."""
        # The last thing that a destroyed entity reacts to is leaving its holder.
        is_leaving = event is self.program.moved and not receiver.cells[EXISTS]
        waiting = [
            (reaction, source)
            for subject, source in ([(Subject.SELF, receiver)] if is_leaving else sources(receiver))
            for reaction in source.kind.reactions.get((phase, subject, event), ())
        ]
        self.charge_for(waiting)
        for reaction, source in sorted(waiting, key=lambda entry: entry[0].rank):
            # An earlier reaction may have destroyed, taken or transformed this one's source.
            subject = Subject.SELF if source is receiver else Subject.HOLDER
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
        self.charge_for(entities)
        due = [(each, timer) for each in entities for timer in each.kind.timers if _is_set(each, timer)]
        for entity, listed in due:
            self.tick_if_set(entity, listed.key)

    def tick_if_set(self, entity: Entity, key: str) -> None:
        """An earlier tick of this turn may have changed anything."""
        timer = next((timer for timer in entity.kind.timers if timer.key == key), None)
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
        cells, ticking = entity.cells, self.world.ticking
        for timer in entity.kind.timers if cells[EXISTS] else ():
            if cells.get(timer.key, _UNKNOWN_COUNT) > 0:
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
        if isinstance(value, Kind):  # a computed name needs an entity, so the one below it stands in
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
    return bool(entity.cells.get(timer.key, _UNKNOWN_COUNT) > 0)
