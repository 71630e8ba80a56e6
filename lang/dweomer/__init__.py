"""Dweomer: a scripting language for game item effects."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dweomer.api import scenario_odds
    from dweomer.syntax.diagnostics import CheckError, ScriptError

__all__ = ["CheckError", "ScriptError", "scenario_odds"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that a command, or pytest loading our plugin, pays only for what it needs.
    if name not in __all__:
        raise AttributeError(f"module 'dweomer' has no attribute {name!r}")
    return getattr(import_module("dweomer.syntax.diagnostics" if name.endswith("Error") else "dweomer.api"), name)
