"""Saved games: a machine's state goes in and JSON comes out, and the reverse, even after the scripts are edited.

The rule: a saved value comes back in its own place, or is kept aside with a warning. It never lands in another's.

Start with `writing.py` and `reading.py`. If the scripts have changed, `migration.py` first rewrites the save's names to
today's, with the help of the `manifest.py` that the save carries. What has no place is held in an `aside.py` record.
"""
