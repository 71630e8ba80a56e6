"""The REPL: typed lines go in, and a game's messages, changes and values come out.

Start with `shell.py`, which handles one input. `terminal.py` reads inputs at a terminal, and `cli/repl.py` from a pipe.
It plays the game through the public API. To explain one, it also looks at the game's session and its checked scripts.
"""
