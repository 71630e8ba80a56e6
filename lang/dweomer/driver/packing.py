"""A checked program as bytes, in stages, so that each use pays to unpack only what it needs.

One pickler writes all the stages, so the later ones refer to the very objects of the earlier. Objects that form long
chains are written empty at first, and filled in afterwards, which keeps the pickler's own stack shallow.
"""

import copyreg
import io
import pickle
import sys
from collections.abc import Iterable
from typing import Any

from dweomer.ir.callables import Function, Routine
from dweomer.ir.program import Kind
from dweomer.ir.types import Category, EnumType, RecordType
from dweomer.support.system import collector_paused


class Packer:
    def __init__(self) -> None:
        self._file = io.BytesIO()
        self._pickler = pickle.Pickler(self._file, pickle.HIGHEST_PROTOCOL)
        self._table: dict[type, Any] = {}
        self._pickler.dispatch_table = self._table
        self._empty: list[Any] = []
        self._functions: list[Function] = []
        self.flatten([Category, EnumType, Function, Kind, RecordType, Routine])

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


class Unpacker:
    def __init__(self, packed: bytes) -> None:
        self._unpickler = pickle.Unpickler(io.BytesIO(packed))

    def stage(self) -> Any:
        with collector_paused():
            contents = self._unpickler.load()
            while states := self._unpickler.load():
                for item, state in states:
                    if hasattr(item, "__setstate__"):
                        item.__setstate__(state)
                    else:
                        item.__dict__ = state if type(item) is Function else _interned(state)
        return contents


def _interned(attributes: dict[str, Any]) -> dict[str, Any]:
    """Python's quick way to an attribute needs the very string that its code has, and pickle makes another."""
    return dict(zip(map(sys.intern, attributes), attributes.values(), strict=True))
