"""Run-time errors. A fault gathers the script's own call stack as it unwinds, and ends up as a diagnostic."""

from itertools import groupby
from typing import NamedTuple

from dweomer.ir.callables import Function
from dweomer.syntax.diagnostics import Diagnostic
from dweomer.syntax.source import Span

_SHOWN_CALLS = 12
DROPPED = "given"
"""The code of the fault that ends a run whose `given` is false. The odds leave such a run out, and report no error."""


class Call(NamedTuple):
    title: str
    subject: str
    """The entity whose member it is, if any."""
    span: Span


class Fault(Exception):
    def __init__(self, code: str, message: str, hint: str = "", *, label: str = "") -> None:
        super().__init__(code, message, hint)
        self.code = code
        self.message = message
        self.hint = hint
        self.label = label
        self.span: Span | None = None
        """The place of the error within the call that is being unwound."""
        self.calls: list[Call] = []
        """The stack trace, innermost first."""
        self.functions: list[Function] = []

    def leave(self, function: Function, first_argument: object) -> None:
        """Add the call that is being unwound to the stack trace."""
        subject = str(first_argument) if function.is_member else ""
        self.calls.append(Call(function.title, subject, self.span or function.span))
        self.functions.append(function)
        self.span = None

    def diagnostic(self, fallback: Span, *notes: str) -> Diagnostic:
        message = self.message
        calls = self.calls
        lines = [f"  in {call.title}{call.subject and f' of {call.subject}'}, at {call.span}" for call in calls]
        hint = self.hint
        if self.code == "too-deep" and (cycle := self._cycle_of_stats()):
            message = f"these stats depend on each other: {cycle}"
            hint = "read `base(...)` in one of the links, or write a floor or a cap with `at least` or `at most`"
            lines = list(dict.fromkeys(lines))
        elif self.code == "too-deep":
            repeating = [call for call in dict.fromkeys(calls) if calls.count(call) > 2]
            names = list(dict.fromkeys(call.subject for call in repeating if call.subject))
            names = names or list(dict.fromkeys(f"`{call.title}`" for call in repeating))
            message += f", in a cycle through {', '.join(sorted(names))}" if names else ""
            lines = [line + (" (again and again)" if lines.count(line) > 2 else "") for line in dict.fromkeys(lines)]
        lines = [line for line, _ in groupby(lines)]
        if len(lines) > _SHOWN_CALLS:
            lines[_SHOWN_CALLS - 3 : -2] = [f"  ... {len(lines) - _SHOWN_CALLS + 1} more ..."]
        stack = ["= stack, innermost first:", *lines] if len(calls) > 1 else []
        span = calls[0].span if calls else self.span or fallback
        return Diagnostic(self.code, message, span, self.label, hint, notes=(*stack, *notes))

    def _cycle_of_stats(self) -> str:
        """Link by link, if the calls were going round and round through modifiers."""
        stack = zip(reversed(self.functions), reversed(self.calls), strict=True)
        links = [f"`{function.stat}` (by {call.subject})" for function, call in stack if function.stat]
        for end, link in enumerate(links):
            if link in links[:end] and links.count(link) > 2:
                first, *others = links[links.index(link) : end + 1]
                return f"{first} reads {', which reads '.join(others)}"
        return ""


def out_of_stack() -> Fault:
    return Fault("too-deep", "this is nested too deep to work out", "use a loop instead")


class Halt(Exception):
    """`halt`: ends the outermost action, and keeps what has happened."""
