"""The linker: turns the compiler's output, which is plain data that can be cached, into functions that run."""

import marshal
from array import array
from collections.abc import Callable
from typing import Any, NamedTuple

from dweomer.ir.callables import Chain, Event, Function
from dweomer.ir.types import Category
from dweomer.runtime import dispatch
from dweomer.runtime.arithmetic import checked
from dweomer.runtime.compiled import Code, Compiled, Image
from dweomer.runtime.entities import PREVENTED
from dweomer.runtime.faults import Fault
from dweomer.runtime.indexes import narrowed, note_change
from dweomer.runtime.limits import check_length
from dweomer.runtime.machine import GAME_OPERATIONS, unmet_expectation
from dweomer.runtime.operations import OPERATIONS, changed, joined
from dweomer.runtime.stats import finish, unpacked
from dweomer.runtime.values import Value, frozen, length
from dweomer.runtime.world import StatInputs
from dweomer.syntax.source import Span

_FROM_RUNTIME = (changed, check_length, checked, finish, frozen, joined, length, unmet_expectation, unpacked, Fault)
_FROM_PYTHON = (len, range, str, sum, tuple, type)
HELPERS: dict[str, object] = {
    **{each.__name__: each for each in (*_FROM_RUNTIME, *_FROM_PYTHON)},
    "narrowed": narrowed,
    "note_change": note_change,
    "PREVENTED": PREVENTED,
}
"""The globals of compiled code, apart from its links. It has none of Python's other builtins."""


class Link(NamedTuple):
    """A global of compiled code that is resolved at link time."""

    sort: str
    """How `link` resolves it: as an event's sender, or by one of its `resolvers`."""
    what: Any


class Module(NamedTuple):
    code: bytes
    links: dict[str, Link]
    entries: dict[Chain, str]
    fused: dict[tuple[Category, str], str]
    """The names of the functions from compiler/fused.py: by family and stat, or by kind and "timer KEY"."""
    stat_inputs: StatInputs
    indexed: frozenset[str]
    sites: "array[int]"
    """Script offsets. Line n of the code came from the text between `sites[2 * n]` and `sites[2 * n + 1]`."""


def link(image: Image, module: Module) -> dict[Chain, Code]:
    """The module's functions. They can also call those that are already in the image."""

    def leave(fault: Fault, function: Function, subject: Value = None) -> None:
        """Adds this call to the fault's stack, as the interpreter does."""
        assert fault.__traceback__
        site = 2 * fault.__traceback__.tb_lineno
        fault.span = Span(function.span.source, module.sites[site], module.sites[site + 1])
        fault.leave(function, subject)

    def lazy_sender(name: str, event: Event) -> Callable[..., Value]:
        """Finding who reacts to an event takes a pass over all kinds, so it waits for the first use."""

        def first_time(machine: Compiled, *arguments: Value) -> Value:
            send = names[name] = image.deliveries[event] = dispatch.sender(image, event)
            return send(machine, *arguments)

        return image.deliveries.get(event, first_time)

    names: dict[str, Any] = {**HELPERS, "leave": leave, "__builtins__": {}}
    exec(marshal.loads(module.code), names)
    resolvers: dict[str, Callable[[Any], object]] = {
        "value": lambda value: value,
        "operation": OPERATIONS.__getitem__,
        "game": GAME_OPERATIONS.__getitem__,
        "entry": image.entries.__getitem__,
        "fused": image.fused.__getitem__,
        "readers": lambda key: dispatch.readers(image, key),
        "methods": lambda key: dispatch.methods(image, key),
    }
    for name, (sort, what) in module.links.items():
        names[name] = lazy_sender(name, what) if sort == "sender" else resolvers[sort](what)
    for (owner, key), name in module.fused.items():
        names[name] = image.fused[owner, key] = dispatch.caching_totals(image, key, names[name])
    return {chain: names[name] for chain, name in module.entries.items()}
