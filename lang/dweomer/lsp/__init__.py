"""The language server: an editor's requests go in over standard input, and answers and diagnostics come out.

Start at `server.py`, which translates between the protocol and `editing/`. `workspace.py` keeps the checked state of
the open scripts.
"""
