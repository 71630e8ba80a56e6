"""Prompts by replay: an action that meets one is rolled back, and its answer runs it again with the same dice."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from dweomer.api import values as public
from dweomer.api.bridge import Bridge, Mismatch
from dweomer.api.requests import Request
from dweomer.api.results import Prompt
from dweomer.ir.types import Type
from dweomer.runtime import prompts
from dweomer.runtime.faults import Fault
from dweomer.runtime.values import HOST, Entity, Value

_TOKENS = re.compile(r'"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|#.*|\w+|\S')


class Asked(NamedTuple):
    question: str
    code: str
    """A digest of the functions that were under way, but for their comments and layout."""


class Waiting(NamedTuple):
    """An action that is stopped at a prompt."""

    request: Request
    answers: tuple[Any, ...]
    asked: tuple[Asked, ...]
    """One for each answer, and one for the open prompt."""
    told: int
    """How many of its messages have been handed over."""
    prompt: Prompt


class Suspend(Fault):
    def __init__(self, prompt: Prompt, messages: Sequence[str]) -> None:
        super().__init__(
            "no-answer", f'nothing answers "{prompt.question}"', "use `run` or `act`, which give the prompt"
        )
        self.prompt, self.messages = prompt, list(messages)

    def asked(self) -> Asked:
        texts = (function.extent.text for function in self.functions if function.extent)
        words = [word for text in texts for word in _TOKENS.findall(text) if not word.startswith(("#", '"""'))]
        return Asked(self.prompt.question, hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:16])


class Replaying(Bridge):
    """Answers prompts from a list, and stops the action at the first that is past its end."""

    answers: Sequence[Any] = ()
    asked: Sequence[Asked] = ()
    used = 0

    def answer(self, prompt: prompts.Prompt) -> Value:
        if self.used == len(self.answers):
            options = prompt.options
            labels = [self.machine.show(each) for each in options] if isinstance(options, tuple) else []
            offered = options if options is None else self.outward(options)
            shown = Prompt(prompt.question, offered, labels, prompt.describe_allowed(), prompt.style, prompt.may_cancel)
            raise Suspend(shown, self.machine.world.messages)
        if self.used < len(self.asked) and self.asked[self.used].question != prompt.question:
            raise Fault("replay", "the action went another way while its prompt was open", "start it again")
        self.used += 1
        return prompt.accept(self._meant(self.answers[self.used - 1], prompt))

    def _meant(self, answer: Any, prompt: prompts.Prompt) -> Value:
        """The value that an answer stands for. Else some value that the prompt will refuse."""
        if answer is None:
            return None
        if type(answer).__module__ == "numpy" and answer.shape == ():
            answer = answer.item()
        if isinstance(prompt.allowed, Type):
            try:
                return self.inward(answer, prompt.allowed)
            except Mismatch:
                pass
        for option in prompt.allowed if isinstance(prompt.allowed, tuple) else ():
            if self._stands_for(answer, option):
                return option
        return answer if type(answer) in (int, str) else Unknown(answer)

    def _stands_for(self, answer: Any, option: Value) -> bool:
        if type(option) is not Entity:
            seen = self.outward(option)
            given = tuple(answer) if isinstance(seen, tuple) and type(answer) is list else answer
            return isinstance(seen, bool) == isinstance(given, bool) and bool(seen == given)
        if isinstance(answer, public.Entity | Numbered):  # by number: the action itself may have made it
            return answer.id == option.number and getattr(answer, "_session", self.session) is self.session
        return option.cells.get(HOST) == id(answer)


class Numbered(NamedTuple):
    """An entity that an earlier answer named, in a game that has since been restored."""

    id: int


class Unknown:
    def __init__(self, answer: object) -> None:
        self._answer = answer

    def __str__(self) -> str:
        return repr(self._answer)
