"""The intermediate representation: what the checker gives, and what the interpreter, compiler and solver take.

Start at `program.py`, which is a whole checked program. The bodies of its functions are trees of the nodes in
`core.py`. This file imports nothing, because a game that starts from the cache must not pay to import `core.py`.
"""
