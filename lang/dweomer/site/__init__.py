"""Rulesets and Markdown pages go in, and the static site of `dweomer docs` comes out.

Start at `build.py`, which gathers the pages and runs Zensical on them. `sections.py` decides where each definition
goes, `pages.py` writes its Markdown, and `scenarios.py` works out the tables of odds.
"""
