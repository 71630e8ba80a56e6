"""A checked program goes in, and its definitions come out as data, as they stand after overlays.

`show`, `diff`, the REPL and the site all read from here. Start at `definitions.py`. `listing.py` prints one
definition, and `differences.py` compares two rulesets. `figures.py` fills in the figures that a docstring names.
"""
