"""Exit statuses, and checking what a command was given."""

import argparse
from pathlib import Path

FINE = 0
SCRIPT_AT_FAULT = 1
CALL_AT_FAULT = 2


class UsageError(Exception):
    """The call is at fault, and not a script."""


def require_extra(module: str, extra: str) -> None:
    from importlib.util import find_spec

    if find_spec(module) is None:
        raise UsageError(f'this command needs {module}; install it with: pip install "dweomer[{extra}]"')


def search_path(options: argparse.Namespace) -> list[Path]:
    for folder in options.path:
        if not folder.is_dir():
            raise UsageError(f"--path {folder}: there is no such folder")
    return list(options.path)


def is_one_file(options: argparse.Namespace) -> bool:
    """Whether the scenario is a file with nothing added by flags, so that its build can be cached."""
    return bool(options.file) and options.expression is None and not options.use


def scenario_file(options: argparse.Namespace) -> Path:
    file: Path = options.file
    if file.is_dir():
        raise UsageError(f"{file} is a folder; `{options.command}` takes one scenario file")
    if not file.exists():
        raise UsageError(f"{file}: there is no such file")
    return file
