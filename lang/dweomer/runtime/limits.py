"""How far a script may go before it is stopped. Each limit is far above real use."""

import time
from contextvars import ContextVar
from typing import NamedTuple

from dweomer.runtime.faults import Fault
from dweomer.support.system import cpu_seconds, resident_bytes

MIN_INT, MAX_INT = -(2**63), 2**63 - 1
MAX_OUTCOMES = 1_000_000
"""Of dice, when they have to be listed."""
ITEMS_TO_A_STEP = 16
"""A builtin that goes through a list, map or text takes a step for this many items."""
LETTERS_TO_A_STEP = 128
"""In filling in a template."""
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
"""Those of the action that this thread began last, for the operations on values, which are given no game."""


class Meter:
    """The time and memory that one action has used. A reading is slow, so a short action takes none."""

    def __init__(self) -> None:
        self._due = time.perf_counter() + _BETWEEN_READINGS
        self._first: tuple[float, int | None] | None = None

    def check(self, seconds: float, megabytes: int) -> None:
        if time.perf_counter() < self._due:
            return
        used = cpu_seconds()
        size = resident_bytes()
        self._due = time.perf_counter() + _BETWEEN_READINGS
        self._first = self._first or (used, size)
        used_at_first, size_at_first = self._first
        if used - used_at_first > seconds:
            message = f"this is still running after {seconds:g} seconds, and may never end"
            raise Fault("too-long", message, "look for a loop that does much work in each pass")
        if size and size_at_first and size - size_at_first > megabytes * 2**20:
            raise Fault("limit", f"this has taken more than {megabytes:,} MB of memory", "is a loop keeping too much?")


def check_length(length: int, what: str) -> None:
    if length > (most := IN_FORCE.get().length):
        raise Fault("limit", f"this {what} would be longer than {most:,}", "is a loop making it grow for ever?")


def too_many(what: str, limit: int) -> Fault:
    return Fault("limit", f"this makes more than {limit:,} {what}", "is a loop running for longer than it should?")
