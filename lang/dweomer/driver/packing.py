"""A checked program as bytes, in stages, so that each use pays to unpack only what it needs.

One pickler writes all the stages, so the later ones refer to the very objects of the earlier. Objects that form long
chains are written empty at first, and filled in afterwards, which keeps the pickler's own stack shallow.

A program that was checked on top of packed libraries refers to their objects by number, and holds only what it adds.
"""

import copyreg
import io
import pickle
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dweomer.ir.callables import Event, Function, Routine, Variable
from dweomer.ir.program import Kind
from dweomer.ir.types import Category, EnumMember, EnumType, RecordType
from dweomer.support.system import collector_paused
from dweomer.syntax.source import Source


class _Referring(pickle.Pickler):
    def __init__(self, file: io.BytesIO, below: Sequence[object]) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._numbers = {id(item): number for number, item in enumerate(below)}

    def persistent_id(self, item: object) -> int | None:
        return self._numbers.get(id(item))


class Packer:
    def __init__(self, below: Sequence[object] = ()) -> None:
        """`below` is the `objects` of the libraries' own packer or unpacker."""
        self.objects: list[object] = []
        """Those that were written empty, in order. They include all whose identity matters."""
        self._file = io.BytesIO()
        self._pickler = _Referring(self._file, below) if below else pickle.Pickler(self._file, pickle.HIGHEST_PROTOCOL)
        self._table: dict[type, Any] = {}
        self._pickler.dispatch_table = self._table
        self._empty: list[Any] = []
        self._functions: list[Function] = []
        self.flatten([Category, EnumMember, EnumType, Event, Function, Kind, RecordType, Routine, Source, Variable])

    def flatten(self, classes: Iterable[type]) -> None:
        self._table.update(dict.fromkeys(classes, self._leave_empty))

    def _leave_empty(self, item: object) -> tuple[Any, ...]:
        self._empty.append(item)
        return copyreg.__newobj__, (type(item),)  # type: ignore[attr-defined]

    def stage(self, contents: object) -> None:
        with collector_paused():
            self._pickler.dump(contents)
            while self._empty:
                waiting = self._empty
                self._empty = []
                self.objects += waiting
                self._pickler.dump([(item, self._state(item)) for item in waiting])
            self._pickler.dump([])

    def _state(self, item: object) -> object:
        if type(item) is Function:
            self._functions.append(item)
            return {name: value for name, value in vars(item).items() if name != "body"}
        return item.__getstate__()

    def bodies(self) -> list[tuple[Function, object]]:
        """The body of each function that has been written so far. A function is written without its body."""
        functions = self._functions
        self._functions = []
        return [(function, function.body) for function in functions]

    def packed(self) -> bytes:
        return self._file.getvalue()


class _Resolving(pickle.Unpickler):
    def __init__(self, packed: bytes, below: Callable[[int], object] | None) -> None:
        super().__init__(io.BytesIO(packed))
        self._below = below

    def persistent_load(self, number: int) -> object:
        assert self._below
        return self._below(number)


class Unpacker:
    def __init__(self, packed: bytes, below: Callable[[int], object] | None = None) -> None:
        """`below` gives one of the libraries' objects by its number."""
        self.objects: list[object] = []
        self._unpickler = _Resolving(packed, below)

    def stage(self) -> Any:
        with collector_paused():
            contents = self._unpickler.load()
            while states := self._unpickler.load():
                for item, state in states:
                    self.objects.append(item)
                    if hasattr(item, "__setstate__"):
                        item.__setstate__(state)
                    else:
                        item.__dict__ = state if type(item) is Function else _interned(state)
        return contents


def _interned(attributes: dict[str, Any]) -> dict[str, Any]:
    """Python's quick way to an attribute needs the very string that its code has, and pickle makes another."""
    return dict(zip(map(sys.intern, attributes), attributes.values(), strict=True))
