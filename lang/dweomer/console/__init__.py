"""What the command line and the REPL both print."""
