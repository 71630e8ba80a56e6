"""Copy-on-write: how `xs[i] = x` and `xs += [x]` take constant time, although lists are values.

The first such edit of a variable replaces its value with a *draft*, a mutable copy, and later edits change the draft
in place. An edit through a path makes a draft of each value on the path. One rule keeps values independent:

    A draft belongs to one variable, or to one entry of another draft. Any other use gets `frozen(draft)`.

checker/borrowing.py decides which reads may see the draft itself. Each edit is described by an `Edit`, which is what
the journal keeps in order to undo it.
"""

from collections.abc import Callable, Iterator, Sequence
from io import SEEK_END, StringIO
from itertools import chain
from typing import Any, NamedTuple
from weakref import ref

from dweomer.ir.builtins import APPENDING
from dweomer.runtime.limits import check_length
from dweomer.runtime.nesting import check_total_size, total_size
from dweomer.runtime.operations import OPERATIONS, item
from dweomer.runtime.values import Draft, Entity, Map, Record, Value, frozen

Entries = Sequence[tuple[Value, Value]]


PackedEdit = tuple[Value, ...]
"""`_EDIT`, and then the fields of an `Edit`, with the replaced keys and values spread out at the end.

The journal keeps this form because Python's garbage collector stops tracking a flat tuple of plain values. It would
scan every `Edit` of a long action at each full collection.
"""
_EDIT = object()
_SPARE_EDITS = 1000
"""An `EditLog` is closed once it is this much longer than its draft, since a copy then takes less memory."""


class Edit(NamedTuple):
    """How to undo one edit of a draft."""

    entry: tuple[Value, ...]
    """The key under which a host is told of the change: the first on the path into a list or map, or else ()."""
    path: Sequence[Value]
    """From the variable to the list, map, record or text that changed."""
    length: int
    """How long that was."""
    size: int | None
    """The `size` that the variable's draft had."""
    replaced: Entries
    """The entries that were overwritten, with their old values."""


def unpack_edit(journalled: Value) -> Edit | None:
    """None if this item of the journal is an ordinary old value."""
    if type(journalled) is tuple and journalled and journalled[0] is _EDIT:
        _, entry, path, length, size, *replaced = journalled
        return Edit(entry, path, length, size, list(zip(replaced[::2], replaced[1::2], strict=True)))
    return None


class ListDraft(list[Value], Draft):
    noun = "list"

    def build(self) -> Value:
        return tuple(map(frozen, self) if self.has_drafts else self)

    def add(self, items: Sequence[Value]) -> None:
        self.extend(items)

    def revert(self, length: int, replaced: Entries) -> None:
        del self[length:]
        for index, old in replaced:
            self[index] = old


class RecordDraft(ListDraft):
    def __init__(self, record: Record) -> None:
        super().__init__(record)
        self.type = record.type
        self._original = record

    def build(self) -> Value:
        return self._original.with_values(map(frozen, self))


class MapDraft(dict[Value, Value], Draft):
    noun = "map"

    def build(self) -> Value:
        return Map(zip(self, map(frozen, self.values()), strict=True) if self.has_drafts else self)

    def add(self, entries: Map) -> None:
        self.update(entries)

    def revert(self, length: int, replaced: Entries) -> None:
        while len(self) > length:  # keys are never removed, so the new ones are the last
            self.popitem()
        self.update(replaced)


class TextDraft(Draft):
    noun = "text"

    def __init__(self, text: str) -> None:
        self._buffer = StringIO(text, newline="")

    def __len__(self) -> int:
        return self._buffer.seek(0, SEEK_END)

    def __getitem__(self, index: int) -> str:
        self._buffer.seek(range(len(self))[index])
        return self._buffer.read(1)

    def build(self) -> Value:
        return self._buffer.getvalue()

    def add(self, text: str) -> None:
        self._buffer.seek(0, SEEK_END)
        self._buffer.write(text)

    def revert(self, length: int, replaced: Entries) -> None:
        self._buffer.truncate(length)


class HeldDraft(dict[int, Entity], Draft):
    """What an entity holds, once that is a lot. Keys count arrivals, so that undoing a departure restores its place."""

    def __init__(self, held: Sequence[Entity]) -> None:
        super().__init__(enumerate(held))
        self._key_of = {entity: key for key, entity in enumerate(held)}
        self._arrivals = len(held)

    def __iter__(self) -> Iterator[Any]:
        """The entities in order, as for the tuple that it stands for."""
        held: tuple[Entity, ...] = frozen(self)
        return iter(held)

    def build(self) -> Value:
        return tuple([entity for _, entity in sorted(self.items())])

    def toggle(self, entity: Entity, record: Callable[[PackedEdit], None]) -> None:
        """Take the entity out if it is here, and otherwise put it last."""
        key = self._key_of.get(entity)
        self.snapshot = None
        if key is None:
            key = self._arrivals
            self._arrivals += 1
            record((_EDIT, (), (), len(self), None, key, None))
            self[key] = entity
            self._key_of[entity] = key
        else:
            record((_EDIT, (), (), len(self), None, key, entity))
            del self[key]
            del self._key_of[entity]

    def revert(self, length: int, replaced: Entries) -> None:
        for key, departed in replaced:
            if departed is not None:
                self[key] = departed
                self._key_of[departed] = key
            elif key in self:
                self._key_of.pop(self[key], None)
                del self[key]


_DRAFT_CLASSES: dict[type, Callable[[Any], Draft]] = {
    tuple: ListDraft,
    Record: RecordDraft,
    Map: MapDraft,
    str: TextDraft,
}
DRAFT_TYPES = frozenset(_DRAFT_CLASSES.values())


def draft_of(value: Value) -> Draft:
    if value is None:
        item(value, None)  # raises the fault for a `none` that was tested earlier
    draft = _DRAFT_CLASSES[type(value)](value)
    draft.snapshot = value
    return draft


def edit(
    root: Draft, path: Sequence[Value], operation: str | None, value: Value, record: Callable[[PackedEdit], None] | None
) -> int:
    """Carry out `root[path...] operation= value`. Gives the length of the longest value that had to be copied.

    Every limit is checked, and `record` is called, before the value changes.
    """
    if root.watcher and (log := root.watcher()) and len(log.edits) > len(root) + _SPARE_EDITS:
        log.close()
    is_append = operation in APPENDING
    to_target = path if is_append else path[:-1]
    target, copied = _open(root, to_target)
    length = len(target)
    if is_append:
        replaced = [(key, frozen(target[key])) for key in value if key in target] if type(value) is Map else []
        check_length(length + len(value) - len(replaced), target.noun)
    elif operation is None and type(target) is MapDraft and path[-1] not in target:
        replaced = []
        check_length(length + 1, target.noun)
    else:
        old = frozen(item(target, path[-1]))
        replaced = [(path[-1], old)]
        if operation:
            if old is None:
                item(old, None)
            value = OPERATIONS[operation](old, value)

    size = root.size
    if size is not None:
        size += total_size(value, depth=len(path))
        if is_append:
            size -= total_size(Map(replaced)) if replaced else 0
        elif replaced:
            size -= total_size(old)
        else:
            size += 1 + total_size(path[-1], depth=len(path))
        check_total_size(size)

    if record:
        entry = () if type(root) is RecordDraft else tuple(path[:1])
        packed = (_EDIT, entry, tuple(to_target), length, root.size, *chain(*replaced))
        record(packed)
        if root.watcher and (log := root.watcher()):
            log.edits.append(packed)
    root.size = size
    if is_append:
        target.add(value)
    else:
        target[path[-1]] = value
    return copied


def undo(root: Draft, done: Edit) -> None:
    """Safe to repeat, and safe for an edit that was recorded but not made, as after Ctrl-C."""
    if root.watcher and (log := root.watcher()):
        log.close()
    target, _ = _open(root, done.path)
    target.revert(done.length, done.replaced)
    root.size = done.size


class EditLog:
    """The edits of a draft since some `Version` was taken. The draft stops adding to it when no version is left."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.edits: list[PackedEdit] = []
        self.latest: Value = draft
        """The value after all of the edits."""

    def close(self) -> None:
        self.latest = frozen(self._draft)
        self._draft.watcher = None


class Version:
    """The value that a variable's draft has now. Taking one copies nothing: that is left until it is read."""

    def __init__(self, draft: Draft) -> None:
        self._log: EditLog = (draft.watcher and draft.watcher()) or EditLog(draft)
        self._position = len(self._log.edits)
        draft.watcher = ref(self._log)

    def read(self) -> Value:
        past = draft_of(frozen(self._log.latest))
        for later in filter(None, map(unpack_edit, reversed(self._log.edits[self._position :]))):
            undo(past, later)
        return frozen(past)


def _open(draft: Any, path: Sequence[Value]) -> tuple[Any, int]:
    """The draft at the end of a path, ready to change, and the longest value on the way that was copied.

    A draft that has a snapshot has been copied since its last edit: either from the snapshot, or to make it.
    """
    copied = 0 if draft.snapshot is None else len(draft)
    draft.snapshot = None
    for key in path:
        inner = item(draft, key)
        if not isinstance(inner, Draft):
            draft.has_drafts = True
            inner = draft[key] = draft_of(inner)
        if inner.snapshot is not None:
            copied = max(copied, len(inner))
            inner.snapshot = None
        draft = inner
    return draft, copied
