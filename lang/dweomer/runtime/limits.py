"""How far a script may go before it is stopped. Each limit is far above real use."""

from typing import NamedTuple

from dweomer.runtime.faults import Fault

MIN_INT, MAX_INT = -(2**63), 2**63 - 1
MAX_RATIO_BITS = 4096
"""In a numerator or denominator: room for a chance multiplied by itself hundreds of times."""
MAX_LENGTH = 1_000_000
"""Of a text, list or map, and of the outcomes of dice when they have to be listed."""
MAX_DICE = 10_000
"""Rolled at once."""
ITEMS_TO_A_STEP = 16
"""A builtin that goes through a list, map or text takes a step for this many items."""
LETTERS_TO_A_STEP = 128
"""In filling in a template."""


class Limits(NamedTuple):
    """Each is for one action of a host, or one run of a scenario."""

    steps: int = 5_000_000
    """Calls, passes through a loop, and the work of builtins."""
    depth: int = 200
    """Calls, events and reactions under way at once."""
    changes: int = 3_000_000
    """Those that may yet have to be undone."""
    entities: int = 100_000
    messages: int = 1_000_000


def check_length(length: int, what: str) -> None:
    if length > MAX_LENGTH:
        raise Fault("limit", f"this {what} would be longer than {MAX_LENGTH:,}", "is a loop making it grow for ever?")


def too_many(what: str, limit: int) -> Fault:
    return Fault("limit", f"this makes more than {limit:,} {what}", "is a loop running for longer than it should?")
