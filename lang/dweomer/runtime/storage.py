"""Reading and assigning cells and locals: in place where there is a draft (see drafts.py), and else by copying."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from operator import attrgetter

from dweomer.ir.builtins import BULK, is_edit
from dweomer.ir.program import plain_name
from dweomer.ir.types import Type
from dweomer.runtime.drafts import HeldDraft, PackedEdit, draft_of, edit
from dweomer.runtime.environment import Environment
from dweomer.runtime.faults import Fault
from dweomer.runtime.limits import ITEMS_TO_A_STEP
from dweomer.runtime.nesting import is_nested, total_size
from dweomer.runtime.operations import changed
from dweomer.runtime.values import HELD, HOLDER, HOST, Cells, Draft, Entity, Value, frozen
from dweomer.runtime.world import World


class Storage(ABC):
    edits_in_place = True
    """Whether variables hold drafts (see drafts.py). If not, every value is always immutable, and each edit copies."""

    def __init__(self) -> None:
        self.world = World()
        self.cells = self.world.cells
        self.journal = self.world.journal
        self.environment = Environment()

    @abstractmethod
    def charge_for(self, value: Value) -> None:
        """Take the steps for going through a list, map or text."""

    @abstractmethod
    def check_meter(self, copied: int = 0) -> None:
        """Check time and memory, after work that takes no steps. `copied` is the length of a value just copied."""

    @abstractmethod
    def bounded(self, value: Value) -> Value:
        """Check a newly built nested value against the size limits, and return it."""

    def load(self, cells: Cells, key: str, borrowed: bool = False) -> Value:
        """A cell's value. With `borrowed` it may be a draft, which the caller must not keep."""
        if key not in cells and HOST in cells:
            self.environment.fetch(cells, key)
        if key not in cells:
            raise Fault("no-field", f"`{plain_name(key)}` is read before it has been given a value")
        value = cells[key]
        return value if borrowed or type(value) is int else frozen(value)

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

    # Lists of entities that the runtime keeps

    def toggle_held(self, holder: Entity, entity: Entity) -> None:
        """Take the entity out of what the holder holds, or put it last if it is not there."""
        self._toggle(holder.cells, HELD, entity, is_there=entity.cells[HOLDER] is holder)

    def enlist(self, key: str, entity: Entity) -> None:
        """Put the entity last in the list that this cell of the world holds."""
        if key in self.cells:
            self._toggle(self.cells, key, entity, is_there=False)
        else:
            self.world.put(self.cells, key, (entity,))

    def enlist_by_age(self, key: str, entity: Entity) -> None:
        listed = [*self.cells.get(key, ()), entity]
        self.charge_for(listed)
        self.world.put(self.cells, key, tuple(sorted(listed, key=attrgetter("number"))))

    def delist(self, key: str, entity: Entity) -> None:
        """An empty list is removed, so that the solver finds the world just as it was before there was one."""
        if len(self.cells[key]) == 1:
            self.world.remove(self.cells, key)
        else:
            self._toggle(self.cells, key, entity, is_there=True)

    def _toggle(self, cells: Cells, key: str, entity: Entity, *, is_there: bool) -> None:
        listed = cells[key]
        if type(listed) is tuple and self.edits_in_place and len(listed) >= ITEMS_TO_A_STEP:
            self.world.has_drafts = True
            listed = cells[key] = HeldDraft(listed)
        if type(listed) is HeldDraft:
            listed.toggle(entity, partial(self.world.record_edit, cells, key))
            return
        self.charge_for(listed)
        if is_there:
            place = listed.index(entity)
            self.world.put(cells, key, listed[:place] + listed[place + 1 :])
        else:
            self.world.put(cells, key, (*listed, entity))
