"""A checked `Program` goes in, and a `Module` of Python bytecode comes out, which `runtime/linking.py` makes runnable.

Start at `modules.py`. `statements.py` and `expressions.py` lower each node of the IR to Python's `ast`, on top of
`emitter.py`. Compiled code must agree with the interpreter in results, errors and step counts.
"""
