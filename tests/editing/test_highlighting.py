import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Error, Generic, Keyword, Name, Number, Operator, String

from dweomer.syntax import keywords
from dweomer.syntax.layout import outline
from dweomer.syntax.parser import lex
from dweomer.syntax.source import Source, Span
from editing.shipped import AWKWARD_NAMES, ROOT, SCRIPTS

LEXER = get_lexer_by_name("dweomer")


def tokens(code, lexer=LEXER):
    return [(sort, text) for sort, text in lexer.get_tokens(code) if text.strip()]


def parsers_keywords(text):
    source = Source("", text)
    waiting, found = outline(source, lex(Span(source, 0, len(text))), []), set()
    while waiting:
        line = waiting.pop()
        waiting += line.children
        keywords.settle_keywords(line.tokens)
        found |= {each.start_pos for each in line.tokens if each.value.isalpha() and each.type != "NAME"}
    return found


def test_pygments_finds_it_by_file_name():
    assert type(get_lexer_for_filename("lamp.dw")) is type(LEXER)


def test_the_lists_of_keywords_are_the_grammars():
    grammar = re.sub(r"^\s*//.*", "", (ROOT / "lang/dweomer/syntax/grammar.lark").read_text(), flags=re.MULTILINE)
    assert set(re.findall(r'"([a-z]+)"', grammar)) == keywords.RESERVED | keywords.SOFT


def test_in_shipped_scripts_nothing_is_an_error_and_the_keywords_are_the_parsers():
    for script in SCRIPTS:
        text = script.read_text("utf-8")
        found = list(LEXER.get_tokens_unprocessed(text))
        assert not [value for _, sort, value in found if sort is Error], script
        holes, ours = 0, set()
        for at, sort, value in found:
            holes += {"{": 1, "}": -1}.get(value, 0) if sort is String.Interpol else 0
            ours |= {at} if sort in Keyword and not holes else set()
        assert [text[at : at + 30] for at in ours ^ parsers_keywords(text)] == [], script


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_an_awkward_name_is_one_name(name):
    found = tokens(f"{name} = {name} + 1")
    assert [text for sort, text in found if sort in Name] == [name, name]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("holder.might at least least", ["at", "least"]),
        ("base(holder.at) at most most", ["at", "most"]),
        ('holder.might += 2 as "ward"', ["as"]),
        ("last after any victim.die if any(seen):", ["last", "after", "any", "if"]),
        ("at least:", ["at"]),
    ],
)
def test_the_words_of_modifiers_and_reactions(line, words):
    assert [text for sort, text in tokens(line) if sort in Keyword] == words
    assert [re.match(r"\w+", line[at:])[0] for at in sorted(parsers_keywords(line))] == words


def test_figures_and_holes():
    assert tokens('2d6..12.5% "a{b}"') == [
        (Number.Dice, "2d6"),
        (Operator, ".."),
        (Number.Float, "12.5%"),
        *((String, '"'), (String, "a"), (String.Interpol, "{"), (Name, "b"), (String.Interpol, "}"), (String, '"')),
    ]


def test_dice_and_decimals_are_single_figures():
    for dice in ("2D6", "d%", "4d6kh3", "3d6!", "d6!"):
        assert tokens(dice) == [(Number.Dice, dice)]
    assert tokens("1d6!=1.5") == [(Number.Dice, "1d6"), (Operator, "!="), (Number.Float, "1.5")]


def test_a_transcript_tells_input_from_output():
    found = tokens(">>> if true:\n...     say 1\n...\nif true\n", get_lexer_by_name("dweomer-repl"))
    assert found[:2] == [(Generic.Prompt, ">>> "), (Keyword, "if")] and (Keyword, "say") in found
    assert found[-1] == (Generic.Output, "if true\n")


def test_a_command_is_no_part_of_the_prompt():
    found = tokens(">>> :undo\nundone\n", get_lexer_by_name("dweomer-repl"))
    assert found[:2] == [(Generic.Prompt, ">>> "), (Keyword, ":undo")]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(['"', '"""', "{", "}", "(", "\n", " ", "\\", ":", "#", "kind ", "say", "é", "$", "1"])))
def test_any_text_comes_through_whole(pieces):
    text = "".join(pieces)
    assert "".join(value for _, _, value in LEXER.get_tokens_unprocessed(text)) == text
