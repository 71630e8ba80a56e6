"""Values and changes, for people."""

from collections.abc import Iterator, Sequence
from typing import Any

from dweomer import Change, Dice, Entity, Name, Record
from dweomer.runtime.values import describe

_MOST_CHANGES, _MOST_ITEMS = 12, 60


def spelt(value: Any) -> str:
    """As a script would write it."""
    match value:
        case Name() | Dice():
            return str(value)
        case Record():
            return f"{value._type}({', '.join(map(spelt, value))})"
        case list() | tuple():
            return f"[{_listed([spelt(each) for each in value])}]"
        case dict():
            return "{" + _listed([f"{spelt(key)}: {spelt(entry)}" for key, entry in value.items()]) + "}"
    return describe(value)


def _listed(items: Sequence[str]) -> str:
    return ", ".join([*items[:_MOST_ITEMS], *([f"... {len(items) - _MOST_ITEMS} more"] if items[_MOST_ITEMS:] else [])])


def shown(value: Any) -> str:
    """With an entity's state, and the range and mean of dice."""
    if isinstance(value, Dice) and value.mean is not None:
        return f"{value}  (from {value.low} to {value.high}, mean {float(value.mean):g})"
    if isinstance(value, Entity):
        state = [f"{field}={spelt(each)}" for field, each in value.state().items()]
        notes = [*([f"held by {value.holder}"] if value.holder else []), *([] if value.exists else ["destroyed"])]
        holds = f"\n  holds {spelt(value.held)}" if value.held else ""
        return f"{value}({', '.join(state)}){'  ' if notes else ''}{', '.join(notes)}{holds}"
    if isinstance(value, list) and value and all(isinstance(each, Entity) for each in value):
        return "\n".join(
            [*map(shown, value[:_MOST_ITEMS]), *([f"... {len(value)} in all"] if value[_MOST_ITEMS:] else [])]
        )
    return spelt(value)


def change_lines(changes: Sequence[Change]) -> Iterator[str]:
    made_or_gone = {change.entity for change in changes if change.field == "exists"}
    changes = [each for each in changes if each.field != "holder" or each.entity not in made_or_gone]
    for change in changes[:_MOST_CHANGES]:
        entry = "" if change.key is None else f"[{spelt(change.key)}]"
        if change.field == "exists":
            place = f" in {change.entity.holder}" if change.new and change.entity.holder else ""
            yield f"  {'+' if change.new else '-'} {change.entity}{place}"
        else:
            owner = f"{change.entity}." if change.entity else ""
            yield f"  {owner}{change.field}{entry}: {spelt(change.old)} -> {spelt(change.new)}"
    if len(changes) > _MOST_CHANGES:
        yield f"  ... and {len(changes) - _MOST_CHANGES} more changes"
