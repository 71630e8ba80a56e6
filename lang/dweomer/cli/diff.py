"""`dweomer diff`"""

import argparse
from textwrap import indent

from dweomer.checker.check import examine
from dweomer.cli.loading import loader_for, ruleset_package, with_mods
from dweomer.cli.usage import FINE, UsageError
from dweomer.console.printing import counted, show
from dweomer.reference.definitions import Catalogue, origin
from dweomer.reference.differences import differences
from dweomer.syntax.source import Source

_NO_SCRIPT = Source("<input>", "")


def command(options: argparse.Namespace) -> int:
    if not (options.second or options.mods):
        raise UsageError(f"give a second RULESET to compare with {options.first}, or a mod with --mod")
    loader = loader_for(options)
    first = ruleset_package(loader, options.first)
    second = ruleset_package(loader, options.second or options.first)
    if options.mods:  # they go on a new package, since the first may be the second or use it
        second = with_mods(loader, loader.load_rulesets([options.second or options.first], _NO_SCRIPT), options)
    found = differences(Catalogue(examine(first)), Catalogue(examine(second)))
    for difference in found:
        show(f"{difference.mark} {difference.subject}  ({origin(difference.layer)})")
        for detail in filter(None, (*difference.figures, difference.why)):
            show(indent(detail, "    "))
    show(f"\n{counted(len(found), 'difference')}" if found else "no differences")
    return FINE
