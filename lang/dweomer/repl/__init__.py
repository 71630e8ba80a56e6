"""The REPL. It drives a game through the public API alone."""
