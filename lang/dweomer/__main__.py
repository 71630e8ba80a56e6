import sys

from dweomer.cli import main

sys.exit(main())
