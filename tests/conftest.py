import gc
import json
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest

import dweomer
from dweomer.cli import main

# As the command line does. Checked rulesets are large and last long, so frequent searches for garbage find little.
gc.set_threshold(500_000, 50, 100)


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture(autouse=True, scope="session")
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        # Many tests start Python again, which would otherwise compile Dweomer's source each time.
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        yield


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves text or bytes in an empty working folder, and gives the name back."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def cli(capsys):
    """Runs the command line in this process."""

    def cli(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capsys.readouterr())

    return cli


@pytest.fixture
def load(write):
    """Rules from text. A second call stands for an edit of the same file."""
    return lambda text, *others: dweomer.load(write("rules.dw", dedent(text)), *others)
