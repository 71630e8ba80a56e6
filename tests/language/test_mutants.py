import re

from hypothesis import given, settings
from hypothesis import strategies as st

from dweomer.runtime.limits import Limits
from dweomer.syntax.diagnostics import render
from language.harness import play_text
from language.mutants import mutant

PARSER_WORDS = re.compile(r"\b(INDENT|DEDENT|NEWLINE|BROKEN|NAME|INTEGER|[LR](PAR|SQB|BRACE))\b|\$END|__ANON")


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.randoms(use_true_random=True).map(mutant))
def test_a_damaged_script_plays_or_gets_diagnostics_in_its_own_terms(text):
    outcome = play_text(text, limits=Limits(steps=2_000))  # any other exception fails the test
    for problem in (*outcome.errors, *outcome.faults):
        assert not PARSER_WORDS.search(render(problem))
