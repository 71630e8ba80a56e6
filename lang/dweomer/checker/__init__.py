"""Syntax trees go in, and out comes either a `Program` in the IR or a list of diagnostics.

The checker finds the files, applies overlays, resolves names, checks types and effects, and desugars to the nodes of
`ir/core.py`. Start at `check.py`, which runs the passes in order. `statements.py` and `expressions.py` check a body.
"""
