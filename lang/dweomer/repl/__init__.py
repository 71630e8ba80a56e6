"""The REPL: typed lines go in, and a game's messages, changes and values come out.

Start with `shell.py`, which handles one input. `terminal.py` reads inputs at a terminal, and `cli/repl.py` from a pipe.
It drives the game through the public API, but also uses the parser, and the private type names of `Name` and `Record`.
"""
