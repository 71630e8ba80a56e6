"""Text, diagnostics and odds go in, and what a terminal or a pipe should show comes out.

Both the command line and the REPL print through here. Start at `printing.py`. `charts.py` draws odds as bars.
"""
