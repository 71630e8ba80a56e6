"""A scenario that is typed, after `-e` or in a notebook, and not saved in a file."""

from textwrap import dedent

from attrs import evolve

from dweomer.checker.loader import Loader, Package
from dweomer.syntax import ast
from dweomer.syntax.source import Source


def load_typed(loader: Loader, code: str) -> Package:
    """If it observes nothing and ends in an expression, it observes that as `value`."""
    package = loader.load_text(Source("<input>", dedent(code)))
    file = package.files[0]
    module = file.parsed.module
    last = module.statements[-1] if module.statements else None
    if isinstance(last, ast.Evaluate) and not any(isinstance(node, ast.Observe) for node in ast.walk(module)):
        observe = ast.Observe(last.span, ast.Name(last.span, "value"), last.value, is_implied=True)
        file.parsed = evolve(file.parsed, module=evolve(module, statements=(*module.statements[:-1], observe)))
    return package
