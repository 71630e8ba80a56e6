"""A whole session as JSON data and back: for saves, reloading, `pickle` and `deepcopy` alike."""

import copyreg
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from weakref import ref

from dweomer.api import values as public
from dweomer.api.saved_prompts import resume, waiting_as_json
from dweomer.api.scripts import Scripts
from dweomer.api.session import Session
from dweomer.api.session_parts import CarriedOver, HasScripts
from dweomer.api.values import BORN
from dweomer.runtime.faults import Fault
from dweomer.runtime.values import EXISTS, HOST, Cells, Entity
from dweomer.saves.decoding import Missing
from dweomer.saves.files import Json, SaveError, part
from dweomer.saves.manifest import manifest_of
from dweomer.saves.reading import Reader
from dweomer.saves.writing import Writer
from dweomer.support.system import collector_paused
from dweomer.syntax.diagnostics import ScriptError

Objects = Mapping[str, object]


def snapshot(session: Session, objects: Objects) -> Json:
    """`objects` names each of the host's objects that the game has met. Raises SaveError if one is left out."""
    identity = session.bridge.bindings.identity
    names = {identity(host): name for name, host in objects.items()}

    def name_object(host: object) -> str:
        if identity(host) not in names:
            raise SaveError(f"the game has met {host!r}: give it in `objects`, or `release` it first")
        return names[identity(host)]

    return _snapshot(session, name_object, lambda host: identity(host) in names, keep_pinned=False)


def snapshot_in_memory(session: Session, *, keep_pinned: bool) -> tuple[Json, Objects]:
    """With the host's objects that it mentions, under made-up names."""
    objects: dict[str, object] = {}
    names: dict[int, str] = {}

    def name_object(host: object) -> str:
        name = names.setdefault(id(host), str(len(names)))
        objects[name] = host
        return name

    return _snapshot(session, name_object, lambda _: True, keep_pinned), objects


def _snapshot(
    session: Session, name_object: Callable[[object], str], is_given: Callable[[object], bool], keep_pinned: bool
) -> Json:
    if session.is_busy:
        raise RuntimeError("a game cannot be saved or copied while it is in the middle of an action")
    bridge = session.bridge
    carried = session.carried_over

    def name_host(entity: Entity) -> str | None:
        host = entity.cells[HOST].host
        return name_object(host) if entity.cells[EXISTS] or is_given(host) else None

    writer = Writer(session.machine, name_host)
    held = dict.fromkeys([*bridge.held_by_host(), *(bridge.pinned.values() if keep_pinned else ())])
    for entity in (*held, *bridge.objects.entities(), *carried.mentioned):
        writer.meet(entity)
    for entity in carried.with_suspended_timers:
        if entity.cells[EXISTS]:
            writer.meet(entity)
    variables = dict(carried.variables)
    for name, (type_, value) in session.variables.items():
        variables[name] = {"type": str(type_), "value": writer.value(value)}
    with collector_paused():
        return {
            "rulesets": list(session.scripts.rulesets),
            "handles": sorted(entity.number for entity in held),
            **({"locals": variables} if variables else {}),
            **({"prompt": waiting_as_json(session.waiting, bridge, name_object)} if session.waiting else {}),
            **writer.finish(carried.with_suspended_reach),
            "scripts": carried.manifest or manifest_of(session.machine.program),
        }


def load_snapshot(session: Session, rules: HasScripts, data: Json, objects: Objects) -> None:
    """Replaces the session's game. After SaveError, HostError or ScriptError, only a checkpoint brings that back."""
    _load_world(session, rules, data, objects)
    _load_prompt(session, data, objects)


def _load_world(session: Session, rules: HasScripts, data: Json, objects: Objects) -> None:
    bridge = session.new_bridge(rules._scripts, 0)
    try:
        with collector_paused():
            reader = Reader(bridge.machine, data)
            reader.read()
            variables, unfit = _read_variables(reader, rules._scripts)
    except Fault as fault:
        raise ScriptError([fault.diagnostic(bridge.machine.program.scenario.function.span)]) from None
    entities = reader.entities
    for number, entity in entities.items():
        entity.cells[BORN] = True
        if "host" in reader.saved[number]:
            name = part(reader.saved[number], "host", str)
            bridge.objects.rebind(entity, _object_called(objects, name), name)
    bridge.index(entities, up_to=data["entities_made"])
    pinned = [number for number in part(data, "handles", list) if type(number) is int and number in entities]
    bridge.pinned = {number: entities[number] for number in pinned}
    for number, handle in list(session.bridge.handles.items()):
        if number in bridge.pinned and BORN in handle._entity().cells:
            handle._point_at(bridge.pinned.pop(number))
            bridge.handles[number] = handle
    session.install(rules, bridge)
    session.variables = variables
    session.carried_over = CarriedOver(
        reader.data["scripts"],
        unfit,
        reader.decoder.mentioned_in(unfit),
        reader.with_suspended_timers(),
        reader.with_suspended_reach(),
    )
    session.waiting = None
    session.warnings += reader.warnings()


def _read_variables(reader: Reader, scripts: Scripts) -> tuple[Cells, dict[str, Json]]:
    """The names that `let` gave: those that fit the rules, and the saved data of the rest."""
    variables = {}
    unfit = {}
    for name, saved in part(reader.data, "locals", dict, {}).items():
        try:
            type_ = scripts.type_called(part(saved, "type", str))
            if type_ is None:
                raise Missing
            variables[name] = type_, reader.decoder.typed(saved.get("value"), type_, name)
        except Missing:
            unfit[name] = saved
            reader.decoder.missing[name] = None
    return variables, unfit


def _load_prompt(session: Session, data: Json, objects: Objects) -> None:
    if "prompt" in data and (warning := resume(session, data["prompt"], partial(_object_called, objects))):
        session.warnings.append(warning)


def _object_called(objects: Objects, name: str) -> object:
    if name not in objects:
        raise SaveError(f"this save needs the host's object {name!r}; give it in `objects`")
    return objects[name]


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

    def add_copied_handle(self, handle: public.Entity) -> None:
        vars(self).setdefault("copied_handles", []).append(ref(handle))

    def _woken(self) -> Session:
        state = dict(vars(self))
        rules, options, data, objects = state["portable"]
        handles = [handle for each in state.get("copied_handles", ()) if (handle := each())]
        try:
            object.__setattr__(self, "__class__", Session)
            vars(self).clear()
            Session.__init__(self, rules, options, 0)
            _load_world(self, rules, data, objects)
            for handle in handles:
                self.add_copied_handle(handle)
            _load_prompt(self, data, objects)
        except BaseException:  # so that the next use tries again, and does not find an empty world
            for handle in handles:
                handle._point_at(None)
            vars(self).clear()
            vars(self).update(state)
            object.__setattr__(self, "__class__", Dormant)
            raise
        return self


def _reduce(session: Session) -> tuple[Any, ...]:
    data, objects = snapshot_in_memory(session, keep_pinned=False)
    return object.__new__, (Dormant,), {"portable": (session.rules, session.options, data, objects)}


copyreg.pickle(Session, _reduce)
copyreg.pickle(Dormant, _reduce)
