"""Questions to the player, as plain data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dweomer.ir.types import BOOL, EnumType, Type
from dweomer.runtime.faults import Fault
from dweomer.runtime.values import Entity, Record, Value, conforms, describe
from dweomer.support.wording import did_you_mean, listing


class Prompt(NamedTuple):
    question: str
    allowed: Sequence[Value] | Type
    """The values on offer, or a type of which any value will do."""
    style: str
    """A tag for a user interface, such as "direction"."""
    may_cancel: bool
    keys: Mapping[str, Value] = {}
    """Short texts that stand for answers, as "l" may for east."""
    suggest: Sequence[Value] = ()
    """For a prompt that takes any Text: kinds, enum members or texts to offer as well."""
    hints: Mapping[str, Value] = {}
    """The other named arguments, for a user interface."""

    @property
    def options(self) -> Sequence[Value] | None:
        """The possible answers, where they can be listed."""
        if isinstance(self.allowed, EnumType):
            return tuple(self.allowed.members.values())
        if self.allowed is BOOL:
            return (True, False)
        return None if isinstance(self.allowed, Type) else self.allowed

    @property
    def menu(self) -> Sequence[Value] | None:
        """What to offer the player."""
        return self.suggest or self.options

    @property
    def usable_keys(self) -> dict[str, Value]:
        """One table of keys can serve many prompts, so it may have some that this one does not allow."""
        return {key: value for key, value in self.keys.items() if self._meaning(value) is not None}

    def accept(self, answer: Value) -> Value:
        """The value that an answer stands for."""
        if answer is None and self.may_cancel:
            return None
        meant = self._meaning(self.usable_keys.get(answer, answer) if isinstance(answer, str) else answer)
        if meant is not None:
            return meant
        message = f"{describe(answer)} is not an answer to {describe(self.question)}"
        names = (describe(each).strip('"') for each in self.options or ()) if type(self.options) is tuple else ()
        close = isinstance(answer, str) and did_you_mean(answer, names)
        raise Fault("wrong-answer", message, close or f"it allows {self.describe_allowed()}")

    def _meaning(self, answer: Value) -> Value:
        """None if it is not allowed. Text matches an option in either case."""
        options = self.options
        if answer is None or (isinstance(self.allowed, Type) and conforms(answer, self.allowed)):
            return answer
        if any(_same(each, answer) for each in self.suggest):
            return answer.name
        if isinstance(options, range):
            return answer if type(answer) is int and answer in options else None
        matches = [option for option in options or () if _same(option, answer)]
        if isinstance(answer, str):
            matches += (each for each in options or () if isinstance(each, str) and each.lower() == answer.lower())
        return matches[0] if matches else None

    def describe_allowed(self, labels: Sequence[str] = ()) -> str:
        """With `labels`, it is fit for the player, who may not know what an entity really is."""
        options = self.options
        if options is None or isinstance(options, range):
            allowed = f"any {self.allowed}" if options is None else f"a number in {describe(options)}"
        else:
            names = labels if labels and isinstance(options[0], Entity) else map(describe, options)
            allowed = listing(names, "or", most=40) or "nothing"
        return allowed + (", or `none` to cancel" if self.may_cancel else ", and cannot be cancelled")


def _same(option: Value, answer: Value) -> bool:
    """Answers have no static type, so `1` must not pass for `true`."""
    if type(option) is Record and type(answer) is Record and option.type is not answer.type:
        return False
    return type(option) is type(answer) and bool(option == answer)
