"""Runs under Pyodide while a site is built, and compiles the modules that a browser would compile at each start."""

import importlib.util
import json
import marshal
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from dweomer.playground.session import Session

_SAMPLE = """\
use sandbox
observe rolled = roll(1d6)
test "it loads":
    expect turn == 0
"""
_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)
"""In the header of a .pyc: it is not to be compared with its source."""
_HASHED = ("dweomer/syntax/", "dweomer/support/")
"""The parser's prepared tables are named for the source in these folders, so they must keep it."""
_NEVER_NEEDED = re.compile(
    r"(_pyrepl|_pydecimal|_pydatetime|_pyio|ctypes|dbm|doctest|ftplib|html/parser|http|imaplib|mailbox|multiprocessing"
    r"|optparse|pdb|pickletools|pydoc\w*|smtplib|sqlite3|tarfile|unittest|wsgiref|xml|xmlrpc|zoneinfo)\b"
)
"""Large parts of Python's library, which are left out to keep the download small, unless a session loads them."""


def pack(app: Path, app_zip: Path, standard_zip: Path) -> None:
    """Zips the folder `app`, and Python's own library, with bytecode in place of each module that a session loads."""
    _use_everything(app)
    files = (file for file in sorted(app.rglob("*")) if file.is_file() and file.suffix != ".pyc")
    _write(app_zip, app, ((file.relative_to(app).as_posix(), file.read_bytes()) for file in files))
    standard = Path(next(each for each in sys.path if each.endswith(".zip")))
    with ZipFile(standard) as original:
        _write(standard_zip, standard, ((name, original.read(name)) for name in original.namelist()))


def _use_everything(app: Path) -> None:
    session = Session(Path("/sample"), app / "rulesets")
    place = {"file": "sample.dw", "before": _SAMPLE[: _SAMPLE.index("oll(")]}
    commands: dict[str, Mapping[str, object]] = {
        "check": {},
        "hover": place,
        "complete": place,
        "run": {"seed": 1, "answers": []},
        "test": {},
        "odds": {},
    }
    for command, arguments in commands.items():
        session.handle(json.dumps({"command": command, "files": [["sample.dw", _SAMPLE]], **arguments}))


def _write(target: Path, home: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """`home` is where the files are imported from, both now and in the browser."""
    loaded = {str(getattr(module, "__file__", "")) for module in [*sys.modules.values()]}
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=9) as archive:
        for name, contents in files:
            is_loaded = name.endswith(".py") and str(home / name) in loaded
            keeps_source = name.startswith(_HASHED) or not (is_loaded or _NEVER_NEEDED.match(name))
            if keeps_source:
                archive.writestr(name, contents)
            if is_loaded:
                code = compile(contents, home / name, "exec", dont_inherit=True, optimize=2)
                place = importlib.util.cache_from_source(name) if keeps_source else f"{name}c"
                archive.writestr(place, importlib.util.MAGIC_NUMBER + _UNCHECKED + marshal.dumps(code))
