"""The fast back end: a checked program lowered to Python code, and the cache that keeps it."""
