"""Short ways to ask about a script that is given as text."""

import json
from textwrap import dedent

import pytest

from dweomer import ScriptError
from dweomer.checker.loader import Loader
from dweomer.driver.libraries import Libraries
from dweomer.odds.analysis import Analysis, Method
from dweomer.syntax.source import Source

_LIBRARIES = Libraries()


def analyse(text):
    package = Loader().load_text(Source("script.dw", dedent(text).lstrip("\n")))
    return Analysis(_LIBRARIES.build(package)) if "use nethack" in text else Analysis.of(package)


def odds_of(text, **method):
    analysis = analyse(text)
    return [analysis.odds(case, Method(**method)) for case in analysis.cases()]


def table(odds, name):
    """Keyed by JSON text, which keeps `true` apart from 1."""
    return {json.dumps(outcome.value): outcome.p for outcome in odds.observations[name]}


def exactly(text):
    """The chances of the one thing that a script observes. Fails rather than sample."""
    (odds,) = odds_of(text, exact_only=True)
    (name,) = odds.observations
    return table(odds, name)


def failure(text, **method):
    with pytest.raises(ScriptError) as caught:
        odds_of(text, **method)
    (diagnostic,) = caught.value.diagnostics
    return diagnostic
