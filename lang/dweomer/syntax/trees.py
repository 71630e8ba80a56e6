"""Parsing a file only if its tree has not been stored."""

import pickle
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dweomer.support.entries import write_entry
from dweomer.syntax import stored
from dweomer.syntax.encoding import decode
from dweomer.syntax.parser import Parsed, build_tables, parse, tables_name
from dweomer.syntax.source import Source


def parse_unless_stored(source: Source) -> Parsed:
    name = _name(source)
    if contents := stored.fetch(name):
        found: Parsed = pickle.loads(contents)
        found.module.span.source.path = source.path
        return found
    parsed = parse(source)
    if not parsed.problems:
        with suppress(RecursionError):  # too deep to pickle, so it is parsed again each time
            stored.store(name, pickle.dumps(parsed))
    return parsed


def prepare(scripts: Iterable[Path], folder: Path) -> None:
    """Fill a folder for `stored.PREPARED`, with Lark's tables and the trees of these scripts."""
    folder.mkdir(parents=True, exist_ok=True)
    write_entry(folder / tables_name(), build_tables())
    for script in scripts:
        source = decode(script.name, script.read_bytes())
        if not (parsed := parse(source)).problems:
            write_entry(folder / _name(source), pickle.dumps(parsed))


def _name(source: Source) -> str:
    """Which characters can be in a name depends on Python's version of Unicode."""
    return stored.name_for("tree", source.text, "" if source.text.isascii() else unicodedata.unidata_version)
