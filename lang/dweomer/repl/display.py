"""How the REPL prints values and changes."""

import shutil
import sys
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from dweomer import Change, Dice, Entity, Name, Record
from dweomer.console.printing import show
from dweomer.runtime.values import describe
from dweomer.support.system import is_terminal
from dweomer.support.wording import span_of_rolls

_MOST_CHANGES = 12
_MOST_ITEMS = 60


def show_wrapped(text: str) -> None:
    """A terminal would break a long line in the middle of a word. Piped output keeps its lines whole."""
    width = shutil.get_terminal_size().columns if is_terminal(sys.stdout) else sys.maxsize
    for line in text.split("\n"):
        indent = " " * (len(line) - len(line.lstrip()) + 2)
        show(line if len(line) <= width else textwrap.fill(line, max(width, 20), subsequent_indent=indent))


def as_source(value: Any) -> str:
    """As a script would write it."""
    match value:
        case Name() | Dice():
            return str(value)
        case str():
            return describe(value).replace("{", "\\{").replace("}", "\\}")
        case Record():
            return f"{value._type}({', '.join(map(as_source, value))})"
        case list() | tuple():
            return f"[{_listed([as_source(each) for each in value])}]"
        case dict():
            return "{" + _listed([f"{as_source(key)}: {as_source(entry)}" for key, entry in value.items()]) + "}"
    return describe(value)


def _listed(items: Sequence[str]) -> str:
    if len(items) > _MOST_ITEMS:
        items = [*items[:_MOST_ITEMS], f"... {len(items) - _MOST_ITEMS} more"]
    return ", ".join(items)


def in_detail(value: Any) -> str:
    """A value, with an entity's state, or with the range and mean of dice."""
    if isinstance(value, Dice) and value.mean is not None:
        return f"{value}  ({span_of_rolls(value.low, value.high)}, mean {float(value.mean):g})"
    if isinstance(value, Entity):
        state = [f"{field}={as_source(each)}" for field, each in value.state().items()]
        notes = [*([f"held by {value.holder}"] if value.holder else []), *([] if value.exists else ["destroyed"])]
        holds = f"\n  holds {as_source(value.held)}" if value.held else ""
        return f"{value}({', '.join(state)}){'  ' if notes else ''}{', '.join(notes)}{holds}"
    if isinstance(value, list) and value and all(isinstance(each, Entity) for each in value):
        return "\n".join(
            [*map(in_detail, value[:_MOST_ITEMS]), *([f"... {len(value)} in all"] if value[_MOST_ITEMS:] else [])]
        )
    return as_source(value)


def change_lines(changes: Sequence[Change]) -> Iterator[str]:
    made_or_gone = {change.entity for change in changes if change.field == "exists"}
    changes = [each for each in changes if each.field == "exists" or each.entity not in made_or_gone]
    for change in changes[:_MOST_CHANGES]:
        entry = "" if change.key is None else f"[{as_source(change.key)}]"
        if change.field == "exists":
            place = f" in {change.entity.holder}" if change.new and change.entity.holder else ""
            yield f"  {'+' if change.new else '-'} {change.entity}{place}"
        else:
            owner = f"{change.entity}." if change.entity else ""
            yield f"  {owner}{change.field}{entry}: {as_source(change.old)} -> {as_source(change.new)}"
    if len(changes) > _MOST_CHANGES:
        yield f"  ... and {len(changes) - _MOST_CHANGES} more changes"
