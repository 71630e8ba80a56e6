"""Definitions as they stand after overlays, as data for `show`, `diff`, the REPL and the docs."""
