"""What is wrong with a script, as data, and the one renderer that shows it to a person."""

import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dweomer.syntax.source import Span

_TAB = "    "
_EXCERPT_WIDTH = 160


class Remark(NamedTuple):
    """A second place that helps to explain a diagnostic."""

    span: Span
    text: str


class Diagnostic(NamedTuple):
    code: str
    message: str
    span: Span
    label: str = ""
    """Printed beside the underline."""
    hint: str = ""
    """The likely fix."""
    related: tuple[Remark, ...] = ()
    notes: tuple[str, ...] = ()
    """Lines printed last, such as the script's call stack."""
    severity: str = "error"
    """Or "warning", for a likely mistake that does not stop the script from running."""

    def __str__(self) -> str:
        return render(self)

    def as_json(self) -> dict[str, object]:
        return {
            **_place(self.span),
            "severity": self.severity,
            "code": self.code,
            "message": self.message,
            "label": self.label,
            "hint": self.hint,
            "related": [{**_place(remark.span), "message": remark.text} for remark in self.related],
            "notes": list(self.notes),
        }


class ScriptError(Exception):
    """A script is at fault. Its text is the rendered diagnostics."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(tuple(diagnostics))
        self.diagnostics = tuple(diagnostics)

    def __str__(self) -> str:
        return "\n\n".join(map(render, self.diagnostics))


class CheckError(ScriptError):
    """A script failed its check, so none of it ran."""


def in_reading_order(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """Sorted by place, with repeats left out."""
    distinct = {(d.span.source.path, d.span.start, d.code): d for d in reversed(list(diagnostics))}
    return [distinct[key] for key in sorted(distinct)]


def render(diagnostic: Diagnostic, heading: str = "") -> str:
    spans = [diagnostic.span, *(remark.span for remark in diagnostic.related)]
    margin = " " * max(len(str(span.line)) for span in spans)
    lines = [f"{heading or diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}"]
    lines += _excerpt(diagnostic.span, "^", diagnostic.label, margin)
    for remark in diagnostic.related:
        lines += _excerpt(remark.span, "-", remark.text, margin)
    if diagnostic.hint:
        lines.append(f" {margin} = help: {diagnostic.hint}")
    lines += [f" {margin} {note}" for note in diagnostic.notes]
    return "\n".join(printable(line).rstrip() for line in lines)


def printable(text: str) -> str:
    """The text without the control characters that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join("\ufffd" if unicodedata.category(c) in ("Cc", "Cs") and c not in "\n\t" else c for c in text)


def _place(span: Span) -> dict[str, object]:
    return {"file": span.source.path, "line": span.line, "column": span.column}


def _excerpt(span: Span, mark: str, label: str, margin: str) -> list[str]:
    text = span.source.line_text(span.line)
    before = text[: span.column - 1]
    rest = text[span.column - 1 :]
    if len(before) > _EXCERPT_WIDTH:
        before = "..." + before[-_EXCERPT_WIDTH // 2 :]
    if len(rest) > _EXCERPT_WIDTH:
        rest = rest[:_EXCERPT_WIDTH] + "..."
    underline = mark * max(1, width_of(rest[: span.end - span.start]))
    return [
        f" {margin}--> {span}",
        f" {margin} |",
        f" {span.line:>{len(margin)}} | " + (before + rest).replace("\t", _TAB),
        f" {margin} | {' ' * width_of(before)}{underline} {label}",
    ]


def width_of(text: str) -> int:
    """How many terminal cells the text fills."""
    shown = [c for c in text.replace("\t", _TAB) if not unicodedata.combining(c)]
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in shown)
