"""A save on disk. Nothing in one is ever run."""

import json
import os
import re
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

from dweomer.support.system import write_whole

FORMAT = "dweomer-save"
VERSION = 1
MAX_NESTING = 200

Json = Any
T = TypeVar("T")

_NOT_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^"\[\]{}]++', re.DOTALL)


class SaveError(Exception):
    """A game cannot be saved, or a save cannot be opened. Nothing has been changed."""


class Damaged(SaveError):
    def __init__(self, what: str) -> None:
        super().__init__(f"this save is damaged: {what}")


def save_as_text(data: Json) -> str:
    text = json.dumps({"format": FORMAT, "version": VERSION, **data}, separators=(",", ":"))
    if _nesting(text) > MAX_NESTING:
        raise SaveError(f"some value is nested more than {MAX_NESTING} deep, so it could not be read again")
    return text


def write_save(file: str | os.PathLike[str], data: Json) -> None:
    try:
        text = save_as_text(data)
    except SaveError as error:
        raise SaveError(f"{file}: {error}") from None
    write_whole(Path(file), text.encode())


def parse_save(raw: str | bytes) -> Json:
    try:
        text = raw.removeprefix("\ufeff") if isinstance(raw, str) else raw.decode(json.detect_encoding(raw))
        if _nesting(text) > MAX_NESTING:
            raise Damaged(f"it is nested more than {MAX_NESTING} deep")
        data = json.loads(text)
    except ValueError as error:
        raise Damaged(f"it is not JSON ({error})" if raw.strip() else "it is empty") from None
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise SaveError("this is not a Dweomer save")
    version = part(data, "version", int)
    if version > VERSION:
        raise SaveError(f"this save is of format {version}, and this Dweomer reads up to {VERSION}; upgrade Dweomer")
    if version < 1:
        raise Damaged(f"there is no format {version}")
    return data


def part(data: Json, key: str, sort: type[T], default: T | None = None) -> T:
    """One entry of a JSON object, which must be of this sort. Raises Damaged."""
    found = data.get(key, default) if isinstance(data, dict) else None
    if type(found) is not sort:
        raise Damaged(f"`{key}` is missing, or is not {_SORTS[sort]}")
    return found


_SORTS: dict[type, str] = {int: "a whole number", str: "text", bool: "true or false", list: "a list", dict: "an object"}


def _nesting(text: str) -> int:
    """How deep the brackets go. This is checked first, since very deep JSON would overflow the parser's stack."""
    return max(accumulate(1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text)), default=0)


def is_map_entry(data: Json) -> bool:
    """A key and its value."""
    return type(data) is list and len(data) == 2
