"""The last part of keeping an action: the host's objects change, and the host hears of each thing in its turn."""

from collections.abc import Callable
from typing import Any

from dweomer.api import values as public
from dweomer.api.bridge import Bridge
from dweomer.api.host_edits import WriteLog
from dweomer.api.host_writes import in_order
from dweomer.api.results import Result
from dweomer.runtime.values import HOST
from dweomer.runtime.world import Journal


def hand_over(
    bridge: Bridge,
    result: Result,
    journal: Journal,
    undo: Journal,
    log: WriteLog,
    on_event: Callable[[Any], object] | None,
) -> None:
    """`journal` has all of the action's changes. `undo` and `log` are what would take it back, and are kept true."""
    objects = bridge.objects
    writes = bridge.writes
    changed = writes.changed_fields()
    if objects.fetched:
        undo[:] = writes.without_fetched(undo)
    objects.drop_fetched()
    if bridge.bindings.makers and writes.make_objects(journal, undo, bridge.handle):
        result.value = _with_objects(result.value)
        result._effects_at = [(place, _with_objects(effect)) for place, effect in result._effects_at]
        result.effects = [effect for _, effect in result._effects_at] or ()
    edits = in_order(writes.field_edits(changed, journal), writes.moves(journal))
    writes.forget_used_up(journal, undo)
    writes.due.extend((place, edit, log) for place, edit in edits)
    if on_event:
        for place, event in result._timeline():
            writes.apply_due(up_to=place)  # so the host hears of a change after its setter has run
            on_event(event)
    writes.apply_due()


def _with_objects(value: Any) -> Any:
    """A value that was converted for the host before its new entities had objects."""
    match value:
        case public.Entity() if HOST in value._entity().cells:
            return value._entity().cells[HOST].host
        case public.Effect():
            return public.Effect(value.name, tuple(map(_with_objects, value.arguments)))
        case public.Record():
            return public.Record._of(value._type, value._fields, map(_with_objects, value))
        case dict() if type(value) is dict:
            return {key: _with_objects(each) for key, each in value.items()}
        case list() if type(value) is list:
            return [_with_objects(each) for each in value]
    return value
