"""`%%dweomer`, which runs a notebook's cell as `dweomer odds` would run a file, and takes the same flags."""

import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from IPython.core.error import UsageError as MagicError
from IPython.display import DisplayHandle, Pretty

from dweomer.api.shown_odds import Cases
from dweomer.cli.main import parse_arguments
from dweomer.cli.odds import answer, write_plot
from dweomer.cli.usage import UsageError
from dweomer.console.progress import Listeners
from dweomer.syntax.diagnostics import ScriptError

_SECONDS_BETWEEN_UPDATES = 0.5


def register(shell: Any) -> None:
    shell.register_magic_function(_odds, "cell", "dweomer")


def _odds(line: str, cell: str) -> Cases | None:
    """The odds of the scenario in this cell. For the flags, write `%%dweomer --help`."""
    # IPython shows a MagicError as its message alone, with no traceback, and stops a run of all cells there.
    try:
        flags = shlex.split(line, posix=sys.platform != "win32")
        options = parse_arguments(["odds", "-e", cell, *(flag.strip("\"'") for flag in flags)])
    except ValueError as error:
        raise MagicError(f"the flags cannot be read: {error}") from None
    except SystemExit as stop:  # argparse has already said why
        if not stop.code:
            return None
        raise MagicError("for the flags, write `%%dweomer --help`") from None
    if options.json or options.csv:
        raise MagicError("for data in a notebook, call `.rows()` on the cell's result, which is `_`")
    try:
        report = answer(options, _showing_progress)
        if options.plot:
            write_plot(report, options.plot)
    except ScriptError as error:
        raise MagicError(f"the scenario is at fault\n\n{error}") from None
    except (UsageError, OSError) as error:
        raise MagicError(str(error)) from None
    return Cases(report)


@contextmanager
def _showing_progress(cases: int | None) -> Iterator[Listeners]:
    """One line of output, which appears only if the work takes a while."""
    line: Any = DisplayHandle()
    done = 0.0
    started = shown_at = time.monotonic()

    def advance(share: float) -> None:
        nonlocal done, shown_at
        done += share
        if time.monotonic() - shown_at > _SECONDS_BETWEEN_UPDATES:
            text = Pretty(f"Working out the odds: {int(done)}{f' of {cases}' if cases else ''} cases done")
            (line.display if shown_at == started else line.update)(text)
            shown_at = time.monotonic()

    try:
        yield Listeners(advance, lambda _: advance(0))
    finally:
        if shown_at != started:
            line.update(Pretty(""))
