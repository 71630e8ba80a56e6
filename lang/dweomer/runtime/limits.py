"""How far a script may go before it is stopped. Each limit is far above real use."""

import time
from contextvars import ContextVar
from typing import Literal, NamedTuple

from dweomer.runtime.faults import Fault
from dweomer.support.system import cpu_seconds, resident_bytes

MIN_INT = -(2**63)
MAX_INT = 2**63 - 1
MAX_OUTCOMES = 1_000_000
"""The most outcomes that dice may have, when they must be listed."""
ITEMS_TO_A_STEP = 16
"""A builtin that goes through a list, map or text takes a step for this many items."""
LETTERS_TO_A_STEP = 128
"""Filling in a template takes a step for this many characters."""
LONG_VALUE = 1000
"""If a limit is met while going through a value of this length, the message blames the value and not the loop."""
_BETWEEN_READINGS = 0.02
"""Seconds from one reading of time and memory to the next."""


class Limits(NamedTuple):
    """The first seven are for one action of a host, or one run of a scenario. The rest are for one value."""

    steps: int = 5_000_000
    """Calls, passes through a loop, and the work of builtins."""
    depth: int = 200
    """Calls, events and reactions under way at once."""
    changes: int = 3_000_000
    """Those that may yet have to be undone."""
    entities: int = 100_000
    messages: int = 1_000_000
    seconds: float = 10
    """Of processor time. This and the next catch whatever the counts miss."""
    megabytes: int = 400
    """By which the process may grow."""
    length: int = 1_000_000
    """Of a text, list or map, with all that is inside it."""
    dice: int = 10_000
    """Rolled at once."""
    ratio_bits: int = 4096
    """In a numerator or denominator: room for a chance multiplied by itself hundreds of times."""


DEFAULT_LIMITS = Limits()
IN_FORCE = ContextVar("limits", default=DEFAULT_LIMITS)
"""The limits of this thread's current action. The operations on values read them here, since they get no machine."""


class Meter:
    """The time and memory that one action has used. A reading is slow, so a short action takes none."""

    def __init__(self) -> None:
        self._due = time.perf_counter() + _BETWEEN_READINGS
        self._first: tuple[float, int | None] | None = None

    def exceeded(self, seconds: float, megabytes: int) -> Literal["seconds", "megabytes"] | None:
        if time.perf_counter() < self._due:
            return None
        used = cpu_seconds()
        size = resident_bytes()
        self._due = time.perf_counter() + _BETWEEN_READINGS
        self._first = self._first or (used, size)
        used_at_first, size_at_first = self._first
        if used - used_at_first > seconds:
            return "seconds"
        if size and size_at_first and size - size_at_first > megabytes * 2**20:
            return "megabytes"
        return None


def check_length(length: int, what: str) -> None:
    if length > (most := IN_FORCE.get().length):
        raise Fault("limit", f"this {what} would be longer than {most:,}", "is a loop making it grow for ever?")


def out_of_steps(limit: int, length: int = 0) -> Fault:
    """`length` is that of the value which a builtin was about to go through."""
    if length >= LONG_VALUE:
        message = f"this goes through {length:,} items each time, and has used up the limit of {limit:,} steps"
        hint = "do it outside the loop; to search, use a map, and to change a value, assign an entry or use `+=`"
        return Fault("too-long", message, hint)
    message = f"this is still running after {limit:,} steps, and may never end"
    return Fault("too-long", message, "look for a loop whose condition never turns false")


def out_of_time(limit: float, copied: int) -> Fault:
    """`copied` is the length of the value that an edit has just had to copy."""
    if copied >= LONG_VALUE:
        message = f"this copies {copied:,} items each time, and has used up the limit of {limit:g} seconds"
        hint = "a value is copied if all of it was used since its last change; between changes, read only its entries"
        return Fault("too-long", message, hint)
    message = f"this is still running after {limit:g} seconds, and may never end"
    return Fault("too-long", message, "look for a loop that does much work in each pass")


def out_of_memory(limit: int, replaced: str | None) -> Fault:
    """`replaced` names a long variable that has been given one new value after another."""
    hint = "is a loop keeping too much?"
    if replaced:
        hint = f"each old value of `{replaced}` is kept for undo; assign its entries, use `+=`, or work on a `let`"
    return Fault("limit", f"this has taken more than {limit:,} MB of memory", hint)


def too_many(what: str, limit: int) -> Fault:
    return Fault("limit", f"this makes more than {limit:,} {what}", "is a loop running for longer than it should?")
