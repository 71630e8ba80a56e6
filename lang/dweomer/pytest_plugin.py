"""Collects the `test` blocks of `.dw` files, one pytest item each. Installing Dweomer turns it on."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from dweomer.checker.loader import Loader
    from dweomer.driver.libraries import Libraries
    from dweomer.odds.analysis import Analysis
    from dweomer.syntax.source import Span

_LOADER: "pytest.StashKey[Loader]" = pytest.StashKey()
_LIBRARIES: "pytest.StashKey[Libraries]" = pytest.StashKey()
_HAS_TEST = re.compile(r'(^|[\r\n])test\s*"')


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("dweomer_path", "more folders in which Dweomer's `use` looks", type="paths", default=[])


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() == ".dw" and (file_path.name.startswith("test_") or _has_test(file_path.read_bytes())):
        return ScriptFile.from_parent(parent, path=file_path)
    return None


def _has_test(data: bytes) -> bool:
    return bool(_HAS_TEST.search(data.decode(json.detect_encoding(data), errors="replace")))


def _item_name(title: str, taken: set[str]) -> str:
    """A name by which pytest can select this test alone. It splits a node id at `::`, and prints one to a line."""
    name = base = re.sub(r"\s", " ", re.sub(":{2,}", ":", title)).strip() or "test"
    number = 1
    while name in taken:
        number += 1
        name = f"{base} ({number})"
    taken.add(name)
    return name


class ScriptFile(pytest.File):
    """Collecting only parses. The check waits for the first test, so a mistake in one ruleset stops no other tests."""

    def collect(self) -> Iterator[pytest.Item]:
        from dweomer.checker.loader import Loader
        from dweomer.syntax import ast

        if _LOADER not in self.config.stash:
            self.config.stash[_LOADER] = Loader(self.config.getini("dweomer_path"))
        self._package = self.config.stash[_LOADER].containing(self.path)
        modules = [file.parsed.module for file in self._package.files]
        own = [module for module in modules if Path(module.span.source.path).resolve() == self.path.resolve()]
        tests = [node for module in own for node in module.declarations if isinstance(node, ast.Test)]
        if not tests and isinstance(self.checked, str):
            raise self.CollectError(self.checked)
        taken: set[str] = set()
        for test in tests:
            yield ScriptTest.from_parent(self, name=_item_name(test.title, taken), span=test.span)

    @cached_property
    def checked(self) -> "Analysis | str":
        """The program, or its diagnostics."""
        from dweomer.driver.libraries import Libraries
        from dweomer.odds.analysis import Analysis
        from dweomer.syntax.diagnostics import CheckError

        try:
            return Analysis(self.config.stash.setdefault(_LIBRARIES, Libraries()).build(self._package))
        except CheckError as error:
            return str(error)

    def teardown(self) -> None:
        vars(self).pop("checked", None)


class ScriptTest(pytest.Item):
    def __init__(self, *, span: "Span", **arguments: Any) -> None:
        super().__init__(**arguments)
        self._span = span
        self.funcargs: dict[str, object] = {}  # some other plugins take every item for a function

    def runtest(self) -> None:
        from dweomer.odds.testing import TEST_SAMPLES, judge
        from dweomer.syntax.diagnostics import render

        assert isinstance(self.parent, ScriptFile)
        analysis = self.parent.checked
        if isinstance(analysis, str):
            pytest.fail(analysis, pytrace=False)
        verdict = judge(analysis, next(t for t in analysis.program.tests if self._span.contains(t.function.span)))
        reasons = verdict.caveats()
        if why := verdict.why_sampled:
            reasons.insert(0, f"checked on {TEST_SAMPLES:,} samples, not on every outcome: see {why.span}")
        if verdict.why_sampled or verdict.is_unsure:
            self.warn(SampledWarning(("unsure: " if verdict.is_unsure else "") + "; ".join(reasons)))
        if verdict.failures:
            pytest.fail("\n\n".join(map(render, verdict.failures)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._span.line - 1, self.name


class SampledWarning(pytest.PytestWarning):
    """A test had too many outcomes to check them all."""
