"""`dweomer show`"""

import argparse

from dweomer.checker.check import examine
from dweomer.cli.loading import loader_for, ruleset_package, with_mods
from dweomer.cli.usage import FINE, UsageError
from dweomer.console.printing import show
from dweomer.reference.definitions import Catalogue
from dweomer.reference.listing import listing_of


def command(options: argparse.Namespace) -> int:
    loader = loader_for(options)
    catalogue = Catalogue(examine(with_mods(loader, ruleset_package(loader, options.ruleset), options)))
    try:
        show(listing_of(catalogue, options.name))
    except LookupError as error:
        raise UsageError(f"in {options.ruleset}, {error}") from None
    return FINE
