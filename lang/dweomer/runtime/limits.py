"""How far a script may go before it is stopped. Each limit is far above real use."""

from attrs import frozen

from dweomer.runtime.faults import Fault

MIN_INT, MAX_INT = -(2**63), 2**63 - 1
MAX_RATIO_BITS = 4096
"""In a numerator or denominator: room for a chance multiplied by itself hundreds of times."""
MAX_LENGTH = 1_000_000
"""Of a text, list or map, and of the outcomes of dice when they have to be listed."""
MAX_DICE = 10_000
"""Rolled at once."""


@frozen
class Limits:
    steps: int = 5_000_000
    """Calls and passes through a loop, in one run of a scenario or one action of a host."""
    depth: int = 200
    """Calls, events and reactions under way at once."""


def check_length(length: int, what: str) -> None:
    if length > MAX_LENGTH:
        raise Fault("limit", f"this {what} would be longer than {MAX_LENGTH:,}", "is a loop making it grow for ever?")
