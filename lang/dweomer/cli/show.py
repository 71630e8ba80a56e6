"""`dweomer show`"""

import argparse

from dweomer.checker.check import examine
from dweomer.cli.loading import loader_for, ruleset_package
from dweomer.cli.usage import FINE, UsageError
from dweomer.console.printing import show
from dweomer.reference.definitions import Catalogue
from dweomer.reference.listing import listing_of


def command(options: argparse.Namespace) -> int:
    catalogue = Catalogue(examine(ruleset_package(loader_for(options), options.ruleset)))
    try:
        show(listing_of(catalogue, options.name))
    except LookupError as error:
        raise UsageError(f"in {options.ruleset}, {error}") from None
    return FINE
