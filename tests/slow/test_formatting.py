import re

from dweomer.editing.formatter import formatted
from dweomer.syntax.parser import lex, parse
from dweomer.syntax.source import Source, Span
from editing.shipped import SCRIPTS


def comments(text):
    return [each.value.rstrip() for each in lex(Span(Source("", text), 0, len(text))) if each.type == "COMMENT"]


def untidied(text):
    """Indented by tabs, with ragged tables and extra spaces."""
    source, pieces, end = Source("", text), [], 0
    for token in lex(Span(source, 0, len(text))):
        gap = text[end : token.start_pos]
        gap = gap.replace("    ", "\t") if pieces and pieces[-1].endswith("\n") else gap
        pieces += [re.sub(" +", " ", gap) if token.value == "|" and pieces[-1].strip() else gap, token.value]
        pieces += ["  "] if token.value in (",", "=", "|") else []
        end = token.end_pos
    return "".join(pieces) + "\n\n"


def test_every_shipped_script_keeps_its_tree_and_comments_and_a_second_run_changes_nothing():
    for script in SCRIPTS:
        before = script.read_text("utf-8")
        messy = untidied(before)
        after = formatted(Source("", messy))
        assert parse(Source("", after)).module == parse(Source("", messy)).module, script
        assert comments(after) == comments(before) and after == before == formatted(Source("", after)), script
