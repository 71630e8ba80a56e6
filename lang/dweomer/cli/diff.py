"""`dweomer diff`"""

import argparse
from textwrap import indent

from dweomer.checker.check import examine
from dweomer.cli.loading import loader_for, ruleset_package
from dweomer.cli.usage import FINE
from dweomer.console.printing import counted, show
from dweomer.reference.definitions import Catalogue, origin
from dweomer.reference.differences import differences


def command(options: argparse.Namespace) -> int:
    loader = loader_for(options)
    found = differences(*(Catalogue(examine(ruleset_package(loader, name))) for name in options.rulesets))
    for difference in found:
        show(f"{difference.mark} {difference.subject}  ({origin(difference.layer)})")
        for detail in filter(None, (*difference.figures, difference.why)):
            show(indent(detail, "    "))
    show(f"\n{counted(len(found), 'difference')}" if found else "no differences")
    return FINE
