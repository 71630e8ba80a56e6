"""The shape of the package: which part may import which, and that it names nothing of any one game."""

import ast
import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

import pytest

import dweomer

PACKAGE = Path(dweomer.__file__).parent
LAYERS = """
    support syntax ir runtime compiler checker driver odds reports reference editing saves api __init__ highlighting
    console site lsp repl cli notebook playground freezing pytest_plugin __main__
""".split()  # noqa: SIM905
"""Each may import only from those before it."""
ONLY = {
    "ir": ("support", "syntax.source"),
    "saves": ("support", "ir", "runtime"),
}
"""These may import less than their place would allow."""
ANNOTATION_ONLY = {
    ("api.game", "api.rules"),
    ("compiler.emitter", "compiler.modules"),
    ("compiler.fused", "compiler.modules"),
    ("ir.callables", "ir.core"),
}
"""The imports that may close a circle. Each must stand under `if TYPE_CHECKING:`."""
GAME_WORDS = """
    amulet blessed creature curse cursed djinni dungeon emberfall hero inventory lamp monster nethack omega orb potion
    slashem sword wand weapon
""".split()  # noqa: SIM905


def sources(*suffixes):
    found = [path for path in PACKAGE.rglob("*") if path.suffix in suffixes and "_bundled" not in path.parts]
    assert len(found) > 50
    return [(path.relative_to(PACKAGE), path.read_text(encoding="utf-8")) for path in sorted(found)]


class Import(NamedTuple):
    importer: str
    imported: str
    is_annotation_only: bool


@pytest.fixture(scope="module")
def imports():
    return imports_in({module_name(path): text for path, text in sources(".py")})


def module_name(path):
    """Without `dweomer.`. A subpackage goes by its folder."""
    return ".".join(path.with_suffix("").parts).removesuffix(".__init__")


def imports_in(modules):
    """Every import of one of our modules by another, those inside functions included."""
    found = []
    for importer, text in modules.items():
        nodes = list(ast.walk(ast.parse(text)))
        guards = [node for node in nodes if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"]
        guarded = {statement for guard in guards for statement in guard.body}
        for node in nodes:
            for name in names_imported_by(node):
                first, *parts = name.split(".")
                while parts and ".".join(parts) not in modules:
                    parts.pop()
                if first == "dweomer":
                    found.append(Import(importer, ".".join(parts) or "__init__", node in guarded))
    return found


def names_imported_by(node):
    if isinstance(node, ast.ImportFrom):
        assert node.level == 0, "write imports in full, so that they can be searched for"
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def against_the_layers(imports):
    found = []
    for importer, imported, _ in imports:
        upper = importer.partition(".")[0]
        lower = imported.partition(".")[0]
        is_listed = upper not in ONLY or lower in (upper, *ONLY[upper]) or imported in ONLY[upper]
        if LAYERS.index(lower) > LAYERS.index(upper) or not is_listed:
            found.append(f"{importer} imports {imported}")
    return found


def circle_in(imports, allowed):
    graph = TopologicalSorter()
    for importer, imported, is_annotation_only in imports:
        if not (is_annotation_only and (importer, imported) in allowed):
            graph.add(importer, imported)
    try:
        graph.prepare()
    except CycleError as error:
        return error.args[1][::-1]
    return None


def test_the_package_knows_no_game():
    named = [
        f"{path}: {word}"
        for path, text in sources(".py", ".lark", ".dw")
        for word in sorted(set(re.findall(r"[A-Z]?[a-z]+|[A-Z]+", text.replace("NetHack", "nethack"))))
        if word.lower() in GAME_WORDS or re.sub("e?s$", "", word.lower()) in GAME_WORDS
    ]
    assert named == []


def test_each_layer_imports_only_from_those_below_it(imports):
    assert against_the_layers(imports) == []


def test_modules_import_each_other_in_no_circle(imports):
    assert circle_in(imports, ANNOTATION_ONLY) is None


@pytest.mark.parametrize("edge", sorted(ANNOTATION_ONLY))
def test_each_listed_exception_is_still_needed(imports, edge):
    assert circle_in(imports, ANNOTATION_ONLY - {edge})


@pytest.mark.parametrize(
    ("importer", "text"),
    [
        ("runtime.a", "from dweomer.checker.b import name"),
        ("compiler.a", "def late():\n    import dweomer.checker.b"),
        ("ir.a", "from dweomer.syntax import b"),
        ("api.a", "from dweomer import load"),
    ],
)
def test_an_import_against_the_layers_is_found(importer, text):
    assert against_the_layers(imports_in({importer: text, "checker.b": "", "syntax.b": ""}))


def test_a_circle_is_found_unless_it_is_listed_and_only_for_annotations():
    plain = imports_in({"a": "import dweomer.b", "b": "import dweomer.a"})
    guarded = imports_in({"a": "import dweomer.b", "b": "if TYPE_CHECKING:\n    import dweomer.a"})
    assert circle_in(plain, {("b", "a")}) and circle_in(guarded, set())
    assert circle_in(guarded, {("b", "a")}) is None
