import sys

from dweomer.cli.main import script

sys.exit(script())
