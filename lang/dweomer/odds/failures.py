"""Run-time errors as outcomes, which can be compared and merged."""

from attrs import evolve, frozen

from dweomer.ir.callables import Function
from dweomer.runtime.faults import DROPPED, Call, Fault
from dweomer.syntax.source import Span


@frozen
class Failure:
    code: str
    message: str
    hint: str
    label: str
    calls: tuple[Call, ...]
    span: Span | None

    @classmethod
    def of(cls, fault: Fault) -> "Failure":
        return cls(fault.code, fault.message, fault.hint, fault.label, tuple(fault.calls), fault.span)

    @classmethod
    def endless(cls, condition: Span) -> "Failure":
        hint = "make sure that its condition can always turn false"
        return cls("endless", "this loop can never end", hint, "", (), condition)

    @property
    def is_dropped(self) -> bool:
        """Whether it is no error, but a `given` that is false."""
        return self.code == DROPPED

    def fault(self) -> Fault:
        fault = Fault(self.code, self.message, self.hint, label=self.label)
        fault.calls = list(self.calls)
        fault.span = self.span
        return fault

    def leaving(self, function: Function, subject: str = "") -> "Failure":
        """With one more call on its stack, as `Fault.leave` does."""
        call = Call(function.title, subject, self.span or function.span)
        return evolve(self, calls=(*self.calls, call), span=None)

    def at(self, span: Span) -> "Failure":
        return evolve(self, span=span)
