"""Asking a prompt of a person at a terminal. The dialogue is on stderr, so that results can still be piped."""

import re
import sys
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple, Protocol, runtime_checkable

from dweomer.console.printing import complain
from dweomer.ir.types import BOOL, INT, RANGE, RATIO, TEXT, EntityType, EnumType, RecordType, Type
from dweomer.runtime.arithmetic import checked
from dweomer.runtime.faults import Fault
from dweomer.runtime.machine import Machine
from dweomer.runtime.prompts import Prompt
from dweomer.runtime.values import EXISTS, Entity, Record, Value, conforms, describe
from dweomer.support.wording import did_you_mean
from dweomer.syntax.diagnostics import printable

_MAX_LISTED = 60
_WIDEST_RANGE_OF_BUTTONS = 12
_INTEGER = r"-?[0-9]{1,18}"
_YES_NO = {"y": True, "yes": True, "true": True, "n": False, "no": False, "false": False}
_FORMS: dict[object, str] = {
    BOOL: "y or n",
    INT: "a whole number",
    RATIO: "a number, such as 1/3 or 25%",
    RANGE: "a range, such as 1..6",
    TEXT: "any text",
}


class Button(NamedTuple):
    label: str
    answer: Value


@runtime_checkable
class Keypad(Protocol):
    """A standard input that can also offer buttons, as the playground's does."""

    def press(self, buttons: Sequence[Button]) -> Button | None:
        """None if the player types a line instead."""


def ask_at_terminal(machine: Machine, prompt: Prompt, entities: Sequence[Entity]) -> Value:
    """`entities` are all that have been made, for a prompt that allows any of a type."""
    allowed = prompt.allowed
    if isinstance(allowed, EntityType):
        options: Sequence[Value] = [each for each in entities if each.cells[EXISTS] and conforms(each, allowed)]
    else:
        options = () if isinstance(allowed, range) or allowed is BOOL else prompt.options or ()
    labels = [machine.label(option) for option in options]
    numbered = not all(type(option) in (int, Fraction, str) for option in options)
    complain(prompt.question)
    if numbered:
        _list(labels)
    form = "a number or name" if numbered else ", ".join(labels) or _form(allowed)
    if prompt.usable_keys:
        form += f", or a key: {' '.join(prompt.usable_keys)}"
    cue = f"({form}{'; Enter cancels' if prompt.may_cancel else ''}) > "
    buttons = _buttons(machine, prompt, options, labels)
    while (typed := _input(cue, buttons)) is not None:
        if isinstance(typed, Button):
            return typed.answer
        if not typed and prompt.may_cancel:
            return None
        if typed in prompt.usable_keys:
            return prompt.accept(typed)
        try:
            return prompt.accept(_pick(typed, options, labels, numbered) if options else _read(typed, allowed))
        except Fault:
            close = did_you_mean(typed, labels)
            complain("That is not one of the answers" + (f": {close}" if close else "."))
    if prompt.may_cancel:
        return None
    raise Fault("no-answer", f"input ended before {describe(prompt.question)} was answered")


def _list(labels: Sequence[str]) -> None:
    for number, label in enumerate(labels[:_MAX_LISTED], 1):
        complain(f"  {number:>2}  {label}")
    if len(labels) > _MAX_LISTED:
        complain(f"      and {len(labels) - _MAX_LISTED} more, by name")


def _buttons(machine: Machine, prompt: Prompt, options: Sequence[Value], labels: Sequence[str]) -> list[Button]:
    allowed = prompt.allowed
    if allowed is BOOL:
        buttons = [Button("Yes", True), Button("No", False)]
    elif isinstance(allowed, range):
        is_wide = bool(allowed[_WIDEST_RANGE_OF_BUTTONS:])
        buttons = [] if is_wide else [Button(describe(number), number) for number in allowed]
    elif prompt.suggest:
        buttons = [Button(machine.label(each), prompt.accept(each)) for each in prompt.suggest[:_MAX_LISTED]]
    else:
        buttons = list(map(Button, labels[:_MAX_LISTED], options))
    return [*buttons, Button("Cancel", None)] if prompt.may_cancel else buttons


def _input(cue: str, buttons: Sequence[Button]) -> str | Button | None:
    """None at the end of input."""
    print(printable(cue), end="", file=sys.stderr, flush=True)
    if isinstance(sys.stdin, Keypad) and (pressed := sys.stdin.press(buttons)):
        return pressed
    line = sys.stdin.readline()
    if not line:
        complain("")
    return line.strip() if line else None


def _form(allowed: Sequence[Value] | Type) -> str:
    if isinstance(allowed, RecordType):
        return ", ".join(allowed.fields)
    if isinstance(allowed, range) and allowed:
        return describe(allowed)
    return _FORMS.get(allowed, "there is nothing to choose")


def _pick(typed: str, options: Sequence[Value], labels: Sequence[str], numbered: bool) -> Value:
    """The option that is meant, or else what was typed."""
    if numbered and re.fullmatch(_INTEGER, typed) and 1 <= int(typed) <= len(options):
        return options[int(typed) - 1]
    for option, label in zip(options, labels, strict=True):
        spelling = describe(option.kind if isinstance(option, Entity) else option)
        if not isinstance(option, str) and typed.lower() in (label.lower(), spelling.lower()):
            return option
    return typed if isinstance(options[0], str) else _read(typed, RATIO)


def _read(typed: str, wanted: Sequence[Value] | Type) -> Value:
    """The value that is meant, or else what was typed."""
    if isinstance(wanted, RecordType):
        parts = typed.strip("()").split("," if "," in typed else None)
        types = list(wanted.fields.values())
        values = [_read(part.strip(), type_) for part, type_ in zip(parts, types, strict=False)]
        fits = len(parts) == len(types) and all(map(conforms, values, types))
        return Record.of(wanted, *values) if fits else typed
    if isinstance(wanted, EnumType):
        return wanted.members.get(typed, typed)
    if wanted is BOOL:
        return _YES_NO.get(typed.lower(), typed)
    if wanted is RANGE and (ends := re.fullmatch(rf"({_INTEGER})\.\.({_INTEGER})", typed)):
        return range(int(ends[1]), int(ends[2]) + 1)
    if wanted is not TEXT and re.fullmatch(rf"{_INTEGER}(/[1-9][0-9]{{0,17}}|(\.[0-9]{{1,18}})?%?)", typed):
        return checked(Fraction(typed.removesuffix("%")) / (100 if typed.endswith("%") else 1))
    return typed
