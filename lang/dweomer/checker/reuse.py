"""When the check of a library can serve each scenario or test file that uses it.

A script that only adds names of its own cannot change what its libraries mean, since they cannot see those names. One
that adds a kind, a member, an overlay or a `vary const` can, so it must be checked together with them.
"""

import hashlib

from attrs import evolve

from dweomer.checker.loader import File, Package
from dweomer.syntax import ast
from dweomer.syntax.parser import Parsed
from dweomer.syntax.source import Source, Span

_ONLY_ADD_A_NAME = (ast.Use, ast.Test, ast.Function, ast.Value, ast.Table, ast.Enum, ast.Record)


def leaves_libraries_alone(package: Package) -> bool:
    declarations = (node for file in package.files for node in file.parsed.module.declarations)
    only_adds_names = all(type(node) in _ONLY_ADD_A_NAME for node in declarations)
    return only_adds_names and not package.mods and not any(map(varies_a_constant, package.files))


def varies_a_constant(file: File) -> bool:
    module = file.parsed.module
    scenarios = [module.statements, *(node.body for node in module.declarations if isinstance(node, ast.Test))]
    return any(isinstance(line, ast.VaryConstant) for scenario in scenarios for line in scenario)


def libraries_of(package: Package) -> Package:
    """An empty script that uses the same libraries."""
    empty = Package("libraries", reach=package.reach)
    module = ast.Module(Span(Source("", ""), 0, 0), "", (), ())
    empty.files.append(File(empty, "", Parsed(module, (), (), frozenset())))
    return empty


def fingerprint(package: Package) -> str:
    """Of all that the checker reads in the package's libraries. If two are equal, so are their checks."""
    return _digest_of(package.in_order()[:-1])


def _digest_of(libraries: list[Package]) -> str:
    digest = hashlib.sha256()
    for library in libraries:
        uses = [place for place, other in enumerate(libraries) if other in library.reach]
        digest.update(ascii((library.name, library.is_standard, uses, len(library.files))).encode())
        for file in library.files:
            sources = {file.name: file.parsed.module.span.source, **file.sheets}
            digest.update(ascii([(name, each.path, len(each.text)) for name, each in sources.items()]).encode())
            for source in sources.values():
                digest.update(source.text.encode(errors="surrogatepass"))
    return digest.hexdigest()


def fingerprint_for_a_host(package: Package) -> str:
    """Of an empty script and its libraries. Empty if they could not be read.

    The scenarios in their folders count too, since an error in a host's code may point to one.
    """
    packages = package.in_order()
    if any(each.problems for each in packages):
        return ""
    scenarios = [(module.span.source.path, module.span.source.text) for each in packages for module in each.scenarios]
    mods = [packages.index(mod) for mod in package.mods]
    return hashlib.sha256(ascii((_digest_of(packages), mods, scenarios)).encode()).hexdigest()


def moved_onto(package: Package, libraries: Package) -> Package:
    """The same script, using an equal set of libraries that was loaded earlier."""
    moved = evolve(package, files=[], reach=libraries.reach)
    moved.files += (File(moved, file.name, file.parsed, file.sheets) for file in package.files)
    return moved
