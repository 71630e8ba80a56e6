"""Plumbing that every stage shares. It imports nothing else of Dweomer's.

Start at `system.py`, which has all that differs between platforms: the clock, memory, terminals, folders and files.
`stack.py` makes room for deep scripts, `wording.py` has the phrases that messages share, and `plain.py` is a base for
small value classes.
"""
