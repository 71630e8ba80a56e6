"""The `dweomer` command."""

from dweomer.cli.main import main

__all__ = ["main"]
