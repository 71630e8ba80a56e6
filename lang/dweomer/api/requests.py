"""What a host asks a game to do: call a verb, or run some code. Either can be run again, to replay it at a prompt."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from dweomer.api.bridge import Bridge, Mismatch
from dweomer.driver.build import Build
from dweomer.ir.callables import Event, Routine, Signature
from dweomer.ir.types import EntityType, Type
from dweomer.runtime.compiled import Compiled
from dweomer.runtime.machine import Machine
from dweomer.runtime.values import Value
from dweomer.support.wording import did_you_mean
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.source import Source

if TYPE_CHECKING:
    from dweomer.checker.snippets import Snippet
    from dweomer.syntax import ast

Request = tuple[str, tuple[Any, ...] | None, Mapping[str, Any]]
"""A verb with its arguments and keywords; or code, None, and the values that it names."""


def call_verb(bridge: Bridge, machine: Machine, name: str, given: tuple[Any, ...], named: Mapping[str, Any]) -> Value:
    routine, types = bridge.functions.get(name, (None, ()))
    if routine and len(given) == len(types) and not named:  # the usual call
        arguments: list[Value] = []
        try:
            for value in given:
                arguments.append(bridge.inward(value, types[len(arguments)]))
        except Mismatch:
            pass  # it is explained below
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
    receiver = bridge.inward(given[0], EntityType(machine.program.moved.receiver))
    target, signature, _ = next((verb for verb in verbs if verb.family in receiver.kind.ancestors), verbs[0])
    arguments = arguments_for(bridge, name, signature, given[1:], named)
    return (
        machine.send(receiver, target, arguments)
        if isinstance(target, Event)
        else machine.invoke(name, [receiver, *arguments])
    )


def arguments_for(
    bridge: Bridge, name: str, signature: Signature, given: tuple[Any, ...], named: Mapping[str, Any]
) -> list[Value]:
    parameters = signature.parameters
    try:
        if len(given) > len(parameters):
            raise Mismatch(f"it was given {len(given) - len(parameters)} too many")
        arguments = [bridge.inward(value, parameter.type) for value, parameter in zip(given, parameters, strict=False)]
        rest = parameters[len(given) :]
        for stray in sorted(named.keys() - {parameter.name for parameter in rest}):
            is_known = any(parameter.name == stray for parameter in parameters)
            raise Mismatch(f"`{stray}` was given twice" if is_known else f"it has no parameter `{stray}`")
        for parameter in rest:
            if parameter.name in named:
                arguments.append(bridge.inward(named[parameter.name], parameter.type))
            elif parameter.default:
                arguments.append(bridge.machine.call(parameter.default.chain, []))
            else:
                raise Mismatch(f"`{parameter.name}` was not given")
    except Mismatch as error:
        raise TypeError(f"in a call of {name}{signature}: {error}") from None
    return arguments


class Parsed(NamedTuple):
    module: ast.Module
    names: frozenset[str]


@lru_cache(maxsize=256)
def parse_code(code: str) -> Parsed:
    """Raises CheckError."""
    from dweomer.syntax import ast
    from dweomer.syntax.parser import parse

    parsed = parse(Source("<input>", code))
    if parsed.problems:
        raise CheckError(parsed.problems)
    return Parsed(
        parsed.module, frozenset(node.text for node in ast.walk(parsed.module.statements) if isinstance(node, ast.Name))
    )


class Prepared(NamedTuple):
    snippet: Snippet
    code: Callable[..., Any] | None

    def run(self, machine: Machine, slots: list[Value]) -> None:
        """Afterwards the list has every slot."""
        if isinstance(machine, Compiled):
            assert self.code
            try:
                slots[:] = self.code(machine, machine.limits.depth, *slots) or ()
            finally:
                machine.depth_left = machine.limits.depth
        else:
            machine.call((self.snippet.function,), slots)


class Snippets:
    """The code that a ruleset's games have run lately. They share the checker, so one thread uses it at a time."""

    def __init__(self, build: Build) -> None:
        self._build, self.lock = build, threading.RLock()
        self.prepare = lru_cache(maxsize=256)(self._prepare)
        self.type_called = lru_cache(maxsize=256)(self._type_called)

    def _prepare(self, code: str, variables: tuple[tuple[str, Type], ...], compiled: bool) -> Prepared:
        from dweomer.checker.snippets import check_snippet

        with self.lock:
            snippet = check_snippet(self._build.checked(), parse_code(code).module, dict(variables))
            lowered = self._build.lower(snippet.function) if compiled else None
        if compiled and lowered is None:
            hint = "split it into functions"
            raise CheckError(
                [Diagnostic("limit", "this is nested too deep to compile", snippet.function.span, hint=hint)]
            )
        return Prepared(snippet, lowered)

    def _type_called(self, written: str) -> Type | None:
        from dweomer.checker.snippets import type_called

        with self.lock:
            return type_called(self._build.checked(), written)
