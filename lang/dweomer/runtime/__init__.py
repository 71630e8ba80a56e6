"""A checked `Program`, a seed and the player's answers go in, and changes to a `World` come out. Each can be undone.

Start at `interpreter.py`, which defines the language. It and `compiled.py`, which runs the compiler's output, share the
base classes in `machine.py`, `entities.py` and `storage.py`. `world.py` has the state and its journal.
"""
