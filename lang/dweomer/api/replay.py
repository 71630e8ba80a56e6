"""Prompts by replay: an action that meets one is rolled back, and its answer runs it again with the same dice."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from dweomer.api import values as public
from dweomer.api.bridge import Bridge
from dweomer.api.hosts import Mismatch
from dweomer.api.requests import Request
from dweomer.api.values import Prompt, from_numpy
from dweomer.ir.types import TEXT, Type
from dweomer.runtime import prompts
from dweomer.runtime.faults import Fault
from dweomer.runtime.values import HOST, Entity, Value
from dweomer.support.bundled import is_shipped

_TOKENS = re.compile(r'"""[\s\S]*?"""|"(?:\\.|[^"\\\n])*"|#.*|\w+|\S')
_is_shipped = lru_cache(is_shipped)


class Asked(NamedTuple):
    """Identifies a prompt, so that a replay can tell whether it has come to the same one."""

    question: str
    code: str
    """A digest of the game's own functions that were running, without their comments and layout. Those that ship with
    Dweomer are left out, so that a prompt outlasts an upgrade."""
    runs_shipped_code: bool | None = None
    """None in a save from the first release, whose digest covers the shipped functions too."""

    def has_code_of(self, saved: Asked) -> bool:
        cannot_tell = saved.runs_shipped_code is None and bool(self.runs_shipped_code)
        return self.code == saved.code or cannot_tell


class Progress(NamedTuple):
    """How far an action has got through its prompts."""

    answers: tuple[Any, ...]
    asked: tuple[Asked, ...]
    """One for each answer, and one for the open prompt."""
    messages_sent: int
    """How many of the action's messages the host has had already."""

    def reaching(self, suspend: Suspend, new_messages: int) -> Progress:
        """The progress after a replay with these answers has stopped at the next prompt."""
        asked = (*self.asked[: len(self.answers)], suspend.asked())
        return Progress(self.answers, asked, self.messages_sent + new_messages)


NOT_STARTED = Progress((), (), 0)


class Waiting(NamedTuple):
    """An action that is stopped at a prompt."""

    request: Request
    progress: Progress
    prompt: Prompt


class Suspend(Fault):
    """Stops an action at a prompt that has no answer yet."""

    def __init__(self, prompt: Prompt, messages: Sequence[str]) -> None:
        super().__init__(
            "no-answer", f'nothing answers "{prompt.question}"', "use `run` or `act`, which give the prompt"
        )
        self.prompt = prompt
        self.messages = list(messages)

    def asked(self) -> Asked:
        running = [function.extent for function in self.functions if function.extent]
        own = [extent.text for extent in running if not _is_shipped(extent.source.path)]
        words = [word for text in own for word in _TOKENS.findall(text) if not word.startswith(("#", '"""'))]
        digest = hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:16]
        return Asked(self.prompt.question, digest, len(own) < len(running))


class ReplayBridge(Bridge):
    """Answers each prompt with the next of the answers so far, and stops the action when they run out."""

    progress = NOT_STARTED
    answers_used = 0

    def replay(self, progress: Progress) -> None:
        self.progress = progress
        self.answers_used = 0

    def answer(self, prompt: prompts.Prompt) -> Value:
        answers, asked, _ = self.progress
        position = self.answers_used
        if position >= len(answers):
            raise Suspend(self._for_host(prompt), self.machine.world.messages)
        if position < len(asked) and asked[position].question != prompt.question:
            raise Fault("replay", "the action went another way while its prompt was open", "start it again")
        self.answers_used += 1
        return prompt.accept(self._converted_answer(answers[position], prompt))

    def _for_host(self, prompt: prompts.Prompt) -> Prompt:
        menu = prompt.menu
        labels = [self.machine.label(each) for each in menu] if isinstance(menu, tuple) else []
        return Prompt(
            question=prompt.question,
            options=self.to_python(menu),
            labels=labels,
            wants=prompt.describe_allowed(labels),
            style=prompt.style,
            may_cancel=prompt.may_cancel,
            keys=self.to_python(prompt.usable_keys),
            takes_text=prompt.allowed is TEXT,
            hints=self.to_python(prompt.hints),
        )

    def _converted_answer(self, answer: Any, prompt: prompts.Prompt) -> Value:
        """The value that an answer stands for, or else some value that the prompt will refuse."""
        if answer is None:
            return None
        answer = from_numpy(answer)
        if type(answer) is str and answer in prompt.usable_keys:
            return answer
        if isinstance(prompt.allowed, Type):
            try:
                return self.to_script(answer, prompt.allowed)
            except Mismatch:
                pass
        for option in prompt.allowed if isinstance(prompt.allowed, tuple) else ():
            if self._stands_for(answer, option):
                return option
        return answer if type(answer) in (int, str) else WrongAnswer(answer)

    def _stands_for(self, answer: Any, option: Value) -> bool:
        if type(option) is not Entity:
            seen = self.to_python(option)
            if type(answer) is float and type(option) is Fraction:
                return float(option) == answer
            return isinstance(seen, bool) == isinstance(answer, bool) and self.bindings.same(seen, answer)
        if isinstance(answer, public.Entity | EntityId):  # by id, since each replay makes its entities afresh
            return answer.id == option.number and getattr(answer, "_session", self.session) is self.session
        return HOST in option.cells and option.cells[HOST].identity == self.bindings.identity(answer)


class EntityId(NamedTuple):
    """An entity that an earlier answer named, in a game that has since been restored."""

    id: int


class WrongAnswer:
    """Wraps a Python value that has no form in a script, so that an error message can show it."""

    def __init__(self, answer: object) -> None:
        self._answer = answer

    def __str__(self) -> str:
        return repr(self._answer)
