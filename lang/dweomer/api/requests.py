"""What a host asks a game to do: call a verb, or run some code. Either can be run again, to replay it at a prompt."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dweomer.api.bridge import Bridge
from dweomer.api.hosts import Mismatch
from dweomer.ir.callables import Event, Routine, Signature
from dweomer.ir.types import EntityType
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Value
from dweomer.support.wording import did_you_mean


class Request(NamedTuple):
    text: str
    """The name of the verb, or the code."""
    arguments: tuple[Any, ...]
    """Code has none."""
    named: Mapping[str, Any]
    """The verb's keyword arguments, or the values that the code can name."""
    is_code: bool = False

    @classmethod
    def for_code(cls, code: str, values: Mapping[str, Any]) -> "Request":
        return cls(code, (), values, is_code=True)


RequestFields = tuple[str, tuple[Any, ...], Mapping[str, Any], bool]
"""A `Request`, or a plain tuple like one. `Game.act` gives the latter, since a named tuple is slow to make."""


def call_verb(bridge: Bridge, machine: Machine, name: str, given: tuple[Any, ...], named: Mapping[str, Any]) -> Value:
    """A verb is a function, or else an event or a method of the first argument."""
    routine, types = bridge.functions.get(name, (None, ()))
    if routine and len(given) == len(types) and not named:  # the usual call needs no matching of parameters
        arguments: list[Value] = []
        try:
            for value in given:
                arguments.append(bridge.to_script(value, types[len(arguments)]))
        except Mismatch:
            pass  # `arguments_for` meets it again below, and explains it
        else:
            return machine.call_for_host(routine, arguments)
    verbs = machine.program.names.verbs.get(name)
    if verbs is None:
        close = did_you_mean(name, machine.program.names.verbs)
        raise LookupError(f"the scripts have no function or event called `{name}`" + (f"; {close}" if close else ""))
    target, signature, _ = verbs[0]
    if type(target) is Routine:
        bridge.functions[name] = target, tuple(parameter.type for parameter in signature.parameters)
        return machine.call_for_host(target, arguments_for(bridge, name, signature, given, named))
    if not given:
        raise TypeError(f"`{name}` is sent to an entity, which comes first")
    receiver = bridge.to_script(given[0], EntityType(machine.program.moved.receiver))
    target, signature, _ = next((verb for verb in verbs if verb.family in receiver.kind.ancestors), verbs[0])
    arguments = arguments_for(bridge, name, signature, given[1:], named)
    if isinstance(target, Event):
        return machine.send(receiver, target, arguments)
    return machine.invoke(name, [receiver, *arguments])


def arguments_for(
    bridge: Bridge, name: str, signature: Signature, given: tuple[Any, ...], named: Mapping[str, Any]
) -> list[Value]:
    """A script's value for each parameter. Raises TypeError."""
    parameters = signature.parameters
    try:
        if len(given) > len(parameters):
            raise Mismatch(f"it was given {len(given) - len(parameters)} too many")
        arguments = [bridge.to_script(value, each.type) for value, each in zip(given, parameters, strict=False)]
        rest = parameters[len(given) :]
        if strays := named.keys() - {parameter.name for parameter in rest}:
            stray = min(strays)
            is_known = any(parameter.name == stray for parameter in parameters)
            raise Mismatch(f"`{stray}` was given twice" if is_known else f"it has no parameter `{stray}`")
        for parameter in rest:
            if parameter.name in named:
                arguments.append(bridge.to_script(named[parameter.name], parameter.type))
            elif parameter.default:
                arguments.append(bridge.machine.call(parameter.default.chain, []))
            else:
                raise Mismatch(f"`{parameter.name}` was not given")
    except Mismatch as error:
        raise TypeError(f"in a call of {name}{signature}: {error}") from None
    return arguments
