"""The Python API: a host's calls and objects go in, and results come out. `dweomer/__init__.py` lists what is public.

Start with `rules.py` and `game.py`, which hold the two classes that a host uses. Behind a game, `game_state.py` holds
its parts, `session.py` runs each action as a transaction, and `bridge.py` converts values. For the host's own objects,
`hosts.py` checks what is bound, `host_objects.py` reads them, `host_writes.py` works out the edits to them,
`host_edits.py` makes those, and `handover.py` puts them in order.

Pickles name these modules and their classes, so a class that can be pickled must stay importable from its module.
"""
