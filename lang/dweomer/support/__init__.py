"""Plumbing that every stage shares. It imports nothing else of Dweomer's.

`system.py` is the only door to the platform, and `wording.py` has the phrases that messages share.
"""
