"""Bytes to text. A file is read when its encoding is certain; otherwise the likely one is named."""

import codecs

from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.source import Source, Span

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def decode(path: str, data: bytes) -> Source:
    encoding = next((name for mark, name in _MARKS.items() if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in data:
        raise _refusal(Span(Source(path, ""), 0, 0), "this file is not UTF-8 text; it looks like UTF-16, or binary")
    try:
        return Source(path, data.decode(encoding))
    except UnicodeDecodeError as error:
        source = Source(path, data.decode(encoding, errors="replace"))
        offset = len(Source(path, data[: error.start].decode(encoding, errors="replace")).text)
        cause = "is not UTF-8; it looks like Windows-1252" if encoding == "utf-8" else f"is damaged {encoding.upper()}"
        raise _refusal(Span(source, offset, offset + 1), f"this file {cause}") from None


def _refusal(span: Span, message: str) -> CheckError:
    return CheckError([Diagnostic("encoding", message, span, hint="save the file as UTF-8")])
