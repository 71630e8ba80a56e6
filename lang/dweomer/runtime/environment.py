"""What a game can ask of its player or host. This base class stands for having neither, and they override it."""

from collections.abc import Sequence

from dweomer.runtime.faults import Fault
from dweomer.runtime.prompts import Prompt
from dweomer.runtime.values import Cells, Entity, Value, describe


class Environment:
    takes_effects = False

    def answer(self, prompt: Prompt) -> Value:
        """Asked when no answer is queued."""
        hint = f"queue one first with `answer`; it allows {prompt.describe_allowed()}"
        raise Fault("no-answer", f"nothing answers {describe(prompt.question)}", hint)

    def hear(self, message: str) -> None:
        """Called for each message as it is said, although an error may yet roll it back."""

    def meet(self, entity: Entity) -> None:
        """Called for each new entity."""

    def is_bound(self, name: str) -> bool:
        return False

    def question(self, name: str, arguments: Sequence[Value]) -> Value:
        hint = "give the `extern def` a body, which stands in when there is no host"
        raise Fault("no-host", f"only a host game can answer `{name}`", hint)

    def emit(self, name: str, arguments: Sequence[Value]) -> None:
        """An effect for the host, to be handed over if the action commits."""

    def fetch(self, cells: Cells, key: str) -> None:
        """Fill in a field that one of the host's objects owns."""
