"""A script and a place in it go in. Completions, hover text, definitions or formatted text come out.

The language server, the REPL and `dweomer fmt` share this, and it knows no protocol. Start at `navigation.py`, which
reads what the checker recorded. `completion.py` and `formatter.py` each stand alone.
"""
