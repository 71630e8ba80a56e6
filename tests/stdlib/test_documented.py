"""Hover, completion and the site have a line to show for everything that a script gets from Dweomer."""

from dweomer.checker.builtins import BUILTIN_NAMES
from dweomer.checker.loader import PRELUDE
from dweomer.checker.signatures import PLAIN_TYPES
from dweomer.reference.builtins import BUILTIN_DOCS
from dweomer.support.bundled import bundled_folders
from dweomer.syntax import ast
from dweomer.syntax.parser import parse
from dweomer.syntax.source import Source


def undocumented(text):
    """Public functions, methods, computed fields, events, types and kinds. A patch has its original's docs."""
    for node in parse(Source("", text)).module.declarations:
        is_patch = isinstance(node, ast.Overlay) and node.word == "patch"
        inner = node.change if isinstance(node, ast.Overlay) else node
        members = inner.members if isinstance(inner, ast.Entity) and not is_patch else ()
        for each in (node, *members):
            if isinstance(each, ast.Function | ast.Event | ast.Entity) and not each.doc and each.name.text[0] != "_":
                yield each.name.text


def test_the_standard_library():
    scripts = [PRELUDE, *bundled_folders()[0].glob("*.dw")]
    assert [f"{script.name}: {name}" for script in scripts for name in undocumented(script.read_text("utf-8"))] == []


def test_a_missing_docstring_is_found():
    text = 'def a():\n    pass\ndef b():\n    """Told."""\nextend type T:\n    def c -> Int:\n        return 1\n'
    assert list(undocumented(text)) == ["a", "c"]


def test_the_builtins():
    assert {*BUILTIN_NAMES, *PLAIN_TYPES} - set(BUILTIN_DOCS) == set(), "add a line to reference/builtins.py"
