"""Hints for an unknown name: which library to `use` for it."""

import re
from contextlib import suppress

from dweomer.checker.loader import Package, why_left_out
from dweomer.support.bundled import bundled_folders
from dweomer.syntax import ast


def where_declared(name: str, package: Package) -> str:
    """A hint, or nothing."""
    for scenario in (each for used in package.in_order() for each in used.scenarios):
        if any(isinstance(node, ast.Named) and node.name.text == name for node in scenario.declarations):
            return why_left_out(scenario)
    declaration = re.compile(rf"^(action def|def|const|var|kind|type|enum|record) {re.escape(name)}\b", re.MULTILINE)
    with suppress(OSError):
        for library in sorted(bundled_folders()[0].glob("*.dw")):
            if not name.startswith("_") and declaration.search(library.read_text(encoding="utf-8")):
                return f"the standard library has it: add `use {library.stem}`"
    return ""
