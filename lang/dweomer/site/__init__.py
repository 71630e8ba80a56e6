"""Rulesets and Markdown pages go in, and the static site of `dweomer docs` comes out.

Start at `build.py`, which gathers the pages and runs Zensical on them. `sections.py` decides where each definition
goes. `pages.py` and `shape_page.py` write the reference, and `manual.py` prepares an author's own pages. `names.py`
asks the checker what each name means, so that `listings.py` can link it.
"""
