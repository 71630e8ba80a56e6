"""The notation for one group of like dice, such as `2d6`, `d%`, `4d6kh3` or `1d6!`. Scripts and saves both use it."""

import re
from functools import lru_cache
from typing import NamedTuple

_NOTATION = re.compile(
    r"(?P<count>[0-9]*)d(?P<sides>[0-9]+|%)(?:(?P<explodes>!)|(?P<choice>[kd][hl])(?P<chosen>[0-9]+))?",
    re.IGNORECASE | re.ASCII,
)
_MOST_DIGITS = 40
_LARGEST = 2**63 - 1


class Notation(NamedTuple):
    count_of_dice: int
    sides: int
    explodes: bool = False
    kept: int | None = None
    """How many of the dice are added up, or None for all."""
    keeps_highest: bool = True


class NotationError(ValueError):
    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint


def is_notation(text: str) -> bool:
    return _NOTATION.fullmatch(text) is not None


@lru_cache(maxsize=1024)
def read_notation(text: str) -> Notation:
    """Raises NotationError if there are no such dice."""
    match = _NOTATION.fullmatch(text)
    if match is None:
        raise NotationError("these dice are not well formed", "write `2d6`, for example")
    count = _number(match["count"] or "1")
    sides = 100 if match["sides"] == "%" else _number(match["sides"])
    if sides == 0 and count > 0:
        raise NotationError("a die needs at least one side", f"write `{count}d6`, for example, or `0d0` for no dice")
    if match["explodes"]:
        if sides < 2:
            raise NotationError("a die needs at least two sides to explode", "it would never stop: remove the `!`")
        return Notation(count, sides, explodes=True)
    if not match["choice"]:
        return Notation(count, sides)
    choice = match["choice"].lower()
    chosen = _number(match["chosen"])
    verb = "keeps" if choice[0] == "k" else "drops"
    if chosen > count:
        hint = "the number to roll comes first: `4d6kh3` rolls four dice and keeps the highest three"
        raise NotationError(f"this {verb} {chosen} dice, but rolls only {count}", hint)
    kept = chosen if verb == "keeps" else count - chosen
    return Notation(count, sides, kept=kept, keeps_highest=choice in ("kh", "dl"))


def _number(digits: str) -> int:
    if len(digits) > _MOST_DIGITS or int(digits) > _LARGEST:
        raise NotationError("this number is too large", f"the largest is {_LARGEST}")
    return int(digits)
