"""Questions to the player, as plain data."""

from collections.abc import Sequence
from typing import NamedTuple

from dweomer.ir.types import BOOL, EnumType, Type
from dweomer.runtime.faults import Fault
from dweomer.runtime.values import Record, Value, conforms, describe
from dweomer.support.wording import listing


class Prompt(NamedTuple):
    question: str
    allowed: Sequence[Value] | Type
    """The values on offer, or a type of which any value will do."""
    style: str
    """A tag for a user interface, such as "direction"."""
    may_cancel: bool

    @property
    def options(self) -> Sequence[Value] | None:
        """The possible answers, where they can be listed."""
        if isinstance(self.allowed, EnumType):
            return tuple(self.allowed.members.values())
        if self.allowed is BOOL:
            return (True, False)
        return None if isinstance(self.allowed, Type) else self.allowed

    def accept(self, answer: Value) -> Value:
        """The value that an answer stands for. Text matches an option in either case."""
        options = self.options
        if answer is None:
            if self.may_cancel:
                return None
        elif isinstance(self.allowed, Type) and conforms(answer, self.allowed):
            return answer
        elif isinstance(options, range):
            if type(answer) is int and answer in options:
                return answer
        elif options:
            matches = [option for option in options if _same(option, answer)]
            if isinstance(answer, str):
                matches += (each for each in options if isinstance(each, str) and each.lower() == answer.lower())
            if matches:
                return matches[0]
        message = f"{describe(answer)} is not an answer to {describe(self.question)}"
        raise Fault("wrong-answer", message, f"it allows {self.describe_allowed()}")

    def describe_allowed(self) -> str:
        options = self.options
        if options is None or isinstance(options, range):
            allowed = f"any {self.allowed}" if options is None else f"a number in {describe(options)}"
        else:
            allowed = listing(map(describe, options), "or", most=40) or "nothing"
        return allowed + (", or `none` to cancel" if self.may_cancel else ", and cannot be cancelled")


def _same(option: Value, answer: Value) -> bool:
    """Answers have no static type, so `1` must not pass for `true`."""
    if type(option) is Record and type(answer) is Record and option.type is not answer.type:
        return False
    return type(option) is type(answer) and bool(option == answer)
