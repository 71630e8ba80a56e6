"""An action that is waiting at a prompt, as JSON and back. What is saved is the request and the answers so far."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from enum import Enum, IntEnum, StrEnum
from fractions import Fraction
from typing import Any

from dweomer.api import values as public
from dweomer.api.bridge import Bridge
from dweomer.api.hosts import HostError
from dweomer.api.replay import Asked, EntityId, Waiting
from dweomer.api.requests import Request
from dweomer.api.session import Session
from dweomer.saves.files import Damaged, Json, part
from dweomer.syntax.diagnostics import ScriptError

_DROPPED = "an action was waiting at a prompt, but {why}, so it has been dropped"


def waiting_as_json(waiting: Waiting, bridge: Bridge, name_object: Callable[[object], str]) -> Json:
    """The arguments and answers are the host's own values, since they are converted afresh at each replay."""

    def plain(value: Any) -> Json:
        value = public.from_numpy(value)
        match value:
            case Enum() if isinstance(value, int | str):  # it may stand for a script's enum member, or for its value
                return {"member": str(value.name), "value": value.value}
            case Enum():
                return value.name
            case public.Name():
                return {"name": str(value), "enum": value._enum, **({"kind": value._key} if value._key else {})}
            case None | int() | float() | str():
                return value
            case public.Entity() | EntityId():
                return {"entity": value.id}
            case public.Record():
                return {"record": value._type, "fields": dict(zip(value._fields, map(plain, value), strict=True))}
            case Fraction():
                return {"ratio": [value.numerator, value.denominator]}
            case range() if value.step == 1:
                return {"range": [value.start, value.stop - 1]}
            case Mapping() if not bridge.bindings.of(value):
                return {"map": [plain(entry) for entry in value.items()]}
            case Iterable() if not bridge.bindings.of(value):
                return [plain(each) for each in value]
        return {"host": name_object(value)}

    text, arguments, named, is_code = waiting.request
    return {
        **({"code": text} if is_code else {"verb": text, "arguments": plain(arguments)}),
        "named": {key: plain(value) for key, value in named.items()},
        "answers": plain(waiting.progress.answers),
        "asked": [list(each) for each in waiting.progress.asked],
    }


def objects_named_by(waiting: Waiting, bridge: Bridge) -> list[object]:
    """The host's objects among the arguments and answers. The game may have met them in no other action."""
    found = []

    def note(host: object) -> str:
        found.append(host)
        return ""

    waiting_as_json(waiting, bridge, note)
    return found


def resume(session: Session, saved: Json, object_called: Callable[[str], object]) -> str | None:
    """Opens the saved prompt again, or gives a warning that says why it cannot. Raises SaveError or HostError.

    The action is replayed one answer at a time, to see that each prompt still comes from the same code.
    """
    unbound: list[str] = []

    def host_called(name: str) -> object:
        host = object_called(name)
        if not session.bridge.bindings.of(host):
            unbound.append(name)
        return host

    def python(data: Json) -> Any:
        return _python_value(data, session.bridge, host_called)

    try:
        named = {key: python(value) for key, value in part(saved, "named", dict).items()}
        answers = python(part(saved, "answers", list))
        asked = [Asked(*each) for each in part(saved, "asked", list)]
        if "code" in saved:
            request = Request.for_code(part(saved, "code", str), named)
        else:
            request = Request(part(saved, "verb", str), tuple(python(part(saved, "arguments", list))), named)
        why = _replay(session, request, answers, asked)
    except (Damaged, TypeError, ValueError):
        why = "that part of the save is damaged"
    if why is None:
        return None
    if unbound:
        raise HostError(f"the open prompt needs the host's object {unbound[0]!r}, but `bind` gives its class no kind")
    session.waiting = None
    return _DROPPED.format(why=why)


def _replay(session: Session, request: Request, answers: list[Any], asked: list[Asked]) -> str | None:
    """Why the action does not come to the same prompts. None if it does."""
    for count in range(len(answers) + 1):
        try:
            result = session.reopen_prompt(request, answers[:count], asked[:count])
        except (LookupError, ScriptError, TypeError):
            return "its script has changed"
        if result.error:
            return f"it now fails ({result.error.message})"
        if session.waiting is None or len(asked) <= count:
            return "with these scripts and objects it no longer asks"
        now = session.waiting.progress.asked[count]
        if not now.has_code_of(asked[count]):
            return "its script has changed"
        if now.question != asked[count].question:
            return "with these scripts and objects it asks something else"
    return None


def _python_value(data: Json, bridge: Bridge, object_called: Callable[[str], object]) -> Any:
    def python(inner: Json) -> Any:
        return _python_value(inner, bridge, object_called)

    match data:
        case list():
            return [python(each) for each in data]
        case {"name": str(name), "enum": str(enum)}:
            named = public.Name._of(enum, name)
            named._key = part(data, "kind", str, "")
            return named
        case {"member": str(name), "value": int(value) | str(value)}:
            sort: Any = StrEnum if isinstance(value, str) else IntEnum
            return sort("Saved", {name: value})[name]
        case {"entity": int(number)}:
            with suppress(KeyError):
                return bridge.handle(bridge.find(number))
            return EntityId(number)
        case {"record": str(name), "fields": dict(fields)}:
            return public.Record._of(name, fields, map(python, fields.values()))
        case {"map": list(entries)}:
            return {public.as_key(key): entry for key, entry in python(entries)}
        case {"ratio": [int(numerator), int(denominator)]} if denominator:
            return Fraction(numerator, denominator)
        case {"range": [int(low), int(high)]}:
            return range(low, high + 1)
        case {"host": str(name)}:
            return object_called(name)
    return data
