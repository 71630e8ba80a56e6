"""`dweomer lsp`"""

import argparse

from dweomer.cli.usage import FINE, require_extra, search_path


def command(options: argparse.Namespace) -> int:
    require_extra("pygls", "lsp")
    from dweomer.lsp.server import new_server

    new_server(search_path(options)).start_io()
    return FINE
