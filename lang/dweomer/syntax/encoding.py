"""Bytes to text."""

import json

from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.source import Source, Span


def decode(path: str, data: bytes) -> Source:
    """Reads UTF-8, UTF-16 and UTF-32, with or without a byte-order mark. Raises CheckError."""
    encoding = json.detect_encoding(data)
    try:
        return Source(path, data.decode(encoding))
    except UnicodeDecodeError as error:
        source = Source(path, data.decode(encoding, errors="replace"))
        offset = len(Source(path, error.object[: error.start].decode(encoding, errors="replace")).text)
        span = Span(source, offset, offset + 1)
        problem = Diagnostic("encoding", "this file is not UTF-8 text", span, hint="save the file as UTF-8")
        raise CheckError([problem]) from None
