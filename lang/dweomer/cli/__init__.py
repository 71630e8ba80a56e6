"""The `dweomer` command: arguments go in, and printed results and an exit status come out.

Start at `main.py`, which parses the arguments and calls `command` in the module that is named after the verb.
`loading.py` turns paths into packages of scripts, and `usage.py` has the exit statuses.
"""

from dweomer.cli.main import main

__all__ = ["main"]
