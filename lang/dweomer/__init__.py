"""Dweomer: a scripting language for game item effects. All that is public is named here."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dweomer.api.changes import Change as Change
    from dweomer.api.game import Game as Game
    from dweomer.api.hosts import Bind as Bind
    from dweomer.api.hosts import HostError as HostError
    from dweomer.api.odds import scenario_odds as scenario_odds
    from dweomer.api.results import Result as Result
    from dweomer.api.rules import Rules as Rules
    from dweomer.api.rules import load as load
    from dweomer.api.shown_odds import Odds as Odds
    from dweomer.api.values import Dice as Dice
    from dweomer.api.values import Effect as Effect
    from dweomer.api.values import Entity as Entity
    from dweomer.api.values import Message as Message
    from dweomer.api.values import Name as Name
    from dweomer.api.values import Prompt as Prompt
    from dweomer.api.values import Record as Record
    from dweomer.runtime.limits import Limits as Limits
    from dweomer.saves.files import SaveError as SaveError
    from dweomer.syntax.diagnostics import CheckError as CheckError
    from dweomer.syntax.diagnostics import Diagnostic as Diagnostic
    from dweomer.syntax.diagnostics import ScriptError as ScriptError

_HOMES = {
    "api.changes": ["Change"],
    "api.odds": ["scenario_odds"],
    "api.game": ["Game"],
    "api.hosts": ["Bind", "HostError"],
    "api.results": ["Result"],
    "api.rules": ["Rules", "load"],
    "api.shown_odds": ["Odds"],
    "api.values": ["Dice", "Effect", "Entity", "Message", "Name", "Prompt", "Record"],
    "runtime.limits": ["Limits"],
    "saves.files": ["SaveError"],
    "syntax.diagnostics": ["CheckError", "Diagnostic", "ScriptError"],
}


def load_ipython_extension(shell: object) -> None:
    """What `%load_ext dweomer` calls, to add `%%dweomer` to a notebook."""
    import_module("dweomer.notebook").register(shell)


if not TYPE_CHECKING:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __dir__():
        return __all__

    def __getattr__(name):
        # Imported on first use, so that a command, or pytest loading our plugin, pays only for what it needs.
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"dweomer.{home}"), name)
        raise AttributeError(f"module 'dweomer' has no attribute {name!r}")
