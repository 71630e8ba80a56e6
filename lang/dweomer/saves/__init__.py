"""Saved games: versioned JSON that is keyed by names, and so outlives edits to the scripts."""
