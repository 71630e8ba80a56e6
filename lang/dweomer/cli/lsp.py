"""`dweomer lsp`"""

import argparse
import sys

from dweomer.cli.usage import FINE, require_extra, search_path

_NOT_SHUT_DOWN = 1
"""The status that the protocol asks for when `exit` comes without `shutdown`."""


def command(options: argparse.Namespace) -> int:
    require_extra("pygls", "lsp")
    from dweomer.lsp.server import new_server

    server, handlers = new_server(search_path(options))
    # The server closes the stream that it is given, and the command line flushes stdout afterwards.
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        server.start_io(stdout=output)
    return FINE if handlers.was_shut_down else _NOT_SHUT_DOWN
