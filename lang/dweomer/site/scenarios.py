"""A `dweomer odds` fence in a docstring or page, checked and worked out."""

import re
from collections.abc import Sequence
from functools import cached_property
from textwrap import dedent

from dweomer.checker.loader import Loader, Package
from dweomer.checker.symbols import Shape
from dweomer.driver.libraries import Libraries
from dweomer.ir.program import Kind
from dweomer.odds.analysis import Analysis, Method
from dweomer.runtime.scenarios import Case
from dweomer.site.charts import charts_of
from dweomer.site.names import Names
from dweomer.syntax.diagnostics import CheckError, Diagnostic
from dweomer.syntax.source import Source, Span

FENCE = re.compile(r"^```dweomer odds\n(.*?)\n```$", re.MULTILINE | re.DOTALL)


class WorkedOut:
    def __init__(self, package: Package, code: Span, cases: Sequence[Case], chart: str) -> None:
        self._package = package
        self._cases = cases
        self.code = code
        self.chart = chart

    @cached_property
    def names(self) -> Names:
        """This checks the libraries again, so it waits until the code is to be shown."""
        return Names.of(self._package)

    @cached_property
    def subjects(self) -> set[str]:
        """The kinds and types that it names, and the kinds that its `vary` lines go through."""
        named = (each for each in self.names.used_in(self.code.source) if isinstance(each, Shape))
        varied = (setting.value for case in self._cases for setting in case if isinstance(setting.value, Kind))
        return {each.name for each in named} | {each.name for each in varied}


class Scenarios:
    """A docstring may be shown on many pages, but each of its scenarios is worked out once for a ruleset."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._libraries = Libraries()
        self._done: dict[tuple[object, ...], WorkedOut] = {}

    def worked_out(self, code: str, place: Span, rulesets: Sequence[str] = ()) -> WorkedOut:
        """`place` is where the text that holds the fence begins. Raises ScriptError."""
        key = code, place.source.path, *rulesets
        if key not in self._done:
            source = Source(place.source.path, _in_place(code, place))
            package = self._loader.load_rulesets(rulesets, source)
            analysis = Analysis(self._libraries.build(package))
            cases = list(analysis.cases())
            results = [analysis.odds(case, Method()) for case in cases]
            end = len(source.text)
            if not any(odds.observations for odds in results):
                hint = "add a line such as `observe hp = x.hp`"
                message = "this scenario observes nothing"
                raise CheckError([Diagnostic("no-observation", message, Span(source, end, end), hint=hint)])
            span = Span(source, end - len(dedent(code)), end)
            self._done[key] = WorkedOut(package, span, cases, charts_of(results))
        return self._done[key]


def _in_place(code: str, place: Span) -> str:
    """On the lines that it has in its file, so that errors point there."""
    lines = r"\s*".join(re.escape(line.strip()) for line in code.splitlines())
    found = re.compile(lines).search(place.source.text, place.start)
    return "\n" * place.source.text.count("\n", 0, found.start() if found else 0) + dedent(code)
