"""Collects the `test` blocks of `.dw` files, one pytest item each. Installing Dweomer turns it on."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from dweomer.checker.program import Scenario
    from dweomer.odds.analysis import Analysis

_HAS_TEST = re.compile(rb'^(\xef\xbb\xbf)?test\s*"', re.MULTILINE)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("dweomer_path", "more folders in which Dweomer's `use` looks", type="paths", default=[])


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix == ".dw" and (file_path.name.startswith("test_") or _HAS_TEST.search(file_path.read_bytes())):
        return ScriptFile.from_parent(parent, path=file_path)
    return None


class ScriptFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from dweomer.checker.loader import Loader
        from dweomer.odds.analysis import Analysis
        from dweomer.syntax.diagnostics import CheckError

        try:
            analysis = Analysis(Loader(self.config.getini("dweomer_path")).containing(self.path))
        except CheckError as error:
            raise self.CollectError(str(error)) from None
        for test in analysis.program.tests:
            if Path(test.function.span.source.path).resolve() == self.path.resolve():
                yield ScriptTest.from_parent(self, name=test.title, analysis=analysis, test=test)


class ScriptTest(pytest.Item):
    def __init__(self, *, analysis: "Analysis", test: "Scenario", **arguments: Any) -> None:
        super().__init__(**arguments)
        self._analysis, self._test = analysis, test

    def runtest(self) -> None:
        from dweomer.odds.testing import TEST_SAMPLES, judge
        from dweomer.syntax.diagnostics import render

        verdict = judge(self._analysis, self._test)
        if verdict.why_sampled:
            reason = f"checked on {TEST_SAMPLES:,} samples, not on every outcome: see {verdict.why_sampled.span}"
            self.warn(SampledWarning(reason))
        if verdict.failures:
            pytest.fail("\n\n".join(map(render, verdict.failures)), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self._test.function.span.line - 1, self.name


class SampledWarning(pytest.PytestWarning):
    """A test had too many outcomes to check them all."""
