"""A whole session as JSON data and back: for saves, reloading, `pickle` and `deepcopy` alike."""

from __future__ import annotations

import copyreg
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import Enum
from fractions import Fraction
from typing import Any

from dweomer.api import values as public
from dweomer.api.replay import Asked, EntityId, Waiting
from dweomer.api.requests import Request
from dweomer.api.session import HasScripts, Session
from dweomer.api.values import BORN, from_numpy
from dweomer.runtime.faults import Fault
from dweomer.runtime.values import EXISTS, HOST, Entity
from dweomer.saves.codec import Missing
from dweomer.saves.files import Damaged, Json, SaveError, part
from dweomer.saves.reading import Reader
from dweomer.saves.writing import Writer
from dweomer.support.system import collector_paused
from dweomer.syntax.diagnostics import ScriptError

Objects = Mapping[str, object]


def snapshot(session: Session, objects: Objects) -> Json:
    """`objects` names each of the host's objects that the game has met."""
    if session.is_busy:
        raise RuntimeError("a game cannot be saved or copied while it is in the middle of an action")
    bridge = session.bridge
    names = {id(host): name for name, host in objects.items()}

    def name_object(host: object) -> str:
        if id(host) not in names:
            raise SaveError(f"the game has met {host!r}: give it in `objects`, or `release` it first")
        return names[id(host)]

    def name_host(entity: Entity) -> str | None:
        is_gone = not entity.cells[EXISTS] and entity.cells[HOST] not in names
        return None if is_gone else name_object(bridge.objects.known[entity.cells[HOST]])

    writer = Writer(session.machine, name_host)
    held = bridge.held_by_host()
    for entity in (*held, *bridge.objects.entities()):
        writer.meet(entity)
    variables = {
        name: {"type": str(type_), "value": writer.value(value)} for name, (type_, value) in session.variables.items()
    }
    with collector_paused():
        return {
            "rulesets": list(session.scripts.rulesets),
            "handles": sorted(entity.number for entity in held),
            **({"locals": variables} if variables else {}),
            **({"prompt": _waiting_as_json(session.waiting, name_object)} if session.waiting else {}),
            **writer.finish(),
        }


def _waiting_as_json(waiting: Waiting, name_object: Callable[[object], str]) -> Json:
    def plain(value: Any) -> Json:
        value = from_numpy(value)
        match value:
            case Enum():
                return value.name
            case public.Name():
                return {"name": str(value), "enum": value._enum}
            case None | int() | float() | str():
                return value
            case public.Entity() | EntityId():
                return {"entity": value.id}
            case public.Record():
                return {"record": value._type, "fields": {name: plain(getattr(value, name)) for name in value._fields}}
            case list() | tuple():
                return [plain(each) for each in value]
            case Mapping():
                return {"map": [plain(entry) for entry in value.items()]}
            case Fraction():
                return {"ratio": [value.numerator, value.denominator]}
            case range():
                return {"range": [value.start, value.stop - 1]}
        return {"host": name_object(value)}

    text, arguments, named, is_code = waiting.request
    return {
        **({"code": text} if is_code else {"verb": text, "arguments": plain(arguments)}),
        "named": {key: plain(value) for key, value in named.items()},
        "answers": plain(waiting.progress.answers),
        "asked": [list(each) for each in waiting.progress.asked],
    }


def load_snapshot(session: Session, rules: HasScripts, data: Json, objects: Objects) -> None:
    """Replaces the session's game, unless it raises SaveError, HostError or ScriptError."""
    bridge = session.new_bridge(rules._scripts, 0)
    machine = bridge.machine
    try:
        with collector_paused():
            reader = Reader(machine, data)
            reader.read()
    except Fault as fault:
        raise ScriptError([fault.diagnostic(machine.program.scenario.function.span)]) from None
    for number, entity in reader.entities.items():
        entity.cells[BORN] = True
        if "host" in reader.saved[number]:
            name = part(reader.saved[number], "host", str)
            bridge.objects.rebind(entity, _object_called(name, objects), name)
    bridge.pinned = {
        n: reader.entities[n] for n in part(data, "handles", list) if type(n) is int and n in reader.entities
    }
    variables = {}
    warnings = []
    for name, saved in part(data, "locals", dict, {}).items():
        try:
            type_ = rules._scripts.type_called(part(saved, "type", str))
            if type_ is None:
                raise Missing
            variables[name] = type_, reader.decoder.typed(saved.get("value"), type_, name)
        except Missing:
            warnings.append(f"`{name}` no longer fits the rules, and has been dropped")
    for number, handle in list(session.bridge.handles.items()):
        if number in bridge.pinned and BORN in handle._entity().cells:
            handle._point_at(bridge.pinned.pop(number))
            bridge.handles[number] = handle
    session.install(rules, bridge)
    session.variables = variables
    session.waiting = None
    session.warnings = reader.warnings() + warnings
    if "prompt" in data and not _resume(session, data["prompt"], objects):
        session.waiting = None
        session.warnings.append("an action was waiting at a prompt, but its script has changed, so it has been dropped")


def _object_called(name: str, objects: Objects) -> object:
    if name not in objects:
        raise SaveError(f"this save needs the host's object {name!r}; give it in `objects`")
    return objects[name]


def _resume(session: Session, saved: Json, objects: Objects) -> bool:
    """Replays the action one answer at a time, to see that each prompt still comes from the same code."""

    def python(data: Json) -> Any:
        match data:
            case list():
                return [python(each) for each in data]
            case {"name": str(name), "enum": str(enum)}:
                return public.Name._of(enum, name)
            case {"entity": int(number)}:
                with suppress(KeyError):
                    return session.bridge.handle(session.bridge.find(number))
                return EntityId(number)
            case {"record": str(name), "fields": dict(fields)}:
                return public.Record._of(name, fields, map(python, fields.values()))
            case {"map": list(entries)}:
                return {tuple(key) if type(key) is list else key: entry for key, entry in python(entries)}
            case {"ratio": [int(numerator), int(denominator)]} if denominator:
                return Fraction(numerator, denominator)
            case {"range": [int(low), int(high)]}:
                return range(low, high + 1)
            case {"host": str(name)} if name in objects:
                return objects[name]
        return data

    try:
        named = {key: python(value) for key, value in part(saved, "named", dict).items()}
        answers = python(part(saved, "answers", list))
        asked = [Asked(*each) for each in part(saved, "asked", list)]
        if "code" in saved:
            request = Request.for_code(part(saved, "code", str), named)
        else:
            request = Request(part(saved, "verb", str), tuple(python(part(saved, "arguments", list))), named)
        for count in range(len(answers) + 1):
            session.reopen_prompt(request, answers[:count], asked[:count])
            if session.waiting is None or list(session.waiting.progress.asked) != asked[: count + 1]:
                return False
    except (Damaged, LookupError, ScriptError, TypeError, ValueError):
        return False
    return True


def host_objects(session: Session) -> dict[str, object]:
    """Every object of the host's that a snapshot would mention, under made-up names."""
    found = dict(session.bridge.objects.known)
    pending: list[Any] = []
    if session.waiting:
        request, progress, _ = session.waiting
        pending = [*request.arguments, *request.named.values(), *progress.answers]
    for value in pending:  # the list grows as it is read
        if session.bridge.bindings.of(value):
            found[id(value)] = value
        elif isinstance(value, list | tuple):
            pending += value
    return {str(place): host for place, host in enumerate(found.values())}


class Dormant(Session):
    """An unpickled or copied session, which rebuilds its world on first use and then turns into a `Session`.

    It cannot do that at once, since the host's objects may be only half unpickled. It is a separate class because
    defining `__getattr__` slows down every attribute.
    """

    def __getattr__(self, name: str) -> Any:
        if "portable" not in vars(self) or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._woken(), name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._woken(), name, value)

    def _woken(self) -> Session:
        state = dict(vars(self))
        rules, options, data, objects = state["portable"]
        try:
            object.__setattr__(self, "__class__", Session)
            Session.__init__(self, rules, options, 0)
            load_snapshot(self, rules, data, objects)
            del vars(self)["portable"]
        except BaseException:  # the next use tries again, and does not find an empty world
            vars(self).clear()
            vars(self).update(state)
            object.__setattr__(self, "__class__", Dormant)
            raise
        return self


def _reduce(session: Session) -> tuple[Any, ...]:
    objects = host_objects(session)
    state = session.rules, session.options, snapshot(session, objects), objects
    return object.__new__, (Dormant,), {"portable": state}


copyreg.pickle(Session, _reduce)
copyreg.pickle(Dormant, _reduce)
