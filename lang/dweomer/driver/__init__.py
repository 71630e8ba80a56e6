"""Paths of scripts go in, and a `Build` comes out: a checked program that is ready for either back end.

Start at `cache.py`, which runs the checker and the compiler unless the user's cache already has their work.
`build.py` is the result, and `packing.py` turns one into bytes and back.
"""
