"""Asking a prompt of a person at a terminal. The dialogue is on stderr, so that results can still be piped."""

import re
import sys
from collections.abc import Sequence
from fractions import Fraction

from dweomer.checker.program import Kind
from dweomer.checker.suggest import did_you_mean
from dweomer.checker.types import BOOL, INT, RATIO, TEXT, RecordType, Type
from dweomer.cli.output import complain
from dweomer.runtime.arithmetic import checked
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.prompts import Prompt
from dweomer.runtime.values import Entity, Record, Value, conforms, describe
from dweomer.syntax.diagnostics import printable

_MAX_LISTED = 60
_INTEGER = re.compile(r"-?[0-9]{1,18}")
_YES_NO = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}


def ask_at_terminal(machine: Machine, prompt: Prompt) -> Value:
    offered = prompt.options
    if offered is None and isinstance(prompt.allowed, Type):
        offered = [kind for kind in machine.program.kinds if conforms(kind, prompt.allowed)] or None
    options = [] if offered is None or isinstance(offered, range) or prompt.allowed is BOOL else list(offered)
    labels = [machine.show(option) for option in options]
    numbered = not all(isinstance(option, int | Fraction | str) for option in options)
    complain(prompt.question)
    if numbered:
        for number, label in enumerate(labels[:_MAX_LISTED], 1):
            complain(f"  {number:>2}  {label}")
        if len(labels) > _MAX_LISTED:
            complain(f"      and {len(labels) - _MAX_LISTED} more, by name")
    form = "a number or name" if numbered else ", ".join(labels) or _form(prompt)
    while True:
        print(printable(f"({form}{'; Enter cancels' if prompt.may_cancel else ''}) > "), end="", file=sys.stderr)
        sys.stderr.flush()
        line = sys.stdin.readline()
        if not line and not prompt.may_cancel:
            raise Fault("no-answer", f"input ended before {describe(prompt.question)} was answered")
        typed = line.strip()
        if not typed and prompt.may_cancel:
            return None
        try:
            return prompt.accept(_pick(typed, options, labels, numbered) if options else _read(typed, prompt))
        except Fault:
            complain(f"That is not one of the answers. {did_you_mean(typed, labels).capitalize()}")


def _form(prompt: Prompt) -> str:
    allowed = prompt.allowed
    if isinstance(allowed, RecordType):
        return ", ".join(allowed.fields)
    names: dict[object, str] = {BOOL: "y or n", INT: "a whole number", RATIO: "a number", TEXT: "any text"}
    return describe(allowed) if isinstance(allowed, range | tuple) else names.get(allowed, str(allowed))


def _pick(typed: str, options: Sequence[Value], labels: Sequence[str], numbered: bool) -> Value:
    if numbered and _INTEGER.fullmatch(typed) and 1 <= int(typed) <= len(options):
        return options[int(typed) - 1]
    for option, label in zip(options, labels, strict=True):
        name = option.kind.name if isinstance(option, Entity) else option.name if isinstance(option, Kind) else label
        if not isinstance(option, str) and typed.lower() in (label.lower(), name.lower(), describe(option).lower()):
            return option
    return typed


def _read(typed: str, prompt: Prompt) -> Value:
    allowed = prompt.allowed
    if isinstance(allowed, RecordType):
        numbers = [int(number) for number in _INTEGER.findall(typed)]
        fits = len(numbers) == len(allowed.fields) and all(map(conforms, numbers, allowed.fields.values()))
        return Record.of(allowed, *numbers) if fits else typed
    if allowed is BOOL:
        return _YES_NO.get(typed.lower(), typed)
    if allowed is not TEXT and re.fullmatch(rf"{_INTEGER.pattern}(/[1-9][0-9]{{0,17}})?", typed):
        return checked(Fraction(typed))
    return typed
